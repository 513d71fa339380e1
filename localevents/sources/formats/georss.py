"""RSS and Atom feeds, with positions in GeoRSS, GML or W3C geo."""

import html
import re
from datetime import UTC, datetime
from hashlib import blake2b
from io import BytesIO
from typing import Any

from localevents.records import Post, Rejection, from_micros
from localevents.sources.formats.htmltext import html_text, whole_text
from localevents.sources.formats.shapes import Position, box_position, geometry_position, numbers_in
from localevents.sources.formats.times import LATEST, TimeReader

HEAD_BYTES = 10_000  # enough for the namespaces

_ENTRY_START = re.compile(rb"(?=<(?:item|entry)[\s>])")
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding=.(?!utf-8)", re.IGNORECASE)
_ALT = re.compile(r'<img\b[^<>]*?\balt="([^"]* [^"]*)"')  # one word is an icon's name
_EPSG_URL = re.compile(rb"https?://www\.opengis\.net/def/crs/EPSG/0/")  # a form that feedparser cannot read


def read_feed(body: bytes, encoding: str | None = None) -> list[Post | Rejection]:
    """A post for each entry, or a rejection whose line is the entry's number. Raises ValueError if it is no feed.

    `encoding` is for a feed that does not name its own. A time that needs the user's hints is left as it is written.
    """
    if encoding and not _DECLARED.match(body):
        body = body.decode(encoding, "replace").encode()
    dated = None
    body = _EPSG_URL.sub(b"EPSG:", body)
    if feed := _parse(body):
        if not feed.get("version"):
            raise ValueError("not an RSS or Atom feed")
        entries, dated = feed.entries, _time(feed.feed)
    else:
        head, *pieces = _ENTRY_START.split(body)
        if not pieces:
            raise ValueError("the feed is malformed")
        feeds = (_parse(head[:HEAD_BYTES] + piece) for piece in pieces)
        entries = [feed.entries[0] if feed and feed.entries else None for feed in feeds]
    items: list[Post | Rejection] = []
    for number, entry in enumerate(entries, 1):
        try:
            items.append(_post(entry, dated))
        except ValueError as error:
            items.append(Rejection(number, str(error)))
    return items


def _parse(body: bytes) -> Any:
    """None where feedparser gives up on the whole feed, as it does for one malformed geometry."""
    import feedparser

    try:
        return feedparser.parse(BytesIO(body))  # bare bytes would be tried as a file's name
    except Exception:
        return None


def _post(entry: Any, feed_time: Any) -> Post:
    if entry is None:
        raise ValueError("the entry is malformed")
    title = _text(entry.get("title_detail"))
    body = _text(entry.get("summary_detail")) or _text((entry.get("content") or [None])[0])
    text = body if body.startswith(title) else f"{title}\n{body}".strip()
    text = whole_text(text, *map(html.unescape, _ALT.findall(entry.get("summary", ""))))
    if not text:
        raise ValueError("the entry has no text")
    time: Any = _time(entry)
    lat, lon, precision_m = _position(entry)
    precision_m = max([precision_m or 0, *numbers_in(entry.get("georss_radius", ""))]) or None
    link = entry.get("link", "")
    return Post(
        id=entry.get("id")
        or blake2b(repr((link, str(time), title or body, lat, lon)).encode(), digest_size=8).hexdigest(),
        time=time or feed_time,
        text=text,
        author=entry.get("author"),
        lat=lat,
        lon=lon,
        precision_m=precision_m,
        url=link if link.startswith(("https://", "http://")) else None,
        picture=_picture(entry),
    )


def _picture(entry: Any) -> str | None:
    media = [*entry.get("media_content", ()), *entry.get("enclosures", ())]
    images = [each for each in media if each.get("medium", each.get("type", "")).startswith("image")]
    addresses = [each.get("url") or each.get("href") for each in (*images, *entry.get("media_thumbnail", ()))]
    return next(filter(None, addresses), None)


def _time(entry: Any) -> datetime | str | None:
    """Naive if no zone was written. feedparser's own reading takes zones such as CEST for UTC, and does not say so."""
    # dict.get, since feedparser's warns when it falls back from one date to another
    dates = [written for name in ("published", "updated", "created") if (written := dict.get(entry, name))]
    for written in dates:
        reader = TimeReader(order="year-first")
        micros = reader.read([written.replace("CST", "-0600")])[0]  # in RSS, it is the American one
        if 0 <= micros < LATEST:
            return from_micros(micros).replace(tzinfo=None if reader.without_zone else UTC)
    return dates[0] if dates else None


def _text(detail: Any) -> str:
    if not detail:
        return ""
    return html_text(detail.get("value", "")) if "html" in detail.get("type", "") else detail.get("value", "").strip()


def _position(entry: Any) -> Position:
    # GeoRSS has the latitude first, unless it names CRS84. feedparser turns round what it reads, and reads no envelope.
    where = entry.get("where") or {}
    is_lon_first = "CRS84" in f"{where.get('srsName')} {entry.get('gml_envelope')}"
    if len(box := numbers_in([entry.get("gml_lowercorner"), entry.get("gml_uppercorner")])) == 4:
        return box_position(*box) if is_lon_first else box_position(box[1], box[0], box[3], box[2])
    if is_lon_first and (numbers := numbers_in(where.get("coordinates"))):
        return geometry_position(list(zip(numbers[1::2], numbers[::2], strict=False)))
    match where:
        case {"type": "Box", "coordinates": [[west, south], [east, north]]}:
            return box_position(west, south, east, north)
        case {"coordinates": _} as geometry:
            return geometry_position(geometry)
    if entry.get("geo_lat") and entry.get("geo_long"):
        try:
            return Position(float(entry["geo_lat"]), float(entry["geo_long"]))
        except ValueError:
            raise ValueError("geo:lat or geo:long is not a number") from None
    return Position()
