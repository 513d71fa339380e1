"""The exports of other programs: where each keeps a post's fields, and what is peculiar to it."""

import html
import re
from contextlib import suppress
from datetime import UTC, datetime
from zlib import crc32

from localevents.records import from_micros, to_micros
from localevents.sources.formats.htmltext import html_text
from localevents.sources.formats.paths import OWNER, WITHIN, Export, Fields, Record
from localevents.sources.formats.shapes import box_position, numbers_in
from localevents.sources.formats.x import place_position, unescape

_PUBLIC = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
_ACTOR = re.compile(r"https?://([^/]+)/(?:users/|@)([^/]+)")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIRST_ID_MS = 1_288_834_974_657
_QUARTER_HOUR = 900_000_000


def _telegram(post: Fields, message: Record) -> Fields | None:
    """Each chat numbers its messages from 1."""
    chat = message.first(WITHIN)
    return None if message.first("type") == "service" else post | {"source": f"telegram:{chat}" if chat else "telegram"}


def _reddit(post: Fields, record: Record) -> Fields:
    lines = [line for line in unescape(post["text"]).split("\n") if line not in ("[removed]", "[deleted]")]
    address, parent = str(post.get("url") or ""), post.get("reply_to")
    return post | {
        "text": "\n".join(lines),
        "author": None if post.get("author") == "[deleted]" else post.get("author"),
        "url": f"https://www.reddit.com{address}" if address.startswith("/") else address,
        "link": None if "reddit.com/r/" in str(post.get("link")) else post.get("link"),
        "reply_to": parent and re.sub(r"^t\d_", "", str(parent)),
        "source": "reddit",
    }


def _activity(post: Fields, activity: Record) -> Fields | None:
    audience = activity.first("object.to|to") or ([] if activity.has("to") else [_PUBLIC[0]])
    is_public = any(each in _PUBLIC for each in (audience if isinstance(audience, list) else [audience]))
    if activity.first("type") != "Create" or not is_public:  # a boost holds only an address
        return None
    actor = _ACTOR.fullmatch(str(post.get("author")))
    return post | {
        "text": html_text(post["text"]),
        "author": f"{actor[2]}@{actor[1]}" if actor else post.get("author"),
        "sensitive": bool(post.get("sensitive") or activity.first("object.summary")),
        "source": "mastodon",
    }


def _download(post: Fields, _: Record) -> Fields | None:
    """Meta gives no ids, and writes each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        post["text"] = post["text"].encode("latin-1").decode()
    checksum = crc32(post["text"].encode(errors="replace"))
    return {"id": f"{post.get('time')}-{checksum:08x}"} | post if post["text"] else None


def _instagram(post: Fields, record: Record) -> Fields:
    code = record.first("code|shortcode")
    return post | {"url": code and f"https://www.instagram.com/p/{code}/"}


def _fourcat(post: Fields, _: Record) -> Fields:
    """Its pseudonymiser can replace every author by one word."""
    text = html_text(post["text"]) if "<br" in post["text"] else html.unescape(post["text"])
    return post | {"text": text, "author": None if post.get("author") == "REDACTED" else post.get("author")}


def _x(post: Fields, record: Record) -> Fields:
    """A point wins over a place's box."""
    corners = numbers_in(record.first("geo.geo.bbox|bbox_coords"))
    if len(corners) == 8:  # four longitudes, then four latitudes
        corners = [min(corners[:4]), min(corners[4:]), max(corners[:4]), max(corners[4:])]
    if len(corners) == 4 and not any(numbers_in(post.get(field)) for field in ("latlon", "lonlat", "lat")):
        with suppress(ValueError):
            post |= place_position(box_position(*corners))._asdict()
    return post | {"text": unescape(post["text"]), "url": f"https://x.com/i/status/{post.get('id')}"}


def _twarc(post: Fields, row: Record) -> Fields:
    return _x(post | {"text": post["text"].replace("\\n", "\n")}, row)


def _rtweet(post: Fields, row: Record) -> Fields:
    """It puts an x before each id, so that spreadsheets keep the digits, and R on Windows writes <U+0001F525>."""
    ids = {field: re.sub(r"^x(?=\d+$)", "", value) for field, value in post.items() if isinstance(value, str)}
    text, escapes = re.subn(r"<U\+(0*(?:10|[0-9A-F])?[0-9A-F]{4})>", lambda code: chr(int(code[1], 16)), post["text"])
    if escapes:  # an emoji may be in two halves
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _x(post | ids | {"text": text}, row)


def _twint(post: Fields, row: Record) -> Fields:
    """It writes the scraper's local time, beside an offset that ignores summer time. Since late 2010 an id
    holds the moment in UTC, which gives the true offset. `geo` and `near` only repeat the search's arguments."""
    date, time = row.first("date"), row.first("time")
    post["time"] = f"{date} {time}"
    with suppress(ValueError, TypeError, OverflowError):
        posted = ((int(row.first("id")) >> 22) + _FIRST_ID_MS) * 1000
        is_iso = _ISO_DATE.fullmatch(str(date))
        # A spreadsheet respells the date. The id then gives the day, provided that it agrees on the minute and second.
        day = date if is_iso else from_micros(posted).date()
        local = to_micros(datetime.fromisoformat(f"{day} {time}").replace(tzinfo=UTC))
        quarters = round((local - posted) / _QUARTER_HOUR)
        utc = local - quarters * _QUARTER_HOUR
        if abs(quarters) <= 56 if is_iso else abs(utc - posted) <= 1_000_000:
            post["time"] = from_micros(utc)
    return _x(post | {"latlon": numbers_in(post.get("latlon"))}, row)


def _paths(**by_field: str) -> dict[str, str]:
    return by_field


def _point(path: str) -> dict[str, str]:
    return {"lat": path.replace("*", "latitude"), "lon": path.replace("*", "longitude")}


EXPORTS = (
    Export(
        "Telegram", "id type date text from_id|actor_id|text_entities",
        _paths(id="id", time="date_unixtime|date", text="text|poll.question|place_name|address", author="from_id|from",
               author_name="from", reply_to="reply_to_message_id", repost_of="forwarded_from", link="text.href")
        | _point("location_information.*"),
        _telegram,
    ),
    Export(
        "Reddit", "created_utc subreddit|link_id|selftext body|title",
        _paths(id="id", time="created_utc", text="title|selftext|body", author="author", url="permalink", link="url",
               reply_to="parent_id", sensitive="over_18") | _point("*"),
        _reddit,
    ),
    Export(
        "Mastodon archive", "type actor object",
        _paths(id="object.id", time="object.published|published", author="actor", url="object.url",
               text="object.summary|object.content|object.attachment.name", reply_to="object.inReplyTo",
               quote_of="object.quote", sensitive="object.sensitive"),
        _activity,
    ),
    Export(
        "Facebook", "timestamp data.post|data.comment|data.update_timestamp|attachments.data",
        _paths(time="timestamp", author=OWNER, link="attachments.data.external_context.url",
               text="data.post|data.comment.comment|attachments.data.media.description")
        | _point("attachments.data.place.coordinate.*"
                 "|attachments.data.media.media_metadata.photo_metadata.exif_data.*"),
        _download,
    ),
    Export(
        "Instagram", "media.uri|uri media.creation_timestamp|creation_timestamp",
        _paths(time="creation_timestamp|media.creation_timestamp", text="title|media.title|description", author=OWNER)
        | _point("media.media_metadata.photo_metadata.exif_data.*|media_metadata.photo_metadata.exif_data.*"
                 "|media.media_metadata.video_metadata.exif_data.*"),
        _download,
    ),
    Export(
        "Instagram capture", "code|shortcode taken_at|taken_at_timestamp",
        _paths(id="id|pk", time="taken_at|taken_at_timestamp", author="user.username|owner.username|owner.id",
               text="caption.text|edge_media_to_caption.edges.node.text|accessibility_caption",
               lat="location.lat", lon="location.lng"),
        _instagram,
    ),
    Export(
        "TikTok capture", "id desc createTime",
        _paths(id="id", time="createTime", text="desc", author="author.uniqueId|author"),
    ),
    Export(
        "X capture", "rest_id legacy.full_text",
        _paths(id="rest_id", time="legacy.created_at", text="legacy.full_text", author="legacy.user_id_str",
               reply_to="legacy.in_reply_to_status_id_str", quote_of="legacy.quoted_status_id_str",
               repost_of="legacy.retweeted_status_result.result.rest_id", lonlat="legacy.coordinates.coordinates"),
        _x,
    ),
    Export(
        "CrowdTangle", "post_created url total_interactions|likes_at_posting|followers_at_posting",
        _paths(id="url", time="post_created", text="message|image_text|link_text|title|description", url="url",
               author="facebook_id|user_name", author_name="page_name|group_name|account", link="final_link|link"),
    ),
    Export(
        "4CAT", "id thread_id body timestamp",
        _paths(id="id", time="unix_timestamp|timestamp", text="subject|body", author="author", url="link|url",
               latlon="location_latlong", lonlat="long_lat", profile_location="author_location",
               lat="lat|latitude", lon="lon|lng|longitude"),
        _fourcat,
    ),
    Export(
        "rtweet", "status_id created_at text geo_coords|coords_coords|bbox_coords",
        _paths(id="status_id", time="created_at", text="text", author="user_id|screen_name", author_name="screen_name",
               latlon="geo_coords", lonlat="coords_coords", lat="lat", lon="lng", profile_location="location",
               reply_to="reply_to_status_id", repost_of="retweet_status_id", quote_of="quoted_status_id"),
        _rtweet,
    ),
    Export(
        "twarc-csv", "id created_at text author_id geo.coordinates.coordinates geo.geo.bbox",
        _paths(id="id", time="created_at", text="text", author="author_id", lonlat="geo.coordinates.coordinates",
               reply_to="referenced_tweets.replied_to.id", repost_of="referenced_tweets.retweeted.id",
               quote_of="referenced_tweets.quoted.id"),
        _twarc,
    ),
    Export(
        "twint", "id conversation_id date time timezone user_id tweet place",
        _paths(id="id", time="time", text="tweet", author="user_id", latlon="place"),
        _twint,
    ),
)  # fmt: skip
