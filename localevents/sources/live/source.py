"""What live sources need from the daemon, and what they report to it."""

from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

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
    async def deliver(self, source: str, parsed: Parsed, cursor: str | None, *, only_in_area: bool) -> Receipt:
        """Commits the posts, then the edits and deletions, and the cursor unless it is None, all or nothing.

        Returns after the commit, so a busy daemon slows its sources. After an error the same batch is offered again.
        With `only_in_area`, if an area is set, posts that are not placed in it are counted and not stored.
        """

    async def cursor(self, source: str) -> str | None:
        """The cursor last committed for the source."""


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


class Failure(Exception):
    """Why a source must start again, in words that hold no secret, and the least time to wait first."""

    def __init__(self, reason: str, wait_s: float = 0) -> None:
        super().__init__(reason)
        self.wait_s = wait_s
