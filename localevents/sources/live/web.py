"""HTTP and WebSocket calls, with the limits and failures that every source shares."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from localevents.config.tls import shared_tls_context
from localevents.retry import Failure, asked_wait_s

MAX_BODY_BYTES = 32 << 20  # after decompression
MAX_FRAME_BYTES = 4 << 20
PING_S = 30
DEFLATE_WINDOW_BITS = 15  # only an offer: a server without permessage-deflate ignores it

Socket = aiohttp.ClientWebSocketResponse


class Refused(Failure):
    """An HTTP error, with the wait that the server asked for."""

    def __init__(self, status: int, headers: Mapping[str, str] | None) -> None:
        wait_s = asked_wait_s(headers or {}) if status in (429, 503) else 0
        super().__init__(f"the server answered HTTP {status}", wait_s)
        self.status = status


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=shared_tls_context()),
        headers={"User-Agent": "localevents"},
        timeout=aiohttp.ClientTimeout(total=60),
    )


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    if response.status != 200:
        raise Refused(response.status, response.headers)
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise Failure(f"the answer is larger than {MAX_BODY_BYTES >> 20} MB")
    return bytes(body)


@asynccontextmanager
async def open_socket(
    session: aiohttp.ClientSession, url: URL, headers: Mapping[str, str] | None = None
) -> AsyncIterator[Socket]:
    try:
        async with session.ws_connect(
            url,
            headers=headers,
            heartbeat=PING_S,
            compress=DEFLATE_WINDOW_BITS,
            max_msg_size=MAX_FRAME_BYTES,
            timeout=aiohttp.ClientWSTimeout(ws_close=1),
        ) as socket:
            yield socket
    except aiohttp.WSServerHandshakeError as error:
        raise Refused(error.status, error.headers) from None


async def receive(socket: Socket) -> str | bytes:
    """The next frame. A stream has no end, so its closing is a failure."""
    message = await socket.receive()
    if message.type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
        return message.data
    if socket.close_code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
        raise Failure(f"a frame was larger than {MAX_FRAME_BYTES >> 20} MB")
    raise Failure("the connection was closed")
