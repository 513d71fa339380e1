"""Checks that posts sent over HTTP give a replay's events, that each reaches Mosquitto, and that bad dates change none.

python -m scripts.benchmarks.daemon.same_events STREAM
"""

import asyncio
import json
import sys
from pathlib import Path

from scripts.benchmarks.daemon.rig import Daemon, bench, events_of, in_bodies, read_lines, replayed, report


def misdated(lines: list[bytes], count: int, year: int) -> bytes:
    """Copies of real posts from the middle of the stream, as new posts of another year."""
    posts = map(json.loads, lines[len(lines) // 2 :][:count])
    changed = (post | {"id": f"misdated-{post['id']}", "time": f"{year}{post['time'][4:]}"} for post in posts)
    return "".join(json.dumps(post) + "\n" for post in changed).encode()


async def measure(stream: Path) -> dict[str, bool]:
    lines = read_lines(stream)
    bodies = in_bodies(lines, 500)
    before, after = bodies[: len(bodies) // 2], bodies[len(bodies) // 2 :]
    claims = {}
    async with bench() as (folder, broker, heard):
        expected = replayed(stream, folder)
        for name, extra in {
            "the stream": [],
            "with posts dated 2099 and 2999": [misdated(lines, 1, 2099), misdated(lines, 1, 2999)],
            "with 500 posts dated 2004": [misdated(lines, 500, 2004)],
        }.items():
            heard.clear()
            daemon = Daemon(folder / f"{len(claims)}.duckdb", "--mqtt", broker.url)
            async with daemon as client:
                accepted = await client.send([*before, *extra, *after])
                await daemon.flushed()
                claims[f"{name}: {accepted:,} posts give the replay's {len(expected)} events"] = (
                    bool(expected) and events_of(daemon.db) == expected
                )
            claims[f"{name}: each event reached the subscriber"] = set(heard) == {event["id"] for event in expected}
    return claims


if __name__ == "__main__":
    report(asyncio.run(measure(Path(sys.argv[1]))))
