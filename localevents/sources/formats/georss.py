"""RSS and Atom feeds, with positions in GeoRSS, GML or W3C geo."""

import re
from datetime import UTC, datetime
from hashlib import blake2b
from io import BytesIO
from typing import Any

from localevents.records import Post, Rejection, from_micros
from localevents.sources.formats.htmltext import html_text
from localevents.sources.formats.shapes import Position, box_position, geometry_position
from localevents.sources.formats.times import LATEST, TimeReader

HEAD_BYTES = 10_000  # enough for the namespaces

_ENTRY_START = re.compile(rb"(?=<(?:item|entry)[\s>])")
_EPSG_URL = re.compile(rb"https?://www\.opengis\.net/def/crs/EPSG/0/")  # a form that feedparser cannot read


def read_feed(body: bytes, source: str | None = None) -> list[Post | Rejection]:
    """A post for each entry, or a rejection whose line is the entry's number. Raises ValueError if it is no feed."""
    body = _EPSG_URL.sub(b"EPSG:", body)
    if feed := _parse(body):
        if not feed.get("version"):
            raise ValueError("not an RSS or Atom feed")
        entries = feed.entries
    else:
        head, *pieces = _ENTRY_START.split(body)
        if not pieces:
            raise ValueError("the feed is malformed")
        feeds = (_parse(head[:HEAD_BYTES] + piece) for piece in pieces)
        entries = [feed.entries[0] if feed and feed.entries else None for feed in feeds]
    items: list[Post | Rejection] = []
    for number, entry in enumerate(entries, 1):
        try:
            items.append(_post(entry, source))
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


def _post(entry: Any, source: str | None) -> Post:
    if entry is None:
        raise ValueError("the entry is malformed")
    title = _text(entry.get("title_detail"))
    body = _text(entry.get("summary_detail")) or _text((entry.get("content") or [None])[0])
    text = body if body.startswith(title) else f"{title}\n{body}".strip()
    if not text:
        raise ValueError("the entry has no text")
    time = _time(entry)
    lat, lon, precision_m = _position(entry)
    link = entry.get("link", "")
    return Post(
        id=entry.get("id")
        or blake2b(repr((link, str(time), title or body, lat, lon)).encode(), digest_size=8).hexdigest(),
        time=time,
        text=text,
        author=entry.get("author"),
        lat=lat,
        lon=lon,
        precision_m=precision_m,
        url=link if link.startswith(("https://", "http://")) else None,
        source=source,
        picture=_picture(entry),
    )


def _picture(entry: Any) -> str | None:
    media = [*entry.get("media_content", ()), *entry.get("enclosures", ())]
    images = [each for each in media if each.get("medium", each.get("type", "")).startswith("image")]
    addresses = [each.get("url") or each.get("href") for each in (*images, *entry.get("media_thumbnail", ()))]
    return next(filter(None, addresses), None)


def _time(entry: Any) -> datetime:
    """Naive if no zone was written. feedparser's own reading takes zones such as CEST for UTC, and does not say so."""
    # dict.get, since feedparser's warns when it falls back from one date to another
    for written in filter(None, (dict.get(entry, name) for name in ("published", "updated", "created"))):
        reader = TimeReader(order="year-first")
        micros = reader.read([written.replace("CST", "-0600")])[0]  # in RSS, it is the American one
        if 0 <= micros < LATEST:
            return from_micros(micros).replace(tzinfo=None if reader.without_zone else UTC)
    raise ValueError("the entry has no date that can be read")


def _text(detail: Any) -> str:
    if not detail:
        return ""
    return html_text(detail.get("value", "")) if "html" in detail.get("type", "") else detail.get("value", "").strip()


def _position(entry: Any) -> Position:
    match entry.get("where"):  # feedparser has put longitude first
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
