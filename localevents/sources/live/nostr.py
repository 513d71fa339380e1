"""A Nostr relay's notes and deletions."""

import time
from operator import attrgetter
from typing import Any

from yarl import URL

from localevents.config.sources import NostrSource
from localevents.retry import Failure
from localevents.sources.formats import nostr
from localevents.sources.formats.frames import decode
from localevents.sources.live import web
from localevents.sources.live.channel import Channel

# Authors date their own notes, and some reach a relay late.
REWIND_S = 300
PAGE_SIZE = 500
# A relay may cap a page below the size asked for, and does not say so. One this small is taken to be whole.
SMALLEST_CAP = 20
MAX_STORED = 50_000
LIVE = "localevents"

Filter = dict[str, Any]


async def follow(source: NostrSource, channel: Channel) -> None:
    async with web.open_session() as session, web.open_socket(session, URL(source.url.reveal())) as socket:
        await Follower(source, channel, socket).run()


class Follower:
    """The cursor is the latest `created_at` read, in seconds, and never in the future."""

    def __init__(self, source: NostrSource, channel: Channel, socket: web.Socket) -> None:
        self._channel, self._socket = channel, socket
        self._latest = int(channel.cursor or time.time())
        self._stored: dict[str, nostr.Event] = {}
        self._pages = 0
        self._awaited = LIVE  # some relays also answer our own CLOSE with CLOSED
        recent = {"since": self._latest - REWIND_S, "limit": PAGE_SIZE}
        places = {"#g": list(source.geohashes)} if source.geohashes else {}
        # Deletions need not carry a geohash.
        self._filters = {
            nostr.NOTE: {"kinds": [nostr.NOTE], **recent, **places},
            **{kind: {"kinds": [kind], **recent} for kind in (nostr.DELETION, nostr.VANISH)},
        }

    async def run(self) -> None:
        # Stored events come newest first, so all are gathered before any moves the cursor.
        first_page = await self._request(LIVE, *self._filters.values())
        self._channel.connected()
        for kind, wanted in self._filters.items():
            await self._page_back(wanted, [event for event in first_page if event.kind == kind])
        for event in sorted(self._stored.values(), key=attrgetter("created_at")):
            await self._add(event)
        self._stored.clear()
        await self._channel.add_items((), str(self._latest))
        while True:
            _, live = await self._receive()
            if live:
                await self._add(live)

    async def _page_back(self, wanted: Filter, page: list[nostr.Event]) -> None:
        until = None
        while len(page) >= SMALLEST_CAP:
            if len(self._stored) >= MAX_STORED:
                return self._channel.warn(f"only the latest {MAX_STORED} events since the last connection were read")
            # `until` is inclusive, so that a second split between pages is read whole.
            oldest = min(event.created_at for event in page)
            until = oldest if until is None else min(oldest, until - 1)
            if until < wanted["since"]:
                break
            self._pages += 1
            subscription = f"{LIVE}-{self._pages}"
            page = await self._request(subscription, {**wanted, "until": until})
            await self._socket.send_json(["CLOSE", subscription])
        return None

    async def _request(self, subscription: str, *filters: Filter) -> list[nostr.Event]:
        """The subscription's stored events. Live ones that come meanwhile are kept too."""
        await self._socket.send_json(["REQ", subscription, *filters])
        self._awaited = subscription
        page: list[nostr.Event] = []
        while len(page) < MAX_STORED:
            match await self._receive():
                case ["EOSE", answered, *_], _ if answered == subscription:
                    break
                case [_, answered, *_], nostr.Event() as event:
                    self._stored[event.id] = event
                    if answered == subscription:
                        page.append(event)
        self._awaited = LIVE
        return page

    async def _receive(self) -> tuple[object, nostr.Event | None]:
        text = await web.receive(self._socket)
        try:
            frame = decode(text)
            match frame:
                case ["CLOSED", _, str(reason), *_] if reason.startswith(("auth-required", "restricted", "blocked")):
                    raise Failure(f"the relay needs a login, which is not supported. Choose another ({reason})", 300)
                case ["CLOSED", subscription, *reason] if subscription in (LIVE, self._awaited):
                    raise Failure(f"the relay ended the subscription: {' '.join(map(str, reason))}")
                case ["NOTICE", notice, *_]:
                    self._channel.warn(f"the relay says: {notice}")
            return frame, nostr.unwrap(frame)
        except ValueError as error:
            self._channel.reject(error)
            return None, None

    async def _add(self, event: nostr.Event) -> None:
        self._latest = max(self._latest, min(event.created_at, int(time.time())))
        await self._channel.add_items(event.items(), str(self._latest))
