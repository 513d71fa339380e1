"""Sends a week-long stream over and over, each time a week later and by new authors, and watches memory and disk.

python -m scripts.benchmarks.daemon.long_run STREAM [POSTS [RETENTION_DAYS]]
"""

import asyncio
import json
import resource
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

import duckdb
import psutil

from scripts.benchmarks.daemon.rig import Daemon, bench

BODY_POSTS = 2000
IDLE_S = 30


def bodies(stream: Path) -> Iterator[bytes]:
    posts = duckdb.connect()
    posts.execute("CREATE TABLE week AS FROM read_json(?) ORDER BY time", [str(stream)])
    for week in count():
        posts.execute(
            f"""SELECT to_json(later) FROM (SELECT * REPLACE (
                '{week}-' || id AS id, '{week}-' || author AS author, time::TIMESTAMP + INTERVAL {week} WEEK AS time
            ) FROM week) AS later"""
        )
        while rows := posts.fetchmany(BODY_POSTS):
            yield "\n".join(line for (line,) in rows).encode()


async def measure(stream: Path, posts: int, retention_days: str | None) -> None:
    async with bench() as (folder, broker, _):
        (folder / "config.toml").write_text(f"[retention]\ndays = {retention_days}\n" if retention_days else "")
        daemon = Daemon(folder / "long.duckdb", "--mqtt", broker.url, "--config", folder / "config.toml")
        async with daemon as client:
            process, source, sent, began = psutil.Process(daemon.process.pid), bodies(stream), 0, time.monotonic()
            while sent < posts:
                sent += await client.send(islice(source, max(1, posts // 20 // BODY_POSTS)))
                disk = sum(file.stat().st_size for file in folder.glob("long.duckdb*"))
                clock = (await client.request("GET /health"))["clock"]
                print(
                    f"{sent:11,} posts, to {clock[:10]}, after {time.monotonic() - began:4.0f} s: "
                    f"{process.memory_info().rss / 1e6:5.0f} MB of memory, {disk / 1e6:5.0f} MB on disk",
                    flush=True,
                )
            # Posts of the present make the stream live, so that the idle daemon is ticking.
            now = datetime.now(UTC).isoformat()
            await client.send([json.dumps([{"id": str(n), "time": now, "text": "hello"} for n in range(5)]).encode()])
            await daemon.flushed()
            await asyncio.sleep(10)
            process.cpu_percent()
            await asyncio.sleep(IDLE_S)
            print(f"Idle: {process.cpu_percent():.1f}% of a core")
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    arguments = [*sys.argv[1:], None, None]
    asyncio.run(measure(Path(sys.argv[1]), int(arguments[1] or 10_000_000), arguments[2]))
