"""Makes stored events say nothing that their posts no longer say, in every revision and in the outbox."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from localevents.records import Event
from localevents.store.database import Connection, query_with
from localevents.store.event_rows import TIME, examples_and_json, replace_candidates

PostName = tuple[str, datetime]  # how an example names its post: by id and time

_EVENT = msgspec.json.Decoder(Event)
_PAYLOAD = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Evidence(NamedTuple):
    """What remains in the posts."""

    examples: Mapping[PostName, str | None]  # the new text of those that were edited
    words: set[tuple[str, str]]  # keywords and actors, by event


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


def with_edits(event: Event, texts: Mapping[PostName, str | None]) -> Event:
    examples = (replace(post, text=texts.get((post.id, post.time)) or post.text) for post in event.examples)
    return replace(event, examples=tuple(examples))


def _evidence(connection: Connection, events: list[Event]) -> Evidence:
    names = {(post.id, post.time) for event in events for post in event.examples}
    asked = pa.table(
        {"id": pa.array([id for id, _ in names], pa.string()), "time": pa.array([time for _, time in names], TIME)}
    )
    found = query_with(
        connection,
        asked,
        "SELECT id, time, if(edited_at IS NULL, NULL, text) AS text FROM posts SEMI JOIN given USING (time, id)",
    )
    words = {(event.id, word) for event in events for word in (*event.keywords, *event.actors)}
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
    )


def _scrubbed(event: Event, evidence: Evidence) -> Event:
    kept = tuple(post for post in event.examples if (post.id, post.time) in evidence.examples)
    actors = tuple(name for name in event.actors if (event.id, name) in evidence.words)
    event = with_edits(replace(event, examples=kept, actors=actors), evidence.examples)
    unsaid = [word for word in event.keywords if (event.id, word) not in evidence.words]
    if not unsaid:
        return event
    head, colon, tail = event.title.rpartition(": ")
    told = [word for word in tail.split(", ") if word not in unsaid]
    return replace(
        event,
        keywords=tuple(word for word in event.keywords if word not in unsaid),
        title=event.title if not colon else f"{head}: {', '.join(told)}" if told else head,
        signals={
            name: replace(signal, summary="its posts were erased")
            if any(f'"{word}"' in signal.summary for word in unsaid)
            else signal
            for name, signal in event.signals.items()
        },
    )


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
