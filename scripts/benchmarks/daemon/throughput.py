"""Times POST /posts, in requests of 100 and singly, and how long an alert takes to reach a subscriber under load.

python -m scripts.benchmarks.daemon.throughput STREAM [MOST_POSTS]
"""

import asyncio
import json
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from scripts.benchmarks.daemon.rig import Client, Daemon, bench, events_of, in_bodies, read_lines

PACE = 5000  # posts a second, while alerts are timed
PACED_BODY = 100


async def rate(daemon: Daemon, lines: list[bytes], size: int, connections: int) -> None:
    bodies = iter(in_bodies(lines, size))
    async with daemon:
        process = psutil.Process(daemon.process.pid)
        began, used = time.monotonic(), sum(process.cpu_times()[:2])
        accepted = sum(await asyncio.gather(*(Client(daemon.port).send(bodies) for _ in range(connections))))
        took, used = time.monotonic() - began, sum(process.cpu_times()[:2]) - used
    print(
        f"{size:3} a request, {connections:2} at once: {accepted / took:7,.0f} posts a second, "
        f"{1000 * took * connections * size / accepted:5.1f} ms each, {1e6 * used / accepted:5.0f} µs of CPU a post"
    )


async def alert_delay(daemon: Daemon, lines: list[bytes], heard: dict[str, float]) -> None:
    """From when the request with the deciding post was due to leave, so falling behind counts too."""
    heard.clear()
    async with daemon as client:
        began = time.monotonic()
        for number, body in enumerate(in_bodies(lines, PACED_BODY)):
            await asyncio.sleep(began + number * PACED_BODY / PACE - time.monotonic())
            await client.send([body])
        await daemon.flushed()
    due = {json.loads(line)["id"]: began + index // PACED_BODY * PACED_BODY / PACE for index, line in enumerate(lines)}
    delays = [heard[e["id"]] - max(map(due.__getitem__, e["first_alert"]["post_ids"])) for e in events_of(daemon.db)]
    median, slow = np.percentile(delays, [50, 99])
    print(
        f"At {PACE:,} posts a second, {len(delays)} alerts took {median:.3f} s (median), {slow:.3f} s (99th percentile)"
    )


async def measure(stream: Path, most: int) -> None:
    lines = read_lines(stream)[:most]
    async with bench() as (folder, broker, heard):
        loads = [(100, 32, most), (100, 8, most), (100, 1, most // 4), (1, 64, most // 15), (1, 1, most // 200)]
        for size, connections, count in loads:
            daemon = Daemon(folder / f"{size}-{connections}.duckdb", "--mqtt", broker.url)
            await rate(daemon, lines[:count], size, connections)
        await alert_delay(Daemon(folder / "paced.duckdb", "--mqtt", broker.url), lines, heard)


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 400_000))
