import time

import pytest

from localevents.records import Deletion
from tests.brokers import until
from tests.sources.live.servers import Relay, note


@pytest.fixture
async def relay():
    async with Relay() as relay:
        yield relay


async def test_a_gap_larger_than_the_relays_page_is_read_whole_and_oldest_first(relay, intake):
    intake.cursors["nostr"] = str(relay.now - 1000)
    relay.history += [note(relay.now - 900 + number // 3, f"note {number}") for number in range(110)]
    relay.history.append(note(relay.now - 5000, "long before the cursor"))
    async with intake.running(relay.toml()) as states:
        await intake.until_posts(110)
        await relay.publish(note(relay.now, "live"))
        await intake.until_posts(111)
    assert sorted(intake.texts) == sorted([*(f"note {number}" for number in range(110)), "live"])
    assert [post["time"] for post in intake.posts] == sorted(post["time"] for post in intake.posts)
    assert (intake.cursors["nostr"], states["nostr"].reconnects) == (str(relay.now), 0)


async def test_geohashes_filter_notes_but_not_deletions(relay, intake):
    here = note(relay.now, "here", tags=[["g", "gcwf"], ["g", "gcwfhcd"]])
    async with intake.running(relay.toml('geohashes = ["gcwf"]')):
        await intake.until_state("nostr", "live")
        await relay.publish(note(relay.now, "elsewhere"), here, note(relay.now, kind=5, tags=[["e", here["id"]]]))
        await until(lambda: intake.deletions)
    assert intake.texts == ["here"]
    assert intake.deletions == [Deletion("nostr", here["id"], here["pubkey"])]


async def test_a_deletion_that_comes_first_holds_only_if_it_is_the_authors(relay, intake):
    mine, theirs = note(relay.now, "mine"), note(relay.now, "theirs", secret="b" * 64)
    async with intake.running(relay.toml()):
        await intake.until_state("nostr", "live")
        await relay.publish(note(relay.now, kind=5, tags=[["e", mine["id"]], ["e", theirs["id"]]]), mine, theirs)
        await intake.until_posts(1)
    assert intake.texts == ["theirs"]


async def test_a_future_date_does_not_carry_the_cursor_with_it(relay, intake):
    async with intake.running(relay.toml()):
        await intake.until_state("nostr", "live")
        await relay.publish(note(4_000_000_000, "from the future"))
        await intake.until_posts(1)
    assert int(intake.cursors["nostr"]) <= time.time()


async def test_it_subscribes_again_when_the_relay_closes_only_the_subscription(relay, intake, caplog):
    async with intake.running(relay.toml()) as states:
        await intake.until_state("nostr", "live")
        await relay.publish(note(relay.now, "before"))
        relay.history.append(note(relay.now + 1, "meanwhile"))
        await relay.send(["NOTICE", "\x1b[2Jgoing down"], ["EVENT", "x", {}], ["CLOSED", "localevents", "error: bye"])
        await intake.until_posts(2)
    assert intake.texts == ["before", "meanwhile"]
    assert states["nostr"].rejected == 1
    assert "going down" in caplog.text and "error: bye" in caplog.text and "\x1b" not in caplog.text
