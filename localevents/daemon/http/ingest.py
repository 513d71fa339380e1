"""POST /posts and POST /forget."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from localevents.daemon.http.bodies import BodyParser
from localevents.daemon.http.messages import Refusal, body_chunks, json_response, read_command
from localevents.daemon.intake import Intake
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live.source import SourceState

MAX_BODY_BYTES = 64 << 20
MAX_HELD_BYTES = 96 << 20  # of all the requests that are being read or await their commit
MAX_REQUESTS = 10_000


class Person(Struct, forbid_unknown_fields=True):
    author: Annotated[str, Meta(min_length=1)]
    source: str | None = None


class Ingest:
    def __init__(self, intake: Intake, state: SourceState) -> None:
        self._intake, self._state = intake, state
        self._held_bytes = self._requests = 0
        self._parser = BodyParser()

    async def take_posts(self, request: web.Request) -> web.Response:
        body = bytearray()
        self._requests += 1
        try:
            async for chunk in body_chunks(request, MAX_BODY_BYTES):
                if self._held_bytes + len(chunk) > MAX_HELD_BYTES or self._requests > MAX_REQUESTS:
                    raise Refusal.busy("Too many posts are waiting. None of these was stored: send them again soon.")
                self._held_bytes += len(chunk)
                body += chunk
            parsed = await self._parser.parse(bytes(body))
            # A client that hangs up must not free its share of the queue while its posts are still in it.
            delivering = asyncio.ensure_future(self._deliver(parsed, len(body)))
        except BaseException:
            self._release(len(body))
            raise
        return await asyncio.shield(delivering)

    async def _deliver(self, parsed: Parsed, size: int) -> web.Response:
        try:
            counts = await self._intake.deliver(self._state.name, parsed, None, only_in_area=False)
        finally:
            self._release(size)
        state = self._state
        state.accepted += counts.accepted
        state.duplicates += counts.duplicates
        state.rejected += len(parsed.rejections)
        if len(parsed.posts):
            state.last_post_at = datetime.now(UTC)
        answer = {"accepted": counts.accepted, "duplicates": counts.duplicates, "rejected": parsed.rejections}
        unusual = {"skipped": counts.skipped, "expired": counts.expired}
        return json_response(answer | {name: count for name, count in unusual.items() if count})

    def _release(self, size: int) -> None:
        self._requests -= 1
        self._held_bytes -= size

    async def forget(self, request: web.Request) -> web.Response:
        person = await read_command(request, Person)
        return json_response({"erased": await asyncio.shield(self._intake.forget(person.author, person.source))})
