import asyncio
import socket

import psutil
import pytest

from localevents.sinks import broker
from localevents.sinks.broker import embedded_broker
from tests.brokers import Embedded, publish, retained, subscriber, until

CONNECT = b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01x"


@pytest.fixture
async def port():
    server = Embedded()
    await server.start()
    yield server.port
    await server.stop()


async def test_it_listens_on_loopback_only_and_moves_if_its_port_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with embedded_broker(taken.getsockname()[1]) as url:
            port = int(url.rpartition(":")[2])
            assert port != taken.getsockname()[1]
            bound = {link.laddr.ip for link in psutil.Process().net_connections() if link.laddr.port == port}
            assert bound == {"127.0.0.1"}


async def test_a_client_gets_no_retained_message_that_it_did_not_ask_for(port):
    await publish(port, "events/1", "fire", retain=True)
    async with subscriber(port, "events/#"):
        assert await retained(port, "posts") == {}
        assert await retained(port, "events/+") == {"events/1": b"fire"}


@pytest.mark.parametrize("qos", [0, 1])
async def test_a_burst_is_passed_on_whole_though_its_sender_leaves_at_once(port, qos):
    numbers = [b"%03d" % number for number in range(1, 101)]
    head = b"\x32\x08\x00\x01p" if qos else b"\x30\x06\x00\x01p"
    burst = b"".join(head + int(number).to_bytes(2)[: 2 * qos] + number for number in numbers)
    async with subscriber(port, "p") as heard:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(CONNECT + burst + b"\xe0\x00")
        await reader.read()
        writer.close()
        await until(lambda: len(heard) == len(numbers))
    assert heard.payloads("p") == numbers


async def test_what_a_web_page_can_send_publishes_nothing(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n" + CONNECT + b"\x31\x04\x00\x01px")
    assert await reader.read() == b"\x20\x02\x00\x01"
    writer.close()
    assert await retained(port, "#") == {}


async def test_it_stops_though_a_client_is_still_connected():
    async with embedded_broker(0) as url:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        writer.write(CONNECT)
        assert await reader.readexactly(4) == b"\x20\x02\x00\x00"
    assert await reader.read() == b""
    writer.close()


async def test_a_subscriber_that_stops_reading_is_cut_off(port, monkeypatch):
    monkeypatch.setattr(broker, "STALLED_S", 0.05)
    with_will = b"\x10\x15\x00\x04MQTT\x04\x06\x00\x3c\x00\x01x\x00\x01w\x00\x03bye"
    async with subscriber(port, "w") as heard:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(with_will + b"\x82\x06\x00\x01\x00\x01p\x00")
        await reader.readexactly(9)
        while not heard:
            await publish(port, "p", bytes(2 << 20))
        writer.close()
    assert heard.payloads("w") == [b"bye"]


async def test_a_client_of_mqtt_5_is_told_the_version_is_wrong(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"\x10\x13\x00\x04MQTT\x05\x02\x00\x3c\x05\x11\x00\x00\x0e\x10\x00\x01x")
    assert await reader.read() == b"\x20\x02\x00\x01"
    writer.close()
