"""A polled RSS, Atom or GeoJSON feed."""

import asyncio
import math
import zlib
from datetime import UTC, datetime
from typing import NamedTuple

import aiohttp
import msgspec
import pyarrow as pa

from localevents.config.sources import FeedSource
from localevents.config.values import find_zone
from localevents.records import Deletion, Edit
from localevents.retry import Failure
from localevents.sources.files.feeds import parse_feed
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live import web
from localevents.sources.live.channel import Channel

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
REMEMBERED = 1000  # entries that have left the feed, in case they come back
MOVED_DEGREES = 0.001  # about 100 m, the least that an event can be told apart by


class Place(NamedTuple):
    """Where an entry was when it was stored, and how often it had moved by then."""

    lat: float | None
    lon: float | None
    moves: int = 0

    def is_away_from(self, old: "Place") -> bool:
        if self.lat is None or self.lon is None:
            return False
        return old.lat is None or old.lon is None or math.dist((self.lat, self.lon), (old.lat, old.lon)) > MOVED_DEGREES

    def post_id(self, entry_id: str) -> str:
        return f"{entry_id}#moved-{self.moves}" if self.moves else entry_id


class Seen(msgspec.Struct):
    """The cursor: headers for the next request, and each entry's place and a checksum of its text, by its id."""

    settings: int
    conditions: dict[str, str] = {}
    entries: dict[str, int] = {}
    places: dict[str, Place] = {}


async def poll(source: FeedSource, channel: Channel) -> None:
    settings = zlib.crc32(repr((source.url.reveal(), source.fields, source.timezone, source.date_order)).encode())
    seen = msgspec.json.decode(channel.cursor, type=Seen) if channel.cursor else Seen(settings)
    if seen.settings != settings:
        seen = Seen(settings, entries=seen.entries, places=seen.places)
    async with web.open_session() as session:
        while True:
            await _poll_once(source, channel, session, seen)
            channel.connected()
            await asyncio.sleep(source.every_s)


async def _poll_once(source: FeedSource, channel: Channel, session: aiohttp.ClientSession, seen: Seen) -> None:
    async with session.get(source.url.reveal(), headers=seen.conditions) as response:
        if response.status == 304:
            return
        body = await web.read_body(response)
    try:
        parsed = await asyncio.to_thread(_parse, body, response.charset, source)
    except ValueError as error:
        raise Failure(str(error)) from None
    if parsed.rejections and not len(parsed.posts):
        raise Failure(f"no entry can be read: {parsed.rejections[0].reason}")
    headers = {ask: response.headers.get(given, "") for given, ask in VALIDATORS.items()}
    seen.conditions = {ask: value for ask, value in headers.items() if value and value.isprintable()}
    changes = _changes(parsed, seen)
    if len(changes.posts):
        channel.reject_lines(parsed.rejections, "entry")
    channel.add(changes, msgspec.json.encode(seen).decode())
    await channel.room()


def _parse(body: bytes, charset: str | None, source: FeedSource) -> Parsed:
    """Ids such as "1" recur from feed to feed, so the posts' source is this feed's name."""
    fields = {field: name for field, name in msgspec.structs.asdict(source.fields).items() if name is not None}
    zone, now = find_zone(source.timezone), datetime.now(UTC)
    parsed = parse_feed(body, columns=fields, charset=charset, zone=zone, order=source.date_order, now=now)
    posts = parsed.posts
    names = pa.repeat(source.label, len(posts))
    return parsed._replace(posts=posts.set_column(posts.column_names.index("source"), "source", names).sort_by("time"))


def _changes(parsed: Parsed, seen: Seen) -> Parsed:
    """Each poll repeats old entries. One with other text is an edit, and one that has gone is not a deletion.

    An edit cannot move a post, so an entry that has moved is withdrawn and comes again under another id.
    """
    new, edits, deletions, current = [], [], [], {}
    for post in parsed.posts.to_pylist():
        if (id := post["id"]) in current:
            continue
        current[id] = checksum = zlib.crc32(post["text"].encode())
        before, place = seen.entries.pop(id, None), Place(post["lat"], post["lon"])
        known = seen.places.setdefault(id, place)
        if before is None:
            new.append(post)
        elif place.is_away_from(known):
            seen.places[id] = place = place._replace(moves=known.moves + 1)
            new.append(post | {"id": place.post_id(id)})
            deletions.append(Deletion(post["source"], known.post_id(id)))
        elif before != checksum:
            edits.append(Edit(post["source"], known.post_id(id), post["text"]))
    seen.entries = dict(list(seen.entries.items())[-REMEMBERED:]) | current
    seen.places = {id: place for id, place in seen.places.items() if id in seen.entries}
    return Parsed(pa.Table.from_pylist(new, parsed.posts.schema), edits=edits, deletions=deletions)
