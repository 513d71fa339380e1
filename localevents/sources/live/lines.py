"""JSON lines that arrive in pieces."""

from contextlib import suppress

from localevents.sources.formats.frames import decode
from localevents.sources.formats.jsonlines import parse_lines
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live.channel import Channel

CHUNK_BYTES = 1 << 19
MAX_LINE_BYTES = 4 << 20


class Lines:
    """Gives the posts of each line once it is whole. `unfinished` counts the bytes that have been held back."""

    def __init__(self, channel: Channel, number: int = 1) -> None:
        self.number = number
        self.unfinished = 0
        self._channel = channel
        self._held = b""

    def feed(self, chunk: bytes) -> Parsed:
        if self.unfinished + len(chunk.partition(b"\n")[0]) > MAX_LINE_BYTES:
            self._held = b""
            if b"\n" not in chunk:
                self.unfinished += len(chunk)
                return self._parse(b"")
            self._channel.reject(f"longer than {MAX_LINE_BYTES >> 20} MB", f"line {self.number}")
            chunk = chunk[chunk.index(b"\n") :]
        whole, newline, self._held = (self._held + chunk).rpartition(b"\n")
        whole += newline
        if self._held.rstrip().endswith(b"}"):  # many editors end a file without a newline
            with suppress(ValueError):
                decode(self._held.removeprefix(b"\xef\xbb\xbf"))
                whole, self._held = whole + self._held, b""
        self.unfinished = len(self._held)
        return self._parse(whole)

    def finish(self) -> Parsed:
        return self.feed(b"\n")

    def _parse(self, block: bytes) -> Parsed:
        parsed = parse_lines(block, self.number)
        self.number += block.count(b"\n")
        self._channel.reject_lines(parsed.rejections)
        return parsed
