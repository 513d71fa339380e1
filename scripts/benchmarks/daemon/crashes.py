"""Kills the daemon at random moments while it takes a stream, with the broker down for some, and checks what is left.

python -m scripts.benchmarks.daemon.crashes STREAM [KILLS]
"""

import asyncio
import json
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

from scripts.benchmarks.daemon.rig import Daemon, bench, events_of, in_bodies, output_of, read_lines, replayed, report

BODY_POSTS = 100


async def measure(stream: Path, kills: int) -> dict[str, bool]:
    lines, chance = read_lines(stream), random.Random(1)
    bodies = in_bodies(lines, BODY_POSTS)
    acknowledged, lost, outages = 0, 0, 0
    async with bench() as (folder, broker, heard):
        daemon = Daemon(folder / "killed.duckdb", "--mqtt", broker.url)
        for stop_at in sorted(chance.sample(range(len(bodies)), kills)):
            if broker_down := chance.random() < 0.3:
                outages += 1
                await broker.stop()
            daemon.launch()
            kill = daemon.process.kill
            if chance.random() < 0.15:  # during start-up, most likely
                asyncio.get_running_loop().call_later(chance.uniform(0.3, 3), kill)
            with suppress(OSError, EOFError):
                client = await daemon.ready()
                lost += (await client.request("GET /health"))["last_seq"] < min(acknowledged * BODY_POSTS, len(lines))
                # Only what was not acknowledged is sent again, so a post that was lost stays lost.
                for number in range(acknowledged, len(bodies)):
                    if number >= stop_at:
                        asyncio.get_running_loop().call_later(chance.uniform(0, 0.04), kill)
                    await client.send([bodies[number]])
                    acknowledged += 1
            kill()
            assert daemon.process.wait() == -9, daemon.db.with_suffix(".log").read_text()[-2000:]
            if broker_down:
                await broker.start("persistence true")
        daemon.launch()
        await (await daemon.ready()).send(bodies[acknowledged:])
        daemon.process.kill()
        daemon.process.wait()
        began = time.monotonic()
        async with daemon:
            print(f"Restart after kill -9 on {len(lines):,} posts: {time.monotonic() - began:.1f} s")
            await daemon.flushed()
        stored = [row["id"] for row in output_of("sql", "SELECT id FROM posts ORDER BY seq", "--db", daemon.db)]
        expected = replayed(stream, folder)
        print(f"{kills} kills, {outages} of them with the broker down")
        return {
            "every restart had all the posts acknowledged before it": not lost,
            f"each of the {len(lines):,} posts is stored once": stored == [json.loads(line)["id"] for line in lines],
            f"the {len(expected)} events equal an unbroken replay's": events_of(daemon.db) == expected != [],
            "every alert arrived": set(heard) == {event["id"] for event in expected},
        }


if __name__ == "__main__":
    report(asyncio.run(measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50)))
