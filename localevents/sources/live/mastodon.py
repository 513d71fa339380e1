"""A Mastodon server's streams, with the gaps between connections filled from its timelines."""

from contextlib import suppress
from typing import NamedTuple

import aiohttp
import msgspec
from yarl import URL

from localevents.config.sources import MastodonSource
from localevents.records import Post
from localevents.sources.formats import mastodon
from localevents.sources.formats.frames import decode
from localevents.sources.live import web
from localevents.sources.live.channel import Channel, Item
from localevents.sources.live.source import Failure

PAGE_SIZE = 40
MAX_PAGES = 250  # a server allows 300 requests in five minutes
LOGIN_RETRY_S = 300


class Timeline(NamedTuple):
    subscription: dict[str, str]
    url: URL


async def follow(source: MastodonSource, channel: Channel) -> None:
    async with web.open_session() as session:
        try:
            await Follower(source, channel, session).run()
        except web.Refused as refusal:
            if refusal.status not in (401, 403):
                raise
            problem = "refused the token" if source.token else "needs a token"
            advice = (
                "Make one with the read:statuses scope under Preferences, Development on that server, "
                'and set it as token = "${MASTODON_TOKEN}" in this source\'s [[sources]] table.'
            )
            raise Failure(f"the server {problem}. {advice}", LOGIN_RETRY_S) from None


class Follower:
    """The cursor holds the newest id read from each timeline, by its URL: ids mean nothing on another server."""

    def __init__(self, source: MastodonSource, channel: Channel, session: aiohttp.ClientSession) -> None:
        self._channel, self._session = channel, session
        self._server = URL(source.url).origin()
        self._name = f"{mastodon.SOURCE}:{self._server.host}"
        self._token = source.token.reveal() if source.token else ""
        self._login = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        self._timelines = _timelines(source, self._server)
        stored = msgspec.json.decode(channel.cursor or "{}")
        self._newest: dict[str, str] = {str(t.url): stored.get(str(t.url), "") for t in self._timelines}

    async def run(self) -> None:
        first, *others = self._timelines
        url = (await self._streaming_host() / "api/v1/streaming").with_query(first.subscription)
        # The long part comes first, since the server drops a connection that is not being read.
        caught_up = [timeline for timeline in self._timelines if await self._fill_gap(timeline)]
        async with web.open_socket(self._session, url, self._login) as socket:
            for timeline in others:
                await socket.send_json({"type": "subscribe", **timeline.subscription})
            self._channel.connected()
            for timeline in caught_up:
                await self._fill_gap(timeline)
            while True:
                await self._take(await web.receive(socket))

    async def _streaming_host(self) -> URL:
        with suppress(web.Refused, ValueError):
            match await self._get(self._server / "api/v2/instance"):
                case {"configuration": {"urls": {"streaming": str(address)}}} if URL(address).host:
                    if self._server.scheme == "https" and URL(address).scheme not in ("wss", "https"):
                        raise Failure("the server streams without TLS, which would expose the token")
                    return URL(address).origin()
        return self._server

    async def _fill_gap(self, timeline: Timeline) -> bool:
        """Reads forward from the cursor, and says whether it reached the present."""
        key = str(timeline.url)
        for _ in range(MAX_PAGES):
            if not (after := self._newest[key]):
                return True
            try:
                page = await self._get(timeline.url.update_query(min_id=after, limit=PAGE_SIZE))
                ids = [status.id for status in msgspec.convert(page, list[mastodon.Identified])]
            except web.Refused as refusal:
                if refusal.status == 429 or refusal.status >= 500:
                    raise
                break
            except ValueError:
                break
            assert isinstance(page, list)
            for status in reversed(page):
                await self._channel.add_items(self._read(status))
            self._newest[key] = _newest(after, *ids)
            await self._channel.add_items((), self._cursor())
            if self._newest[key] == after:
                return True
        self._channel.warn("the server did not give all the posts since the last connection, so some are missing")
        return False

    async def _take(self, text: str | bytes) -> None:
        try:
            frame = decode(text)
        except ValueError as error:
            return self._channel.reject(error)
        match frame:
            case {"error": _, "status": 401 | 403}:
                raise web.Refused(401, None)
            case {"error": str(reason)}:
                raise Failure(f"the server refused the stream: {reason.replace(self._token or '****', '****')}")
        items = self._read(frame)
        if ids := [item.id for item in items if isinstance(item, Post)]:
            self._newest = {key: _newest(newest, *ids) for key, newest in self._newest.items()}
        return await self._channel.add_items(items, self._cursor() if ids else None)

    def _read(self, frame: object) -> list[Item]:
        try:
            return mastodon.read(frame, self._name)
        except ValueError as error:
            self._channel.reject(error)
            return []

    async def _get(self, url: URL) -> object:
        async with self._session.get(url, headers=self._login) as response:
            return decode(await web.read_body(response))

    def _cursor(self) -> str:
        return msgspec.json.encode(self._newest).decode()


def _timelines(source: MastodonSource, server: URL) -> list[Timeline]:
    suffix, query = (":local", {"local": "true"}) if source.timeline == "local" else ("", {})
    base = server / "api/v1/timelines"
    tags = dict.fromkeys(tag.removeprefix("#") for tag in source.hashtags)
    return [
        Timeline({"stream": f"hashtag{suffix}", "tag": tag}, (base / "tag" / tag).with_query(query)) for tag in tags
    ] or [Timeline({"stream": f"public{suffix}"}, (base / "public").with_query(query))]


def _newest(*ids: str) -> str:
    return max(ids, key=lambda id: (len(id), id))
