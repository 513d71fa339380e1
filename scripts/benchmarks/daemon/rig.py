"""What the daemon's benchmarks share: the real program, a light HTTP client, and a subscriber that misses nothing."""

import asyncio
import gzip
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiomqtt

from scripts.benchmarks.processes import PROGRAM
from tests.brokers import Mosquitto, free_port, until


def read_lines(stream: Path) -> list[bytes]:
    """A stream's lines in the order that `replay` gives them."""
    with (gzip.open if stream.suffix == ".gz" else open)(stream, "rb") as file:
        posts = [(json.loads(line), line) for line in file]
    posts.sort(key=lambda pair: (pair[0]["time"], len(pair[0]["id"]), pair[0]["id"]))
    return [line for _, line in posts]


def in_bodies(lines: list[bytes], size: int) -> list[bytes]:
    return [b"".join(lines[start : start + size]) for start in range(0, len(lines), size)]


def output_of(*arguments: object) -> list[Any]:
    command = [*PROGRAM, *map(str, arguments), "--format", "jsonl"]
    return [
        json.loads(line) for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    ]


def events_of(db: Path) -> list[Any]:
    return output_of("events", "--db", db, "--with-posts")


def replayed(stream: Path, folder: Path) -> list[Any]:
    subprocess.run([*PROGRAM, "replay", stream, "--db", folder / "replay.duckdb"], check=True, capture_output=True)
    return events_of(folder / "replay.duckdb")


class Client:
    """One kept-alive connection that costs little, since it shares the machine with the daemon."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, line: str, body: bytes = b"") -> Any:
        self._streams = reader, writer = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        writer.write(f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0]))
        assert head.startswith(b"HTTP/1.1 200"), answer
        return json.loads(answer)

    async def send(self, bodies: Iterable[bytes]) -> int:
        """One after another. Returns how many posts were accepted."""
        return sum([(await self.request("POST /posts", body))["accepted"] for body in bodies])


class Daemon:
    def __init__(self, db: Path, *options: object) -> None:
        self.db, self.port = db, free_port()
        self._command = [*PROGRAM, "run", "--db", db, "--http", f"127.0.0.1:{self.port}", *options]

    def launch(self) -> None:
        with self.db.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(list(map(str, self._command)), stderr=log)

    async def ready(self) -> Client:
        while self.process.poll() is None:
            with suppress(OSError, EOFError):
                await (client := Client(self.port)).request("GET /health")
                return client
            await asyncio.sleep(0.02)
        raise ConnectionError(self.db.with_suffix(".log").read_text()[-2000:])

    async def __aenter__(self) -> Client:
        self.launch()
        return await self.ready()

    async def __aexit__(self, *_: object) -> None:
        self.process.terminate()
        assert await asyncio.to_thread(self.process.wait) == 0, self.db.with_suffix(".log").read_text()[-2000:]

    async def flushed(self) -> None:
        client = Client(self.port)
        while any((await client.request("GET /health"))["outbox"].values()):
            await asyncio.sleep(0.1)
        await asyncio.sleep(1)  # from the broker to the subscriber


@asynccontextmanager
async def bench() -> AsyncIterator[tuple[Path, Mosquitto, dict[str, float]]]:
    """A folder, a Mosquitto that keeps its queues across restarts, and when each event's first alert was heard."""
    heard: dict[str, float] = {}
    subscribed = []

    async def listen() -> None:
        while True:
            with suppress(aiomqtt.MqttError):
                async with aiomqtt.Client("127.0.0.1", broker.port, identifier="desk", clean_session=False) as client:
                    subscribed.append(await client.subscribe("localevents/alerts/#", qos=1))
                    async for message in client.messages:
                        heard.setdefault(json.loads(message.payload)["id"], time.monotonic())
            await asyncio.sleep(0.2)

    with TemporaryDirectory() as name:
        broker = Mosquitto(Path(name))
        await broker.start("persistence true")
        listening = asyncio.create_task(listen())
        try:
            await until(lambda: subscribed)
            yield Path(name), broker, heard
        finally:
            listening.cancel()
            await broker.stop()


def report(claims: dict[str, bool]) -> None:
    for claim, holds in claims.items():
        print("ok    " if holds else "FAILED", claim)
    sys.exit(not all(claims.values()))
