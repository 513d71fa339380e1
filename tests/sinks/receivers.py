"""A webhook server on loopback that misbehaves on request."""

import asyncio
import json
import time
from collections import defaultdict
from typing import NamedTuple

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer


class Call(NamedTuple):
    url: str
    headers: dict
    body: bytes
    at: float


class Receiver:
    """`answers[path]` lists what to do before answering 200: a response, "hang", "hang up" or "babble"."""

    def __init__(self):
        self.answers = defaultdict(list)
        self.calls = defaultdict(list)
        self.url = ""

    def objects(self, path):
        return [json.loads(call.body) for call in self.calls[path]]

    async def handle(self, request):
        body = await request.read()
        self.calls[request.path].append(Call(request.path_qs, dict(request.headers), body, time.monotonic()))
        answer = self.answers[request.path].pop(0) if self.answers[request.path] else web.Response()
        if isinstance(answer, web.Response):
            return answer
        if answer == "hang":
            await asyncio.Future()
        if answer == "babble":
            request.transport.write(f"{request.path} is not HTTP\r\n\r\n".encode())
        request.transport.close()
        return web.Response()


@pytest.fixture
async def receiver():
    receiver, app = Receiver(), web.Application()
    app.router.add_route("*", "/{path:.*}", receiver.handle)
    async with TestServer(app, host="127.0.0.1") as server:
        receiver.url = str(server.make_url(""))
        yield receiver
