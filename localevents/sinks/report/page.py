"""Lays the report out: totals, map, charts, a list, and then each event."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from xml.etree.ElementTree import Element, tostring

from localevents.geo.gazetteer import Gazetteer
from localevents.records import SEVERITIES, Example
from localevents.shipped import load_text
from localevents.sinks import phrases
from localevents.sinks.report import charts, contents
from localevents.sinks.report.contents import Entry, Posts, Totals
from localevents.sinks.report.map import draw_maps
from localevents.sinks.report.markup import Child, tag
from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.text.display import one_line

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(reader: Reader, where: Filter, zone: tzinfo, gazetteer: Gazetteer) -> bytes:
    entries, posts = contents.entries(reader, where), Posts(reader, where)
    standing, totals = [entry for entry in entries if entry.stands], posts.totals()
    known = list(filter(None, (totals.first, totals.last, *(entry.event.detected_at for entry in entries))))
    first = where.since or min(known, default=None)
    last = where.until - timedelta.resolution if where.until else max(known, default=None)
    period = f"{_moment(first, zone)} to {_moment(where.until or last, zone)} ({zone})" if first and last else ""
    body = [tag("h1", "Local events"), tag("p.lead", period, *_choices(where)), _tiles(standing, totals)]
    if not entries:
        reason = "No event was alerted in this period." if totals.posts else "No post was stored for this period."
        body.append(tag("p.empty", reason))
    if maps := draw_maps(standing, posts, where.area, gazetteer):
        caption = "Circles show each event's extent. Shading shows where posts were placed."
        body += [tag("h2", "Where"), tag("figure", *maps, tag("figcaption", *map(_badge, SEVERITIES), caption))]
    if first and last and totals.posts:
        body += [tag("h2", "When"), tag("figure", charts.over_time(standing, posts, first, last, zone))]
    if standing:
        body += [tag("h2", "What"), tag("figure", charts.by_category(standing))]
    if entries:
        by_id = {entry.event.id: entry for entry in entries}
        body += [tag("h2", "Events"), _index(entries, zone), *(_card(entry, by_id, zone) for entry in entries)]
    credits = "Place names are from GeoNames (CC BY 4.0) and any gazetteer that was imported."
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", name="referrer", content="no-referrer"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"Local events, {period}".rstrip(", ")),
        tag("style", load_text("report.css")),
    )
    footer = tag("footer", f"Made by localevents. {phrases.CAVEAT} {credits}")
    page = tag("html", head, tag("body", tag("main", *body), footer), lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n".encode()


def _choices(where: Filter) -> Iterator[str]:
    if area := where.area:
        yield f" · within {phrases.length(area.radius_m)} of {one_line(area.name)}"
    if where.categories:
        yield f" · only {', '.join(where.categories)}"
    if where.min_score is not None:
        yield f" · score at least {where.min_score:.0%}"


def _tiles(standing: Sequence[Entry], totals: Totals) -> Element:
    figures = {
        "Events": f"{len(standing):,}",
        "High severity": f"{sum(entry.event.severity == 'high' for entry in standing):,}",
        "Still active": f"{sum(entry.event.status == 'active' for entry in standing):,}",
        "Posts": f"{totals.posts:,}",
        "With a position": f"{totals.located / totals.posts:.0%}" if totals.posts else "–",
    }
    return tag("dl.tiles", *(tag("div", tag("dt", name), tag("dd", figure)) for name, figure in figures.items()))


def _index(entries: Sequence[Entry], zone: tzinfo) -> Element:
    headings = ("No.", "Event", "Severity", "People", "Detected", "Status")
    rows = [
        tag(
            "tr" if entry.stands else "tr.void",
            tag("td", str(entry.number)),
            tag("td", tag("a", one_line(phrases.placed_title(entry.event), 160), href=f"#{entry.anchor}", dir="auto")),
            tag("td", _badge(entry.event.severity)),
            tag("td", f"{entry.event.authors:,}"),
            tag("td", _moment(entry.event.detected_at, zone)),
            tag("td", _status(entry)),
        )
        for entry in entries
    ]
    return tag("table", tag("thead", tag("tr", *(tag("th", heading) for heading in headings))), tag("tbody", *rows))


def _card(entry: Entry, by_id: dict[str, Entry], zone: tzinfo) -> Element:
    event = entry.event
    heir = by_id.get(event.merged_into or "")
    times = {"First post": event.started_at, "alerted": event.detected_at, "ended": event.ended_at}
    facts: dict[str, Child] = {
        "Where": tag("a", phrases.where(event), href=phrases.map_link(event)),
        "When": "; ".join(f"{name} {_moment(time, zone)}" for name, time in times.items() if time),
        "Size": phrases.size(event),
        "Evidence": one_line(phrases.evidence(event)),
        "Keywords": one_line(", ".join(event.keywords)),
        "Actors": one_line(", ".join(event.actors)),
        "Merged into": tag("a", f"No. {heir.number}", href=f"#{heir.anchor}") if heir else None,
        "Note": one_line(entry.note or ""),
    }
    rows = [
        part for name, fact in facts.items() if fact not in (None, "") for part in (tag("dt", name), tag("dd", fact))
    ]
    about = f"{event.category.capitalize()} · {_status(entry)} · score {event.score:.0%} · {event.id}"
    return tag(
        f"article.{event.severity}" if entry.stands else "article.void",
        tag("h3", f"{entry.number}. ", tag("bdi", one_line(event.title))),
        tag("p.about", _badge(event.severity), about),
        tag("div.details", tag("dl", *rows), charts.growth(entry, zone)),
        *(_quotation(post, zone) for post in event.examples),
        id=entry.anchor,
    )


def _quotation(post: Example, zone: tzinfo) -> Element:
    url, time = phrases.link(post.url), f"{post.time.astimezone(zone):%H:%M}"
    when = tag("time", tag("a", time, href=url) if url else time, datetime=post.time.isoformat())
    return tag("blockquote", when, tag("p", one_line(post.text, 1000), dir="auto"))


def _badge(severity: str) -> Element:
    return tag(f"span.badge.{severity}", severity)


def _status(entry: Entry) -> str:
    return ", ".join(filter(None, (entry.event.status, entry.verdict)))


def _moment(time: datetime | None, zone: tzinfo) -> str:
    return f"{(local := time.astimezone(zone)).day} {local:%b %Y %H:%M}" if time else ""
