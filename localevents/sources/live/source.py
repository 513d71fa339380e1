"""What live sources need from the daemon, and what they report to it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

from localevents.settings import DetectionSettings
from localevents.sources.formats.parsed import Parsed

Condition = Literal["connecting", "live", "stalled", "failed", "blocked", "ended"]


class Receipt(Protocol):
    """What became of the posts of one delivery."""

    @property
    def accepted(self) -> int: ...

    @property
    def duplicates(self) -> int: ...

    @property
    def outside_area(self) -> int: ...


class Intake(Protocol):
    @property
    def settings(self) -> DetectionSettings:
        """Those in force, with authors as the user wrote them. It is a new object whenever they change."""

    @property
    def handles(self) -> Mapping[str, str]:
        """What `resolve` was last given, in this run or an earlier one."""

    async def resolve(self, handles: Mapping[str, str]) -> None:
        """Stores the DID of each handle, and makes the engine take it for that handle in the lists of authors."""

    async def deliver(self, source: str, parsed: Parsed, cursor: str | None, *, only_in_area: bool) -> Receipt:
        """Commits the posts, then the edits and deletions, and the cursor unless it is None, all or nothing.

        Returns after the commit, so a busy daemon slows its sources. After an error the same batch is offered again.
        With `only_in_area`, if an area is set, posts that are not placed in it are counted and not stored.
        """

    async def cursor(self, source: str) -> str | None:
        """The cursor last committed for the source."""

    async def stored_ids(self, source: str, most: int) -> Sequence[str]:
        """Of the posts whose own `source` this is: members of events first, then the newest."""


class SourceState(Struct, kw_only=True):
    """One source, as shown in /health. It holds no secret. Times are the wall clock's; counts are since start-up.

    `stalled` is silent for too long, `failed` is waiting to try again, and `blocked` is waiting for the database.
    """

    name: str
    type: str
    state: Condition = "connecting"
    detail: str = ""
    last_warning: str = ""
    last_post_at: datetime | None = None
    accepted: int = 0
    duplicates: int = 0
    outside_area: int = 0
    rejected: int = 0
    reconnects: int = 0

    @property
    def healthy(self) -> bool:
        return self.state not in ("stalled", "failed", "blocked")
