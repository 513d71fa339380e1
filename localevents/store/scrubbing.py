"""Makes stored events say nothing that their posts no longer say, in every revision and in the outbox."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from localevents.records import Development, Event, Example
from localevents.store.database import Connection, query_with
from localevents.store.event_rows import TIME, examples_and_json, replace_candidates
from localevents.text.titles import plain_title

PostName = tuple[str, datetime]  # how an example names its post: by id and time

_IN_QUOTES = re.compile('"([^"]+)"')
_EVENT = msgspec.json.Decoder(Event)
_PAYLOAD = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Evidence(NamedTuple):
    """What remains in the posts."""

    examples: Mapping[PostName, str | None]  # the new text of those that were edited
    words: set[tuple[str, str]]  # keywords, actors and the words that signals quote, by event
    own_titles: set[str]  # those that people wrote


def scrub(connection: Connection, event_ids: Iterable[str]) -> list[Event]:
    """Call it once the posts are changed. Returns the events whose latest revision it altered."""
    wanted = pa.table({"event_id": pa.array(event_ids, pa.string())})
    rows = query_with(connection, wanted, "SELECT number, event FROM revisions SEMI JOIN given USING (event_id)")
    history = dict(zip(rows["number"].to_pylist(), map(_EVENT.decode, rows["event"].to_pylist()), strict=True))
    if not history:
        return []
    evidence = _evidence(connection, list(history.values()))
    altered = {number: new for number, old in history.items() if (new := _scrubbed(old, evidence)) != old}
    if not altered:
        return []
    query_with(
        connection,
        pa.table({"number": list(altered)} | examples_and_json(list(altered.values()))),
        """UPDATE revisions SET example_ids = given.example_ids, event = given.event
        FROM given WHERE revisions.number = given.number""",
    )
    _scrub_outbox(connection, wanted, evidence)
    last_numbers = {history[number].id: number for number in sorted(history)}
    latest = [altered[number] for number in last_numbers.values() if number in altered]
    if latest:
        replace_candidates(connection, latest)
    return latest


def _evidence(connection: Connection, events: list[Event]) -> Evidence:
    quoting: list[Event | Development] = [*events, *(each for event in events for each in event.developments)]
    names = {(post.id, post.time) for part in quoting for post in part.examples}
    asked = pa.table(
        {"id": pa.array([id for id, _ in names], pa.string()), "time": pa.array([time for _, time in names], TIME)}
    )
    found = query_with(
        connection,
        asked,
        "SELECT id, time, if(edited_at IS NULL, NULL, text) AS text FROM posts SEMI JOIN given USING (time, id)",
    )
    words = {(event.id, word) for event in events for word in _quoted_words(event)}
    pairs = [{"event_id": id, "word": word} for id, word in words]
    said = query_with(
        connection,
        pa.Table.from_pylist(pairs, pa.schema({"event_id": pa.string(), "word": pa.string()})),
        """SELECT DISTINCT event_id, word FROM given JOIN event_posts USING (event_id) JOIN posts USING (seq)
        WHERE contains(lower(text), lower(ltrim(word, '#@')))""",
    )
    return Evidence(
        {(row["id"], row["time"]): row["text"] for row in found.to_pylist()},
        {(row["event_id"], row["word"]) for row in said.to_pylist()},
        {title for (title,) in connection.execute("SELECT value FROM journal WHERE action = 'title'").fetchall()},
    )


def _quoted_words(event: Event) -> list[str]:
    in_signals = [word for signal in event.signals.values() for word in _IN_QUOTES.findall(signal.summary)]
    return [*event.keywords, *event.actors, *in_signals]


def _scrubbed(event: Event, evidence: Evidence) -> Event:
    def said(words: Iterable[str]) -> tuple[str, ...]:
        return tuple(word for word in words if (event.id, word) in evidence.words)

    keywords, examples = said(event.keywords), _surviving(event.examples, evidence)
    title = event.title if event.title in evidence.own_titles else _title(event, examples, event.keywords, keywords)
    head, colon, phrase = title.partition(": ")
    plain = plain_title(event.category, event.place)
    withdrawn = _words(post.text for post in event.examples) - _words([plain, *(post.text for post in examples)])
    if title not in evidence.own_titles and _words([head]) & withdrawn:  # such as a venue that people checked in at
        title = plain + colon + phrase
    return replace(
        event,
        title=title,
        keywords=keywords,
        examples=examples,
        actors=said(event.actors),
        signals={
            name: signal
            if len(said(words := _IN_QUOTES.findall(signal.summary))) == len(words)
            else replace(signal, summary="its posts were erased")
            for name, signal in event.signals.items()
        },
        developments=tuple(
            replace(each, title=_title(each, left, event.keywords, keywords), examples=left)
            for each in event.developments
            if (left := _surviving(each.examples, evidence))
        ),
    )


def _surviving(examples: Iterable[Example], evidence: Evidence) -> tuple[Example, ...]:
    """A post that was edited to nothing is gone too."""
    texts = [(post, evidence.examples.get((post.id, post.time), "")) for post in examples]
    return tuple(post if text is None else replace(post, text=text) for post, text in texts if text != "")


def _title(
    old: Event | Development, examples: tuple[Example, ...], old_keywords: Sequence[str], keywords: Sequence[str]
) -> str:
    """What follows the colon is keywords, or a stretch of an example."""
    head, _, phrase = old.title.partition(": ")
    if set(parts := phrase.split(", ")) <= set(old_keywords):
        phrase = ", ".join(part for part in parts if part in keywords)
    elif examples != old.examples or len(keywords) < len(old_keywords):
        whole = _words([re.sub(r"\w*…$", "", phrase)])  # a title that was cut short may end in part of a word
        phrase = phrase if any(whole <= _words([post.text]) for post in examples) else ""
    return f"{head}: {phrase}" if phrase else head


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text.casefold())}


def _scrub_outbox(connection: Connection, wanted: pa.Table, evidence: Evidence) -> None:
    """A payload is a JSON object that has its event under "event"."""
    rows = query_with(connection, wanted, "SELECT number, payload FROM outbox SEMI JOIN given USING (event_id)")
    payloads = [
        msgspec.json.encode(fields | {"event": _scrubbed(_EVENT.decode(fields["event"]), evidence)})
        for fields in map(_PAYLOAD.decode, rows["payload"].to_pylist())
    ]
    query_with(
        connection,
        pa.table({"number": rows["number"], "payload": pa.array(payloads, pa.binary())}),
        "UPDATE outbox SET payload = given.payload FROM given WHERE outbox.number = given.number",
    )
