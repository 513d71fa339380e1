"""Reading requests and writing answers, the same way for every endpoint."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from localevents.store.remote import MSGPACK

MAX_COMMAND_BYTES = 4 << 20
PATIENCE_S = 30  # with a client that has stopped sending or reading

T = TypeVar("T")


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers

    @classmethod
    def busy(cls, message: str) -> "Refusal":
        return cls(429, message, {"Retry-After": "1"})


def json_response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    body = msgspec.json.encode(content) + b"\n"
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


async def body_chunks(request: web.Request, most: int) -> AsyncIterator[bytes]:
    """The body, decompressed as it comes, so that an oversized one is refused before it is held."""
    size = 0
    while max(size, request.content_length or 0) <= most:
        if request.content.at_eof():
            return
        try:
            async with asyncio.timeout(PATIENCE_S):
                chunk = await request.content.readany()
        except TimeoutError:
            raise Refusal(408, f"The body stopped arriving for {PATIENCE_S} seconds.") from None
        except (web.RequestPayloadError, HttpProcessingError):
            raise Refusal(400, "The body is cut short, or is not in its Content-Encoding.") from None
        size += len(chunk)
        yield chunk
    raise Refusal(413, f"The body is over {most >> 20} MiB, once decompressed. Send it in parts.")


async def read_command(request: web.Request, kind: type[T]) -> T:
    body = b"".join([chunk async for chunk in body_chunks(request, MAX_COMMAND_BYTES)])
    decode = msgspec.msgpack.decode if request.content_type == MSGPACK else msgspec.json.decode
    try:
        return decode(body, type=kind)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not what this endpoint takes: {error}") from None


async def send(response: web.StreamResponse, data: bytes) -> None:
    async with asyncio.timeout(PATIENCE_S):
        await response.write(data)
