"""A small database with known events, and a way to drive the UI on it as a user would."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

import pyarrow as pa
from msgspec.structs import replace

from localevents.config import Config
from localevents.records import Event, Example, Revision, Signal
from localevents.store.connecting import connect
from localevents.store.database import open_for_writing
from localevents.store.event_rows import EventRows
from localevents.ui.app import LocalEvents
from localevents.ui.data.link import Link

NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)
LEEDS = (53.8, -1.55)
SMALL, LARGE = (80, 24), (200, 50)


def at(minutes):
    return NOON + timedelta(minutes=minutes)


def post(seq, minutes, text, north=0.0, east=0.0, **fields):
    return {
        "seq": seq, "id": f"p{seq}", "time": at(minutes), "text": text, "author": f"user{seq}", "url": None,
        "sentiment": 0.0, "emotion": "none", "happening": 0.5, "latitude": LEEDS[0] + north,
        "longitude": LEEDS[1] + east, "origin": "coordinates", "position_precision_m": 30.0, "detect": True,
    } | fields  # fmt: skip


def revision(name, minutes, joined=(), **fields):
    event = Event(
        id=name, revision=1, status="active", title=f"Report of {name}", place="Holbeck", keywords=("smoke",),
        actors=("@fireservice",),
        category="fire", score=0.9, severity="medium", latitude=LEEDS[0], longitude=LEEDS[1], radius_m=400,
        started_at=at(minutes - 4), detected_at=at(minutes), updated_at=at(minutes), ended_at=None, authors=3, posts=3,
        signals={"activity": Signal(14, 0.3, "14 people in 9 minutes, usually 0.3")}, examples=(),
    )  # fmt: skip
    return Revision(event=replace(event, **fields), alert=True, first_alert="revision" not in fields, joined=joined)


def store(path, posts=(), revisions=(), sql=None):
    with open_for_writing(path) as connection:
        if posts:
            connection.register("new", pa.Table.from_pylist(list(posts)))
            connection.execute("INSERT INTO posts BY NAME FROM new")
        EventRows(connection, None).store(connection, revisions)
        if sql:
            connection.execute(sql)


def store_afternoon(path):
    """Five hours of chatter, with a crash that has ended, a fire that has grown, and a weak candidate."""
    posts = [post(n, n - 180, f"ordinary day {n}", (n % 17 - 8) / 200, (n % 23 - 11) / 150) for n in range(1, 301)]
    posts += [post(400 + n, 6 + n, f"bus hit a wall {n}", 0.02, -0.03) for n in range(3)]
    posts += [
        post(500 + n, 56 + n / 2, f"mill burning, witness {n} {'abcdefghijkl'[n] * 3}", sentiment=-0.7)
        for n in range(12)
    ]
    posts[-12]["url"] = "https://social.example/first"
    posts[-11]["happening"] = 0.0
    crash = {"category": "crash", "place": "Málaga Street", "latitude": LEEDS[0] + 0.02, "longitude": LEEDS[1] - 0.03}
    grown = {"severity": "high", "authors": 12, "examples": (Example("p509", at(60), "flames through the roof", None),)}
    revisions = [
        revision("collision", 10, (400, 401, 402), **crash),
        revision("collision", 10, revision=2, updated_at=at(40), ended_at=at(40), status="ended", **crash),
        revision("blaze", 60, (500, 501, 502)),
        revision("blaze", 60, tuple(range(503, 512)), revision=2, updated_at=at(70), posts=12, **grown),
        revision("rumour", 100, status="watching", detected_at=None, latitude=LEEDS[0] - 0.02),
    ]
    store(path, posts, revisions)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.panes = app, pilot, app.desk.panes

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def listed(self):
        return [item.event.id for item in self.panes.events.items]

    async def press(self, *keys):
        """Unlike the pilot's own, this waits for each key's effect and not for the processor to fall idle."""
        for key in keys:
            with self.app._context():
                assert await self.app._check_bindings(key), f"{key} does nothing here"
            await self.pilot._wait_for_screen()

    async def type(self, text):
        await self.until(lambda: hasattr(self.app.focused, "insert_text_at_cursor"))
        self.app.focused.value = text
        await self.press("enter")

    async def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting, with this on screen:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen)


@asynccontextmanager
async def using(app, size):
    async with app.run_test(size=size, notifications=True) as pilot:
        yield User(app, pilot)


def opened(path, size=SMALL, url=None, config=None, **options):
    return using(LocalEvents(Link(partial(connect, path, url), "test.duckdb"), config or Config(), **options), size)
