"""The routes, and the server that answers them."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from localevents.daemon.health import Monitor
from localevents.daemon.http.actions import Actions
from localevents.daemon.http.guard import Guard
from localevents.daemon.http.ingest import Ingest
from localevents.daemon.http.listings import Listings
from localevents.daemon.http.messages import Refusal, json_response
from localevents.daemon.http.pages import Pages, is_for_browser, refusal_page
from localevents.daemon.http.resend import Resend
from localevents.daemon.http.sql import Sql
from localevents.daemon.http.stream import Streams
from localevents.daemon.intake import Intake
from localevents.daemon.metrics import Metrics
from localevents.records import UserError
from localevents.store.database import Unavailable
from localevents.store.verdicts import NoSuchEvent

FINISH_S = 10  # for requests under way when the daemon stops

# A malformed request is the client's fault and has had its answer, so it earns no traceback in the log.
logger = logging.getLogger(__name__)
logger.addFilter(
    lambda record: (
        not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))
    )
)


@asynccontextmanager
async def serving(listener: socket.socket, guard: Guard, intake: Intake, monitor: Monitor) -> AsyncIterator[None]:
    ingest, listings = Ingest(intake, monitor.sources["http"]), Listings(intake.pipeline.reader())
    streams, actions = Streams(intake), Actions(intake.pipeline.reader())

    pages = Pages(guard, intake, monitor)

    async def health(_: web.Request) -> web.Response:
        return json_response(await monitor.health())

    async def metrics(_: web.Request) -> web.Response:
        text = Metrics(await monitor.health(), intake.throughput).render()
        return web.Response(body=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def index(request: web.Request) -> web.Response:
        if is_for_browser(request):
            return await pages.front(request)
        return json_response({"endpoints": [f"{route.method} {route.path}" for route in routes]})

    routes = [
        web.post("/posts", ingest.take_posts),
        web.get("/posts", listings.posts),
        web.get("/events", listings.events),
        web.get("/events/{id}", listings.event),
        web.get("/events/{id}/posts", listings.posts),
        web.get("/events/{id}/revisions", listings.revisions),
        web.get("/events/{id}/verdict", actions.verdict),
        web.post("/events/{id}/verdict", actions.judge),
        web.get("/events/{id}/journal", actions.journal),
        web.post("/events/{id}/correction", actions.correct),
        web.post("/events/{id}/merge", actions.merge),
        web.get("/rules", actions.rules),
        web.post("/rules", actions.set_rule),
        web.get("/stream", streams.follow, allow_head=False),
        web.get("/health", health),
        web.get("/metrics", metrics),
        web.post("/sql", Sql(intake.pipeline.writer).answer),
        web.post("/forget", ingest.forget),
        web.post("/resend", Resend(monitor).answer),
    ]

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _check(guard, request)
            return await handler(request)
        except (Refusal, UserError, web.HTTPClientError, TimeoutError, ConnectionError) as error:
            if request.writer.output_size and request.transport:  # part of the answer has gone: hang up
                request.transport.abort()
            response = _refusal(error, request)
            if not request.content.at_eof():
                response.force_close()
            return response

    async def mark_private(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})

    app = web.Application(middlewares=[guarded])
    app.add_routes([*routes, web.get("/", index), web.get("/e/{id}", pages.event)])
    app.add_routes([web.post("/", pages.submit), web.post("/e/{id}", pages.submit)])
    app.on_response_prepare.append(mark_private)
    runner = web.AppRunner(
        app, access_log=None, logger=logger, handler_cancellation=True, shutdown_timeout=FINISH_S / 2
    )
    await runner.setup()
    try:
        await web.SockSite(runner, listener, backlog=1024).start()
        yield
    finally:
        streams.close()
        await runner.cleanup()
        await pages.diary.close()


def _check(guard: Guard, request: web.Request) -> None:
    if not is_for_browser(request):
        guard.check_program(request)
        return
    guard.check_site(request)
    if request.method != "POST":  # which may be someone signing in, so the pages check it once they have read it
        guard.check_reader(request)


def _refusal(error: Exception, request: web.Request) -> web.Response:
    match error:
        case Refusal():
            status, headers = error.status, error.headers
        case web.HTTPClientError():
            allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
            return json_response({"error": f"{error.reason}. GET / lists the endpoints."}, error.status, allowed)
        case Unavailable():
            status, headers = 503, {"Retry-After": "5"}
        case _:
            status, headers = 404 if isinstance(error, NoSuchEvent) else 400, None
    if is_for_browser(request):
        return refusal_page(error, status, headers)
    return json_response({"error": str(error)}, status, headers)
