"""The pages for people's browsers: the live report at /, and each event at /e/{id}."""

import asyncio
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, unquote

import msgspec
from aiohttp import web
from msgspec.structs import replace

from localevents.daemon.health import Monitor
from localevents.daemon.http.diary import Diary
from localevents.daemon.http.guard import Guard, NeedsToken
from localevents.daemon.http.listings import named_event
from localevents.daemon.http.messages import Refusal, body_chunks
from localevents.daemon.intake import Intake
from localevents.records import UserError
from localevents.sinks.coverage import Coverage
from localevents.sinks.report import forms, live
from localevents.sinks.report.document import live_policy
from localevents.sinks.report.markup import event_path, tag
from localevents.store import periods
from localevents.store.journal import NoSuchEvent
from localevents.text.display import one_line

NAME_COOKIE = "localevents_name"
NAME_KEPT_S = 365 * 86_400
FORM = "application/x-www-form-urlencoded"
NOT_THE_FORM = "That is not this page's form. A program should use POST /events/{id}/verdict."
MAX_FORM_BYTES = 1 << 20
AT_ONCE = 2  # pages being drawn, so that a crowd of readers leaves the posts their threads


def is_for_browser(request: web.Request) -> bool:
    """A program that asks for / gets the list of endpoints."""
    if request.path == "/":
        return "text/html" in request.headers.get("Accept", "")
    return request.path.startswith("/e/")


class Pages:
    def __init__(self, guard: Guard, intake: Intake, monitor: Monitor) -> None:
        self._guard, self._intake, self._monitor = guard, intake, monitor
        self._reader = intake.pipeline.reader()
        self._drawing = asyncio.Semaphore(AT_ONCE)
        self.diary = Diary(intake.pipeline, monitor)

    async def front(self, request: web.Request) -> web.Response:
        asked = request.query.get("hours", str(live.USUAL_HOURS))
        if asked not in map(str, live.SPANS):
            raise Refusal(400, f"`hours` should be one of {', '.join(map(str, live.SPANS))}.")
        async with self._drawing:
            scene = await self._scene()
            page = await asyncio.to_thread(live.front_page, scene, int(asked), self.diary.entries(scene.now))
        return _html(page)

    async def event(self, request: web.Request, form: forms.Filled | None = None) -> web.Response:
        event = await named_event(self._reader, request)
        form = form or forms.Filled(name=one_line(unquote(request.cookies.get(NAME_COOKIE, ""))))
        async with self._drawing:
            page = await asyncio.to_thread(live.event_page, await self._scene(), event, self.diary.notice(event), form)
        return _html(page, 400 if form.mistake else 200)

    async def submit(self, request: web.Request) -> web.Response:
        """Either form is sent to the page that showed it, and leads back there."""
        if not is_for_browser(request):
            raise web.HTTPMethodNotAllowed(request.method, ["GET", "HEAD"])
        if request.content_type != FORM:
            raise Refusal(415, NOT_THE_FORM)
        body = b"".join([chunk async for chunk in body_chunks(request, MAX_FORM_BYTES)])
        fields, event_id = dict(parse_qsl(body.decode(errors="replace"))), request.match_info.get("id")
        back = web.Response(status=303, headers={"Location": f"../{event_path(event_id)}" if event_id else "./"})
        if "token" in fields or not event_id:
            self._guard.sign_in(request, fields.get("token", ""), back)
            return back
        self._guard.check_reader(request)
        try:
            form = msgspec.convert(fields, forms.Filled)
        except msgspec.ValidationError:
            raise Refusal(400, NOT_THE_FORM) from None
        try:
            await asyncio.to_thread(self._reader.judge, event_id, form.judgement())
        except UserError as error:
            return await self.event(request, replace(form, mistake=f"Not saved. {error}"))
        back.headers["Location"] += "#desk"
        back.set_cookie(NAME_COOKIE, quote(form.name.strip()), max_age=NAME_KEPT_S, httponly=True, samesite="Lax")
        return back

    async def _scene(self) -> live.Scene:
        health, config = await self._monitor.health(), self._monitor.config
        received = await asyncio.to_thread(self._reader.query, "SELECT max(received_at) FROM posts")
        return live.Scene(
            self._reader,
            self._intake.pipeline.gazetteer,
            config.zone,
            config.detection.area,
            periods.present(health.clock, received[0][0].as_py(), health.now),
            health.detail,
            msgspec.convert(health, Coverage, from_attributes=True),
        )


def refusal_page(error: Exception, status: int, headers: Mapping[str, str] | None) -> web.Response:
    if isinstance(error, NeedsToken):
        page = live.notice_page("Sign in", str(error), forms.sign_in())
    elif isinstance(error, NoSuchEvent):
        why = "There is no such event. It may have been erased, or be older than this desk keeps them."
        page = live.notice_page("Not found", why, tag("a", "All events", href="../"))
    else:
        page = live.notice_page("This page cannot be shown", str(error))
    response = _html(page, status)
    response.headers.update(headers or {})
    return response


def _html(page: bytes, status: int = 200) -> web.Response:
    headers = {
        "Content-Security-Policy": f"{live_policy()}; frame-ancestors 'none'",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    response = web.Response(body=page, status=status, headers=headers, content_type="text/html", charset="utf-8")
    response.enable_compression()
    return response
