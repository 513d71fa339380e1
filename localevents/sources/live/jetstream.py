"""Bluesky's Jetstream, in either wire format."""

import time
import zlib

from yarl import URL

from localevents.config.sources import JetstreamSource
from localevents.records import Post
from localevents.retry import Failure
from localevents.sources.formats import jetstream
from localevents.sources.formats.frames import decode
from localevents.sources.live import web
from localevents.sources.live.channel import Channel
from localevents.sources.live.handles import Handles

REWIND_US = 5_000_000  # events are not strictly in time order, and hosts' clocks differ
GAP_US = 300_000_000  # Bluesky is never silent for this long
MISSING = "the server no longer has all the posts since the last connection, so some are missing"


class WrongSeq(Exception):
    """The server's numbers are not those of last time, or it has forgotten that far back."""


async def follow(source: JetstreamSource, channel: Channel, handles: Handles) -> None:
    await handles.first_round()
    follower = Follower(URL(source.url.reveal()), channel, handles)
    try:
        await follower.run()
    except WrongSeq:
        follower.seq = 0
        await follower.run()


class Follower:
    """The cursor is the server's time, then its `seq` and a checksum of its address.

    The time holds on any host. `seq` is better where there is one: asked for a time, the newer server can start an
    hour earlier.
    """

    def __init__(self, url: URL, channel: Channel, handles: Handles) -> None:
        self._url, self._channel, self._handles = url, channel, handles
        self._server = zlib.crc32(str(url).encode())
        self._latest, *numbered = map(int, (channel.cursor or "0").split())
        self.seq = numbered[0] if numbered[1:] == [self._server] else 0

    async def run(self) -> None:
        since = max(self._latest - REWIND_US, 0)
        query = {"collections" if "/xrpc/" in self._url.path else "wantedCollections": jetstream.POSTS}
        if since:
            query["cursor"] = str(self.seq or since)
        try:
            async with web.open_session() as session, web.open_socket(session, self._url.update_query(query)) as socket:
                self._channel.connected()
                await self._read(socket, since)
        except web.Refused as refusal:
            if self.seq and refusal.status == 400:
                raise WrongSeq from None
            raise

    async def _read(self, socket: web.Socket, since: int) -> None:
        channel, names, is_resuming = self._channel, self._handles.names, bool(since)
        while True:
            text = await web.receive(socket)
            try:
                fields = decode(text)
                frame = jetstream.unwrap(fields)
                items = frame.items()
            except ValueError as error:
                channel.reject(error)
                continue
            if frame.error:
                raise Failure(f"the server ended the stream: {frame.error}")
            if frame.name == "OutdatedCursor":
                channel.warn(MISSING)
            if not (micros := frame.micros):
                continue
            if is_resuming:
                self._check_start(micros)
                is_resuming = False
            if micros < since:  # a deactivation, if repeated, would erase what was written after the account's return
                channel.catching_up()
                continue
            if frame.did in names and items and isinstance(items[0], Post):
                items[0].author_name = names[frame.did]
            self._note(fields, frame.did)
            # A cursor in the future would give the live tail after a restart, and lose the gap.
            self._latest = max(self._latest, min(micros, time.time_ns() // 1000))
            await channel.add_items(items, f"{self._latest} {self.seq} {self._server}")

    def _check_start(self, micros: int) -> None:
        """A server that cannot start where it was asked to need not say so."""
        if self.seq and abs(micros - self._latest) > REWIND_US:
            raise WrongSeq
        if micros - self._latest > GAP_US:
            self._channel.warn(MISSING)

    def _note(self, fields: object, did: str) -> None:
        assert isinstance(fields, dict)
        fields = fields.get("payload", fields)
        seq = fields.get("seq") or fields.get("cursor")
        self.seq = seq if isinstance(seq, int) and seq > 0 else 0
        if isinstance(identity := fields.get("identity"), dict):
            self._handles.hear(did, str(identity.get("handle")))
