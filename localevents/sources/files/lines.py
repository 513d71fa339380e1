"""Small JSON-lines files that are read in their own order: texts, clusters and known events."""

from collections.abc import Iterator
from pathlib import Path

from localevents.records import UserError
from localevents.sources.files.blocks import line_blocks
from localevents.sources.files.inputs import DAMAGE, Inputs
from localevents.sources.formats.jsontext import Lines

_BLOCK_BYTES = 1 << 20


def read_lines(path: Path) -> Iterator[Lines]:
    for file in Inputs([path]):
        try:
            yield from line_blocks(file.text(None), _BLOCK_BYTES)
        except DAMAGE as error:
            raise UserError(f"Cannot read the rest of {file.name}: {error}.") from None
