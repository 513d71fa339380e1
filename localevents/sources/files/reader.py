"""Recognises one input by its content, and reads it in that format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import attrgetter
from zlib import crc32

from localevents.records import UserError
from localevents.sources.files.binary import read_parquet, read_workbook
from localevents.sources.files.blocks import Unfinished, line_blocks
from localevents.sources.files.delimited import SEPARATORS, find_layout, first_rows, read_delimited
from localevents.sources.files.hints import Hints
from localevents.sources.files.inputs import DAMAGE, ZIP, Input
from localevents.sources.files.jsonfiles import is_json, json_blocks
from localevents.sources.files.rows import start_rows
from localevents.sources.formats import mastodon
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.georss import read_feed
from localevents.sources.formats.jsonlines import is_post, read_each, recognise
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

HEAD_BYTES = 1 << 18
MAX_FEED_BYTES = 64 << 20

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_EVENT_STREAM = re.compile(rb"(\s*:[^\n]*\n)*\s*(event|data):")
_X_ARCHIVE = re.compile(rb"\s*window\.YTD\.(\w+)")
# Beside the posts, these hold private messages, searches and logins, many of them with a text and a time.
_META_FOLDER = re.compile(
    r"/(your_(facebook|instagram)_activity|(logged|ads|personal|security_and_login)_information"
    r"|messages/(inbox|archived_threads|filtered_threads|message_requests)|comments_and_reactions|activity_messages)/"
)


class NotPosts(ValueError):
    """The input is in no format that holds posts."""


class Reader:
    """Iterating raises NotPosts, ValueError if the input is beyond reading, or UserError if it is ambiguous."""

    def __init__(self, input: Input, hints: Hints, owner: str | None = None) -> None:
        self.input = input
        self.hints = hints
        self.owner = owner  # of the X archive that this file is part of
        self.format = ""
        self.damage: str | None = None
        self.table = hints.new_table()

    def __iter__(self) -> Iterator[Parsed]:
        times, trusted = self.table.times, 0
        for parsed in self._read():
            if not times.ambiguous:
                trusted += 1
                yield parsed
            elif times.order:
                break
        if times.ambiguous and not times.order:
            raise UserError(
                f"in the date {times.ambiguous!r}, either the day or the month could come first, and no other date "
                "settles it. Add --day-first or --month-first."
            )
        if times.ambiguous:  # a later date has settled it, so go back
            self.table = Table(self.hints.columns, times.settled())
            yield from islice(self._read(), trusted, None)

    def as_feed(self) -> Iterator[Parsed]:
        """A server may answer with anything, so only XML and JSON are read, and nothing is unpacked."""
        head = self._head().lstrip() if not self.input.unpacker() else b""
        if not head.startswith((b"<", b"{", b"[")):
            raise NotPosts("not an RSS, Atom or JSON feed")
        return iter(self)

    def _read(self) -> Iterator[Parsed]:
        try:
            start = self.input.start()
        except DAMAGE as error:
            raise ValueError(f"it is damaged or cut short ({error})") from None
        if start.startswith((b"PAR1", ZIP, _OLD_WORKBOOK)):
            is_parquet = start.startswith(b"PAR1")
            self.format = "Parquet" if is_parquet else "workbook"
            with self.input.seekable() as file:
                yield from (read_parquet if is_parquet else read_workbook)(file, self.table)
            return
        if start[257:262] == b"ustar":
            raise NotPosts("it is a tar archive; unpack it and give the folder")
        head = self._head()
        if not head.strip():
            raise NotPosts("it is empty")
        if head.lstrip().startswith(b"<"):
            yield self._read_feed()
        elif _EVENT_STREAM.match(head):
            yield from self._read_event_stream()
        elif is_json(head) and (head.lstrip()[:1] in b"{[" or not find_layout(head, self.hints.columns)):
            yield from self._read_json(head)
        else:
            yield from self._read_delimited(head)

    def _text(self) -> Iterator[bytes]:
        """A capture that was cut off while it was being compressed still gives what came before."""
        try:
            yield from self.input.text(self.hints.encoding)
        except DAMAGE as error:
            self.damage = f"it is damaged or cut short ({error})"

    def _head(self) -> bytes:
        head = b""
        for piece in self._text():
            head += piece
            if len(head) >= HEAD_BYTES:
                break
        return head[:HEAD_BYTES]

    def _read_json(self, head: bytes) -> Iterator[Parsed]:
        if (archive := _X_ARCHIVE.match(head)) and archive[1] not in (b"tweet", b"tweets"):
            if archive[1] == b"account" and (account := re.search(rb'"accountId"\s*:\s*"(\d+)"', head)):
                self.owner = account[1].decode()
            raise NotPosts("it is a part of an X archive that holds no public posts")
        # A download of one's own posts names no author, yet all of them are one person's.
        folder = None if self.input.named else _META_FOLDER.search(self.input.name)
        download = self.input.name[: folder.start()] if folder else self.input.name.rpartition("/")[0]
        downloader = f"owner-{crc32(download.encode(errors='replace')):08x}"
        self.table.owner = (self.owner or downloader) if archive else None
        format = None
        try:
            blocks = json_blocks(head, self._text(), partial(is_post, table=self.table))
            for records in filter(attrgetter("lines"), blocks):
                format = format or recognise(records, self.table, downloader)
                self.format = format.name
                if folder and self.format not in ("Facebook", "Instagram"):
                    raise NotPosts("it is a part of a Facebook or Instagram download that holds no posts")
                yield format.parse(records)
        except Unfinished as error:
            self.damage = self.damage or str(error)

    def _read_delimited(self, head: bytes) -> Iterator[Parsed]:
        layout = find_layout(head, self.hints.columns)
        if layout:
            start_rows(layout.header, self.table)
            plain = "TSV" if layout.dialect["delimiter"] == "\t" else "CSV"
            self.format = self.table.export.name if self.table.export else plain
            yield from read_delimited(self._text(), layout, self.table)
            return
        if b"\0" in head:
            raise NotPosts("it is neither text nor a format that replay reads; for UTF-16, add --encoding utf-16-le")
        rows = (row for separator in SEPARATORS for row in first_rows(head, separator)[:5])
        header = max(rows, key=lambda row: sum(cell[:1].isalpha() and len(cell) < 30 for cell in row))
        if len(header) < 2:
            raise NotPosts("it is in no format that replay reads")
        self.table.restart(header)

    def _read_feed(self) -> Parsed:
        self.format = "feed"
        body = bytearray()
        with suppress(*DAMAGE):
            for piece in self.input.pieces():  # XML names its own encoding
                body += piece
                if len(body) > MAX_FEED_BYTES:
                    raise NotPosts(f"it is XML of more than {MAX_FEED_BYTES >> 20} MB, the limit for a feed")
        try:
            return check_items(read_feed(bytes(body), self.hints.encoding), times=self.table.times)
        except ValueError as error:
            is_page = b"<html" in body[:1000].lower()
            advice = ", but a web page. If it is an export, make it again with JSON as its format" if is_page else ""
            raise NotPosts(f"{error}{advice if self.hints.undated is None else ''}") from None

    def _read_event_stream(self) -> Iterator[Parsed]:
        self.format = "Mastodon"
        event = b"update"
        for block in line_blocks(self._text(), 1 << 20):
            events, lines = [], []
            for text, line in zip(block.texts, block.lines, strict=True):
                name, _, value = text.partition(b":")
                if name == b"event":
                    event = value.strip()
                elif name == b"data":
                    events.append((event, value))
                    lines.append(line)
            yield read_each(events, lines, lambda pair: mastodon.read_event(*map(bytes.decode, pair)), self.table)
