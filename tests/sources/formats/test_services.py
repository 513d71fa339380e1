"""The formats of Bluesky, Mastodon and Nostr."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.records import Deletion, Edit, from_micros
from localevents.sources.formats import bluesky, jetstream, mastodon, nostr
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.htmltext import html_text
from tests.sources.live.servers import NOON, account, commit, note, status, version_2

SEEN = from_micros(NOON * 10**6)
PHOTO = {"images": [{"alt": "A bus on fire", "image": {"ref": {"$link": "bafk1"}}}, {"alt": "Crews arrive"}]}
QUOTED = "at://did:plc:bob/app.bsky.feed.post/k9"


def facet(start, end, **feature):
    return {"index": {"byteStart": start, "byteEnd": end}, "features": [feature]}


def view(rkey, text, labels=(), **more):
    author = {"did": "did:plc:ann", "handle": "ann.example", "labels": [{"val": label} for label in labels]}
    uri = f"at://did:plc:ann/app.bsky.feed.post/{rkey}"
    return {"uri": uri, "author": author, "record": {"text": text}, "indexedAt": SEEN.isoformat(), **more}


SAMPLES = [
    (jetstream, commit(0, reply={"parent": {"uri": "at://x"}}, tags=["a"])),
    (jetstream, version_2(commit(0))),
    (
        jetstream,
        commit(0, embed={"media": PHOTO, "record": {"record": {"uri": QUOTED}}}, facets=[facet(0, 4, did="a")]),
    ),
    (bluesky, {"post": view("k1", "Smoke"), "reply": {"parent": view("k0", "Sirens?")}}),
    (jetstream, account(0, "did:plc:ann", "deleted")),
    (mastodon, status(1, reblog=status(2))),
    (mastodon, {"stream": ["public"], "event": "status.update", "payload": json.dumps(status(1))}),
    (nostr, ["EVENT", "a", note(NOON, "hello", tags=[["g", "gcwf"], ["e", "b" * 64, "", "root"]])]),
]


@pytest.mark.parametrize(("format", "frame"), SAMPLES)
def test_each_frame_is_recognised_by_its_own_format_alone(format, frame):
    assert [other for other in (bluesky, jetstream, mastodon, nostr) if other.recognises(frame)] == [format]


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


@pytest.mark.parametrize(
    ("state", "withdrawn"), [("suspended", True), ("a status yet to be invented", True), (None, False)]
)
def test_an_account_that_is_gone_withdraws_its_posts(state, withdrawn):
    assert jetstream.read(account(0, "ann", state)) == [Deletion("bluesky", author="ann")] * withdrawn


def test_an_inactive_account_needs_no_status():
    frame = {"did": "ann", "time_us": 1, "account": {"active": False}}
    assert jetstream.read(frame) == [Deletion("bluesky", author="ann")]


def test_a_picture_with_only_alt_text_is_a_post_and_an_edit_is_whole_too():
    embed = {"media": PHOTO, "record": {"record": {"uri": QUOTED}}}
    (post,) = jetstream.read(commit(0, " ", embed=embed))
    assert (post.text, post.quote_of) == ("A bus on fire\nCrews arrive", QUOTED)
    assert post.picture == "https://cdn.bsky.app/img/feed_thumbnail/plain/did:plc:ann/bafk1@jpeg"
    edit = commit(0, "Look", embed=embed, operation="update")
    assert jetstream.read(edit) == [Edit("bluesky", post.id, "Look\nA bus on fire\nCrews arrive")]


@pytest.mark.parametrize(
    ("uri", "words", "text", "link"),
    [
        ("https://news.example/1", "blimey", "blimey\nBus fire\nRoad shut", "https://news.example/1"),
        ("https://news.example/1", "Bus fire today", "Bus fire today\nRoad shut", "https://news.example/1"),
        ("https://media.tenor.com/a/b.gif", "my week", "my week", None),
        ("javascript:alert(1)", "blimey", "blimey\nBus fire\nRoad shut", None),
    ],
)
def test_a_link_card_is_read_once_and_a_reaction_gif_is_not(uri, words, text, link):
    card = {"external": {"uri": uri, "title": "Bus fire", "description": "Road shut"}}
    (post,) = check_items(jetstream.read(commit(0, words, embed=card))).posts.to_pylist()
    assert (post["text"], post["link"]) == (text, link)


def test_facets_make_links_and_mentions_recognisable():
    facets = [facet(5, 21, uri="https://leeds.example/news"), facet(26, 39, did="did:plc:x")]
    (post,) = jetstream.read(commit(0, "🔥 leeds.example/n. via leeds.example", facets=facets))
    assert (post.text, post.link) == ("🔥 https://leeds.example/news via @leeds.example", "https://leeds.example/news")


@pytest.mark.parametrize("broken", [{"embed": {"images": 3}}, {"facets": [facet(1, 3, uri="https://a.example")]}])
def test_a_malformed_attachment_does_not_cost_the_post(broken):
    assert jetstream.read(commit(0, "🔥 here", **broken))[0].text == "🔥 here"


def test_bluesky_labels_are_honoured():
    assert jetstream.read(commit(0, labels={"values": [{"val": "graphic-media"}]}))[0].sensitive
    assert jetstream.read(commit(0, labels={"values": [{"val": "!no-unauthenticated"}]})) == []
    assert bluesky.read(view("k1", "Smoke", ["!no-unauthenticated"])) == []
    assert bluesky.read(view("k1", "Smoke", ["bot"]))[0].bot


def test_a_saved_bluesky_post_brings_the_one_that_it_quotes():
    quoted = view("k0", "")
    quoted["value"] = quoted.pop("record") | {"text": "Bus on fire"}
    posts = bluesky.read({"post": view("k1", "Avoid", embed={"record": quoted})})
    assert [(post.text, post.author_name) for post in posts] == [
        ("Avoid", "ann.example"),
        ("Bus on fire", "ann.example"),
    ]


def test_a_status_is_read_whole_and_what_it_quotes_stays_a_post_of_its_own():
    quoted, post = mastodon.read(
        status(
            2,
            '<p class="quote-inline">RE: <a href="x">https://town.example/1</a></p><p>Look</p>',
            account={"acct": "bob@far.example", "bot": True},
            spoiler_text="Injury",
            media_attachments=[{"type": "image", "preview_url": "https://far.example/1.jpg", "description": "Smoke"}],
            card={"url": "https://news.example/1", "title": "Mill fire", "description": ""},
            quote={"state": "accepted", "quoted_status": status(1)},
        )
    )
    assert (post.text, post.quote_of, quoted.text) == ("Injury\nLook\nSmoke\nMill fire", "1", "post 1")
    assert (post.link, post.picture) == ("https://news.example/1", "https://far.example/1.jpg")
    assert post.bot and post.sensitive and not quoted.sensitive


@pytest.mark.parametrize("mark", [{"indexable": False}, {"noindex": True}])
def test_an_author_who_opts_out_of_search_is_not_read_even_through_others(mark):
    hidden = status(1, account={"acct": "bob", **mark})
    assert mastodon.read(hidden) == mastodon.read(status(2, "", reblog=hidden)) == []
    assert [post.id for post in mastodon.read(status(2, quote={"quoted_status": hidden}))] == ["2"]


def test_a_notes_tags_are_honoured():
    picture = ["imeta", "url https://a.example/1", "m image/jpeg", "alt A flooded lane"]
    (post,) = nostr.read(note(NOON, "Look", tags=[picture, ["content-warning"], ["expiration", str(NOON)], ["q", "b"]]))
    assert (post.text, post.picture, post.quote_of) == ("Look\nA flooded lane", "https://a.example/1", "b")
    assert post.sensitive and post.expires_at == SEEN
    assert nostr.read(note(NOON, kind=62, tags=[["relay", "ALL_RELAYS"]])) == [Deletion("nostr", author=post.author)]


@pytest.mark.parametrize("field", ["id", "pubkey", "content", "sig"])
def test_a_forged_note_is_refused(field):
    with pytest.raises(ValueError, match="id or signature"):
        nostr.read(note(NOON, "Fire") | {field: note(NOON, "Flood", secret="b" * 64)[field]})


def test_a_boost_is_the_boosters_repost_of_the_original_text():
    original = status(1, "<p>Bridge shut</p>", spoiler_text="Traffic")
    (post,) = mastodon.read(status(2, "", reblog=original, account={"acct": "bob@far.example"}))
    assert (post.id, post.repost_of, post.author, post.text) == ("2", "1", "bob@far.example", "Traffic\nBridge shut")
    assert mastodon.read(original)[0].author == "ann@town.example"


@pytest.mark.parametrize("visibility", ["unlisted", "private", "direct"])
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
