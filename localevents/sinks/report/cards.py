"""All that is shown of one event."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from xml.etree.ElementTree import Element

from localevents.records import Development, Example
from localevents.sinks import desk_phrases, phrases
from localevents.sinks.report import charts
from localevents.sinks.report.contents import Entry
from localevents.sinks.report.markup import Child, badge, moment, tag
from localevents.store.queries import Note
from localevents.text.display import one_line, printable

LONGEST_QUOTE = 1000


def card(entry: Entry, zone: tzinfo | None, more: dict[str, Child]) -> Element:
    """`more` are further facts, by name."""
    return tag(
        f"article.{tone(entry)}",
        tag("h3", f"{entry.number}. ", tag("bdi", one_line(entry.event.title))),
        about(entry),
        details(entry, zone, more),
        *notes(entry.handover.notes, zone),
        *(quotation(post, zone) for post in entry.quotes),
        *developments(entry.developments, zone),
        id=entry.anchor,
    )


def tone(entry: Entry) -> str:
    return entry.event.severity if entry.stands else "void"


def marks(entry: Entry) -> list[Element]:
    return [tag(f"span.mark.{mark.replace(' ', '-')}", mark) for mark in desk_phrases.marks(entry.event)]


def about(entry: Entry) -> Element:
    event = entry.event
    state = event.status if event.detected_at else "a weak candidate, never alerted"
    line = f"{event.category.capitalize()} · {state} · score {event.score:.0%}"
    return tag("p.about", badge(event.severity), *marks(entry), line)


def details(entry: Entry, zone: tzinfo | None, more: dict[str, Child]) -> Element:
    event = entry.event
    times = {"First post": event.started_at, "alerted": event.detected_at, "ended": event.ended_at}
    facts: dict[str, Child] = {
        "Desk": desk_phrases.handling(entry.handover),
        "Basis": " ".join([phrases.standing(event), *[phrases.LATE] * event.late]),
        "Where": tag("a", phrases.where(event), href=phrases.map_link(event)),
        "When": "; ".join(f"{name} {moment(time, zone)}" for name, time in times.items() if time),
        "Size": phrases.size(event) + (f"; {entry.posts:,} in this period" if entry.in_part else ""),
        "Districts": desk_phrases.districts(event),
        "At the alert": one_line(phrases.evidence(event)),
        "Keywords": one_line(", ".join(event.keywords)),
        "Actors": one_line(", ".join(event.actors)),
        **more,
        "Id": event.id,
    }
    rows = [
        part for name, fact in facts.items() if fact not in (None, "") for part in (tag("dt", name), tag("dd", fact))
    ]
    return tag("div.details", tag("dl", *rows), charts.growth(entry, zone))


def notes(written: Sequence[Note], zone: tzinfo | None) -> Iterator[Element]:
    for note in written:
        byline = tag("p.byline", "Note · ", tag("bdi", one_line(note.name or "no name")), " · ", when(note.time, zone))
        yield tag("div.note", byline, tag("p", printable(note.text), dir="auto"))


def quotation(post: Example, zone: tzinfo | None) -> Element:
    """A picture is only linked to, since the page fetches nothing."""
    byline: list[Child] = [
        tag("bdi.trusted" if post.trusted else "bdi", phrases.who(post)),
        " · ",
        when(post.time, zone),
    ]
    for label, address in (("post", post.url), ("link", post.link), ("picture", post.picture)):
        if url := phrases.link(address):
            byline += [" · ", tag("a", label, href=url, rel="noreferrer nofollow")]
    return tag("blockquote", tag("div.byline", *byline), tag("p", one_line(post.text, LONGEST_QUOTE), dir="auto"))


def developments(turns: Sequence[Development], zone: tzinfo | None) -> Iterator[Element]:
    for heading, group in desk_phrases.development_groups(turns).items():
        yield tag("h4", f"{heading} ({len(group):,})")
        for turn in group:
            title = tag("p", when(turn.time, zone), " ", tag("bdi", desk_phrases.development(turn)))
            yield tag(f"div.turn.{turn.kind}", title, *(quotation(post, zone) for post in turn.examples))


def when(time: datetime, zone: tzinfo | None) -> Element:
    local = time.astimezone(zone)
    return tag("time", f"{local.day} {local:%b %H:%M}", datetime=time.isoformat())
