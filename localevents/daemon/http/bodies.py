"""Turns the bodies of POST /posts into checked posts, without holding up the event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from localevents.daemon.http.messages import Refusal
from localevents.records import Rejection
from localevents.sources.formats.native import parse_body
from localevents.sources.formats.parsed import Parsed

MAX_RECORDS = 400_000
SMALL_BYTES = 1 << 16
GATHER_S = 0.001  # how long a single post waits for others to be checked with


class BodyParser:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "parser")
        self._singles: list[tuple[bytes, asyncio.Future[Parsed]]] = []
        self._in_company = False  # a lone sender waits for nobody

    async def parse(self, body: bytes) -> Parsed:
        if body.startswith(b"\x1f\x8b"):
            raise Refusal(415, "The body is gzipped. Say so with the header 'Content-Encoding: gzip'.")
        loop = asyncio.get_running_loop()
        if len(body) > SMALL_BYTES:
            return await loop.run_in_executor(self._thread, _parse_large, body)
        line = body.rstrip()
        if not (line.startswith(b"{") and line.endswith(b"}")) or b"\n" in line or b"\r" in line:
            return parse_body(body)
        if not self._singles:
            loop.call_later(GATHER_S if self._in_company else 0, self._parse_singles)
        self._singles.append((line, answer := loop.create_future()))
        return await answer

    def _parse_singles(self) -> None:
        """Checking works on columns, so posts that arrive together cost little more than one."""
        singles, self._singles = self._singles, []
        self._in_company = len(singles) > 1
        parsed, row = parse_body(b"\n".join(line for line, _ in singles)), 0
        reasons = {rejection.line: rejection.reason for rejection in parsed.rejections}
        for number, (_, answer) in enumerate(singles, 1):
            rejections = [Rejection(1, reasons[number])] if number in reasons else []
            post = parsed.posts.slice(row, 1 - len(rejections))
            row += len(post)
            if not answer.done():
                answer.set_result(Parsed(post, rejections))


def _parse_large(body: bytes) -> Parsed:
    # Each line or item that is no post earns a reason, so millions of tiny ones would fill the memory.
    objects = body.count(b"{")
    if max(objects, body.count(b"\n"), body.count(b",") - 20 * objects) > MAX_RECORDS:
        raise Refusal(413, f"The body has over {MAX_RECORDS:,} lines or items. Send it in parts.")
    return parse_body(body)
