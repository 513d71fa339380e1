"""The endpoints by which a desk works: verdicts and notes, corrections, mergers, and its lists."""

import asyncio
from typing import Any

from aiohttp import web
from msgspec.structs import asdict

from localevents.daemon.http.listings import named_event
from localevents.daemon.http.messages import json_response, read_command
from localevents.store import queries
from localevents.store.corrections import Correction, Merger
from localevents.store.reader import Reader
from localevents.store.rules import Rule
from localevents.store.verdicts import Judgement


class Actions:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    async def verdict(self, request: web.Request) -> web.Response:
        event = await named_event(self._reader, request)
        rows = await asyncio.to_thread(self._reader.query, "SELECT * FROM verdicts WHERE event_id = ?", [event.id])
        unjudged: dict[str, Any] = dict.fromkeys(rows.column_names) | {"event_id": event.id}
        handovers = await asyncio.to_thread(queries.handovers, self._reader, [event.id])
        handover = handovers.get(event.id, queries.Handover())
        return json_response(next(iter(rows.to_pylist()), unjudged) | asdict(handover))

    async def judge(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._reader.judge, request.match_info["id"], await read_command(request, Judgement))
        return await self.verdict(request)

    async def journal(self, request: web.Request) -> web.Response:
        event = await named_event(self._reader, request)
        return json_response(await asyncio.to_thread(queries.journal, self._reader, event.id))

    async def correct(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._reader.correct, request.match_info["id"], await read_command(request, Correction))
        return json_response(await named_event(self._reader, request))

    async def merge(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._reader.merge, request.match_info["id"], await read_command(request, Merger))
        return json_response(await named_event(self._reader, request))

    async def rules(self, _: web.Request) -> web.Response:
        return json_response(await asyncio.to_thread(queries.rules, self._reader))

    async def set_rule(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._reader.set_rule, await read_command(request, Rule))
        return await self.rules(request)
