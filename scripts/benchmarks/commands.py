"""Times each command that reads a database, with its peak memory, and each page and endpoint of a daemon on it.

    python -m scripts.benchmarks.commands DATABASE

Use a copy: the daemon gives one event a verdict, and one author is erased at the end.
"""

import argparse
import asyncio
import time
from pathlib import Path

import aiohttp

from localevents.store.connecting import connect
from scripts.benchmarks.daemon.rig import Daemon
from scripts.benchmarks.processes import PROGRAM, cost_of

FORMATS = ("jsonl", "csv", "geojson", "parquet", "table")
COMMANDS = (
    *(f"{command} --format {form}" for command in ("events", "posts") for form in FORMATS),
    "events --format jsonl --with-posts", "events --format cap", "report", "diary", "search fire", "timeline fire",
    "timeline --event {event}", "topics --method keyword",
)  # fmt: skip
PAGES = (
    "/", "/e/{event}", "/events", "/events/{event}", "/events/{event}/posts", "/events/{event}/revisions",
    "/events/{event}/journal", "/posts", "/rules", "/health", "/metrics",
)  # fmt: skip
ACTIONS = {"/events/{event}/verdict": {"verdict": "confirmed"}, "/events/{event}/correction": {"title": "Corrected"}}
FACTS = """SELECT (SELECT count(*) FROM posts) AS posts, count(*) AS events, arg_max(id, posts) AS event,
    (SELECT min(author) FROM posts) AS author FROM events"""


def time_command(command: str, database: Path) -> None:
    seconds, megabytes = cost_of(*PROGRAM, *command.split(), "--db", database)
    print(f"{command:44} {seconds:6.2f} s {megabytes:6.0f} MB", flush=True)


async def time_endpoints(database: Path, event: str) -> None:
    daemon, began = Daemon(database), time.monotonic()
    async with daemon, aiohttp.ClientSession(f"http://127.0.0.1:{daemon.port}", raise_for_status=True) as session:
        print(f"{'run, until it answers':44} {time.monotonic() - began:6.2f} s")
        for path, body in (dict.fromkeys(PAGES) | ACTIONS).items():
            times = []
            for _ in range(2):
                began, method = time.monotonic(), "POST" if body else "GET"
                url, headers = path.format(event=event), {"Accept": "text/html"}
                await (await session.request(method, url, json=body, headers=headers)).read()
                times.append(time.monotonic() - began)
            print(f"{method + ' ' + path:44} {times[0]:6.2f} s, then {times[1]:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    database = parser.parse_args().database
    [facts] = connect(database).query(FACTS).to_pylist()
    print("{posts:,} posts, {events:,} events".format(**facts))
    for command in COMMANDS:
        time_command(command.format(**facts), database)
    asyncio.run(time_endpoints(database, facts["event"]))
    time_command(f"forget {facts['author']}", database)


if __name__ == "__main__":
    main()
