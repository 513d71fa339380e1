"""What a replay tells the user when it ends."""

import shlex
from collections.abc import Iterator
from datetime import timedelta

from localevents.pipeline.replay import Stored
from localevents.records import ORIGINS, SEVERITIES, Event
from localevents.settings import DetectionSettings
from localevents.sources.files.posts import FilePosts
from localevents.sources.files.report import FileReport
from localevents.store import queries
from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.text.display import one_line

TOP_EVENTS = 10
FILES_SHOWN = 10
FEWEST_VOICES = 2  # unless one is trusted
THIN_VOICES = 6  # in one town in one hour: too few for anything but plain reports to stand out

_WHAT_IT_TAKES = (
    "An event takes at least two people who tell of the same thing, or one serious report "
    "from an account listed under trusted_authors in the --config file."
)
_SKIPPED = {
    "ahead": "dated in the future",
    "late": "too far behind the database's clock",
    "muted": "by muted authors or with muted words",
}
_ORIGINS = {
    "coordinates": "by coordinates",
    "place": "by a tagged place",
    "text": "by a place named in the text",
    "learned": "by a learned place",
    "profile": "by profile",
}


def describe_posts(posts: FilePosts, stored: Stored) -> Iterator[str]:
    rejected = sum(file.rejected for file in posts.files)
    formats = ", ".join(dict.fromkeys(file.format for file in posts.files))
    yield f"Read       {_some(posts.count + rejected, 'post')} from {_some(len(posts.files), 'file')} ({formats})"
    if stored.first and stored.last:
        yield f"Period     {stored.first:%Y-%m-%d %H:%M} to {stored.last:%Y-%m-%d %H:%M} UTC"
    yield f"Stored     {stored.accepted:,}"
    yield f"Duplicate  {stored.duplicates:,}"
    if posts.corrections.edited or posts.corrections.deleted:
        yield f"Withdrawn  {posts.corrections.deleted:,} by their authors, and {posts.corrections.edited:,} edited"
    if stored.expired:
        yield f"Expired    {stored.expired:,}, which their authors wanted gone by now"
    if passed_over := sum(file.passed_over for file in posts.files):
        yield f"Left out   {_some(passed_over, 'record')}: notices, and posts with no words or not meant for the public"
    yield f"Rejected   {rejected:,}"
    yield from _limited(
        [f"  {one_line(file.name)}, {one_line(reason)}" for file in posts.files for reason in file.reasons()]
    )
    if stored.accepted:
        origins = [f"{stored.located[origin]:,} {_ORIGINS[origin]}" for origin in ORIGINS if stored.located[origin]]
        located = sum(stored.located[origin] for origin in ORIGINS)
        detail = f" ({', '.join(origins)})" if origins else ""
        yield f"Located    {located:,}{detail}; {stored.accepted - located:,} have no position"
    for reason, count in sorted((+stored.skipped).items()):
        yield f"Warning    {_some(count, 'post')} {_SKIPPED[reason]}: stored, but not used to find events"
    yield from _assumptions(posts)


def _assumptions(posts: FilePosts) -> Iterator[str]:
    if without_zone := sum(file.without_zone for file in posts.files):
        advice = "" if posts.hints.zone else "; if that is wrong, replay into a new database with --timezone"
        yield f"Time zone  {posts.hints.zone or 'UTC'} assumed for {_some(without_zone, 'time')} without one{advice}"
    if not posts.hints.order and (orders := sorted({file.order for file in posts.files if file.order})):
        yield f"Dates      read as {' and '.join(orders)}"
    yield from _limited([f"Columns    {text}" for text in dict.fromkeys(map(_renamed, posts.files)) if text])
    yield from _limited(list(dict.fromkeys(_pair_order(file) for file in posts.files if file.pair_order)))
    if without_author := sum(file.without_author for file in posts.files):
        advice = "; name their column with --column author=NAME" if _lack_authors(posts) else ""
        yield f"Authors    unknown for {_some(without_author, 'post')}, so each counts as another person{advice}"
    yield from _limited([f"Skipped    {one_line(f'{name}: {why}', 200)}" for name, why in posts.skipped.items()])
    for file in posts.files:
        if file.damage:
            yield f"Warning    {one_line(f'{file.name}: {file.damage}')}. Only the posts before that were read."


def _lack_authors(posts: FilePosts) -> bool:
    return any(file.columns and "author" not in file.columns for file in posts.files)


def _pair_order(file: FileReport) -> str:
    first, other = ("latitude", "lonlat") if file.pair_order == "latlon" else ("longitude", "latlon")
    name = one_line(file.columns.get("position", "NAME"))
    advice = f"if that is wrong, replay into a new database with --column {shlex.quote(f'{other}={name}')}"
    return f"Positions  read from {name} with the {first} first; {advice}"


def _renamed(file: FileReport) -> str:
    """An export's columns are its format's, and no guess."""
    renamed = {field: name for field, name in file.columns.items() if field not in (name.lower(), "position")}
    return "" if file.is_export else one_line(", ".join(f"{field}={name}" for field, name in renamed.items()))


def describe_events(reader: Reader, stored: Stored, settings: DetectionSettings) -> Iterator[str]:
    """The events of the replayed period, or why there are none."""
    if not stored.first or not stored.last:
        return
    period = Filter(since=stored.first, until=stored.last + timedelta(microseconds=1))
    events = [event for event in queries.events(reader, period) if event.status != "merged"]
    if not events:
        yield "No events were found."
        yield from (f"  {reason}" for reason in _why_nothing(reader, period, settings))
        return
    yield f"Events     {len(events):,}" + (f"; the top {TOP_EVENTS}:" if len(events) > TOP_EVENTS else "")
    top = sorted(events, key=lambda event: (-SEVERITIES.index(event.severity), -event.authors))[:TOP_EVENTS]
    yield from map(_event_line, top)


def _event_line(event: Event) -> str:
    size = f"{event.authors:>5,} people"
    return f"  {event.detected_at:%Y-%m-%d %H:%M}  {event.category:<10} {size}  {one_line(event.title, 70)}"


def _why_nothing(reader: Reader, period: Filter, settings: DetectionSettings) -> Iterator[str]:
    where, params = period.on_posts()
    (facts,) = reader.query(
        f"""WITH these AS (SELECT * FROM posts WHERE {where}),
        crowds AS (
            SELECT count(DISTINCT coalesce(author, text)) AS voices FROM these WHERE latitude IS NOT NULL
            GROUP BY round(latitude * 10), round(longitude * 10), date_trunc('hour', time))
        SELECT count(*) AS posts, count(latitude) AS located, count(DISTINCT coalesce(author, text)) AS voices,
            bool_and(time = date_trunc('day', time)) AS only_dates,
            (SELECT coalesce(max(voices), 0) FROM crowds) AS busiest,
            (SELECT count(*) FROM candidates WHERE updated_at >= $since) AS candidates
        FROM these""",
        params,
    ).to_pylist()
    if facts["located"] < 0.05 * facts["posts"]:
        yield (
            f"Only {facts['located']:,} of {_some(facts['posts'], 'post')} could be placed. If they have coordinates, "
            "name them with --column lat=NAME --column lon=NAME, or --column latlon=NAME if they share a column; "
            "if not, give the town's area with --config and its streets with --gazetteer."
        )
    if facts["only_dates"] and facts["posts"] > 1:
        yield "The posts have dates but no time of day. If a column holds it, name it with --column time=NAME."
    if facts["voices"] < FEWEST_VOICES:
        yield f"The posts come from {_some(facts['voices'], 'author')}. {_WHAT_IT_TAKES}"
    elif facts["busiest"] < THIN_VOICES and facts["located"]:
        yield (
            f"The data is too thin: at most {_some(facts['busiest'], 'author')} posted in one town in one hour. "
            f"{_WHAT_IT_TAKES}"
        )
    else:
        weak = f"; {_some(facts['candidates'], 'weak candidate')} fell short" if facts["candidates"] else ""
        yield f"No group of posts stood out enough from what is usual for its place{weak}."
    if settings.sensitivity < 1 and facts["located"]:
        yield f"For weaker events, replay into a new database with a --sensitivity above {settings.sensitivity:g}."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _limited(lines: list[str]) -> list[str]:
    more = len(lines) - FILES_SHOWN
    return lines if more <= 1 else [*lines[:FILES_SHOWN], f"  and {more:,} more"]
