"""Posts in columns: the Arrow tables that pass between layers, and the views of them that kernels read."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.compiled import helper, kernel
from localevents.records import Post

POST_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "time": pa.timestamp("us", "UTC"),
        "text": pa.string(),
        "author": pa.string(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "precision_m": pa.float64(),
        "url": pa.string(),
        "source": pa.string(),
        "reply_to": pa.string(),
        "repost_of": pa.string(),
        "profile_location": pa.string(),
        "quote_of": pa.string(),
        "link": pa.string(),
        "picture": pa.string(),
        "author_name": pa.string(),
        "bot": pa.bool_(),
        "sensitive": pa.bool_(),
        "expires_at": pa.timestamp("us", "UTC"),
        "trusted": pa.bool_(),
    }
)

# What the engine adds to each post. The position is null where none is known.
ANNOTATION_SCHEMA = pa.schema(
    {
        "sentiment": pa.float32(),
        "emotion": pa.string(),
        "happening": pa.float32(),
        "latitude": pa.float64(),
        "longitude": pa.float64(),
        "origin": pa.string(),
        "position_precision_m": pa.float32(),
        "skipped": pa.string(),  # why it is not used for detection: "late", "ahead" or "muted"
    }
)

FNV_BASIS = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)


class Strings(NamedTuple):
    """A string column as UTF-8: row i is `data[offsets[i]:offsets[i + 1]]`, and a null is empty."""

    offsets: np.ndarray
    data: np.ndarray


def post_table(posts: Sequence[Post]) -> pa.Table:
    columns = [pa.array(list(map(attrgetter(field.name), posts)), field.type) for field in POST_SCHEMA]
    return pa.Table.from_arrays(columns, schema=POST_SCHEMA)


def numbered(posts: pa.Table, first: int = 0) -> pa.Table:
    """The posts with the `seq` column that the engine needs."""
    return posts.append_column("seq", pa.arange(first, first + len(posts)))


def post_times(posts: pa.Table) -> np.ndarray:
    return posts["time"].to_numpy().view(np.int64)


def strings(column: pa.Array | pa.ChunkedArray) -> Strings:
    """A view without copying where Arrow allows. Always read-only, so that kernels compile for one type."""
    array = column.fill_null("") if column.null_count else column
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    _, offsets, data = (array if array.type == pa.string() else array.cast(pa.string())).buffers()
    view = Strings(
        np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset) if len(array) else np.zeros(1, np.int32),
        np.frombuffer(data or b"", np.uint8),
    )
    view.offsets.flags.writeable = view.data.flags.writeable = False
    return view


@helper
def mix(a: int, b: int) -> int:
    """One well-spread 64-bit hash from two integers."""
    x = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b)
    x = (x ^ (x >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return x ^ (x >> np.uint64(32))  # type: ignore[return-value]


def hash_strings(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A 64-bit hash of each string, the same in every version and process; 0 for a null or empty one."""
    hashes = np.zeros(len(column), np.uint64)
    if column.null_count < len(column):
        _hash_strings(strings(column), hashes)
    return hashes


@kernel
def _hash_strings(column: Strings, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        start, end = column.offsets[row], column.offsets[row + 1]
        if end > start:
            state = FNV_BASIS
            for at in range(start, end):
                state = (state ^ column.data[at]) * FNV_PRIME
            hashes[row] = mix(state, end - start)
