"""The parts that the written report and the live page share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from localevents.records import SEVERITIES
from localevents.sinks import coverage, phrases
from localevents.sinks.coverage import Coverage
from localevents.sinks.report import cards
from localevents.sinks.report.changes import Change
from localevents.sinks.report.contents import Entry, Totals
from localevents.sinks.report.markup import badge, tag
from localevents.text.display import one_line

if TYPE_CHECKING:
    from localevents.topics.diary import Entry as DiaryEntry

NAMES_SHOWN = 10


def tiles(figures: Mapping[str, int]) -> Element:
    return tag("dl.tiles", *(tag("div", tag("dt", name), tag("dd", f"{figure:,}")) for name, figure in figures.items()))


def counts(standing: Sequence[Entry], open_when: str) -> dict[str, int]:
    return {
        "Events": len(standing),
        "High severity": sum(entry.event.severity == "high" for entry in standing),
        f"Open {open_when}": sum(entry.is_open for entry in standing),
    }


def why_empty(totals: Totals) -> Element:
    return tag(
        "p.empty", "No event was alerted in this period." if totals.posts else "No post was stored for this period."
    )


def map_figure(maps: Sequence[Element]) -> Element:
    caption = (
        "A circle is an event's extent, and a dashed one is a guess. "
        "Diamonds are developments, and red ones calls for help. Shading shows where posts were placed."
    )
    return tag("figure", *maps, tag("figcaption", *map(badge, SEVERITIES), caption))


def log(made: Sequence[Change], zone: tzinfo | None) -> Element:
    """The latest first."""
    rows = []
    for change in reversed(made):
        by = tag("span.byline", " · ", tag("bdi", one_line(change.name))) if change.name else None
        rows.append(tag("li", cards.when(change.time, zone), tag("div", tag("bdi", one_line(change.text, 300)), by)))
    return tag("ul.log", *rows)


def changes(
    entries: Sequence[Entry], zone: tzinfo | None, link: Callable[[Entry], str], most: int, most_each: int
) -> Iterator[Element]:
    """Event by event, from the one that changed last."""
    changed = sorted((it for it in entries if it.changes), key=lambda it: it.changes[-1].time, reverse=True)
    if changed:
        yield tag("h2", "What changed")
    for entry in changed[:most]:
        title = tag("a", f"{entry.number}. ", tag("bdi", one_line(entry.event.title, 120)), href=link(entry))
        earlier = len(entry.changes) - most_each
        yield tag(
            "h4",
            title,
            tag("span.byline", f" · the latest {most_each} of {len(entry.changes):,}") if earlier > 0 else None,
        )
        yield log(entry.changes[-most_each:], zone)


def diary(entries: Sequence["DiaryEntry"]) -> Iterator[Element]:
    rows = []
    for entry in entries:
        title = tag("bdi", one_line(entry.title, 160))
        url = phrases.link(entry.example.url) if entry.example else None
        facts = filter(None, (entry.time, one_line(entry.place, 80), f"announced by {entry.authors:,} people"))
        what = tag("div", tag("a", title, href=url, rel="noreferrer nofollow") if url else title, " ")
        what.append(tag("span.byline", " · ".join(facts)))
        rows.append(tag("li", tag("time", f"{entry.date:%a} {entry.date.day} {entry.date:%b}"), what))
    if rows:
        yield from (tag("h2", "Coming up"), tag("ul.log.diary", *rows))


def reach(totals: Totals, skipped: Mapping[str, int], daemon: Coverage | None) -> Iterator[Element]:
    kept = coverage.kept(totals.posts, totals.located, totals.discarded)
    lines = coverage.account(kept, skipped, daemon, NAMES_SHOWN)
    yield from (tag("h2", "Coverage"), tag("ul.coverage", *(tag("li", line) for line in lines)))
