"""The live page, and each event's own, laid out for a phone first. The script replaces their `data-live` parts."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import Element

from localevents.geo.gazetteer import Gazetteer
from localevents.records import Event
from localevents.settings import Area
from localevents.sinks import desk_phrases, phrases
from localevents.sinks.coverage import Coverage
from localevents.sinks.report import cards, charts, contents, forms, sections
from localevents.sinks.report.contents import Entry, Posts
from localevents.sinks.report.document import document
from localevents.sinks.report.map import Maps
from localevents.sinks.report.markup import Child, badge, event_path, tag
from localevents.sinks.report.view import PHONE
from localevents.store import periods, queries
from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.text.display import one_line

if TYPE_CHECKING:
    from localevents.topics.diary import Entry as DiaryEntry

SPANS = {8: "8 hours", 24: "24 hours", 168: "7 days"}  # by their hours
USUAL_HOURS = 24
# What a phone can load and a person scroll through. The written report has the rest.
MOST_EVENTS, MOST_OLDER, MOST_CHANGED = 150, 10, 10
MOST_POSTS, MOST_CHANGES = 30, 5  # of one event


class Scene(NamedTuple):
    """The daemon's side of things, at the moment that a page is asked for."""

    reader: Reader
    gazetteer: Gazetteer
    zone: tzinfo | None
    area: Area | None
    now: datetime
    fault: str
    coverage: Coverage


def front_page(scene: Scene, hours: int, diary: Sequence["DiaryEntry"]) -> bytes:
    reader, zone, since = scene.reader, scene.zone, scene.now - timedelta(hours=hours)
    where = Filter(since=since)
    events = sorted(queries.events(reader, where), key=lambda it: (it.status == "active", it.detected_at), reverse=True)
    entries, posts = contents.entries_of(reader, events[:MOST_EVENTS], since), Posts(reader, where)
    standing, totals = [entry for entry in entries if entry.stands], posts.totals()
    going_on, over = [entry for entry in entries if entry.is_open], [entry for entry in entries if not entry.is_open]
    over.sort(key=lambda entry: (entry.stands, entry.event.detected_at), reverse=True)

    listed: list[Child] = [tag("h2", "Open now"), *(_row(entry, zone) for entry in going_on)]
    if not going_on:
        listed.append(tag("p.empty", "Nothing is open now.") if entries else sections.why_empty(totals))
    earlier: list[Child] = [tag("h2", "Earlier"), *(_row(entry, zone) for entry in over)] if over else []
    if len(events) > MOST_EVENTS:
        earlier.append(tag("p.about", f"This page has the latest {MOST_EVENTS} of {len(events):,} events."))
    if len(entries) < MOST_OLDER:
        earlier += _older(periods.ended_before(reader, since, MOST_OLDER), zone)
    maps = Maps(posts, scene.gazetteer, PHONE, _link).of_events(standing, None, scene.area)
    last = max(scene.now, totals.last or scene.now)
    drawn = [charts.over_time(standing, posts, since, last, zone, PHONE[0])]
    drawn += [charts.by_category(standing, PHONE[0])] if standing else []

    name = f"Local events in {one_line(scene.area.name, 60)}" if scene.area and scene.area.name else "Local events"
    spans = [tag("a.chosen" if span == hours else "a", label, href=f"?hours={span}") for span, label in SPANS.items()]
    return document(
        f"({len(going_on)}) {name}" if going_on else name,
        tag("h1", name),
        *_state(scene, *scene.coverage.warnings),
        tag("nav", *spans),
        _part("figures", sections.tiles(sections.counts(standing, "now"))),
        tag(
            "div.columns",
            _part("open", *listed),
            _part("where", *([tag("h2", "Where"), sections.map_figure(maps)] if maps else [])),
            _part("earlier", *earlier, *sections.changes(entries, zone, _link, MOST_CHANGED, MOST_CHANGES)),
            _part(
                "rest",
                *sections.diary(diary),
                tag("h2", "When and what"),
                tag("figure", *drawn),
                *sections.reach(totals, posts.skipped(), scene.coverage),
            ),
        ),
        live=True,
    )


def event_page(scene: Scene, event: Event, announced: str, form: forms.Filled) -> bytes:
    reader, zone = scene.reader, scene.zone
    [entry] = contents.entries_of(reader, [event])
    quoted = {post.text for post in entry.quotes}
    latest = periods.quotable(reader, [event.id], None, None, MOST_POSTS, latest=True).get(event.id, [])
    others = [cards.quotation(post, zone) for post in latest if post.text not in quoted]
    heir = event.merged_into and tag(
        "a", "the event that it is now part of", href=f"../{event_path(event.merged_into)}"
    )
    drawn = Maps(Posts(reader, Filter(event_id=event.id)), scene.gazetteer, PHONE, lambda _: "#top").of_event(entry)
    return document(
        one_line(event.title, 120),
        tag("nav", tag("a", "All events", href="../")),
        *_state(scene),
        _part(
            "summary",
            tag("h1", one_line(event.title), dir="auto"),
            cards.about(entry),
            tag("p", one_line(announced, 300)) if announced else None,
            tag("p.warning", "This was merged. Go to ", heir, ".") if event.merged_into else None,
        ),
        tag(
            "div.columns",
            tag(
                "div",
                _part("posts", *(cards.quotation(post, zone) for post in entry.quotes)),
                forms.desk(entry.handover, form),
                _part("notes", *cards.notes(entry.handover.notes, zone)),
            ),
            _part("where", tag("figure", drawn), tag(f"div.{cards.tone(entry)}", cards.details(entry, zone, {}))),
            _part(
                "more",
                *cards.developments(entry.developments, zone),
                *([tag("h2", "Latest posts"), *others] if others else []),
            ),
            _part("history", *([tag("h2", "History"), sections.log(entry.changes, zone)] if entry.changes else [])),
        ),
        live=True,
    )


def notice_page(heading: str, message: str, *more: Child) -> bytes:
    return document(heading, tag("h1", heading), tag("p", message), *more, live=True)


def _part(name: str, *children: Child) -> Element:
    return tag("section", *children, id=name, data_live="")


def _link(entry: Entry) -> str:
    return event_path(entry.event.id)


def _state(scene: Scene, *warnings: str) -> Iterator[Element]:
    """A page that has stopped being current, or whose feed has, must never pass for a quiet town."""
    stale = "The daemon does not answer, or wants its token again. What you see is out of date."
    yield tag("p.fault", stale, id="stale", role="alert", hidden="")
    yield _part(
        "state",
        tag("p.lead", f"As of {phrases.moment(scene.now, scene.zone)}"),
        tag("p.fault", one_line(scene.fault, 600)) if scene.fault else None,
        *(tag("p.warning", one_line(warning, 600)) for warning in warnings),
    )


def _row(entry: Entry, zone: tzinfo | None) -> Element:
    event, handover = entry.event, entry.handover
    state = desk_phrases.handling(handover) or ("Not yet acknowledged" if entry.is_open else "")
    turns = [
        f"{heading}: {len(group):,}" for heading, group in desk_phrases.development_groups(entry.developments).items()
    ]
    note = "".join(f"Note · {one_line(desk_phrases.signed(note), 160)}" for note in handover.notes[-1:])
    return tag(
        f"a.row.{cards.tone(entry)}",
        tag("h3", f"{entry.number}. ", tag("bdi", one_line(phrases.placed_title(event), 200))),
        tag(
            "p.about",
            badge(event.severity),
            *cards.marks(entry),
            cards.when(event.detected_at or event.started_at, zone),
            f" · {phrases.size(event)}{'' if entry.is_open else f' · {event.status}'}",
        ),
        *(tag("p.handling", line) for line in (" · ".join(turns), state, note) if line),
        href=_link(entry),
    )


def _older(events: Sequence[Event], zone: tzinfo | None) -> Iterator[Element]:
    rows = [
        tag("li", cards.when(event.started_at, zone), tag("a", one_line(event.title, 160), href=event_path(event.id)))
        for event in events
    ]
    if rows:
        yield from (tag("h2", "Before this period"), tag("ul.log", *rows))
