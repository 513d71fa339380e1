import asyncio
import json
import shutil
import subprocess

import msgspec
import pytest
from msgspec.structs import replace

from localevents.config import Config, Mqtt, Secret, Watch
from localevents.sinks import delivery, mqtt
from localevents.sinks.delivery import Undelivered
from localevents.sinks.mqtt import MqttSink
from localevents.sinks.notices import Notice
from localevents.sources.live.source import SourceState
from tests.brokers import publish, retained, subscriber, until
from tests.sinks.samples import FIRE, ListOutbox, revised

HOME = Watch(name="Home", latitude=52.36, longitude=4.893, radius_m=3000)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_DELAY_S", 0.02)
    monkeypatch.setattr(mqtt, "HEALTH_CHECK_S", 0.02)


def outbox_for(url, watches=(), **settings):
    return ListOutbox(Config(mqtt=Mqtt(url=Secret(url), **settings), watches=watches))


async def test_an_event_is_alerted_retained_while_active_and_then_cleared(broker):
    outbox = outbox_for(broker.url)
    async with subscriber(broker.port, "localevents/#") as heard:
        async with outbox.running():
            outbox.add(replace(FIRE, id="weak", status="watching", detected_at=None))
            grown = outbox.add(revised(outbox.add(FIRE, alert=True), authors=20))
            await outbox.drained("mqtt")
            assert await retained(broker.port, "localevents/events/#") == {
                "localevents/events/fire1": msgspec.json.encode(grown)
            }
        outbox.add(revised(grown, status="ended"))  # once it has stopped, since a send that is cut short is repeated
        async with outbox.running():
            await until(lambda: b"" in heard.payloads("localevents/events/fire1") and not outbox.rows)
        await until(lambda: heard.payloads("localevents/status")[-1] == b"offline")
    assert heard.payloads("localevents/alerts/#") == [msgspec.json.encode(FIRE)]
    assert heard.payloads("localevents/alerts/fire/u/1/7/3/z") == [msgspec.json.encode(FIRE)]
    assert [event["revision"] for event in heard.objects("localevents/events/+")] == [1, 2, 3]
    assert {message.qos for message in heard} == {1}
    assert (await retained(broker.port, "localevents/#")).keys() == {"localevents/status", "localevents/health"}


async def test_a_restarted_broker_gets_the_retained_state_again(broker):
    outbox = outbox_for(broker.url, prefix="city/desk")
    async with outbox.running() as states:
        outbox.add(FIRE, alert=True)
        await outbox.drained("mqtt")
        await broker.stop()
        await until(lambda: states["mqtt"].state == "failed")
        outbox.add(replace(FIRE, id="fire2"), alert=True)
        await broker.start()
        async with subscriber(broker.port, "city/desk/#") as heard:
            await until(lambda: all(heard.payloads(f"city/desk/{leaf}") for leaf in ("events/fire1", "events/fire2")))
        assert await retained(broker.port, "city/desk/status") == {"city/desk/status": b"online"}
        assert states["mqtt"].healthy


async def test_a_backlog_arrives_in_order_and_old_alerts_do_not_fire_again(broker):
    outbox = outbox_for(broker.url)
    outbox.events["old"] = replace(FIRE, id="old")
    event = outbox.add(FIRE, alert=True)
    for _ in range(7):
        event = outbox.add(revised(event))
    async with subscriber(broker.port, "localevents/#") as heard, outbox.running():
        await until(lambda: heard.payloads("localevents/events/old"))
    assert [event["revision"] for event in heard.objects("localevents/events/fire1")] == list(range(1, 9))
    assert [event["id"] for event in heard.objects("localevents/alerts/#")] == ["fire1"]


async def test_a_retained_event_that_is_no_longer_active_is_cleared(broker):
    await publish(broker.port, "localevents/events/gone", "{}", retain=True)
    async with subscriber(broker.port, "localevents/events/+") as heard, outbox_for(broker.url).running():
        await until(lambda: b"" in heard.payloads("localevents/events/gone"))
    assert await retained(broker.port, "localevents/events/+") == {}


async def test_the_broker_stops_echoing_events_once_the_retained_ones_are_known(mosquitto, monkeypatch):
    monkeypatch.setattr(mqtt, "RETAINED_S", 0)
    await mosquitto.stop()
    await mosquitto.start("log_type all")
    log, outbox = mosquitto.folder / "mosquitto.log", outbox_for(mosquitto.url)
    async with outbox.running():
        await until(lambda: "Sending UNSUBACK" in log.read_text())
        outbox.add(FIRE, alert=True)
        await outbox.drained("mqtt")
    assert [line.split()[1] for line in log.read_text().splitlines() if "events/fire1" in line] == ["Received"]


async def test_the_will_reports_a_broken_link_and_a_late_will_is_put_right(broker):
    links = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", broker.port)
        links.extend([writer, far_writer])
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    outbox = outbox_for(f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    async with subscriber(broker.port, "localevents/status") as heard, outbox.running():
        await until(lambda: heard)
        await publish(broker.port, "localevents/status", "offline", retain=True)
        await until(lambda: heard.payloads("#") == [b"online", b"offline", b"online"])
        server.close()
        for link in links:
            link.transport.abort()
        await until(lambda: len(heard) == 4)
        assert await retained(broker.port, "localevents/status") == {"localevents/status": b"offline"}


async def test_a_dead_source_shows_on_the_health_topic(mosquitto):
    outbox = outbox_for(mosquitto.url)
    outbox.source_states = [source := SourceState(name="bluesky", type="jetstream", state="live")]
    async with subscriber(mosquitto.port, "localevents/health") as heard, outbox.running():
        await until(lambda: heard)
        source.state, source.detail = "stalled", "silent for 60 s"
        await until(lambda: len(heard) == 2)
    before, after = heard.objects("#")
    assert (before["healthy"], after["healthy"], after["sources"][0]["detail"]) == (True, False, "silent for 60 s")


async def test_a_watch_has_its_own_topic_and_does_not_narrow_the_others(mosquitto):
    outbox = outbox_for(mosquitto.url, (HOME,))
    async with subscriber(mosquitto.port, "localevents/#") as heard, outbox.running():
        far = outbox.add(replace(FIRE, latitude=52.4), alert=True)
        outbox.add(revised(revised(outbox.add(revised(far, radius_m=2000.0))), status="ended"))
        await until(lambda: b"" in heard.payloads("localevents/events/fire1"))
    assert [event["revision"] for event in heard.objects("localevents/alerts/#")] == [1]
    (notice,) = heard.objects("localevents/watches/home")
    assert (notice["revision"], notice["watches"]) == (2, [{"name": "Home", "distance_m": 4448}])


async def test_home_assistant_finds_entities_and_is_told_again_when_it_restarts(broker):
    removed = "homeassistant/event/localevents/old-watch_alert/config"
    other = "homeassistant/sensor/kitchen/heat/config"
    for topic in (removed, other):
        await publish(broker.port, topic, "{}", retain=True)
    outbox = outbox_for(broker.url, (HOME,), home_assistant=True)
    async with subscriber(broker.port, "homeassistant/#", "localevents/#") as heard, outbox.running():
        await until(lambda: b"" in heard.payloads(removed))
        outbox.add(replace(FIRE, title="Fire " * 100), alert=True)
        outbox.add(replace(FIRE, id="far", latitude=40.0), alert=True)
        await outbox.drained("mqtt")
        await publish(broker.port, "homeassistant/status", "online")
        await until(lambda: len(heard.payloads("homeassistant/event/localevents/home_alert/config")) == 2)
        kept = await retained(broker.port, "#")
    assert other in kept
    entities = {topic.split("/")[3]: json.loads(kept[topic]) for topic in kept if "/localevents/" in topic}
    assert entities.keys() == {"sources", "home_alert", "home_active", "home_latest"}
    assert {kept[entity["availability_topic"]] for entity in entities.values()} == {b"online"}
    (trigger,) = heard.objects(entities["home_alert"]["state_topic"])
    assert trigger["event_type"] in entities["home_alert"]["event_types"]
    assert trigger["distance_km"] == 1.4
    assert entities["home_alert"]["state_topic"] not in kept
    state = json.loads(kept[entities["home_latest"]["state_topic"]])
    assert (state["count"], state["latest"]["id"], len(state["latest"]["title"])) == (1, "fire1", 255)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
async def test_tls_and_login(mosquitto, caplog):
    cert, key, passwords = (mosquitto.folder / name for name in ("cert.pem", "key.pem", "passwords"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=broker"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "desk", "p@ss word"], check=True)
    await mosquitto.stop()
    await mosquitto.start(f"certfile {cert}", f"keyfile {key}", f"password_file {passwords}")
    address = f"127.0.0.1:{mosquitto.port}"

    async def outcome(url, **settings):
        outbox = outbox_for(url, **settings)
        outbox.add(FIRE, alert=True)
        async with outbox.running() as states:
            await until(lambda: states["mqtt"].detail or not outbox.rows)
            return states["mqtt"].detail

    assert await outcome(f"mqtts://desk:p%40ss%20word@{address}", ca_file=cert) == ""
    assert "ca_file" in await outcome(f"mqtts://desk:p%40ss%20word@{address}")
    assert "Check username and password" in await outcome(f"mqtts://desk:hunter2@{address}", ca_file=cert)
    assert address in caplog.text
    assert "hunter2" not in caplog.text


async def test_a_test_alert_notices_a_broker_that_acknowledges_and_discards(mosquitto, monkeypatch):
    sink = MqttSink(Config(mqtt=Mqtt(url=Secret(mosquitto.url))))
    assert await sink.test(Notice("test", FIRE)) == f"localevents/alerts/fire/u/1/7/3/z on {mosquitto.url}"
    (rules := mosquitto.folder / "acl").write_text("topic read #\n")
    await mosquitto.stop()
    await mosquitto.start(f"acl_file {rules}")
    monkeypatch.setattr(mqtt, "ECHO_S", 0.2)
    with pytest.raises(Undelivered, match="access list"):
        await sink.test(Notice("test", FIRE))
