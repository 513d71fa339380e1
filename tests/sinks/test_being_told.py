"""Refusals, single posts, digests and outages, behind the real daemon. The posts are model-written."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from localevents import retry
from localevents.columns import post_table
from localevents.config import Digest, Email, Secret, Watch, Webhook, load_config
from localevents.config.sources import FeedSource
from localevents.daemon import archive, digests, reloading
from localevents.daemon.archive import Archive
from localevents.settings import Area, DetectionSettings
from localevents.sinks import delivery, outages, webhook
from localevents.sinks.cards import card
from localevents.sinks.messages import Period
from tests.brokers import subscriber, until
from tests.commands import run
from tests.daemon.clients import eventually, get, port_of, send
from tests.daemon.conftest import path, start
from tests.sinks.samples import CONTEXT, FIRE, revision
from tests.sources.live.servers import Feed, atom
from tests.topics import announcements

__all__ = ["path", "start"]

LEEDS = {"lat": 53.8, "lon": -1.55}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY_S", 0.01)
    monkeypatch.setattr(archive, "DIARY_S", 60)
    monkeypatch.setattr(delivery, "URGENT_S", 60)
    monkeypatch.setattr(outages, "CHECK_S", 0.02)
    monkeypatch.setattr(digests, "CHECK_S", 0.02)
    monkeypatch.setattr(reloading, "POLL_S", 0.02)


def hook(receiver, name, **settings):
    return Webhook(name=name, url=Secret(f"{receiver.url}/{name}"), **settings)


async def post(client, *posts):
    now = datetime.now(UTC).isoformat()
    async with client.post("/posts", json=[{"time": now, "author": "ann"} | each for each in posts]) as response:
        assert (await response.json())["accepted"] == len(posts)


async def alert(daemon, *events):
    """Stores events as if the engine had found them."""
    pipeline = daemon.intake.pipeline
    revisions = [revision(event, alert=True) for event in events]
    await asyncio.wrap_future(pipeline.writer.submit(lambda db: pipeline.event_rows.store(db, revisions)))
    daemon.intake.announce()


async def sink_state(client, name):
    health = await get(client, "/health")
    return next(sink for sink in health["sinks"] if sink["name"] == name) | {"status": health["status"]}


async def test_what_a_sink_refused_is_kept_and_sent_again_by_hand_or_by_a_restart(start, path, receiver):
    async def refused(count):
        return (await sink_state(client, "desk"))["refused"] == count

    async def resend(*arguments):
        return (await asyncio.to_thread(run, "resend", *arguments, "--db", path)).stderr

    receiver.answers["/desk"] = [web.Response(status=400) for _ in range(5)]
    async with start(webhooks=(hook(receiver, "desk"),)) as (daemon, client):
        await alert(daemon, replace(FIRE, id="junk"))
        await eventually(lambda: refused(1))
        assert await resend("--discard") == "Discarded: 1 message.\n"
        assert (await sink_state(client, "desk"))["status"] == "ok"
        await alert(daemon, replace(FIRE, id="a"), replace(FIRE, id="b"))
        await eventually(lambda: refused(2))
        state = await sink_state(client, "desk")
        assert (state["status"], state["state"], state["sent"]) == ("degraded", "failed", 0)
        assert await resend("desk") == "Queued again: 2 messages.\n"
        await until(lambda: len(receiver.calls["/desk"]) == 5)
        await eventually(lambda: refused(2))
    async with start(webhooks=(hook(receiver, "desk"),)) as (daemon, client):
        await until(lambda: len(receiver.calls["/desk"]) == 7)
        assert await resend() == "No refused message is kept.\n"
        assert (await sink_state(client, "desk"))["status"] == "ok"
    assert [(body["id"], body["reason"]) for body in receiver.objects("/desk")[5:]] == [("a", "new"), ("b", "new")]


async def test_a_watch_gets_single_posts_in_the_area_that_use_its_words(start, receiver):
    words = {"words": ("major incident", "murder"), "exclude_words": ("dancefloor",), "single_posts": True}
    site = Watch(name="Site", latitude=53.8, longitude=-1.55, radius_m=300, sinks=("mqtt",), **words)
    detection = DetectionSettings(
        area=Area(53.8, -1.55, 20_000), trusted_authors=("@Police",), muted_authors=("troll",)
    )
    settings = {"watches": (Watch(name="Grave", sinks=("desk",), **words), site), "webhooks": (hook(receiver, "desk"),)}
    async with (
        start(detection=detection, **settings) as (daemon, client),
        subscriber(port_of(daemon.broker_url), "localevents/single-posts/#") as heard,
    ):
        await post(
            client,
            {"id": "here", "text": "They have declared a #MajorIncident", **LEEDS},
            {"id": "vague", "text": "A murder, they say", "precision_m": 8000, **LEEDS},
            {"id": "official", "text": "We have opened a murder inquiry", "author": "police"},
            {"id": "unplaced", "text": "I could murder a curry"},
            {"id": "far", "text": "A murder, they say", "lat": 40.0, "lon": 4.0},
            {"id": "excluded", "text": "Murder on the dancefloor", **LEEDS},
            {"id": "half", "text": "A major delay, but no incident", **LEEDS},
            {"id": "muted", "text": "A murder, honest", "author": "troll", **LEEDS},
            {"id": "warned", "text": "A murder next door", "sensitive": True, **LEEDS},
        )
        await until(lambda: receiver.calls["/desk"] and heard)
    (body,) = receiver.objects("/desk")
    assert [(each["id"], each["trusted"]) for each in body["posts"]] == [
        ("here", False),
        ("vague", False),
        ("official", True),
    ]
    assert [each["id"] for each in heard.objects("localevents/single-posts/site")] == ["here"]


async def test_single_posts_are_gathered_for_a_chat_and_hold_up_no_alert(start, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "BETWEEN_POSTS_S", 3600)
    settings = {
        "watches": (Watch(name="Fires", words=("fire",), single_posts=True),),
        "webhooks": (hook(receiver, "chat", format="slack"),),
    }
    async with start(**settings) as (daemon, client):
        await post(client, {"text": "fire one"})
        await until(lambda: receiver.calls["/chat"])
        await post(client, {"text": "fire two"}, {"text": "fire three"}, {"text": "fire four", "author": "bob"})
        await alert(daemon, FIRE)
        await until(lambda: len(receiver.calls["/chat"]) == 2)
        await daemon.intake.forget("bob", None)
        monkeypatch.setattr("localevents.daemon.service.FLUSH_S", 0)
    async with start(**settings):
        await until(lambda: len(receiver.calls["/chat"]) == 3)
    titles = [body["text"].splitlines()[0] for body in receiver.objects("/chat")]
    assert titles == ["A post for Fires", "Fire at Dam Square", "2 posts for Fires"]


async def test_a_correction_reaches_the_chat_once(start, receiver):
    async with start(webhooks=(hook(receiver, "chat", format="slack"),)) as (daemon, client):
        await alert(daemon, FIRE)
        async with client.post("/events/fire1/correction", json={"title": "Fire at the palace"}) as response:
            assert response.status == 200
        await alert(daemon, replace(FIRE, revision=5), replace(FIRE, id="last"))
        await until(lambda: len(receiver.calls["/chat"]) == 3)
    titles = [body["text"].splitlines()[0] for body in receiver.objects("/chat")]
    assert titles == ["Fire at Dam Square", "Corrected: Fire at the palace", "Fire at Dam Square"]


async def test_a_changed_watch_takes_effect_and_a_bad_sink_does_not(start, receiver, tmp_path):
    def write(category, more=""):
        file.write_text(f"""
            webhooks = [{{ name = "desk", url = "{receiver.url}/desk" }}, {more}]
            watches = [{{ name = "{category}", categories = ["{category}"], latitude = 52.37, longitude = 4.9, radius_m = 5000 }}]
        """)  # noqa: E501

    async def health_has(text):
        return text in str(await get(client, "/health"))

    file = tmp_path / "localevents.toml"
    write("flood")
    config = load_config(file)
    async with start(config_file=file, webhooks=config.webhooks, watches=config.watches) as (daemon, client):
        await alert(daemon, replace(FIRE, id="before"))
        write("fire", f'{{ name = "phone", format = "ntfy", url = "{receiver.url}" }}')
        await eventually(lambda: health_has("must end in a topic"))
        write("fire")
        await eventually(lambda: health_has("'name': 'fire'"))
        await alert(daemon, replace(FIRE, id="after"))
        await until(lambda: receiver.calls["/desk"])
    assert [body["id"] for body in receiver.objects("/desk")] == ["after"]


async def test_a_digest_goes_once_to_each_of_its_sinks_and_covers_the_time_since_the_last(start, receiver, mailbox):
    now = datetime.now(UTC)
    due = (now - timedelta(minutes=5)).replace(second=0, microsecond=0)
    email = Email(name="editors", url=Secret(mailbox.url), sender="le@desk.example", to=("ed@desk.example",))
    sinks = {
        "emails": (email,),
        "webhooks": (hook(receiver, "desk", alerts=False), hook(receiver, "chat", format="slack", alerts=False)),
    }
    schedule = {"timezone": "UTC", "digests": (Digest(at=(f"{due:%H:%M}",), sinks=("editors", "desk", "chat")),)}
    async with start(**sinks) as (daemon, _):
        times = dict.fromkeys(("started_at", "detected_at", "updated_at"), now - timedelta(hours=3))
        await alert(daemon, replace(FIRE, **times), replace(FIRE, id="old", status="ended", ended_at=FIRE.updated_at))
        two_days_ago = (due - timedelta(days=2)).isoformat()
        await asyncio.wrap_future(
            daemon.intake.pipeline.writer.submit(
                lambda db: db.execute("INSERT INTO cursors VALUES ('sink:digest:digest', ?)", [two_days_ago])
            )
        )
    for _ in range(2):
        async with start(**sinks, **schedule):
            await until(lambda: mailbox.letters and receiver.calls["/desk"] and receiver.calls["/chat"])
    ((_, letter),), (body,), (chat,) = mailbox.letters, receiver.objects("/desk"), receiver.objects("/chat")
    assert (body["reason"], [event["id"] for event in body["events"]]) == ("digest", ["fire1"])
    assert [datetime.fromisoformat(body[end]) for end in ("since", "until")] == [due - timedelta(days=2), due]
    assert letter["Subject"].startswith("Digest: 1 event, ") and chat["text"].startswith(letter["Subject"])
    assert "Fire at Dam Square" in letter.get_body(("plain",)).get_content()
    assert "Fire at Dam Square" in next(letter.iter_attachments()).get_content()


async def test_the_diary_is_in_the_digest_and_in_the_alert_for_what_it_announced(start, receiver):
    saturday = datetime(2026, 5, 9, 10, tzinfo=UTC)
    times = dict.fromkeys(("started_at", "detected_at", "updated_at"), saturday)
    march = replace(FIRE, id="march", title="Protest in Leeds", category="protest", keywords=("library",), **times)
    async with (
        start(webhooks=(hook(receiver, "chat", format="ntfy"),), timezone="UTC") as (daemon, client),
        subscriber(port_of(daemon.broker_url), "localevents/alerts/#") as heard,
    ):
        await send(client, post_table([each for each in announcements.posts() if each.id.startswith("march")]))
        pipeline = daemon.intake.pipeline
        period = Period("morning", saturday - timedelta(days=3), saturday - timedelta(days=2))
        digest = await Archive(pipeline.reader(), pipeline.gazetteer, CONTEXT).digest(period, with_report=False)
        await alert(daemon, replace(march, latitude=53.8, longitude=-1.55, examples=()), FIRE)
        await until(lambda: len(receiver.calls["/"]) == len(heard) == 2)
    assert card(digest, CONTEXT).lines[0].startswith("Coming Sat 9 May")
    assert "library closures" in card(digest, CONTEXT).lines[0].lower()
    assert ["Announced by 4 people" in body["message"] for body in receiver.objects("/")] == [True, False]
    assert ["announced" in event for event in heard.objects("#")] == [True, False]


async def test_neither_a_fire_nor_a_backlog_waits_while_the_diary_is_searched(start, receiver, monkeypatch):
    searching = asyncio.Event()

    async def search_for_ever(_, event):
        searching.set()
        await asyncio.Future()

    monkeypatch.setattr(Archive, "announcement", search_for_ever)
    monkeypatch.setattr(delivery, "URGENT_S", 0.01)
    async with start(webhooks=(hook(receiver, "desk"),)) as (daemon, _):
        await alert(daemon, replace(FIRE, id="gig", category="concert", severity="low"))
        await searching.wait()
        await asyncio.sleep(0.1)
        assert not receiver.calls["/desk"]
        await alert(daemon, FIRE)
        await until(lambda: len(receiver.calls["/desk"]) == 2)
        monkeypatch.setattr(delivery, "BEHIND_S", -1)
        await alert(daemon, replace(FIRE, id="fair", category="gathering", severity="low"))
        await until(lambda: len(receiver.calls["/desk"]) == 3)


@given(st.datetimes(datetime(2026, 3, 20), datetime(2026, 11, 5), timezones=st.just(UTC)))  # noqa: DTZ001
def test_a_digest_keeps_to_the_local_clock_on_its_days(now):
    zone, digest = ZoneInfo("Europe/London"), Digest(at=("7:00", "17:30"), days=("mon", "sun"), sinks=("a",))
    due = digests.last_due(digest, zone, now)
    assert f"{due.astimezone(zone):%a %H:%M}" in ("Mon 07:00", "Mon 17:30", "Sun 07:00", "Sun 17:30")
    assert timedelta(0) <= now - due < timedelta(days=6)
    assert digests.last_due(digest, zone, due) == due


async def test_the_chat_hears_once_that_a_source_is_down_and_once_that_it_is_back(start, receiver):
    hooks = (hook(receiver, "chat", format="slack", outage_after_s=0.3), hook(receiver, "desk", outage_after_s=0.01))
    async with Feed("Sign in to the wifi") as feed:
        source = FeedSource(name="council", url=Secret(f"http://{feed.address}/"), every_s=0.02)
        async with start(webhooks=hooks, sources=(source,)):
            await until(lambda: receiver.calls["/chat"])
            asked = len(feed.requests)
            await until(lambda: len(feed.requests) > asked)
        async with start(webhooks=hooks, sources=(source,)):
            asked = len(feed.requests)
            await until(lambda: len(feed.requests) > asked + 6)
            feed.body = atom(("1", "Road shut"))
            await until(lambda: len(receiver.calls["/chat"]) == 2)
    down, back = (body["text"].splitlines() for body in receiver.objects("/chat"))
    assert (down[0], back[0], list(receiver.calls)) == ("Down: council", "Back: council", ["/chat"])
    assert down[1].startswith("The source council is failed: ")


async def test_a_chat_hears_of_another_sink_that_is_down(start, receiver):
    receiver.answers["/desk"] = [web.Response(status=403)]
    hooks = (hook(receiver, "chat", format="slack", alerts=False, outage_after_s=0.1), hook(receiver, "desk"))
    async with start(webhooks=hooks) as (daemon, _):
        await alert(daemon, FIRE)
        await until(lambda: receiver.calls["/chat"])
    assert receiver.objects("/chat")[0]["text"].startswith("Down: desk\nThe sink desk is failed: HTTP 403")
