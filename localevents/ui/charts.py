"""Small charts made of block characters."""

import math
from collections.abc import Sequence

BLOCKS = " ▁▂▃▄▅▆▇█"


def bars(values: Sequence[float], rows: int = 1, top: float | None = None) -> list[str]:
    """A column for each value, top row first. Anything above zero shows."""
    top = top or max(values, default=0) or 1
    eighths = [math.ceil(min(1, value / top) * 8 * rows) for value in values]
    return ["".join(BLOCKS[max(0, min(8, height - 8 * row))] for height in eighths) for row in reversed(range(rows))]


def sparkline(values: Sequence[float]) -> str:
    """It stops short of the top, so that it never runs into the line above."""
    return bars(values, top=max(values, default=0) * 8 / 5.999)[0]
