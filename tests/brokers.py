"""Real MQTT brokers for tests. Import the fixtures that you need into a conftest.py."""

import asyncio
import getpass
import json
import shutil
import socket
import subprocess
import time
from contextlib import AsyncExitStack, asynccontextmanager

import aiomqtt
import pytest

from localevents.sinks.broker import embedded_broker

PATIENCE_S = 60


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


async def until(condition):
    """Waits for `condition()` to be true, and returns its value."""
    async with asyncio.timeout(PATIENCE_S):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


class Mosquitto:
    """Keeps its port when restarted, and forgets its retained messages unless it is given `persistence true`."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._process = None
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")
        if not self._program:
            pytest.skip("mosquitto is not installed")

    async def start(self, *settings):
        """`settings` are further lines of mosquitto.conf."""
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}"]
        lines += [f"persistence_location {self.folder}/", "allow_anonymous true", *settings]
        config, log = self.folder / "mosquitto.conf", self.folder / "mosquitto.log"
        config.write_text("\n".join(lines) + "\n")
        with log.open("w") as output:
            self._process = subprocess.Popen([self._program, "-c", config], stdout=output, stderr=output)
        await until(lambda: " running" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()

    async def stop(self):
        if self._process:
            self._process.terminate()
            await until(lambda: self._process.poll() is not None)


class Embedded:
    """The daemon's own broker, with the same controls."""

    port = 0

    def __init__(self):
        self._running = AsyncExitStack()

    async def start(self):
        self.url = await self._running.enter_async_context(embedded_broker(self.port))
        self.port = int(self.url.rpartition(":")[2])

    async def stop(self):
        await self._running.aclose()


@pytest.fixture
async def mosquitto(tmp_path_factory):
    """A running Mosquitto: `.url`, `.port`, `await .stop()` and `await .start()`."""
    server = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    await server.start()
    yield server
    await server.stop()


@pytest.fixture(params=["embedded", "mosquitto"])
async def broker(request, tmp_path_factory):
    """Runs the test against each of the two brokers."""
    server = Embedded() if request.param == "embedded" else Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    await server.start()
    yield server
    await server.stop()


class Heard(list):
    """The messages that a subscriber has had so far."""

    def payloads(self, topic):
        return [message.payload for message in self if message.topic.matches(topic)]

    def objects(self, topic):
        return [json.loads(payload) for payload in self.payloads(topic) if payload]


@asynccontextmanager
async def subscriber(port, *topics, **options):
    """Yields a `Heard` that fills in the background."""
    heard = Heard()

    async def collect():
        async for message in client.messages:
            heard.append(message)

    async with aiomqtt.Client("127.0.0.1", port, timeout=PATIENCE_S, **options) as client:
        await client.subscribe([(topic, 1) for topic in topics])
        collecting = asyncio.create_task(collect())
        try:
            yield heard
        finally:
            collecting.cancel()
            await asyncio.gather(collecting, return_exceptions=True)


async def publish(port, topic, payload, retain=False):
    async with aiomqtt.Client("127.0.0.1", port, timeout=PATIENCE_S) as client:
        await client.publish(topic, payload, qos=1, retain=retain)


async def retained(port, topic):
    """The payloads that a new subscriber is given, by topic."""
    marker = f"marker/{time.monotonic_ns()}"
    async with subscriber(port, topic, marker) as heard:
        await publish(port, marker, "end")
        await until(lambda: heard.payloads(marker))
    return {message.topic.value: message.payload for message in heard if message.retain}
