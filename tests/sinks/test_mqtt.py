import asyncio
import json
import re
import subprocess

import msgspec
import pytest
from msgspec.structs import replace

from localevents import retry
from localevents.config import Config, Mqtt, Secret, Watch
from localevents.records import Development
from localevents.retry import Failure
from localevents.sinks import mqtt
from localevents.sinks.mqtt import MqttSink
from localevents.sinks.notices import Notice
from localevents.sinks.watches import Watches
from localevents.sources.live.source import SourceState
from tests.brokers import publish, retained, subscriber, until
from tests.sinks.receivers import home_made_certificate
from tests.sinks.samples import FIRE, ListOutbox, revised

HOME = Watch(name="Home", latitude=52.36, longitude=4.893, radius_m=3000)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY_S", 0.02)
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


async def test_tls_and_login(mosquitto, caplog):
    (authority, cert, key), passwords = home_made_certificate(mosquitto.folder), mosquitto.folder / "passwords"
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

    assert await outcome(f"mqtts://desk:p%40ss%20word@{address}", ca_file=authority) == ""
    assert "ca_file" in await outcome(f"mqtts://desk:p%40ss%20word@{address}")
    assert "Check username and password" in await outcome(f"mqtts://desk:hunter2@{address}", ca_file=authority)
    assert address in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("line", "rules", "settings", "said"),
    [
        ("", "", {"home_assistant": True}, ""),
        ("", "topic read #", {}, "access list|last will"),
        ("", "topic localevents/#", {"home_assistant": True}, "homeassistant/#"),
        ("retain_available false", "", {}, "allow retained messages"),
        ("clientid_prefixes desk", "", {"client_id": "desk"}, ""),
        ("clientid_prefixes desk", "", {}, "client_id"),
        ("", "pattern %c/#", {"client_id": "localevents"}, ""),
    ],
)
async def test_a_test_alert_passes_exactly_when_the_daemon_works(mosquitto, monkeypatch, line, rules, settings, said):
    (acl := mosquitto.folder / "acl").write_text(f"{rules}\n")
    await mosquitto.stop()
    await mosquitto.start(line, f"acl_file {acl}" if rules else "")
    monkeypatch.setattr(mqtt, "ECHO_S", 1.5)
    monkeypatch.setattr(mqtt, "ANSWER_S", 1.5)
    outbox = outbox_for(mosquitto.url, **settings)
    outbox.add(FIRE, alert=True)
    async with outbox.running() as states:
        await until(lambda: states["mqtt"].state == "failed" or not outbox.rows)
        await until(lambda: "homeassistant" not in said or not outbox.rows)
    try:
        tried = await MqttSink(outbox.config, Watches(outbox.config)).test(Notice("test", FIRE)) and ""
    except Failure as failure:
        tried = str(failure)
    for outcome in (tried, states["mqtt"].detail):
        assert re.search(said, outcome) if said else not outcome
    assert bool(outbox.rows) == (said not in ("", "homeassistant/#"))


async def test_each_development_and_call_for_help_is_sent_once_across_a_restart(broker):
    ward, boat = (
        Development(id, kind, "A title", "Jordaan", 52.37, 4.88, FIRE.updated_at, FIRE.examples)
        for id, kind in (("d1", "development"), ("d2", "help"))
    )
    outbox = outbox_for(broker.url)
    async with subscriber(broker.port, "localevents/#") as heard:
        event = outbox.add(revised(outbox.add(revised(outbox.add(FIRE, alert=True), developments=(ward,)))))
        async with outbox.running():
            await outbox.drained("mqtt")
        outbox.add(revised(outbox.add(revised(event, developments=(ward, boat))), status="ended"))
        async with outbox.running():
            await until(lambda: any(each["status"] == "ended" for each in heard.objects("localevents/events/fire1")))
    assert [each["id"] for each in heard.objects("localevents/developments/fire1")] == ["d1"]
    assert [(each["id"], each["event_id"]) for each in heard.objects("localevents/help/+")] == [("d2", "fire1")]
    assert len(heard.objects("localevents/alerts/#")) == 1


async def test_a_denial_has_its_own_topic_and_rings_no_alarm(mosquitto):
    outbox = outbox_for(mosquitto.url, (HOME,), home_assistant=True)
    async with subscriber(mosquitto.port, "localevents/#") as heard, outbox.running():
        denied = outbox.add(revised(outbox.add(FIRE, alert=True), disputed=True), alert=True)
        outbox.add(revised(denied, status="ended"))
        await until(lambda: b"" in heard.payloads("localevents/events/fire1"))
    assert [(each["reason"], each["disputed"]) for each in heard.objects("localevents/disputes/+")] == [
        ("disputed", True)
    ]
    for alarms in ("alerts/#", "watches/home", "home-assistant/home/alert"):
        assert len(heard.objects(f"localevents/{alarms}")) == 1
