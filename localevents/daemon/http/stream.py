"""GET /stream: each revision of an alerted event, as server-sent events that resume."""

import asyncio
from contextlib import suppress

from aiohttp import web

from localevents.daemon.http.messages import Refusal, send
from localevents.daemon.http.parameters import StreamParameters, read_parameters
from localevents.daemon.intake import Intake

MAX_STREAMS = 100
KEEP_ALIVE_S = 15
ROWS_AT_ONCE = 500


class Streams:
    def __init__(self, intake: Intake) -> None:
        self._intake, self._reader = intake, intake.pipeline.reader()
        self._open = 0
        self._closing = False

    def close(self) -> None:
        self._closing = True
        self._intake.announce()

    async def follow(self, request: web.Request) -> web.StreamResponse:
        resumed = request.headers.get("Last-Event-ID")
        asked = read_parameters(request, StreamParameters, **({"after": resumed} if resumed else {}))
        if self._open >= MAX_STREAMS:
            raise Refusal.busy(f"{MAX_STREAMS} streams are open already.")
        self._open += 1
        try:
            latest = await self._latest()
            after = latest if asked.after is None else min(asked.after, latest)
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
            await response.prepare(request)
            await send(response, b"retry: 2000\n\n")
            while not self._closing:
                revised = self._intake.revised
                if rows := await asyncio.to_thread(self._revisions, asked, after):
                    after = rows[-1]["number"]
                    await send(response, "".join(f"id: {r['number']}\ndata: {r['event']}\n\n" for r in rows).encode())
                while not rows and not revised.is_set():
                    with suppress(TimeoutError):
                        async with asyncio.timeout(KEEP_ALIVE_S):
                            await revised.wait()
                            break
                    await send(response, b": alive\n\n")
            return response
        finally:
            self._open -= 1

    async def _latest(self) -> int:
        return await self._intake.with_pipeline(lambda pipeline: pipeline.last_revision())

    def _revisions(self, asked: StreamParameters, after: int) -> list[dict]:
        where, params = asked.filter().on_events()
        return self._reader.query(
            f"""SELECT number, event FROM revisions
            WHERE number > $after AND detected_at IS NOT NULL AND (alert OR NOT $only_alerts)
            AND event_id IN (SELECT id FROM events WHERE {where}) ORDER BY number LIMIT {ROWS_AT_ONCE}""",
            params | {"after": after, "only_alerts": asked.alerts},
        ).to_pylist()
