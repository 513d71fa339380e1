"""Other programs' exports, wrappers, positions in one column, and feeds. All the posts are model-written."""

import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.sources.files import inputs
from localevents.sources.files.feeds import parse_feed
from localevents.sources.formats.exports import EXPORTS
from localevents.sources.formats.jsonlines import parse_lines
from tests import forms

SECONDS = 1718388000
TIME = datetime(2024, 6, 14, 18, tzinfo=UTC)
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
POST = {"time": TIME.isoformat(), "text": "Smoke"}


def pick(posts, *fields):
    return [tuple(post[field] for field in fields) for post in posts]


def message(id, text, **more):
    sent = {"date": "2024-06-14T21:00:00", "date_unixtime": str(SECONDS), "from": "Ann", "from_id": "user1"}
    return {"id": id, "type": "message", **sent, "text": text, **more}


def chat(id, *messages):
    return {"name": "Harbour", "type": "public_supergroup", "id": id, "messages": messages}


def test_a_telegram_chat_gives_joined_text_its_authors_true_times_and_shared_locations(read):
    pieces = [{"type": "bold", "text": "Fire"}, " at the yard ", {"type": "hashtag", "text": "#fire"}]
    located = message(3, "", location_information={"latitude": 59.44, "longitude": 24.76}, reply_to_message_id=2)
    posts, files = read(json.dumps(chat(7, message(1, "", type="service"), message(2, pieces), located), indent=1))
    assert pick(posts, "id", "text", "lat", "reply_to") == [
        ("2", "Fire at the yard #fire", None, None),
        ("3", "", 59.44, "2"),
    ]
    assert set(pick(posts, "time", "author", "author_name")) == {(TIME, "user1", "Ann")}
    assert (files.files[0].format, files.files[0].passed_over) == ("Telegram", 1)


@pytest.mark.parametrize("contacts", [1, 5000])
def test_all_of_telegrams_chats_are_read_and_their_ids_kept_apart(read, contacts):
    export = {"about": "Your data", "contacts": {"list": [{"first_name": "Ann", "date": POST["time"]}] * contacts}}
    export["chats"] = {"about": "Chats", "list": [chat(7, message(1, "a")), chat(8), chat(9, message(1, "b"))]}
    posts, _ = read(json.dumps(export, indent=1))
    assert pick(posts, "source", "id", "text") == [("telegram:7", "1", "a"), ("telegram:9", "1", "b")]


def test_a_column_can_still_be_chosen_in_an_export(read):
    posts, _ = read(json.dumps(chat(7, message(1, "a"))), columns={"author": "from"})
    assert pick(posts, "author") == [("Ann",)]


SUBMISSION = {
    "id": "a1",
    "created_utc": SECONDS,
    "subreddit": "x",
    "author": "ann",
    "title": "Sirens?",
    "selftext": "Q &amp; A",
}
COMMENT = {"id": "b2", "created_utc": str(SECONDS), "link_id": "t3_a1", "parent_id": "t3_a1", "author": "[deleted]"}


def long_zstd(content):
    packer = inputs.zstd.ZstdCompressor(options={inputs.zstd.CompressionParameter.window_log: 31})
    return packer.compress(content) + packer.flush()


@pytest.mark.parametrize(
    "form",
    [
        lambda records: long_zstd(forms.lines(records)),
        lambda records: json.dumps({"kind": "Listing", "data": {"children": [{"data": each} for each in records]}}),
    ],
)
def test_reddit_gives_titles_with_bodies_and_threads(read, form):
    posts, _ = read(form([SUBMISSION, COMMENT | {"body": "[removed]"}]))
    assert pick(posts, "text", "author", "reply_to") == [("Sirens?\nQ & A", "ann", None), ("", None, "a1")]


def test_a_mastodon_archive_gives_only_public_posts(read):
    def activity(id, to, type="Create"):
        note = {"id": id, "published": POST["time"], "to": to, "content": "<p>Mill &amp; yard</p>"}
        note["attachment"] = [{"name": "Flames"}]
        return {"type": type, "actor": "https://town.example/users/ann", "to": to, "object": note}

    items = [
        activity("1", [PUBLIC]),
        activity("2", ["followers"]),
        activity("3", []),
        activity("4", [PUBLIC], "Announce"),
    ]
    posts, _ = read(json.dumps({"id": "outbox.json", "orderedItems": items}))
    assert pick(posts, "id", "text", "author") == [("1", "Mill & yard\nFlames", "ann@town.example")]


VIEW = {"uri": "at://did:plc:a/app.bsky.feed.post/1", "author": {"did": "did:plc:a"}, "record": {"text": "Smoke"}}
LATER = "2024-06-14T18:00:03Z"
VIEW["indexedAt"] = POST["time"]


@pytest.mark.parametrize(
    "saved",
    [
        {"feed": [{"post": VIEW}], "cursor": "1"},
        {"posts": [VIEW]},
        [{"feed": [{"post": VIEW}]}],
        {"thread": {"post": VIEW}},
        {"records": [{"uri": VIEW["uri"], "value": {"text": "Smoke", "createdAt": POST["time"]}}]},
        {"posts": [{"uri": VIEW["uri"], "record": {"text": "Smoke", "created_at": POST["time"]}, "indexed_at": LATER}]},
    ],
)
def test_saved_bluesky_feeds_searches_and_threads(read, saved):
    assert pick(read(json.dumps(saved, indent=2))[0], "id", "text", "time") == [(VIEW["uri"], "Smoke", TIME)]


def test_a_download_from_meta_is_one_persons_posts_and_nothing_private(read):
    garbled, place = "Café 🔥".encode().decode("latin-1"), {"latitude": 53.8, "longitude": -1.5}
    status = {"timestamp": SECONDS, "data": [{"post": garbled}], "title": "Ann updated her status."}
    status["attachments"] = [
        {"data": [{"place": {"coordinate": place}}, {"media": {"uri": "0", "creation_timestamp": 1}}]}
    ]
    photo = {"uri": "1.jpg", "creation_timestamp": SECONDS + 1, "title": garbled}
    photo["media_metadata"] = {"photo_metadata": {"exif_data": [{"iso": 100}, place]}}
    parts = {
        "your_facebook_activity/posts/your_posts_1.json": [status],
        "your_facebook_activity/messages/inbox/bo/message_1.json": {
            "messages": [{"timestamp_ms": SECONDS, "content": "x"}]
        },
        "logged_information/search/history.json": {"searches_v2": [{"timestamp": SECONDS, "title": "You searched"}]},
        "your_instagram_activity/media/posts_1.json": [{"media": [photo]}],
        "your_instagram_activity/media/stories.json": {"ig_stories": [photo | {"creation_timestamp": SECONDS + 2}]},
    }
    posts, _ = read(forms.zipped({name: json.dumps(part, indent=2) for name, part in parts.items()}))
    assert pick(posts, "text", "lat", "lon") == [("Café 🔥", 53.8, -1.5)] * 3
    assert len({post["author"] for post in posts} - {None}) == 1


def test_4cat_gives_unix_times_subjects_and_both_kinds_of_pair(read):
    header = [
        "id",
        "thread_id",
        "timestamp",
        "unix_timestamp",
        "author",
        "subject",
        "body",
        "long_lat",
        "location_latlong",
    ]
    row = [1, 1, "2024-06-14 20:00:00", SECONDS, "ann", "Fire", "Mill"]
    posts, _ = read(forms.delimited([header, [*row, "-1.5,53.8", ""], [*row, "", "53.8,-1.5"]]))
    assert pick(posts, "time", "text", "lat") == [(TIME, "Fire\nMill", 53.8)] * 2


def test_rtweet_gives_points_boxes_and_plain_ids(read):
    header = ["user_id", "status_id", "created_at", "text", "source", "geo_coords", "bbox_coords"]
    box = "2.79 2.89 2.89 2.79 41.94 41.94 42.04 42.04"
    rows = [
        ["x9", f"x{n}", POST["time"], "<U+0001F525>", "Web", at, box] for n, at in enumerate(["41.98 2.82", "NA NA"])
    ]
    posts, _ = read(forms.delimited([header, *rows]))
    assert pick(posts, "id", "lat", "lon") == [("0", 41.98, 2.82), ("1", 41.99, 2.84)]
    assert set(pick(posts, "author", "text", "source")) == {("9", "🔥", None)}


@pytest.mark.parametrize(
    "wrapped",
    [
        {"response": {"title": "Search", "docs": [POST]}},
        {"hits": {"hits": [{"_id": "1", "_source": POST}]}},
        {"tags": [{"name": "a"}], "items": [{"name": "b"}], "beiträge": [POST]},
        [{"page": 1, "rows": []}, {"page": 2, "rows": [POST]}],
        POST | {"comments": [POST | {"text": "Where?"}]},
        {"time": POST["time"], "text": [{"text": "Smo"}, "ke"]},
    ],
)
def test_posts_are_found_in_any_wrapper_and_a_post_is_no_wrapper(read, wrapped):
    assert pick(read(json.dumps(wrapped))[0], "time", "text") == [(TIME, "Smoke")]


def test_the_columns_offered_for_a_wrapper_are_those_of_its_records(read):
    content = json.dumps({"meldingen": [{"wanneer": POST["time"], "wat": {"kop": "Brand"}}]})
    with pytest.raises(Exception, match=r"wanneer, wat\.kop"):
        read(content)
    assert pick(read(content, columns={"time": "wanneer", "text": "wat.kop"})[0], "text") == [("Brand",)]


@pytest.mark.parametrize(
    ("name", "cell", "columns"),
    [
        ("location", "-1.26, 36.86", {}),
        ("GPS", "(-1.26 36.86)", {}),
        ("position", "-1,26; 36,86", {}),
        ("coordinates", "[36.86, -1.26]", {}),
        ("coordinates", "{'type': 'Point', 'coordinates': [36.86, -1.26]}", {}),
        ("location", "36.86° E, 1.26° S", {}),
        ("location", "POINT (36.86 -1.26)", {}),
        ("lng_lat", "36.86,-1.26", {}),
        ("location", "36.86, -1.26", {"lonlat": "location"}),
        ("where", "-1.26, 36.86", {"geometry": "where"}),
    ],
)
def test_a_position_in_one_column(read, name, cell, columns):
    posts, _ = read(forms.delimited([[*POST, name], [*POST.values(), cell], [*POST.values(), ""]]), columns=columns)
    assert set(pick(posts, "lat", "lon")) == {(-1.26, 36.86), (None, None)}


def test_a_longitude_beyond_90_settles_the_order_and_a_name_is_no_position(read):
    posts, files = read(
        forms.lines(POST | {"id": n, "location": at} for n, at in enumerate(["151.2 -33.8", "Leeds", "1,2"]))
    )
    assert pick(posts, "lat") == [(-33.8,), (None,), (None,)] and files.files[0].pair_order == "lonlat"


def test_a_stray_cell_far_down_a_workbook_costs_one_rejection(read):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["time", "text"])
    book.active.append([TIME.replace(tzinfo=None), "Smoke"])
    book.active["B1048576"] = book.active["XFD1048576"] = "x"
    book.save(file)
    posts, files = read(file.getvalue())
    assert pick(posts, "time", "text") == [(TIME, "Smoke")]
    assert files.files[0].reasons() == ["line 1048576: time is missing"]


def features(*dates):
    entries = [{"title": "Mill Rd", "description": "Grass fire<br />Advice", "pubDate": date} for date in dates]
    return json.dumps({"features": [{"geometry": None, "properties": entry} for entry in entries]}).encode()


def test_a_live_feed_reads_as_its_file_does(read):
    body = features("14/06/2024 6:00:00 PM", "01/06/2024 6:00:00 PM")
    posts = parse_feed(body, now=TIME).posts.sort_by("time").to_pylist()
    assert posts == read(body)[0] and pick(posts, "time", "text")[1] == (TIME, "Mill Rd\nGrass fire\nAdvice")


@pytest.mark.parametrize("date", ["01/06/2024 18:00", "06/01/2024 18:00"])
def test_a_live_feeds_dates_are_read_as_the_recent_ones(date):
    assert parse_feed(features(date), now=TIME).posts["time"].to_pylist() == [TIME.replace(day=1)]


@pytest.mark.parametrize(
    "body", [features(None), b"<rss version='2.0'><channel><item><title>Fire</title></item></channel></rss>"]
)
def test_an_undated_entry_is_from_when_it_is_seen_and_keeps_its_id(body):
    (first,), (later,) = (parse_feed(body, now=now).posts.to_pylist() for now in (TIME, TIME.replace(day=15)))
    assert (first["time"], first["id"]) == (TIME, later["id"])


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_servers_charset_is_used_unless_the_feed_is_plainly_utf_8(encoding):
    body = "<rss version='2.0'><channel><item><title>Пожар</title></item></channel></rss>".encode(encoding)
    assert parse_feed(body, charset="windows-1251", now=TIME).posts["text"].to_pylist() == ["Пожар"]


def test_x_v2_is_read_by_its_new_names_too(read):
    post = {"id": "2", "created_at": POST["time"], "author_id": "7", "text": "Cut…", "note_post": {"text": "Whole"}}
    post |= {"referenced_posts": [{"type": "retweeted", "id": "0"}], "edit_history_post_ids": ["1", "2"]}
    posts, _ = read(json.dumps({"data": [post, {"id": "1", "created_at": POST["time"], "text": "Old"}]}))
    assert pick(posts, "text", "repost_of") == [("Whole", "0")]


ANYTHING = st.recursive(
    st.sampled_from([None, True, SECONDS, 1e99, "", "NA", "x1", "Create", "1.5 2.5", "<U+D83D>", "a\nb"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "href"]), inner),
    max_leaves=3,
)


@given(st.sampled_from(EXPORTS), st.data())
def test_an_exports_record_with_any_values_costs_only_itself(export, data):
    record = {}
    for path in [*"|".join(export.paths.values()).split("|"), *export.marks.replace("|", " ").split()]:
        *outer, last = path.split(".")
        inner = record
        for key in outer:
            inner[key] = inner[key] if isinstance(inner.get(key), dict) else {}
            inner = inner[key]
        inner.setdefault(last, data.draw(ANYTHING))
    parsed = parse_lines(forms.lines([record]))
    assert len(parsed.posts) + len(parsed.rejections) <= 1
