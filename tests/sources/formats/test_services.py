"""The formats of Bluesky, Mastodon and Nostr."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.records import Deletion, from_micros
from localevents.sources.formats import jetstream, mastodon, nostr
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.htmltext import html_text
from tests.sources.live.servers import NOON, account, commit, note, status, version_2

SEEN = from_micros(NOON * 10**6)
SAMPLES = [
    (jetstream, commit(0, reply={"parent": {"uri": "at://x"}}, tags=["a"])),
    (jetstream, version_2(commit(0))),
    (jetstream, account(0, "did:plc:ann", "deleted")),
    (mastodon, status(1, reblog=status(2))),
    (mastodon, {"stream": ["public"], "event": "status.update", "payload": json.dumps(status(1))}),
    (nostr, ["EVENT", "a", note(NOON, "hello", tags=[["g", "gcwf"], ["e", "b" * 64, "", "root"]])]),
]


@pytest.mark.parametrize(("format", "frame"), SAMPLES)
def test_each_frame_is_recognised_by_its_own_format_alone(format, frame):
    assert [other for other in (jetstream, mastodon, nostr) if other.recognises(frame)] == [format]


def test_both_jetstream_formats_give_the_same_post():
    frame = commit(0, "Sirens", reply={"parent": {"uri": "at://parent"}}, tags=["Leeds"])
    (post,) = jetstream.read(frame)
    assert jetstream.read(version_2(frame)) == [post]
    assert (post.text, post.reply_to, post.author) == ("Sirens #Leeds", "at://parent", "did:plc:ann")
    assert post.url == "https://bsky.app/profile/did:plc:ann/post/k0"


@pytest.mark.parametrize(
    ("created", "time"),
    [
        ("2015-03-01T10:00:00+01:00", datetime(2015, 3, 1, 9, tzinfo=UTC)),
        ("2023-11-14T22:12:00.123456789Z", SEEN),
        ("2099-01-01T00:00:00Z", SEEN),
        ("2023-11-14T10:00:00", SEEN),
        ("yesterday", SEEN),
    ],
)
def test_only_an_imported_post_keeps_its_own_date(created, time):
    assert jetstream.read(commit(0, created=created))[0].time == time


@pytest.mark.parametrize(("state", "withdrawn"), [("suspended", True), ("throttled", False), (None, False)])
def test_an_account_that_is_gone_withdraws_its_posts(state, withdrawn):
    assert jetstream.read(account(0, "ann", state)) == [Deletion("bluesky", author="ann")] * withdrawn


def test_a_boost_is_the_boosters_repost_of_the_original_text():
    original = status(1, "<p>Bridge shut</p>", spoiler_text="Traffic")
    (post,) = mastodon.read(status(2, "", reblog=original, account={"acct": "bob@far.example"}))
    assert (post.id, post.repost_of, post.author, post.text) == ("2", "1", "bob@far.example", "Traffic\nBridge shut")
    assert mastodon.read(original)[0].author == "ann@town.example"


@pytest.mark.parametrize("visibility", ["private", "direct"])
def test_statuses_that_are_not_public_are_never_read(visibility):
    data = json.dumps(status(1, visibility=visibility))
    assert mastodon.read_event("update", data) == mastodon.read_event("status.update", data) == []


def test_markup_becomes_the_text_that_was_typed():
    markup = '<p>1 &lt; 2 &amp;amp; <a href="x">#<span>Leeds</span></a><br />next</p><p>&lt;b&gt;</p>'
    assert html_text(markup) == "1 < 2 &amp; #Leeds\nnext\n<b>"


def test_a_note_takes_its_longest_geohash_and_its_marked_parent():
    tags = [
        ["g", "gcwfhcd"],
        ["g", "gcw"],
        ["g", "not a geohash"],
        ["g"],
        ["e", "2", "", "reply"],
        ["e", "1", "", "root"],
    ]
    (post,) = nostr.read(note(NOON, "Smoke", tags=tags))
    assert (post.lat, post.lon) == pytest.approx((53.796, -1.547), abs=0.01)
    assert 70 < post.precision_m < 110 and post.reply_to == "2"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("0001-01-01T00:00:00+10:00"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def damaged(value, data):
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 7)) == 7:
        return data.draw(JSON)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = damaged(value[key], data)
    return copy


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_damaged_frame_is_refused_or_gives_items_that_can_be_checked(sample, data):
    format, frame = sample
    items = []
    with suppress(ValueError):
        items = format.read(damaged(frame, data))
    parsed = check_items(items)
    assert len(parsed.posts) + len(parsed.rejections) + len(parsed.edits) + len(parsed.deletions) == len(items)
