"""What every sink is, what sinks need from the daemon, and what they report to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from msgspec import Struct

from localevents.records import Event
from localevents.retry import LONGEST_DELAY_S, Failure
from localevents.sinks.messages import Digest, Message, Period
from localevents.sinks.notices import Decision, Notice

if TYPE_CHECKING:
    from localevents.sinks.delivery import Delivery

MISCONFIGURED_DELAY_S = 900  # for a wrong address or login, which only a person can put right
KEPT = "What it refused is kept for `localevents resend`"

Condition = Literal["connecting", "live", "failed", "blocked"]


class Rejected(Failure):
    """The receiver will not take this message as it is, though it may take the next."""


class Context(NamedTuple):
    """What messages say of the installation that sends them."""

    zone: tzinfo | None = None
    site: str | None = None  # the daemon's address, for links
    is_public: bool = False  # whether a phone can be expected to reach it
    cap_sender: str = "localevents"


class Sink(ABC):
    """Somewhere that messages go. Queueing, retries and health are the business of `Delivery`."""

    type: str
    longest_delay_s = LONGEST_DELAY_S
    between_posts_s = 0.0  # single posts that come sooner are gathered into one message
    renew_after: timedelta | None = None  # how often it is told that an event goes on
    takes_developments = False
    takes_reports = False

    def takes(self, message: Message) -> bool:
        return not isinstance(message, Notice) or message.wakes

    @abstractmethod
    async def send(self, message: Message) -> str:
        """Says what became of it. Raises Rejected for a fault of this message, and Failure for any other."""

    async def serve(self, delivery: "Delivery") -> None:
        """Delivers until it fails. A sink that keeps a connection opens it here."""
        delivery.connected()
        while True:
            await delivery.drain()

    async def test(self, notice: Notice) -> str:
        """Fails exactly when `serve` would."""
        return await self.send(notice)


class SourceHealth(Protocol):
    """A source's state. It is published whole, as JSON, so it holds no secret."""

    @property
    def name(self) -> str: ...

    @property
    def state(self) -> str: ...

    @property
    def detail(self) -> str: ...

    @property
    def last_post_at(self) -> datetime | None: ...

    @property
    def healthy(self) -> bool: ...


class Row(NamedTuple):
    number: int
    kind: Literal["event", "digest", "post"]
    payload: bytes
    waited_s: float


class Outbox(Protocol):
    async def pending(self, sink: str, *, wait: bool, posts: bool = True) -> Sequence[Row]:
        """The sink's oldest committed rows, in order, but with single posts last. With `wait`, at least one."""

    async def done(self, rows: Sequence[int], memories: Mapping[str, str]) -> None:
        """In one transaction, removes the rows and stores the memories."""

    async def keep(
        self, rows: Sequence[int], memories: Mapping[str, str], reason: str, decision: Decision | None
    ) -> None:
        """As `done`, but the rows are set aside until `resend`, with the decision as their `refused_as`."""

    async def resend(self, sink: str | None, *, discard: bool = False) -> int:
        """Queues again, or removes, the rows that were set aside, and says how many there were."""

    async def memory(self, name: str) -> str | None:
        """What was last stored under the name, in this run or an earlier one."""

    async def active_events(self) -> Sequence[Event]:
        """The latest committed revision of each event whose status is `active`."""

    def sources(self) -> Sequence[SourceHealth]:
        """Cheap enough to call every second."""


class Archive(Protocol):
    async def announcement(self, event: Event) -> str | None:
        """A sentence on who announced the event beforehand, if it is in the diary."""

    async def digest(self, period: Period, *, with_report: bool) -> Digest: ...


class SinkState(Struct, kw_only=True):
    """One sink, as shown in /health. It holds no secret. Times are the wall clock's; counts are since start-up.

    `failed` did not take its last message, and `blocked` is waiting for the database. Neither loses a message.
    `dropped` counts the messages that the receiver rejected for their content, and `refused` those still kept.
    """

    name: str
    type: str
    state: Condition = "connecting"
    detail: str = ""
    last_sent_at: datetime | None = None
    sent: int = 0
    dropped: int = 0
    refused: int = 0
    failures: int = 0

    @property
    def healthy(self) -> bool:
        return self.state not in ("failed", "blocked")

    def release(self, refused: int, *, discarded: bool) -> None:
        """Notes that refused messages are kept no longer. To discard them is to accept that they failed."""
        self.refused -= refused
        if discarded and self.detail.endswith(KEPT):
            self.state, self.detail = "live", ""
