"""Every sink, behind the real daemon and engine."""

import asyncio
import json
import re
from xml.etree import ElementTree

from aiohttp import web

from localevents.config import Mqtt, Secret, Watch, Webhook
from tests.brokers import subscriber, until
from tests.commands import run
from tests.daemon.clients import eventually, get, port_of, send
from tests.daemon.conftest import path, start
from tests.store.streams import city

__all__ = ["path", "start"]


async def test_every_event_reaches_every_sink_across_a_restart(start, path, receiver, mosquitto):
    formats = {"json": "json", "cap": "cap", "ntfy/topic": "ntfy", "slack": "slack", "discord": "discord"}
    hooks = [Webhook(name=form, url=Secret(f"{receiver.url}/{leaf}"), format=form) for leaf, form in formats.items()]
    watches = (Watch(name="All", sinks=("mqtt", "json")),)
    settings = {"mqtt": Mqtt(url=Secret(mosquitto.url)), "webhooks": tuple(hooks), "watches": watches}
    receiver.answers["/slack"] = [web.Response(status=503, headers={"Retry-After": "3000"})]
    posts = city()

    async def drained(*but):
        return not any(rows for sink, rows in (await get(client, "/health"))["outbox"].items() if sink not in but)

    async with subscriber(mosquitto.port, "localevents/#") as heard:
        async with start(**settings) as (_, client):
            sent = 0
            while not await get(client, "/events"):
                assert (await send(client, posts.slice(sent, 200)))["accepted"]
                sent += 200
            await eventually(lambda: drained("slack"))
            await until(lambda: receiver.calls["/slack"])
            assert not await drained()
        async with start(**settings) as (_, client):
            await send(client, posts[sent:])
            await eventually(drained)
            events = await get(client, "/events")
        await until(lambda: heard.payloads("localevents/status").count(b"offline") == 2)

    ids = sorted(event["id"] for event in events)
    assert sorted({alert["id"] for alert in heard.objects("localevents/alerts/#")}) == ids
    assert {event["id"]: event for event in heard.objects("localevents/events/+")} == {e["id"]: e for e in events}
    notices = receiver.objects("/json")
    assert sorted(notice["id"] for notice in notices if notice["reason"] == "new") == ids
    news = [notice for notice in notices if notice["status"] == "active" and notice["reason"] != "resumed"]
    assert heard.objects("localevents/watches/all") == news
    for_people = [notice for notice in notices if notice["reason"] not in ("ended", "resumed", "merged")]
    assert [len(receiver.calls[leaf]) - len(for_people) for leaf in ("/ntfy/", "/discord", "/slack")] == [0, 0, 1]
    known = set()
    for alert in (ElementTree.fromstring(call.body) for call in receiver.calls["/cap"]):
        references = set(alert.findtext("{*}references", "").split())
        assert references <= known
        assert bool(references) == (alert.findtext("{*}msgType") != "Alert")
        known.add(",".join(alert.findtext(f"{{*}}{name}") for name in ("sender", "identifier", "sent")))
    assert len(known) == len(notices)


async def test_commands_work_through_the_daemon_and_find_its_broker(start, path):
    commands = ["events --format jsonl --with-posts", "events --format cap", "posts --format geojson", "report"]

    def outputs():
        return [run(*command.split(), "--db", path).stdout for command in commands]

    async with start() as (daemon, client):
        await send(client, city())
        while_running = await asyncio.to_thread(outputs)
        async with subscriber(port_of(daemon.broker_url), "localevents/alerts/other/#") as heard:
            assert (await asyncio.to_thread(run, "test-alert", "--db", path)).exit_code == 0
            await until(lambda: any(alert["id"].startswith("test-") for alert in heard.objects("#")))
    assert json.loads(while_running[0].splitlines()[0])["post_ids"]
    assert [re.sub("<li>Since the daemon started.*?</li>", "", text) for text in while_running] == outputs()
