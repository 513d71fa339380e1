"""The detector as a Python library. It stores nothing and sends nothing."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA, POST_SCHEMA
from localevents.detect.engine import Engine
from localevents.own_places.loading import load_gazetteer
from localevents.pipeline.gate import Gate
from localevents.records import Event, Post, Rejection, Revision, UserError
from localevents.settings import Area, DetectionSettings
from localevents.sources.files.hints import Hints, make_hints
from localevents.sources.files.posts import FilePosts
from localevents.sources.files.sorting import in_batches, sort_posts
from localevents.sources.formats.checks import NO_POSTS
from localevents.sources.formats.headers import holds_posts
from localevents.sources.formats.objects import parse_objects
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

BATCH_SIZE = 32_768
ANNOTATED_SCHEMA = pa.schema([pa.field("seq", pa.int64()), *POST_SCHEMA, *ANNOTATION_SCHEMA])


class DataFrame(Protocol):
    """A table from pandas, Polars, Arrow, DuckDB or anything else that hands its data to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Posts = DataFrame | Iterable[Mapping[str, Any] | Post]


class Update(NamedTuple):
    """What one call of `Detector.feed` brought."""

    revisions: list[Revision]
    posts: pa.Table  # the new ones, with `seq` and their annotations
    rejections: list[Rejection]  # `line` counts the rows given, from 1


class Findings(NamedTuple):
    events: list[Event]  # all that were alerted, as last revised, in the order of their first alerts
    post_ids: dict[str, list[str]]  # each event's members, by its id
    posts: pa.Table  # in time order, with `seq` and their annotations
    rejections: list[Rejection]  # `line` counts the rows given, from 1


class Detector:
    """Follows a stream: give it posts as they come, about in time order. Recent duplicates are dropped.

    `columns`, `timezone` and `day_first` say how to read the posts, as the options of `replay` do.
    """

    def __init__(
        self,
        *,
        sensitivity: float = 0.5,
        area: Area | None = None,
        gazetteer: str | PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
        timezone: str | None = None,
        day_first: bool | None = None,
    ) -> None:
        if not 0 <= sensitivity <= 1:
            raise UserError("sensitivity must be from 0 to 1.")
        self._hints = make_hints(columns or {}, timezone, day_first, None)
        self._engine = Engine(
            DetectionSettings(sensitivity, area), load_gazetteer(Path(gazetteer) if gazetteer else None)
        )
        self._gate = Gate()

    def feed(self, posts: Posts) -> Update:
        checked, rejections = _check(posts, self._hints)
        return self._run(checked, rejections)

    def _run(self, posts: pa.Table, rejections: list[Rejection]) -> Update:
        revisions, tables = [], [ANNOTATED_SCHEMA.empty_table()]
        for batch in in_batches([posts], BATCH_SIZE):
            if new := self._gate.admit(batch).posts:
                step = self._engine.feed(new)
                revisions += step.revisions
                columns = new.drop_columns("detect").columns + step.annotations.columns
                tables.append(pa.table(columns, schema=ANNOTATED_SCHEMA))
        return Update(revisions, pa.concat_tables(tables), rejections)


def find_events(
    posts: Posts,
    *,
    sensitivity: float = 0.5,
    area: Area | None = None,
    gazetteer: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    day_first: bool | None = None,
) -> Findings:
    """The events that `replay` would find in these posts, which may be in any order."""
    checked, rejections = _check(posts, make_hints(columns or {}, timezone, day_first, None))
    if rejections and not checked:
        raise UserError(f"Every post was rejected. Row {rejections[0].line}: {rejections[0].reason}.")
    update = Detector(sensitivity=sensitivity, area=area, gazetteer=gazetteer)._run(sort_posts(checked), rejections)
    latest: dict[str, Event] = {}
    members: dict[str, set[int]] = defaultdict(set)
    for revision in update.revisions:
        latest[revision.event.id] = revision.event
        members[revision.event.id].update(revision.joined)
    events = sorted(
        (each for each in latest.values() if each.detected_at), key=lambda each: (each.detected_at, each.id)
    )
    ids = update.posts["id"].combine_chunks()
    post_ids = {event.id: [ids[seq - 1].as_py() for seq in sorted(members[event.id])] for event in events}
    return Findings(events, post_ids, update.posts, rejections)


def read_posts(
    *paths: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> pa.Table:
    """The posts in any files that `replay` reads, in time order. Warns of lines that were rejected."""
    with FilePosts([Path(path) for path in paths], make_hints(columns or {}, timezone, day_first, encoding)) as files:
        files.read()
        for file in files.files:
            for problem in filter(None, [*file.reasons(), file.damage]):
                warnings.warn(f"{file.name}, {problem}", stacklevel=2)
        return pa.concat_tables([NO_POSTS, *files.batches(BATCH_SIZE)])


def _check(posts: Posts, hints: Hints) -> tuple[pa.Table, list[Rejection]]:
    if isinstance(posts, str | bytes | PathLike | Mapping | Post):
        raise TypeError("Give a data frame or an iterable of posts. For a file, use read_posts(path).")
    read: Callable[[Any, Table], Iterator[Parsed]]
    read, rows = (_frame, pa.table(posts)) if hasattr(posts, "__arrow_c_stream__") else (_records, list(posts))
    table = hints.new_table()
    parts = list(read(rows, table))
    if table.times.ambiguous:
        if not table.times.order:
            raise UserError(
                f"In {table.times.ambiguous!r}, either the day or the month could be first. Pass day_first."
            )
        parts = list(read(rows, Table(hints.columns, table.times.settled())))
    checked = pa.concat_tables([NO_POSTS, *(part.posts for part in parts)])
    return checked, [rejection for part in parts for rejection in part.rejections]


def _frame(frame: pa.Table, table: Table) -> Iterator[Parsed]:
    rows = frame.flatten()
    table.learn(rows.column_names)
    if not holds_posts(table.matched):
        raise UserError(
            f"No time and text were recognised among the columns {', '.join(rows.column_names)}. "
            "Name them, as in columns={'text': 'Bericht'}."
        )
    for start in range(0, len(rows), BATCH_SIZE):
        yield table.parse_arrow(rows.slice(start, BATCH_SIZE), start + 1)


def _records(posts: list[Mapping[str, Any] | Post], table: Table) -> Iterator[Parsed]:
    for start in range(0, len(posts), BATCH_SIZE):
        block = posts[start : start + BATCH_SIZE]
        records = [msgspec.structs.asdict(post) if isinstance(post, Post) else dict(post) for post in block]
        yield parse_objects(records, range(start + 1, start + 1 + len(block)), table)
