"""POST /resend."""

from aiohttp import web
from msgspec import Struct

from localevents.daemon.health import Monitor
from localevents.daemon.http.messages import json_response, read_command
from localevents.records import UserError


class Order(Struct, forbid_unknown_fields=True):
    sink: str | None = None  # by default all
    discard: bool = False


class Resend:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    async def answer(self, request: web.Request) -> web.Response:
        order, sinks = await read_command(request, Order), self._monitor.sinks
        if order.sink is not None and order.sink not in sinks:
            raise UserError(f"There is no sink called {order.sink!r}. Choose from: {', '.join(sinks)}.")
        before = [(state, state.refused) for name, state in sinks.items() if order.sink in (None, name)]
        count = await self._monitor.outbox.resend(order.sink, discard=order.discard)
        for state, refused in before:
            state.release(refused, discarded=order.discard)
        return json_response({"messages": count})
