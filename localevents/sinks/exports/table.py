"""Rows for people to read, one line each. Text is never taken for markup."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import BinaryIO

from rich.cells import set_cell_size

from localevents.text.display import one_line

PIPED_WIDTH = 200


def width_of(output: BinaryIO) -> int:
    return shutil.get_terminal_size().columns if output.isatty() else PIPED_WIDTH


def write_table(widths: Mapping[str, int], last: str, rows: Iterable[Sequence[str]], output: BinaryIO) -> None:
    """`widths` has each heading but the last, whose column takes the rest of the line."""
    rest = max(width_of(output) - sum(width + 2 for width in widths.values()), 20)

    def write(row: Sequence[str]) -> None:
        cells = [set_cell_size(one_line(text, width), width) for text, width in zip(row, widths.values(), strict=False)]
        output.write("  ".join([*cells, one_line(row[-1], rest)]).encode() + b"\n")

    write([*widths, last])
    for row in rows:
        write(row)
