"""The endpoints that read events and posts."""

import asyncio
import io

from aiohttp import web
from msgspec.structs import asdict, replace

from localevents.daemon.http.messages import json_response
from localevents.daemon.http.parameters import EventListing, OneEvent, PostListing, read_parameters
from localevents.records import Event
from localevents.sinks.exports import posts as post_formats
from localevents.sinks.exports.events import feature_collection
from localevents.store import queries
from localevents.store.reader import Reader
from localevents.store.verdicts import NoSuchEvent

GEOJSON = "application/geo+json"


class Listings:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    async def events(self, request: web.Request) -> web.Response:
        asked = read_parameters(request, EventListing)
        where = replace(asked.filter(), limit=asked.limit, offset=asked.offset)

        def answer() -> web.Response:
            events = queries.events(self._reader, where)
            members = queries.memberships(self._reader, (event.id for event in events)) if asked.with_posts else None
            if asked.format == "geojson":
                response = json_response(feature_collection(events, members, queries.handovers(self._reader)))
                response.content_type = GEOJSON
            else:
                response = json_response([asdict(e) | asdict(members[e.id]) for e in events] if members else events)
            return _paged(request, response, where, len(events))

        return await asyncio.to_thread(answer)

    async def event(self, request: web.Request) -> web.Response:
        asked, event = read_parameters(request, OneEvent), await named_event(self._reader, request)
        if not asked.with_posts:
            return json_response(event)
        members = await asyncio.to_thread(queries.memberships, self._reader, [event.id])
        return json_response(asdict(event) | asdict(members[event.id]))

    async def revisions(self, request: web.Request) -> web.Response:
        event = await named_event(self._reader, request)
        return json_response(await asyncio.to_thread(queries.revisions, self._reader, event.id))

    async def posts(self, request: web.Request) -> web.Response:
        asked, output = read_parameters(request, PostListing), io.BytesIO()
        event_id = (await named_event(self._reader, request)).id if "id" in request.match_info else None
        where = replace(asked.filter(), event_id=event_id, limit=asked.limit, offset=asked.offset)
        write = post_formats.geojson if asked.format == "geojson" else post_formats.jsonl
        await asyncio.to_thread(write, self._reader, where, output)
        lines = output.getvalue().splitlines()
        if asked.format == "geojson":  # a line for each feature, between an opening and a closing one
            return _paged(request, web.Response(body=output.getvalue(), content_type=GEOJSON), where, len(lines) - 2)
        array = web.Response(body=b"[" + b",\n".join(lines) + b"]\n", content_type="application/json")
        return _paged(request, array, where, len(lines))


async def named_event(reader: Reader, request: web.Request) -> Event:
    event_id = request.match_info["id"]
    if event := await asyncio.to_thread(queries.event, reader, event_id):
        return event
    raise NoSuchEvent(event_id)


def _paged(request: web.Request, response: web.Response, where: queries.Filter, count: int) -> web.Response:
    """A full page links to the next."""
    if count == where.limit:
        response.headers["Link"] = f'<{request.rel_url.update_query(offset=where.offset + count)}>; rel="next"'
    return response
