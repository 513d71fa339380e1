"""A Mastodon server's streams, with the gaps between connections filled from its timelines."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import aiohttp
import msgspec
from yarl import URL

from localevents.config.sources import MastodonSource
from localevents.records import Post
from localevents.retry import Backoff, Failure
from localevents.sources.formats import mastodon
from localevents.sources.formats.frames import decode
from localevents.sources.live import web
from localevents.sources.live.channel import Channel, Item
from localevents.sources.live.failures import describe
from localevents.sources.live.mastodon_changes import IDS_AT_ONCE, MOST_CHECKED, changes

PAGE_SIZE = 40
LOGIN_RETRY_S = 300
MISSING = "the server did not give all the posts since the last connection, so some are missing"
UNCHECKED = "the server does not say which stored posts were edited or deleted since the last connection"

T = TypeVar("T")


class Timeline(NamedTuple):
    subscription: dict[str, str]
    url: URL


class Configuration(msgspec.Struct):
    """What is needed of the server's description of itself. `timelines_access` came with Mastodon 4.5."""

    urls: dict[str, object] = {}
    timelines_access: dict[str, dict[str, object]] = {}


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
    """The cursor holds, by each timeline's URL, the id up to which it is read: ids mean nothing on another server.

    Gaps are filled beside the stream, so that a slow or refused timeline holds up no live post.
    """

    def __init__(self, source: MastodonSource, channel: Channel, session: aiohttp.ClientSession) -> None:
        self._source, self._channel, self._session = source, channel, session
        self._server = URL(source.url).origin()
        self._name = f"{mastodon.SOURCE}:{self._server.host}"
        self._token = source.token.reveal() if source.token else ""
        self._login = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        self._timelines = _timelines(source, self._server)
        stored = msgspec.json.decode(channel.cursor or "{}")
        self._newest: dict[str, str] = {str(t.url): stored.get(str(t.url), "") for t in self._timelines}
        self._gaps = {key for key, newest in self._newest.items() if newest}
        self._first_live = self._last_live = ""

    async def run(self) -> None:
        first, *others = self._timelines
        stored_ids = await self._channel.stored_ids(self._name, MOST_CHECKED) if self._gaps else []
        configuration = await self._configuration()
        self._explain_closed_feeds(configuration)
        url = (self._streaming_host(configuration) / "api/v1/streaming").with_query(first.subscription)
        async with web.open_socket(self._session, url, self._login) as socket:
            for timeline in others:
                await socket.send_json({"type": "subscribe", **timeline.subscription})
            self._channel.connected()
            filling = asyncio.create_task(self._catch_up(stored_ids))
            try:
                while True:
                    await self._take(await web.receive(socket))
            finally:
                filling.cancel()

    async def _configuration(self) -> Configuration:
        with suppress(web.Refused, ValueError):
            match await self._get(self._server / "api/v2/instance"):
                case {"configuration": configuration}:
                    return msgspec.convert(configuration, Configuration)
        return Configuration()

    def _streaming_host(self, configuration: Configuration) -> URL:
        with suppress(ValueError):
            if (address := URL(str(configuration.urls.get("streaming")))).host:
                if self._server.scheme == "https" and address.scheme not in ("wss", "https"):
                    raise Failure("the server streams without TLS, which would expose the token")
                return address.origin()
        return self._server

    def _explain_closed_feeds(self, configuration: Configuration) -> None:
        """The stream of a closed feed opens, and is empty. It is opened all the same: staff may still read it."""
        feeds = "hashtag" if self._source.hashtags else "live"
        access = configuration.timelines_access.get(f"{feeds}_feeds", {})
        wanted = ["local"] if self._source.timeline == "local" else ["local", "remote"]
        closed = [part for part in wanted if access.get(part) == "disabled"]
        advice = "Choose another server" if self._source.hashtags else "Follow hashtags, or choose another server"
        self._channel.known_cause = f"the server has switched off its {feeds} feeds. {advice}" * (closed == wanted)
        if closed and closed != wanted:
            self._channel.warn(f"the server has switched off its {feeds} feeds of {closed[0]} posts")

    async def _catch_up(self, stored_ids: Sequence[str]) -> None:
        for timeline in self._timelines:
            if (key := str(timeline.url)) in self._gaps:
                while await self._patiently(partial(self._read_page, timeline), MISSING):
                    await self._channel.add_items((), self._cursor())
                self._gaps.remove(key)
                self._newest[key] = _newest(self._newest[key], self._last_live)
                await self._channel.add_items((), self._cursor())
        for start in range(0, len(stored_ids), IDS_AT_ONCE):
            check = partial(changes, self._get, self._server, self._name, stored_ids[start : start + IDS_AT_ONCE])
            if (items := await self._patiently(check, UNCHECKED)) is None:
                break
            await self._channel.add_items(items)

    async def _patiently(self, ask: Callable[[], Awaitable[T]], warning: str) -> T | None:
        """Waits out rate limits and failures. None, with the warning, if asking again would get the same refusal."""
        backoff = Backoff()
        while True:
            try:
                return await ask()
            except Exception as error:
                if _is_final(error):
                    self._channel.warn(warning)
                    return None
                self._channel.warn(f"catching up since the last connection must wait: {describe(error)}")
                await asyncio.sleep(backoff.next_delay_s(error))

    async def _read_page(self, timeline: Timeline) -> bool:
        """Reads forward from the cursor, and says if there is more before the present or the stream's first post."""
        after = self._newest[str(timeline.url)]
        page = await self._get(timeline.url.update_query(min_id=after, limit=PAGE_SIZE))
        ids = [status.id for status in msgspec.convert(page, list[mastodon.Identified])]
        assert isinstance(page, list)
        for status in reversed(page):
            await self._add(self._read(status))
        self._newest[str(timeline.url)] = reached = _newest(after, *ids)
        return reached != after and not (self._first_live and _newest(reached, self._first_live) == reached)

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
        if not (items and isinstance(items[-1], Post)):
            return await self._add(items)
        self._first_live = self._first_live or items[-1].id
        self._last_live = _newest(self._last_live, items[-1].id)
        for key in self._newest.keys() - self._gaps:
            self._newest[key] = _newest(self._newest[key], self._last_live)
        return await self._add(items, self._cursor())

    async def _add(self, items: list[Item], cursor: str | None = None) -> None:
        """The items of one status, which comes after any that it quotes."""
        await self._channel.add_items(items, cursor, quoted=[item.id for item in items[:-1]])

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


def _is_final(error: Exception) -> bool:
    """Whether asking again would get the same answer."""
    if isinstance(error, web.Refused):
        return error.status != 429 and error.status < 500
    return isinstance(error, ValueError)


def _newest(*ids: str) -> str:
    return max(ids, key=lambda id: (len(id), id))
