"""Bluesky's Jetstream, in either wire format."""

import time

from yarl import URL

from localevents.config.sources import JetstreamSource
from localevents.sources.formats import jetstream
from localevents.sources.formats.frames import decode
from localevents.sources.live import web
from localevents.sources.live.channel import Channel
from localevents.sources.live.source import Failure

# Events are not strictly in time order, and hosts' clocks differ.
REWIND_US = 5_000_000


async def follow(source: JetstreamSource, channel: Channel) -> None:
    """The cursor is the server's time, which both formats accept and which, unlike `seq`, holds on any host."""
    url = URL(source.url.reveal())
    latest = int(channel.cursor) if channel.cursor else 0
    query = {"collections" if "/xrpc/" in url.path else "wantedCollections": jetstream.POSTS}
    if latest:
        query["cursor"] = str(latest - REWIND_US)
    async with web.open_session() as session, web.open_socket(session, url.update_query(query)) as socket:
        channel.connected()
        while True:
            text = await web.receive(socket)
            try:
                frame = jetstream.unwrap(decode(text))
                items = frame.items()
            except ValueError as error:
                channel.reject(error)
                continue
            if frame.error:
                raise Failure(f"the server ended the stream: {frame.error}")
            if frame.name == "OutdatedCursor":
                channel.warn("the server no longer has all the posts since the last run, so some are missing")
            # A cursor in the future would give the live tail after a restart, and lose the gap.
            latest = max(latest, min(frame.micros, time.time_ns() // 1000))
            await channel.add_items(items, str(latest) if latest else None)
