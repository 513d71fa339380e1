"""Events in each format."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
from msgspec.structs import asdict, replace

from localevents.records import Event
from localevents.sinks import cap, desk_phrases, phrases
from localevents.sinks.exports.table import width_of, write_table
from localevents.sinks.exports.tabular import write_csv, write_parquet
from localevents.sinks.notices import Notice
from localevents.store import queries
from localevents.store.queries import Handover, Membership
from localevents.store.reader import Reader

Memberships = Mapping[str, Membership] | None
Handovers = Mapping[str, Handover]

_TIME = pa.timestamp("us", "UTC")
_TEXTS = pa.list_(pa.string())
_POSITION = dict.fromkeys(("latitude", "longitude"), pa.float64())
_FLAT = {
    "id": pa.string(),
    "revision": pa.int64(),
    **dict.fromkeys(("status", "title", "place", "category", "severity"), pa.string()),
    "score": pa.float64(),
    **_POSITION,
    "radius_m": pa.float64(),
    **dict.fromkeys(("started_at", "detected_at", "updated_at", "ended_at"), _TIME),
    **dict.fromkeys(("authors", "posts", "corrections"), pa.int64()),
    "merged_into": pa.string(),
    "basis": pa.string(),
    **dict.fromkeys(("approximate", "confirmed", "disputed", "late"), pa.bool_()),
    **dict.fromkeys(("verdict", "acknowledged_by", "assigned_to", "note"), pa.string()),
}
_EXAMPLES = pa.list_(
    pa.struct(
        {"id": pa.string(), "time": _TIME}
        | dict.fromkeys(("text", "url", "author", "link", "picture"), pa.string())
        | {"trusted": pa.bool_()}
    )
)
_NESTED = {
    "keywords": _TEXTS,
    "actors": _TEXTS,
    "signals": pa.map_(
        pa.string(), pa.struct({"observed": pa.float64(), "usual": pa.float64(), "summary": pa.string()})
    ),
    "examples": _EXAMPLES,
    "developments": pa.list_(
        pa.struct(
            dict.fromkeys(("id", "kind", "title", "place"), pa.string())
            | _POSITION
            | {"time": _TIME, "examples": _EXAMPLES}
        )
    ),
    "districts": pa.map_(pa.string(), pa.int64()),
    "track": pa.list_(pa.struct({"time": _TIME, **_POSITION})),
    "notes": pa.list_(pa.struct({"time": _TIME, "name": pa.string(), "text": pa.string()})),
}
_MEMBERSHIP = {"post_ids": _TEXTS, "first_alert": pa.struct({"post_ids": _TEXTS, **_POSITION, "category": pa.string()})}


def write_events(
    reader: Reader,
    events: Sequence[Event],
    form: str,
    with_posts: bool,
    output: BinaryIO,
    cap_sender: str | None = None,
) -> None:
    memberships = queries.memberships(reader, (event.id for event in events)) if with_posts else None
    handovers = queries.handovers(reader)
    match form:
        case "table":
            _write_table(events, handovers, output)
        case "jsonl":
            output.write(msgspec.json.Encoder().encode_lines(_objects(events, memberships, handovers)))
        case "geojson":
            output.write(msgspec.json.encode(feature_collection(events, memberships, handovers)) + b"\n")
        case "csv":
            write_csv(_flat(events, memberships, handovers).to_reader(), output)
        case "parquet":
            write_parquet(_nested(events, memberships, handovers).to_reader(), output)
        case "cap":
            remarks = {event_id: _remarks(handover) for event_id, handover in handovers.items()}
            output.write(cap.feed(_as_notices(reader, events), cap.sender(reader, cap_sender), remarks))


def feature_collection(events: Sequence[Event], memberships: Memberships, handovers: Handovers) -> dict[str, Any]:
    """GeoJSON has no circle, so an event is a point, with `radius_m` among its properties."""
    features = [
        {
            "type": "Feature",
            "id": fields["id"],
            "geometry": {"type": "Point", "coordinates": [fields["longitude"], fields["latitude"]]},
            "properties": fields,
        }
        for fields in _objects(events, memberships, handovers)
    ]
    return {"type": "FeatureCollection", "features": features}


def _objects(events: Sequence[Event], memberships: Memberships, handovers: Handovers) -> Iterator[dict[str, Any]]:
    for event in events:
        handover = handovers.get(event.id, Handover())
        desk = asdict(handover) | {"note": handover.notes[-1].text if handover.notes else None}
        yield asdict(event) | desk | (asdict(memberships[event.id]) if memberships else {})


def _nested(events: Sequence[Event], memberships: Memberships, handovers: Handovers) -> pa.Table:
    rows = msgspec.to_builtins(list(_objects(events, memberships, handovers)), builtin_types=[datetime])
    return pa.Table.from_pylist(rows, pa.schema(_FLAT | _NESTED | ({} if memberships is None else _MEMBERSHIP)))


def _flat(events: Sequence[Event], memberships: Memberships, handovers: Handovers) -> pa.Table:
    texts = ["keywords", "actors", "evidence", "example", "example_url", "notes", "developments", "districts"]
    texts += [] if memberships is None else _MEMBERSHIP
    rows = msgspec.to_builtins(list(_objects(events, memberships, handovers)))
    for event, row in zip(events, rows, strict=True):
        row["keywords"], row["actors"] = ", ".join(event.keywords), ", ".join(event.actors)
        row["evidence"] = phrases.evidence(event)
        row["notes"] = "\n".join(_dated_notes(handovers.get(event.id, Handover())))
        row["developments"] = "\n".join(map(desk_phrases.development, event.developments))
        row["districts"] = desk_phrases.districts(event)
        if event.examples:
            row["example"], row["example_url"] = event.examples[0].text, event.examples[0].url
        row |= {name: msgspec.json.encode(row[name]).decode() for name in _MEMBERSHIP if name in row}
    types = {name: pa.string() if kind == _TIME else kind for name, kind in _FLAT.items()}
    return pa.Table.from_pylist(rows, pa.schema(types | dict.fromkeys(texts, pa.string())))


def _dated_notes(handover: Handover) -> list[str]:
    return [f"{note.time.astimezone(UTC):%Y-%m-%dT%H:%MZ} {desk_phrases.signed(note)}" for note in handover.notes]


def _remarks(handover: Handover) -> list[tuple[str, str]]:
    states = [(name, value) for name, value in asdict(handover).items() if isinstance(value, str)]
    return [*states, *(("note", note) for note in _dated_notes(handover))]


def _as_notices(reader: Reader, events: Sequence[Event]) -> list[Notice]:
    """An earlier export may have carried any earlier revision, so each message supersedes them all."""
    rows = reader.query(
        """SELECT event_id, revision, updated_at FROM revisions
        WHERE detected_at IS NOT NULL AND event_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY number""",
        [[event.id for event in events]],
    )
    sent: dict[str, list[tuple[int, datetime]]] = {event.id: [] for event in events}
    for row in rows.to_pylist():
        sent[row["event_id"]].append((row["revision"], row["updated_at"]))
    return [
        Notice(
            event.status if event.status in ("ended", "merged", "retracted") else "new",
            event,
            earlier=tuple(earlier for earlier in sent[event.id] if earlier[0] < event.revision),
        )
        for event in events
    ]


def _write_table(events: Sequence[Event], handovers: Handovers, output: BinaryIO) -> None:
    columns: dict[str, list[str]] = {
        "Id": [event.id for event in events],
        "Detected (UTC)": [f"{event.detected_at:%Y-%m-%d %H:%M}" for event in events],
        "Status": [event.status for event in events],
        "Category": [event.category for event in events],
        "Severity": [event.severity for event in events],
        "Score": [f"{event.score:.2f}" for event in events],
        "People": [str(event.authors) for event in events],
    }
    for heading, needed in (("Id", 130), ("Category", 110), ("Score", 90)):
        if width_of(output) < needed:
            del columns[heading]
    widths = {heading: max(map(len, [heading, *cells])) for heading, cells in columns.items()}
    titles = [_with_remarks(event, handovers.get(event.id, Handover())) for event in events]
    write_table(widths, "Event", zip(*columns.values(), titles, strict=True), output)


def _with_remarks(event: Event, handover: Handover) -> str:
    """The verdict comes first, since a narrow terminal cuts the rest."""
    verdict = f"[{handover.verdict}] " if handover.verdict else ""
    remarks = [desk_phrases.handling(replace(handover, verdict=None)), *map(desk_phrases.signed, handover.notes[-1:])]
    return " · ".join([verdict + phrases.placed_title(event), *filter(None, remarks)])
