"""Changes to the file of a user's own places. Each import, added name or rule replaces any earlier one of its name."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from localevents.own_places.file import read_additions, write_additions


def put(path: Path, rows: pa.Table) -> bool:
    """Stores the rows of one source. Returns whether they replaced others."""
    stored = read_additions(path)
    source, rule, kind = (rows[column][0].as_py() for column in ("source", "rule", "kind"))
    kept = _without(stored, source)
    if rule and not kind:  # allowing or blocking an added place keeps its position
        is_added = pc.and_(_is_from(stored, source), stored["kind"].is_valid())
        kept = pa.concat_tables([kept, stored.filter(is_added)])
    write_additions(path, pa.concat_tables([kept, rows]))
    return len(kept) < len(stored)


def remove(path: Path, source: str) -> bool:
    """Returns whether there was such a source."""
    stored = read_additions(path)
    kept = _without(stored, source)
    if len(kept) < len(stored):
        write_additions(path, kept)
    return len(kept) < len(stored)


def _without(additions: pa.Table, source: str) -> pa.Table:
    return additions.filter(pc.invert(_is_from(additions, source)))


def _is_from(additions: pa.Table, source: str) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_lower(additions["source"]), pc.utf8_lower(source))
