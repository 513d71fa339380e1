"""What sinks need from the daemon, and what they report to it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

from localevents.records import Event

Condition = Literal["connecting", "live", "failed", "blocked"]


class SourceHealth(Protocol):
    """A source's state. It is published whole, as JSON, so it holds no secret."""

    @property
    def name(self) -> str: ...

    @property
    def state(self) -> str: ...

    @property
    def healthy(self) -> bool: ...


class Outbox(Protocol):
    async def pending(self, sink: str, *, wait: bool) -> Sequence[tuple[int, bytes]]:
        """The ids and payloads of the sink's oldest committed rows, in order. With `wait`, at least one."""

    async def done(self, sink: str, row: int, memory: str | None) -> None:
        """In one transaction, removes the sink's rows up to and including `row` and stores `memory` unless None."""

    async def memory(self, sink: str) -> str | None:
        """What `done` last stored for the sink, in this run or an earlier one."""

    async def active_events(self) -> Sequence[Event]:
        """The latest committed revision of each event whose status is `active`."""

    def sources(self) -> Sequence[SourceHealth]:
        """Cheap enough to call every second."""


class SinkState(Struct, kw_only=True):
    """One sink, as shown in /health. It holds no secret. Times are the wall clock's; counts are since start-up.

    `failed` is waiting to try again, and `blocked` is waiting for the database. Neither loses a message.
    `dropped` counts messages that the receiver rejected for their content.
    """

    name: str
    type: str
    state: Condition = "connecting"
    detail: str = ""
    last_sent_at: datetime | None = None
    sent: int = 0
    dropped: int = 0
    failures: int = 0

    @property
    def healthy(self) -> bool:
        return self.state not in ("failed", "blocked")
