import time
from datetime import timedelta
from email.utils import formatdate
from xml.etree import ElementTree

import msgspec
import pytest
from aiohttp import web
from msgspec.structs import replace

from localevents import retry
from localevents.config import Config, Mqtt, Secret, Webhook
from localevents.records import Event, UserError
from localevents.retry import Failure
from localevents.sinks import webhook
from localevents.sinks.notices import Notice
from localevents.sinks.sink import Row
from localevents.sinks.webhook import WebhookSink
from tests.brokers import Embedded, free_port, until
from tests.sinks.samples import CONTEXT, FIRE, ListOutbox, revised


@pytest.fixture
async def outbox_for(receiver, monkeypatch):
    """Each keyword is a webhook's name and path, and its value the format."""
    monkeypatch.setattr(retry, "FIRST_DELAY_S", 0.002)
    broker = Embedded()
    await broker.start()

    def build(**formats):
        hooks = [Webhook(name=name, url=Secret(f"{receiver.url}/{name}"), format=formats[name]) for name in formats]
        return ListOutbox(Config(mqtt=Mqtt(url=Secret(broker.url)), webhooks=tuple(hooks)))

    yield build
    await broker.stop()


def alert(outbox, *ids):
    for event_id in ids:
        outbox.add(replace(FIRE, id=event_id), alert=True)


def sink(url, **settings):
    return WebhookSink(Webhook(name="desk", url=Secret(url), **settings), CONTEXT)


async def test_programs_hear_of_every_ending_and_people_only_of_a_retraction(outbox_for, receiver):
    outbox = outbox_for(program="json", people="slack")
    for status in ("ended", "retracted"):
        outbox.add(revised(outbox.add(revised(outbox.add(replace(FIRE, id=status), alert=True))), status=status))
    async with outbox.running():
        await until(lambda: not outbox.rows)
    assert [body["reason"] for body in receiver.objects("/program")] == ["new", "ended", "new", "retracted"]
    assert msgspec.json.decode(receiver.calls["/program"][0].body, type=Event) == replace(FIRE, id="ended")
    assert [body["text"].split()[0] for body in receiver.objects("/people")] == ["Fire", "Fire", "Retracted:"]


async def test_a_message_is_repeated_until_taken_and_none_overtakes_it(outbox_for, receiver):
    receiver.answers["/desk"] = [web.Response(status=503), "hang up", "babble", web.Response(status=408)]
    outbox = outbox_for(desk="json")
    alert(outbox, "a", "b", "c", "d")
    async with outbox.running() as states:
        await outbox.drained("desk")
    assert "".join(body["id"] for body in receiver.objects("/desk")) == "aaaaabcd"
    assert {call.headers["Idempotency-Key"] for call in receiver.calls["/desk"][:5]} == {"a.1"}
    assert (states["desk"].state, states["desk"].sent, states["desk"].failures) == ("live", 4, 4)


async def test_a_stuck_sink_delays_no_other_and_resumes_after_a_restart(outbox_for, receiver):
    receiver.answers["/stuck"] = [web.Response(), "hang"]
    outbox = outbox_for(stuck="json", desk="json")
    async with outbox.running():
        alert(outbox, "a", "b")
        await until(lambda: len(receiver.calls["/stuck"]) == 2)
        alert(outbox, "c")
        await outbox.drained("desk")
        await outbox.drained("mqtt")
        assert len(outbox.waiting("stuck")) == 2
    async with outbox.running():
        await outbox.drained("stuck")
    assert [body["id"] for body in receiver.objects("/stuck")] == ["a", "b", "b", "c"]
    assert [body["id"] for body in receiver.objects("/desk")] == ["a", "b", "c"]


async def test_a_rate_limit_is_waited_out(outbox_for, receiver):
    receiver.answers["/desk"] = [web.Response(status=429, headers={"Retry-After": "0.3"})]
    outbox = outbox_for(desk="discord")
    alert(outbox, "a")
    async with outbox.running():
        await outbox.drained("desk")
    first, second = receiver.calls["/desk"]
    assert second.at - first.at >= 0.3


async def test_a_rejected_or_damaged_message_is_counted_and_does_not_block_the_next(outbox_for, receiver, caplog):
    receiver.answers["/desk"] = [web.Response(status=400)]
    outbox = outbox_for(desk="json")
    outbox.rows.append(("desk", Row(0, "event", b'{"event": null}', 0)))
    alert(outbox, "a", "b")
    async with outbox.running() as states:
        await outbox.drained("desk")
    assert [body["id"] for body in receiver.objects("/desk")] == ["a", "b"]
    assert (states["desk"].dropped, states["desk"].sent) == (2, 1)
    assert len(outbox.refused) == 2
    assert "HTTP 400" in caplog.text


async def test_an_alert_that_waited_long_is_marked_late(outbox_for, receiver):
    outbox = outbox_for(desk="json", phone="ntfy")
    for waited_s in (5, 1200, 86_400):
        outbox.add(replace(FIRE, id=str(waited_s)), alert=True, waited_s=waited_s)
    async with outbox.running():
        await until(lambda: not outbox.rows)
    assert [body["late"] for body in receiver.objects("/desk")] == [False, True, True]
    fresh, late, stale = receiver.objects("/")
    assert [(body["title"][:5], body["priority"]) for body in (fresh, late, stale)] == [
        ("Fire ", 3),
        ("Late:", 3),
        ("Late:", 2),
    ]
    assert "held up for 20 minutes" in late["message"]


async def test_cap_renews_an_alert_before_it_expires(outbox_for, receiver):
    outbox = outbox_for(cap="cap", desk="json")
    outbox.add(FIRE, alert=True)
    for hours in (1, 7, 8):
        outbox.add(replace(FIRE, revision=hours + 1, updated_at=FIRE.updated_at + timedelta(hours=hours)))
    async with outbox.running():
        await until(lambda: not outbox.rows)
    expiries = [ElementTree.fromstring(call.body).findtext("{*}info/{*}expires") for call in receiver.calls["/cap"]]
    assert expiries == ["2026-05-02T00:00:00-00:00", "2026-05-02T07:00:00-00:00"]
    assert len(receiver.calls["/desk"]) == 1


async def test_a_picture_that_the_chat_cannot_fetch_does_not_cost_the_alert(receiver):
    receiver.answers["/"] = [web.Response(status=400)]
    event = replace(FIRE, examples=(replace(FIRE.examples[0], picture="https://social.example/gone.jpg"),))
    await sink(receiver.url, format="slack").send(Notice("new", event))
    assert [[block["type"] for block in body["blocks"]].count("image") for body in receiver.objects("/")] == [1, 0]
    assert b"gone.jpg|Picture>" in receiver.calls["/"][1].body


@pytest.mark.parametrize("status", [302, 401, 404])
async def test_a_wrong_url_or_token_keeps_the_messages(outbox_for, receiver, status):
    receiver.answers["/desk"] = [web.Response(status=status, headers={"Location": f"{receiver.url}/elsewhere"})]
    outbox = outbox_for(desk="json")
    alert(outbox, "a")
    async with outbox.running() as states:
        await until(lambda: states["desk"].state == "failed")
    assert f"HTTP {status}" in states["desk"].detail
    assert (len(outbox.waiting("desk")), list(receiver.calls)) == (1, ["/desk"])


async def test_a_full_disk_does_not_repeat_an_alert(outbox_for, receiver):
    outbox = outbox_for(desk="json")
    alert(outbox, "a")
    outbox.full = True
    async with outbox.running() as states:
        await until(lambda: states["desk"].failures > 3)
        assert states["desk"].state == "blocked"
        outbox.full = False
        await until(lambda: states["desk"].healthy and not outbox.rows)
    assert len(receiver.calls["/desk"]) == 1


@pytest.mark.parametrize(("header", "seconds"), [("date", 600), ("1e9", 3600), ("nan", 0), ("-5", 0), ("soon", 0)])
async def test_retry_after_is_read_in_every_form(receiver, header, seconds):
    header = formatdate(time.time() + 600, usegmt=True) if header == "date" else header
    receiver.answers["/"] = [web.Response(status=429, headers={"Retry-After": header})]
    with pytest.raises(Failure) as failure:
        await sink(receiver.url).test(Notice("test", FIRE))
    assert failure.value.wait_s == pytest.approx(seconds, rel=0.2)


async def test_no_failure_repeats_the_url(receiver, monkeypatch):
    receiver.answers["/s3cret"] = ["babble", "hang up", web.Response(status=500, reason="/s3cret", text="/s3cret")]
    closed, plain = f"http://127.0.0.1:{free_port()}", receiver.url.replace("http", "https")
    reasons = []
    for base in [receiver.url] * 3 + [closed, plain, "slow"]:
        if base == "slow":
            base, receiver.answers["/s3cret"] = receiver.url, ["hang"]
            monkeypatch.setattr(webhook, "ANSWER_S", 0.1)
        with pytest.raises(Failure) as failure:
            await sink(f"{base}/s3cret").test(Notice("test", FIRE))
        reasons.append(str(failure.value))
    assert not any("s3cret" in reason for reason in reasons)
    assert [reason.split()[1] for reason in reasons] == ["proper", "proper", "500", "connect:", "trusted", "answer"]


async def test_each_service_is_called_as_it_expects(receiver):
    await sink(f"{receiver.url}/ntfy/my-topic?auth=x", format="ntfy", token=Secret("tk_1")).test(Notice("test", FIRE))
    await sink(f"{receiver.url}/discord?thread_id=7", format="discord").test(Notice("test", FIRE))
    await sink(f"{receiver.url}/cap", format="cap").test(Notice("test", FIRE))
    (ntfy,), (discord,), (cap,) = receiver.calls.values()
    assert (ntfy.url, ntfy.headers["Authorization"]) == ("/ntfy/?auth=x", "Bearer tk_1")
    assert receiver.objects("/ntfy/")[0]["topic"] == "my-topic"
    assert discord.url == "/discord?thread_id=7&wait=true"
    assert cap.headers["Content-Type"] == "application/cap+xml"


def test_settings_that_could_not_work_are_refused():
    with pytest.raises(UserError, match="must end in a topic"):
        sink("http://127.0.0.1/", format="ntfy")
    with pytest.raises(UserError, match="no login in the url"):
        sink("http://ann:pw@127.0.0.1/", token=Secret("tk_1"))
