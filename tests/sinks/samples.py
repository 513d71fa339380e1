"""Model-written events, and an outbox in memory that lets a test choose each revision that the sinks meet."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

from hypothesis import strategies as st
from msgspec.structs import replace

from localevents.records import Event, Example, Revision, Signal, UserError
from localevents.sinks.routing import Router
from localevents.sinks.runner import make_sinks, run_sinks
from localevents.sinks.sink import Context, Row, SinkState
from tests.brokers import until

CONTEXT = Context(UTC, "https://desk.example", True, "desk@example.org")
NOON = datetime(2026, 5, 1, 12, 0, 0, 250_000, tzinfo=UTC)
FIRE = Event(
    id="fire1",
    revision=1,
    status="active",
    title="Fire at Dam Square",
    place="Dam Square, Amsterdam",
    keywords=("fire", "smoke"),
    category="fire",
    score=0.92,
    severity="medium",
    latitude=52.373,
    longitude=4.893,
    radius_m=250.0,
    started_at=NOON - timedelta(minutes=9),
    detected_at=NOON,
    updated_at=NOON,
    ended_at=None,
    authors=14,
    posts=17,
    signals={"activity": Signal(14.0, 0.3, "14 people in 9 minutes, usually 0.3")},
    examples=(Example("17", NOON, "Thick smoke over the café, they say #GasLeak", "https://social.example/17"),),
)

MARKUP = [
    "<!channel>",
    "@everyone",
    "[x](https://evil.example)",
    "</script>",
    "&amp;",
    "\x00\x1b[2J",
    "]]>",
    "\n# ",
    "😀",
]
awkward_text = st.lists(st.sampled_from(MARKUP) | st.text(max_size=8), max_size=6).map("".join)
long_text = st.builds(lambda text, times: text * times, awkward_text, st.sampled_from([1, 400]))
awkward_events = st.builds(
    lambda title, place, text, url: replace(
        FIRE,
        title=f"Fire {title}",
        place=place,
        keywords=(place,),
        examples=(Example("1", NOON, text, url, place, url, url),) * 5,
    ),
    long_text,
    long_text,
    long_text,
    st.none() | awkward_text | long_text.map("https://social.example/{}".format),
)


def revised(event, **changes):
    return replace(event, revision=event.revision + 1, updated_at=event.updated_at + timedelta(minutes=1), **changes)


def revision(event, alert=False):
    return Revision(event=event, alert=alert, first_alert=alert and event.revision == 1, joined=())


class ListOutbox:
    """It is the archive too."""

    def __init__(self, config):
        self.config = config
        self.rows = []  # each a sink and a Row
        self.refused = []
        self.events = {}
        self.memories = {}
        self.source_states = []
        self.full = False
        self._router = Router(config)
        self._numbers = count(1)

    def add(self, event, alert=False, waited_s=0):
        self.events[event.id] = event
        for sink, payload in self._router.route(revision(event, alert)):
            self.rows.append((sink, Row(next(self._numbers), "event", payload, waited_s)))
        return event

    def waiting(self, sink):
        return [row for name, row in self.rows if name == sink]

    async def drained(self, sink):
        await until(lambda: not self.waiting(sink))

    @asynccontextmanager
    async def running(self):
        states: dict[str, SinkState] = {}
        made = make_sinks(self.config, self._router.watches, CONTEXT)
        sinks = asyncio.create_task(run_sinks(self.config, made, self, self, states))
        await until(lambda: states or sinks.done())
        try:
            yield states
        finally:
            if not sinks.cancel():
                sinks.result()
            await asyncio.wait([sinks])

    async def pending(self, sink, *, wait, posts=True):
        while wait and not self.waiting(sink):
            await asyncio.sleep(0.01)
        return self.waiting(sink)[:3]

    async def done(self, rows, memories):
        if self.full:
            raise UserError("No space left on device")
        self.rows = [kept for kept in self.rows if kept[1].number not in rows]
        self.memories |= memories

    async def keep(self, rows, memories, reason, decision):
        self.refused += rows
        await self.done(rows, memories)

    async def resend(self, sink):
        return 0

    async def memory(self, name):
        return self.memories.get(name)

    async def active_events(self):
        return [event for event in self.events.values() if event.status == "active"]

    async def announcement(self, event):
        return None

    def sources(self):
        return self.source_states
