"""How long the UI takes to answer a key, on a large database and while posts pour in.

    python -m scripts.benchmarks.ui [--posts 1000000] [--events 2000] [--rate 5000] [--rounds 10]

The real `localevents ui` runs in a 200x50 pseudo-terminal. A key's time runs from writing it to reading the text
that shows its effect. Data that a key then fetches, such as finer dots after a zoom, is not waited for.
"""

import argparse
import asyncio
import codecs
import itertools
import os
import pty
import re
import subprocess
import termios
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import psutil
import pyarrow as pa

from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Revision
from localevents.settings import DetectionSettings
from localevents.simulation.city import MONDAY, simulate
from scripts.benchmarks.daemon.rig import PROGRAM, Client, Daemon, report
from tests.ui.desk import revision, store

TARGET_MS = 100
POSTS_A_DAY = 150_000
MEMBERS = 20
BODY = 250  # posts a request
PAUSE_S = 0.3

# What is measured, the key, and a pattern that appears, or whose group changes, when it has been answered.
TITLE = r"planted event (\d+)\."
KEYS = (
    ("select an event", "k", TITLE),
    ("select an event", "k", TITLE),
    ("weak candidates", "w", r"(with weak · |─ )by newest"),
    ("weak candidates", "w", r"(with weak · |─ )by newest"),
    ("zoom", "+", r"(├─+┤ [\d,]+ k?m)"),
    ("zoom", "-", r"(├─+┤ [\d,]+ k?m)"),
    ("layer", "M", r"2 Map([\w ·]+)─"),
    ("layer", "M", r"2 Map([\w ·]+)─"),
    ("", "2", None),
    ("pan", "l", r"\d\.\d{3}, (-?\d+\.\d{3}) "),
    ("pan", "h", r"\d\.\d{3}, (-?\d+\.\d{3}) "),
    ("", "1", None),
    *[("sort", "o", r"by (newest|severity|people|score|category|place) ─")] * 6,
    ("open the filter", "/", "words that must"),
    ("filter", "p", r"1 Events · \S+ active · \S+ (of|listed)"),
    ("filter", "\x7f", r"1 Events · \S+ active · \S+ (of|listed)"),
    ("", "\r", None),
    ("open the help", "?", r"Show the keys"),
    ("close the help", "?", r"3 Detail"),
    ("step back", "[", r"PAUSED"),
    ("return to now", "L", r"LIVE|STORED"),
)
STYLING = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")


class Terminal:
    def __init__(self, db: Path) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        command = [*PROGRAM, "ui", "--db", str(db)]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._written = ""
        self._arrived = asyncio.Event()
        asyncio.get_running_loop().add_reader(self._ours, self._read)

    def _read(self) -> None:
        self._written += STYLING.sub("", self._decoder.decode(os.read(self._ours, 1 << 20)))
        self._arrived.set()

    async def press(self, key: str, pattern: str | None) -> float:
        """Milliseconds until the pattern appears or, if it has a group, appears otherwise than it last did."""
        before = re.findall(pattern, self._written)[-1:] if pattern and "(" in pattern else []
        self._written = self._written[-400_000:]
        start, started = len(self._written), time.perf_counter()
        os.write(self._ours, key.encode())
        async with asyncio.timeout(120):
            while pattern and all([found] == before for found in re.findall(pattern, self._written[start:])):
                self._arrived.clear()
                await self._arrived.wait()
        return 1000 * (time.perf_counter() - started)

    async def quit(self) -> None:
        os.write(self._ours, b"q")
        assert await asyncio.to_thread(self.process.wait) == 0
        asyncio.get_running_loop().remove_reader(self._ours)


def fill(db: Path, posts: pa.Table, events: int) -> None:
    """The engine's own events, and planted ones that ended before those began."""
    with Pipeline(db, DetectionSettings(), Gazetteer.shipped()) as pipeline:
        for start in range(0, len(posts), 50_000):
            pipeline.append(posts[start : start + 50_000]).result()
    rng = np.random.default_rng(0)

    def planted(number: int) -> Revision:
        first, began = int(rng.integers(1, len(posts) - MEMBERS)), MONDAY - timedelta(minutes=events - number)
        return revision(
            f"planted-{number}", 0, tuple(range(first, first + MEMBERS)), status="ended", authors=first % 90,
            title=f"Fire in Leeds: a title that is too long for the list, of planted event {number}.",
            latitude=53.8 + rng.normal(0, 0.02), longitude=-1.55 + rng.normal(0, 0.03),
            started_at=began, detected_at=began, updated_at=began, ended_at=posts["time"][first + MEMBERS].as_py(),
        )  # fmt: skip

    store(db, revisions=[planted(number) for number in range(events)])


async def pour(client: Client, bodies: list[bytes], rate: int, sent: list[int]) -> None:
    started = time.monotonic()
    for number, body in enumerate(bodies):
        await asyncio.sleep(started + number * BODY / rate - time.monotonic())
        sent.append(await client.send([body]))
    raise RuntimeError("The posts ran out before the keys did.")


async def measure(db: Path, rounds: int, title: str) -> float:
    terminal = Terminal(db)
    await terminal.press("", "listed")
    await terminal.press("\x1b[F", TITLE)  # End: the planted events are the oldest
    await asyncio.sleep(5)
    process, started, times = psutil.Process(terminal.process.pid), time.monotonic(), defaultdict(list)
    used = sum(process.cpu_times()[:2])
    for name, key, pattern in itertools.chain.from_iterable([KEYS] * rounds):
        took = await terminal.press(key, pattern)
        times[name].extend([took] if pattern else [])
        await asyncio.sleep(PAUSE_S)
    share = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - started)
    print(f"\n{title}\n{'':18}{'median':>8}{'worst':>8}")
    await terminal.quit()
    for name, values in times.items():
        if values:
            print(f"{name:18}{np.median(values):8.0f}{max(values):8.0f}")
    median, most, worst = np.percentile(list(itertools.chain(*times.values())), [50, 95, 100])
    print(f"All keys: median {median:.0f} ms, 95% within {most:.0f} ms, worst {worst:.0f} ms; {share:.0%} of a core")
    return most


async def main(posts: int, events: int, rate: int, rounds: int) -> None:
    live = int(rate * (30 + rounds * len(KEYS) * 2 * PAUSE_S))
    stream = simulate(0, posts_a_day=POSTS_A_DAY, days=1.2 * (posts + live) / POSTS_A_DAY + 1, events=40).posts
    bodies = [msgspec.json.encode(stream[at : at + BODY].to_pylist()) for at in range(posts, len(stream), BODY)]
    with TemporaryDirectory() as folder:
        db = Path(folder) / "ui.duckdb"
        fill(db, stream[:posts], events)
        stored = await measure(db, rounds, f"A file of {posts:,} posts and {events:,} events, in ms")
        async with Daemon(db) as client, asyncio.TaskGroup() as tasks:
            sent, started = [], time.monotonic()
            pouring = tasks.create_task(pour(client, bodies, rate, sent))
            flowing = await measure(db, rounds, f"The same behind a daemon that is sent {rate:,} posts a second, in ms")
            pouring.cancel()
            taken = sum(sent) / (time.monotonic() - started)
    report(
        {
            f"on the file, 95% of keys are answered within {TARGET_MS} ms": stored <= TARGET_MS,
            f"on the daemon, 95% of keys are answered within {TARGET_MS} ms": flowing <= TARGET_MS,
            f"the daemon kept up: it took {taken:,.0f} posts a second": taken >= 0.97 * rate,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("posts", 1_000_000), ("events", 2000), ("rate", 5000), ("rounds", 10)):
        parser.add_argument(f"--{option}", type=int, default=default)
    asyncio.run(main(**vars(parser.parse_args())))
