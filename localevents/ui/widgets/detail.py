"""What is known of one event, or of one post, written for a Page."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from textwrap import wrap

import numpy as np
from msgspec.structs import replace
from rich.style import Style
from rich.text import Text

from localevents.records import Event, Example, Origin, from_micros
from localevents.sinks import coverage, desk_phrases
from localevents.sinks.phrases import LATE, length, link, position, size, standing, where, who
from localevents.ui.charts import bars
from localevents.ui.data.views import Evidence, Listed, StoredPost
from localevents.ui.phrases import age, compact, counted, flowed, full_moment, literal, moment, shortened
from localevents.ui.theme import MOOD_SIGNS, Inks, mood_level, sign_of
from localevents.ui.widgets.events import status_of

BOLD = Style(bold=True)
LONGEST_QUOTE = 600
ROOMY = 84
GAUGE = 10
BAR = 3  # columns, with its gap
PLACED_BY: dict[Origin, str] = {
    "coordinates": "by the device's coordinates",
    "place": "by a place tag",
    "text": "by a place named in the text",
    "learned": "by a name learned from other posts",
    "profile": "by the author's profile",
}


def event_page(
    listed: Listed, evidence: Evidence | None, announced: str, now: datetime, width: int, inks: Inks
) -> Iterator[Text]:
    event = listed.event
    yield from _summary(listed, now, width, inks)
    if announced:
        yield Text(shortened(announced, LONGEST_QUOTE), inks.accent)
    for heading, turns in desk_phrases.development_groups(event.developments).items():
        yield from _heading(heading, width, inks)
        for turn in turns:
            tone = inks.bad + BOLD if turn.kind == "help" else BOLD
            yield Text.assemble(
                (f"{moment(turn.time, now)} ", inks.faint), (literal(desk_phrases.development(turn)), tone)
            )
            for post in turn.examples:
                yield from _quote(post, now, inks, "  ")
    yield from _heading("Why it alerted" if event.detected_at else "Why it is watched", width, inks)
    yield from _signals(event, width, inks)
    listings = {"keywords": ", ".join(event.keywords), "actors": ", ".join(event.actors)}
    for label, words in (listings | {"district": desk_phrases.districts(event)}).items():
        if words:
            yield from _hanging(Text.assemble((f"{label:9}", BOLD)), words, width)
    if evidence and len(evidence.seconds):
        yield from _heading("Posts and mood over time", width, inks)
        yield from _course(event, evidence, now, width, inks)
    earliest = [post.example for post in evidence.earliest] if evidence else []
    telling = [post for post in event.examples if post.id not in {first.id for first in earliest}]
    for heading, posts in (("Earliest reports", earliest), ("Most telling posts", telling)):
        if evidence and posts:
            yield from _heading(heading, width, inks)
            for post in posts:
                yield from _quote(post, now, inks)
    yield from _heading("Position", width, inks)
    yield from _precision(event, evidence, inks)
    if evidence and evidence.journal:
        yield from _heading("What the desk did", width, inks)
        for entry in evidence.journal:
            yield _signed(entry.time, entry.name, desk_phrases.deed(entry), now, inks)
    yield Text(f"Event {shortened(event.id, 80)}, revision {event.revision}", inks.faint)


def post_page(post: StoredPost, width: int, inks: Inks) -> Iterator[Text]:
    names = (who(post.example), post.author_name and post.author) if post.author else ()
    origin = " · ".join(shortened(part, 80) for part in (*names, post.source, f"id {post.id}") if part)
    yield Text.assemble((full_moment(post.time), BOLD), "  ", (origin, inks.accent))
    emotion = "" if post.emotion == "none" else f", {post.emotion}"
    place = "No position"
    if post.origin:
        within = f", to about {length(post.position_precision_m)}" if post.position_precision_m else ""
        place = f"At {post.latitude:.4f}, {post.longitude:.4f} {PLACED_BY[post.origin]}{within}"
    yield Text(f"{place}. Sentiment {post.sentiment:+.2f}{emotion}.", inks.faint)
    if post.skipped:
        yield Text(f"{coverage.skipped({post.skipped: 1}).capitalize()}.", inks.warning)
    yield from _links(post.example, inks)
    yield Text()
    yield Text(literal(post.text))


def _summary(listed: Listed, now: datetime, width: int, inks: Inks) -> Iterator[Text]:
    event, handover = listed.event, listed.handover
    tone = inks.of_severity(event.severity) if event.detected_at else inks.faint
    yield Text.assemble((f"{sign_of(event)} ", tone), (shortened(event.title, LONGEST_QUOTE), BOLD))
    verdict_style = {"confirmed": inks.good, "dismissed": inks.bad}.get(handover.verdict or "", inks.faint)
    facts = [
        Text(f"{event.severity} severity" if event.detected_at else "weak candidate", tone),
        Text(f"now part of {event.merged_into}" if event.merged_into else status_of(event)),
        Text(handover.verdict or "unverified", verdict_style),
        Text(f"score {event.score:.0%}"),
        Text(size(event)),
        Text(f"began {moment(event.started_at, now)}"),
    ]
    if event.ended_at:
        facts.append(Text(f"ended {moment(event.ended_at, event.started_at)}"))
    yield from flowed(facts, width, Text(" · ", inks.grid))
    doubts = [LATE] * event.late + [f"{where(event)}."] * event.approximate
    trust = (
        inks.warning if event.disputed else inks.good if event.confirmed or event.basis == "official" else inks.faint
    )
    yield Text.assemble((standing(event), trust), *((f" {literal(doubt)}", inks.warning) for doubt in doubts))
    if seen_to := desk_phrases.handling(replace(handover, verdict=None)):
        yield Text(literal(seen_to), inks.accent)
    for note in handover.notes:
        yield Text.assemble(("✎ ", inks.accent), _signed(note.time, note.name, note.text, now, inks))


def _signed(time: datetime, name: str | None, text: str, now: datetime, inks: Inks) -> Text:
    by = f"{shortened(name, 24)} " if name else ""
    return Text.assemble((f"{moment(time, now)} ", inks.faint), (by, inks.accent), (literal(text), Style(italic=True)))


def _heading(title: str, width: int, inks: Inks) -> Iterator[Text]:
    if width >= ROOMY:
        yield Text()
    yield Text.assemble((title, inks.accent + BOLD), " ", ("─" * (width - len(title) - 1), inks.grid))


def _signals(event: Event, width: int, inks: Inks) -> Iterator[Text]:
    """The bar is grey as far as is usual, and coloured for how far beyond that it went."""
    if width >= ROOMY:
        yield Text(f"{'seen':>14}{'usual':>7}", inks.faint)
    for name, signal in event.signals.items():
        line = Text.assemble((f"{name:9}", BOLD))
        if width >= ROOMY:
            excess = abs(signal.observed - signal.usual) if name == "mood" else max(0, signal.observed - signal.usual)
            usual = 0 if name == "mood" else signal.usual
            grey, coloured = (round(GAUGE * part / max(1, usual + excess)) for part in (usual, excess))
            line.append(f"{compact(signal.observed):>5}").append(f"{compact(signal.usual):>7}  ", inks.faint)
            line.append("━" * grey, inks.grid).append("━" * coloured, inks.of_severity(event.severity))
            line.append(" " * (GAUGE + 2 - grey - coloured))
        yield from _hanging(line, signal.summary, width)


def _hanging(label: Text, text: str, width: int) -> Iterator[Text]:
    first, *others = wrap(shortened(text, LONGEST_QUOTE), max(10, width - len(label))) or [""]
    yield Text.assemble(label, first)
    yield from (Text(" " * len(label) + other) for other in others)


def _course(event: Event, evidence: Evidence, now: datetime, width: int, inks: Inks) -> Iterator[Text]:
    """Posts as bars, their mean sentiment as signs beneath, and the time of the alert on the axis."""
    start = evidence.seconds.min()
    end = max(evidence.seconds.max(), (event.ended_at or now).timestamp(), start + 60)
    steps = max(1, (width - 6) // BAR)
    counts, _ = np.histogram(evidence.seconds, steps, (start, end))
    moods, _ = np.histogram(evidence.seconds, steps, (start, end), weights=evidence.sentiment)
    top = max(3, counts.max())
    for number, row in enumerate(bars(counts.tolist(), 3, top)):
        drawn = "".join(block * (BAR - 1) + " " for block in row)
        yield Text.assemble(
            (f"{'' if number else compact(top):>5} ", inks.faint), (drawn, inks.of_severity(event.severity))
        )
    signs = Text.assemble((" mood ", inks.faint))
    for count, total in zip(counts.tolist(), moods.tolist(), strict=True):
        level = mood_level(total / max(count, 1))
        signs.append((MOOD_SIGNS[level] or "·" * bool(count)).ljust(BAR), inks.of_mood(level))
    yield signs
    first, last = (moment(from_micros(int(seconds * 1e6)), now) for seconds in (start, end))
    middle = f"a bar is {age(timedelta(seconds=(end - start) / steps))}" if steps > 12 else ""
    yield Text(f"      {first}{middle:^{max(0, steps * BAR - len(first) - len(last))}}{last}", inks.faint)
    if event.detected_at:
        at = 6 + int(np.clip((event.detected_at.timestamp() - start) / (end - start), 0, 1) * (steps * BAR - 1))
        label = f"alerted after {age(event.detected_at - event.started_at)}"
        yield Text(" " * at + f"↑ {label}" if at + len(label) + 2 <= width else f"{label} ↑".rjust(at + 1), inks.accent)


def _precision(event: Event, evidence: Evidence | None, inks: Inks) -> Iterator[Text]:
    yield Text(literal(f"{where(event)} ({position(event)})"))
    if event.track:
        yield Text(f"It has moved since {moment(event.track[0][0])}: the map shows its track.", inks.faint)
    for origin, posts, precision_m in evidence.origins if evidence else ():
        within = f", typically to {length(precision_m)}" if precision_m else ""
        yield Text(f"{counted(posts, 'post')} placed {PLACED_BY[origin]}{within}", inks.faint)


def _quote(post: Example, now: datetime, inks: Inks, indent: str = "") -> Iterator[Text]:
    author = (f"{literal(who(post))} " if post.author else "", inks.good if post.trusted else inks.accent)
    yield Text.assemble(indent, (f"{moment(post.time, now)} ", inks.faint), author, shortened(post.text, LONGEST_QUOTE))
    yield from _links(post, inks, indent)


def _links(post: Example, inks: Inks, indent: str = "") -> Iterator[Text]:
    for label, url in (("", post.url), ("link: ", post.link), ("picture: ", post.picture)):
        if address := link(url):
            yield Text.assemble(
                (indent + label, inks.faint), (address, inks.faint + Style(underline=True, link=address))
            )
