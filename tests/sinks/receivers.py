"""A webhook server and a mail server on loopback, which misbehave on request."""

import asyncio
import json
import shutil
import ssl
import subprocess
import time
from collections import defaultdict
from email import message_from_bytes, policy
from typing import NamedTuple

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from aiosmtpd.smtp import SMTP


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


class Mailbox:
    """A real SMTP server, which knows no "nobody". `answers` are given to the next letters instead of taking them."""

    def __init__(self, cert=None, key=None, password=None):
        self.letters, self.answers, self._options = [], [], {"hostname": "desk.example"}
        if cert:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(cert, key)
            self._options |= {
                "tls_context": tls,
                "auth_required": True,
                "auth_callback": lambda *given: given[2] == password,
            }

    async def __aenter__(self):
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(lambda: SMTP(self, **self._options), "127.0.0.1", 0)
        self.url = f"smtp://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.answers:
            return self.answers.pop(0)
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
async def mailbox():
    async with Mailbox() as mailbox:
        yield mailbox


def home_made_certificate(folder):
    """An authority with no key usage, as guides make one; a certificate for loopback that it signs; and its key."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    authority, cert, key = (folder / f"{name}.pem" for name in ("authority", "cert", "key"))
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    for more in (
        ["-subj", "/CN=authority", "-keyout", folder / "secret.pem", "-out", authority],
        ["-subj", "/CN=server", "-CA", authority, "-CAkey", folder / "secret.pem", "-keyout", key, "-out", cert],
    ):
        subprocess.run([*request, *more, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    return authority, cert, key
