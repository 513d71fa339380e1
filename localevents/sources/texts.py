"""JSON lines that need only a text, read in the file's own order."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from localevents.records import Rejection
from localevents.sources.files.lines import read_lines
from localevents.sources.formats.checks import FIELDS, check_columns, columns_of
from localevents.sources.formats.jsontext import Lines, decode_each
from localevents.sources.formats.times import TimeReader

_NO_TIME = "2000-01-01T00:00:00Z"
_LINE = msgspec.json.Decoder(msgspec.defstruct("Line", [(name, Any, None) for name in FIELDS], gc=False))


class TextBlock(NamedTuple):
    posts: pa.Table
    lines: list[int]
    ids: list[str | None]  # only those that the file gave
    clock: np.ndarray  # microseconds, never falling; it stands still for a post without a time
    rejections: list[Rejection]


def read_texts(path: Path) -> Iterator[TextBlock]:
    times, now = TimeReader(), 0
    for lines in read_lines(path):
        block = _parse(lines, times, now)
        now = int(block.clock.max(initial=now))
        yield block


def _parse(block: Lines, times: TimeReader, now: int) -> TextBlock:
    values, lines, undecoded = decode_each(block, _LINE)
    for value in values:
        value.time = value.time or _NO_TIME
    parsed = check_columns(columns_of(values, FIELDS), lines, times)
    refused = {rejection.line for rejection in parsed.rejections}
    kept = [(line, value) for line, value in zip(lines, values, strict=True) if line not in refused]
    ids = [
        None if value.id is None else id for (_, value), id in zip(kept, parsed.posts["id"].to_pylist(), strict=True)
    ]
    clock = np.maximum.accumulate(np.maximum(parsed.posts["time"].cast(pa.int64()).to_numpy(), now))
    return TextBlock(
        parsed.posts,
        [line for line, _ in kept],
        ids,
        clock,
        sorted([*undecoded, *parsed.rejections], key=lambda r: r.line),
    )
