"""Measures a town's daemon on a Jetstream that sends posts and deletions at Bluesky's rate.

    python -m scripts.benchmarks.daemon.town STORED WORLD MAP [SECONDS]

STORED is replayed first, to fill the database. WORLD has the posts that the Jetstream sends, and MAP is Baltimore's.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import psutil
from aiohttp import web

from scripts.benchmarks.daemon.rig import Daemon, bench, read_lines
from scripts.benchmarks.processes import PROGRAM
from tests.brokers import free_port

POSTS_A_SECOND, DELETED_SHARE = 70, 0.1
SETTLING_S = 20
BRIGADE = "did:plc:brigade"
CONFIG = f"""gazetteer = "gazetteer.parquet"
[detection]
area = {{{{ name = "Baltimore", latitude = 39.285, longitude = -76.572, radius_m = 5000 }}}}
trusted_authors = ["{BRIGADE}"]
[[sources]]
type = "jetstream"
url = "ws://127.0.0.1:{{port}}/subscribe"
"""
NOTICES = (  # model-written
    "Crews are fighting a large fire in Fells Point. Avoid the area.",
    "A building has collapsed in Highlandtown and people are trapped. Crews are on scene.",
    "Police are at the scene of a shooting in Locust Point. Stay indoors.",
    "Power is out across Canton after a substation failure.",
)


def frame(author: str, key: int, text: str | None) -> dict:
    """Without a text, it deletes the post."""
    commit = {"rev": str(key), "operation": "delete", "collection": "app.bsky.feed.post", "rkey": str(key)}
    if text is not None:
        record = {"$type": "app.bsky.feed.post", "createdAt": datetime.now(UTC).isoformat(), "text": text}
        commit |= {"operation": "create", "record": record, "cid": "bafy"}
    return {"did": author, "time_us": time.time_ns() // 1000, "kind": "commit", "commit": commit}


async def send_world(socket: web.WebSocketResponse, posts: list[dict]) -> None:
    began, chance = time.monotonic(), random.Random(1)
    for number in count():
        await asyncio.sleep(began + number / POSTS_A_SECOND - time.monotonic())
        post = posts[number % len(posts)]
        await socket.send_json(frame(f"did:plc:{post['author']}", number, post["text"]))
        if chance.random() < DELETED_SHARE:
            earlier = chance.randint(0, number)
            await socket.send_json(frame(f"did:plc:{posts[earlier % len(posts)]['author']}", earlier, None))


async def measure(stored: Path, world: Path, town_map: Path, seconds: float) -> None:
    posts, sockets = list(map(json.loads, read_lines(world))), asyncio.Queue()

    async def subscribe(request: web.Request) -> web.WebSocketResponse:
        await (socket := web.WebSocketResponse()).prepare(request)
        sending = asyncio.create_task(send_world(socket, posts))
        await sockets.put(socket)
        async for _ in socket:
            pass
        sending.cancel()
        return socket

    (app := web.Application()).router.add_get("/subscribe", subscribe)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", port := free_port()).start()
    async with bench() as (folder, broker, heard):
        (config := folder / "town.toml").write_text(CONFIG.format(port=port))
        for command in (["gazetteer", "import", town_map.resolve()], ["replay", stored.resolve(), "--db", "db"]):
            subprocess.run([*PROGRAM, *command, "--config", config], cwd=folder, check=True, capture_output=True)
        daemon = Daemon(folder / "db", "--config", config, "--mqtt", broker.url)
        async with daemon:  # the first start reruns the stored posts, and leaves a snapshot
            await sockets.get()
        began = time.monotonic()
        async with daemon:
            socket, process = await sockets.get(), psutil.Process(daemon.process.pid)
            print(f"It is connected {time.monotonic() - began:.1f} s after it is started", flush=True)
            for number in range(3):  # which bring the stream's clock up to the present
                await socket.send_json(frame(BRIGADE, -100 - number, "Good morning from Baltimore."))
            await asyncio.sleep(SETTLING_S)
            began, used, sent = time.monotonic(), sum(process.cpu_times()[:2]), []
            heard.clear()
            for number, notice in enumerate(NOTICES):
                sent.append(time.monotonic())
                await socket.send_json(frame(BRIGADE, -1 - number, notice))
                await asyncio.sleep(seconds / len(NOTICES))
            share = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - began)
            print(f"{share:.1%} of a core, {process.memory_info().rss >> 20} MB")
            delays = [min((at - each for at in heard.values() if at > each), default=float("inf")) for each in sent]
            print("Seconds from post to alert:", *(f"{delay:.2f}" for delay in delays))
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(measure(*map(Path, sys.argv[1:4]), float(sys.argv[4]) if sys.argv[4:] else 120))
