"""A polled RSS, Atom or GeoJSON feed."""

import asyncio
import zlib

import aiohttp
import msgspec
import pyarrow as pa

from localevents.config.sources import FeedSource
from localevents.records import Edit
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.geojson import parse_features
from localevents.sources.formats.georss import read_feed
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live import web
from localevents.sources.live.channel import Channel
from localevents.sources.live.source import Failure

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
REMEMBERED = 1000  # entries that have left the feed, in case they come back


class Seen(msgspec.Struct):
    """The cursor: headers for the next request, and a checksum of each entry's text, by its id."""

    settings: int
    conditions: dict[str, str] = {}
    entries: dict[str, int] = {}


async def poll(source: FeedSource, channel: Channel) -> None:
    settings = zlib.crc32(repr((source.url.reveal(), source.fields)).encode())
    seen = msgspec.json.decode(channel.cursor, type=Seen) if channel.cursor else Seen(settings)
    if seen.settings != settings:
        seen = Seen(settings, entries=seen.entries)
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
        parsed = await asyncio.to_thread(_parse, body, source)
    except ValueError as error:
        raise Failure(str(error)) from None
    if parsed.rejections and not len(parsed.posts):
        raise Failure(f"no entry can be read: {parsed.rejections[0].reason}", source.every_s)
    headers = {ask: response.headers.get(given, "") for given, ask in VALIDATORS.items()}
    seen.conditions = {ask: value for ask, value in headers.items() if value and value.isprintable()}
    changes = _changes(parsed, seen)
    if len(changes.posts):
        channel.reject_lines(parsed.rejections, "entry")
    channel.add(changes, msgspec.json.encode(seen).decode())
    await channel.room()


def _parse(body: bytes, source: FeedSource) -> Parsed:
    """Ids such as "1" recur from feed to feed, so the posts' source is this feed's name."""
    is_json = body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")
    fields = {field: name for field, name in msgspec.structs.asdict(source.fields).items() if name is not None}
    parsed = parse_features(body, fields) if is_json else check_items(read_feed(body))
    posts = parsed.posts
    names = pa.repeat(source.label, len(posts))
    return parsed._replace(posts=posts.set_column(posts.column_names.index("source"), "source", names).sort_by("time"))


def _changes(parsed: Parsed, seen: Seen) -> Parsed:
    """Each poll repeats old entries. One with other text is an edit, and one that has gone is not a deletion."""
    new, edits, current = [], [], {}
    for row, post in enumerate(parsed.posts.select(["id", "text", "source"]).to_pylist()):
        if post["id"] not in current:
            current[post["id"]] = checksum = zlib.crc32(post["text"].encode())
            if post["id"] not in seen.entries:
                new.append(row)
            elif seen.entries.pop(post["id"]) != checksum:
                edits.append(Edit(**post))
    seen.entries = dict(list(seen.entries.items())[-REMEMBERED:]) | current
    return Parsed(parsed.posts.take(pa.array(new, pa.int64())), edits=edits)
