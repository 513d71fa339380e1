"""Lays the written report out: totals, map, a list, what changed, charts, and then each event."""

from collections.abc import Iterator, Sequence
from datetime import timedelta, tzinfo
from xml.etree.ElementTree import Element

import msgspec

from localevents.geo.gazetteer import Gazetteer
from localevents.sinks import desk_phrases, phrases
from localevents.sinks.coverage import Coverage
from localevents.sinks.report import cards, charts, contents, sections
from localevents.sinks.report.contents import Entry, Posts
from localevents.sinks.report.document import document
from localevents.sinks.report.map import Maps
from localevents.sinks.report.markup import Child, badge, event_path, moment, tag
from localevents.sinks.report.view import PAPER
from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.text.display import one_line

MOST_CHANGES = 30  # of one event; its card lists every development


def render(reader: Reader, where: Filter, zone: tzinfo | None, gazetteer: Gazetteer, links: str | None = None) -> bytes:
    """`zone` None is the machine's. With `links`, the live page's address, each event links to its page there."""
    entries, posts = contents.entries(reader, where), Posts(reader, where)
    standing, totals = [entry for entry in entries if entry.stands], posts.totals()
    known = list(filter(None, (where.since, totals.first, totals.last, *(it.event.detected_at for it in entries))))
    first = where.since or min(known, default=None)
    last = where.until - timedelta.resolution if where.until else max(known, default=None)
    period = ""
    if first and last:
        period = f"{moment(first, zone)} to {moment(where.until or last, zone)} ({zone or last.astimezone().tzname()})"
    figures = sections.counts(standing, "at the end") | {"Posts kept": totals.posts}
    body = [tag("h1", "Local events"), tag("p.lead", period, *_choices(where)), sections.tiles(figures)]
    if not entries:
        body.append(sections.why_empty(totals))
    if maps := Maps(posts, gazetteer, PAPER, _anchor).of_events(standing, where.area):
        body += [tag("h2", "Where"), sections.map_figure(maps)]
    if entries:
        body += [tag("h2", "Events"), _index(entries, zone)]
        body += sections.changes(entries, zone, _anchor, len(entries), MOST_CHANGES)
    if last:
        known_then = Filter(until=where.until, area=where.area)
        body += sections.diary(contents.coming_up(reader, last, zone, gazetteer, known_then))
    if first and last and totals.posts:
        body += [tag("h2", "When"), tag("figure", charts.over_time(standing, posts, first, last, zone, PAPER[0]))]
    if standing:
        body += [tag("h2", "What"), tag("figure", charts.by_category(standing, PAPER[0]))]
    if entries:
        by_id = {entry.event.id: entry for entry in entries}
        body.append(tag("h2", "Each event"))
        notices = contents.announced(reader, [entry.event for entry in entries], zone, gazetteer)
        for entry in entries:
            announced = one_line(notices.get(entry.event.id, ""), 300)
            body.append(cards.card(entry, zone, {"Diary": announced, **_links(entry, by_id, links)}))
    health = reader.health()
    body += sections.reach(totals, posts.skipped(), msgspec.convert(health, Coverage) if health else None)
    return document(f"Local events, {period}".rstrip(", "), *body)


def _anchor(entry: Entry) -> str:
    return f"#{entry.anchor}"


def _links(entry: Entry, by_id: dict[str, Entry], live: str | None) -> dict[str, Child]:
    heir = by_id.get(entry.event.merged_into or "")
    return {
        "Merged into": tag("a", f"No. {heir.number}", href=_anchor(heir)) if heir else None,
        "Now": live and tag("a", "On the live page", href=f"{live.rstrip('/')}/{event_path(entry.event.id)}"),
    }


def _choices(where: Filter) -> Iterator[str]:
    if area := where.area:
        yield f" · within {phrases.length(area.radius_m)} of {one_line(area.name)}"
    if where.categories:
        yield f" · only {', '.join(where.categories)}"
    if where.min_score is not None:
        yield f" · score at least {where.min_score:.0%}"
    if where.without_dismissed:
        yield " · without dismissed events"


def _index(entries: Sequence[Entry], zone: tzinfo | None) -> Element:
    headings = ("No.", "Event", "Severity", "People", "Detected", "Status")
    rows = [
        tag(
            "tr" if entry.stands else "tr.void",
            tag("td", str(entry.number)),
            tag(
                "td",
                tag("a", one_line(phrases.placed_title(entry.event), 160), href=_anchor(entry), dir="auto"),
                tag("div.byline", desk_phrases.handling(entry.handover)),
            ),
            tag("td", badge(entry.event.severity)),
            tag("td", f"{entry.event.authors:,}"),
            tag("td", moment(entry.event.detected_at, zone)),
            tag("td", entry.event.status + ", disputed" * entry.event.disputed),
        )
        for entry in entries
    ]
    return tag("table", tag("thead", tag("tr", *(tag("th", heading) for heading in headings))), tag("tbody", *rows))
