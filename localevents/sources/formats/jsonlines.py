"""Tells JSON formats apart by their records, and reads a run of records in the format found."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import msgspec

from localevents.records import Rejection
from localevents.sources.formats import bluesky, jetstream, mastodon, nostr
from localevents.sources.formats.checks import Item, check_items, with_rejections
from localevents.sources.formats.exports import EXPORTS
from localevents.sources.formats.headers import holds_posts, match_columns
from localevents.sources.formats.jsontext import Lines, Records, Texts, decode_each
from localevents.sources.formats.objects import Exported, Objects, flatten
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.snscrape import Corners, Scraped
from localevents.sources.formats.table import Table
from localevents.sources.formats.times import TimeReader
from localevents.sources.formats.x import Version1, Version2

SAMPLE = 50


class JsonFormat(Protocol):
    @property
    def name(self) -> str: ...

    def parse(self, records: Records) -> Parsed: ...


class _Service(NamedTuple):
    """A format whose records become items one by one."""

    name: str
    recognises: Callable[[object], bool]
    record_type: Any
    read: Callable[[Any], Iterable[Item]]
    table: Table
    preview: Callable[[list[Any]], None] | None = None

    def parse(self, records: Records) -> Parsed:
        # Not strict, since archives write numbers as strings.
        values, lines, rejections = decode_each(records, msgspec.json.Decoder(self.record_type, strict=False))
        if self.preview:
            self.preview(values)
        return with_rejections(read_each(values, lines, self.read, self.table), rejections)


def _services(table: Table) -> list[_Service]:
    corners = Corners()
    x_items = partial(Version1.items, owner=table.owner) if table.owner else Version1.items
    return [
        _Service("snscrape", Scraped.recognises, Scraped, corners.items, table, corners.learn),
        _Service("Mastodon", mastodon.recognises, Any, mastodon.read, table),
        _Service("Jetstream", jetstream.recognises, Any, jetstream.read, table),
        _Service("Bluesky", bluesky.recognises, Any, bluesky.read, table),
        _Service("Nostr", nostr.recognises, Any, nostr.read, table),
        _Service("X v1.1", Version1.recognises, Version1, x_items, table),
        _Service("X v2", Version2.recognises, Version2, Version2.items, table),
    ]


def recognise(records: Records, table: Table, downloader: str | None = None) -> JsonFormat:
    """The format of most of the first records. `downloader` is the author if they turn out to name none."""
    sample, _, _ = decode_each(Texts(records.texts[:SAMPLE], records.lines[:SAMPLE]), msgspec.json.Decoder())
    best = max(_services(table), key=lambda service: sum(map(service.recognises, sample)))
    if 2 * sum(map(best.recognises, sample)) >= max(len(sample), 1):
        return best
    # Fewer will do for an export, since many of its records are not posts.
    export = max(EXPORTS, key=lambda export: sum(map(export.recognises, sample)))
    if 5 * sum(map(export.recognises, sample)) < max(len(sample), 1):
        return Objects(table)
    table.adopt(export)
    table.owner = downloader
    return Exported(export.name, table)


def is_post(record: dict[str, Any], table: Table) -> bool:
    """Whether an object is one post, and not something that may hold posts."""
    if holds_posts(match_columns(flatten(record), table.chosen)):
        return True
    return any(each.recognises(record) for each in _services(table)) or any(each.recognises(record) for each in EXPORTS)


def read_each(
    values: Sequence[Any], lines: Sequence[int], read: Callable[[Any], Iterable[Item]], table: Table
) -> Parsed:
    """Checks what `read` makes of each value. Where it raises ValueError, that line is rejected."""
    items: list[Item] = []
    item_lines: list[int] = []
    for value, line in zip(values, lines, strict=True):
        try:
            before = len(items)
            for item in read(value):
                items.append(item)
                item_lines.append(line)
            table.passed_over += len(items) == before
        except ValueError as error:
            items.append(Rejection(line, str(error)))
            item_lines.append(line)
    return check_items(items, item_lines, table.times)


def parse_lines(block: bytes, first_line: int = 1) -> Parsed:
    """Whole JSON lines in any format that we know, with no help from the user. Never raises."""
    records = Lines(block, first_line)
    return recognise(records, Table({}, TimeReader(order="year-first"))).parse(records)
