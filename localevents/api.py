"""The detector as a Python library. It stores nothing and sends nothing."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypedDict, Unpack, get_args

import msgspec
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA, POST_SCHEMA
from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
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
from localevents.store.connecting import connect
from localevents.store.queries import Filter
from localevents.store.rules import LISTS
from localevents.topics.topic import BEST_METHOD, MethodName, Topic
from localevents.training.evaluation import Outcome, alerts_from, clustering_measures, judge, measures
from localevents.training.truth import read_truth

if TYPE_CHECKING:
    from localevents.topics.stored.search import Results

BATCH_SIZE = 32_768
ANNOTATED_SCHEMA = pa.schema([pa.field("seq", pa.int64()), *POST_SCHEMA, *ANNOTATION_SCHEMA])


class DataFrame(Protocol):
    """A table from pandas, Polars, Arrow, DuckDB or anything else that hands its data to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


File = str | PathLike[str]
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


class Evaluation(NamedTuple):
    measures: dict[str, float | None]  # as `localevents evaluate` prints them
    outcomes: list[Outcome]  # each alert and each miss


class Reading(TypedDict, total=False):
    """How to read the posts, as the options of `replay` say it."""

    columns: Mapping[str, str] | None
    timezone: str | None
    day_first: bool | None


class Options(Reading, total=False):
    """As under `[detection]` in a configuration."""

    sensitivity: float
    area: Area | None
    gazetteer: File | None
    classifier: File | None  # weights that `train` wrote
    trusted_authors: Sequence[str]
    muted_authors: Sequence[str]
    muted_words: Sequence[str]


class Detector:
    """Follows a stream: give it posts as they come, about in time order. Recent duplicates are dropped."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._hints = _hints(options, Options)
        self._engine = Engine(_settings(options), _gazetteer(options.get("gazetteer")))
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


def find_events(posts: Posts, **options: Unpack[Options]) -> Findings:
    """The events that `replay` would find in these posts, which may be in any order."""
    update = _run_whole(posts, options)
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
    return Findings(events, post_ids, update.posts, update.rejections)


def evaluate(posts: Posts, truth: File, *, k: int = 10, **options: Unpack[Options]) -> Evaluation:
    """Scores the detector against the known events in the file `truth`, as `localevents evaluate` does."""
    known = read_truth(Path(truth))
    update = _run_whole(posts, options)
    if (named := {id for each in known for id in each.post_ids}) and named.isdisjoint(update.posts["id"].to_pylist()):
        raise UserError(f"None of the post_ids in {truth} is the id of one of the posts.")
    alerts = alerts_from(update.revisions, update.posts)
    outcomes = judge(alerts, known)
    return Evaluation(measures(outcomes, k) | clustering_measures(alerts, known), outcomes)


def find_topics(
    posts: Posts,
    *,
    method: MethodName = BEST_METHOD,
    round: timedelta = timedelta(minutes=6),
    limit: int | None = None,
    gazetteer: File | None = None,
    **reading: Unpack[Reading],
) -> list[Topic]:
    """What people talked about, best first, as `localevents topics` finds it. Posts need no position."""
    from localevents.topics import finder  # slow to import

    if method not in get_args(MethodName):
        raise UserError(f"method must be one of {', '.join(get_args(MethodName))}.")
    if round < timedelta(seconds=1):
        raise UserError("round must be a second or longer.")
    admitted = Gate().admit(_in_order(posts, _hints(reading, Reading))[0]).posts
    return finder.find_topics(admitted, method, round.total_seconds(), _gazetteer(gazetteer), limit)


def search(
    query: str,
    db: File | None = None,
    *,
    url: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    area: Area | None = None,
    limit: int = 20,
    expand: bool = True,
) -> "Results":
    """The posts and events on a subject in a database or a daemon's, best first, as `localevents search` finds them."""
    from localevents.topics.stored import search as searching

    if not (db or url):
        raise UserError("Give the database to search, or a daemon's url.")
    reader = connect(Path(db).expanduser() if db else None, url)
    return searching.search(reader, query, Filter(since=since, until=until, area=area), limit, expand)


def read_posts(
    *paths: File,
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


def _hints(options: Reading, kind: type) -> Hints:
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"There is no option {min(unknown)!r}. Choose from: {', '.join(kind.__annotations__)}.")
    return make_hints(options.get("columns") or {}, options.get("timezone"), options.get("day_first"), None)


def _settings(options: Options) -> DetectionSettings:
    sensitivity, classifier = options.get("sensitivity", DetectionSettings().sensitivity), options.get("classifier")
    if not 0 <= sensitivity <= 1:
        raise UserError("sensitivity must be from 0 to 1.")
    try:
        lists = msgspec.convert({name: given for name, given in options.items() if name in LISTS}, DetectionSettings)
    except msgspec.ValidationError as error:
        raise UserError(f"Give a list of strings: {str(error).replace('$.', '')}.") from None
    weights = str(classifier) if classifier else None
    return msgspec.structs.replace(lists, sensitivity=sensitivity, area=options.get("area"), classifier=weights)


def _gazetteer(path: File | None) -> Gazetteer:
    return load_gazetteer(Path(path) if path else None)


def _run_whole(posts: Posts, options: Options) -> Update:
    checked, rejections = _in_order(posts, _hints(options, Options))
    return Detector(**options)._run(checked, rejections)


def _in_order(posts: Posts, hints: Hints) -> tuple[pa.Table, list[Rejection]]:
    checked, rejections = _check(posts, hints)
    if rejections and not checked:
        raise UserError(f"Every post was rejected. Row {rejections[0].line}: {rejections[0].reason}.")
    return sort_posts(checked), rejections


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
