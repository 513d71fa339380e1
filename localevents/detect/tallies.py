"""Decaying counts by key, in a table of fixed size. When it is full, the least used keys are forgotten."""

from typing import Any

import numpy as np

from localevents.compiled import helper, prefetch

CACHE_LINE = 64  # bytes
KEPT_EACH_PERIOD = 0.995  # history halves in 17 days

TALLY = np.dtype(
    [
        ("key", "u4"),
        ("period", "i4"),
        ("past", "f4"),  # history: everything before the previous period, decayed
        ("previous", "f4"),
        ("current", "f4"),
        ("last", "u4"),  # who or what was counted last, so that it isn't counted twice running
        ("newest", "i8"),  # the newest entry of the window that has this key
    ]
)


def new_table(rows: int, dtype: np.dtype = TALLY) -> np.ndarray:
    """Zeroed rows that start on a cache line, so that a key's two possible rows share one."""
    memory = np.zeros(rows * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + rows * dtype.itemsize].view(dtype)


@helper
def _first_row(table: np.ndarray, key: int) -> Any:
    return np.int64(np.uint64(key) & np.uint64(len(table) - 2))


@helper
def prefetch_key(table: np.ndarray, key: int) -> None:
    prefetch(table, _first_row(table, key))
    prefetch(table, _first_row(table, key) + 1)


@helper
def locate(table: np.ndarray, key: int, period: int) -> tuple[int, bool]:
    """The key's row, and whether it was there. If not, the row is the less used of its two, and now the key's."""
    mark = np.uint32(np.uint64(key) >> np.uint64(32)) | np.uint32(1)
    first = _first_row(table, key)
    if table[first]["key"] == mark:
        return first, True
    if table[first + 1]["key"] == mark:
        return first + 1, True
    row = first if _worth(table[first], period) <= _worth(table[first + 1], period) else first + 1
    table[row]["key"] = mark
    return row, False


@helper
def _worth(row: Any, period: int) -> float:
    return (row["past"] + row["previous"] + row["current"]) / (1 + period - row["period"])


@helper
def tally(table: np.ndarray, key: int, period: int) -> Any:
    """The key's counts, brought up to the period."""
    index, found = locate(table, key, period)
    row = table[index]
    if not found:
        row["past"] = row["previous"] = row["current"] = 0
        row["last"] = row["newest"] = 0
    elif period == row["period"] + 1:
        row["past"] = row["past"] * KEPT_EACH_PERIOD + row["previous"]
        row["previous"], row["current"] = row["current"], 0
    elif period != row["period"]:
        row["past"] = (row["past"] + row["previous"] + row["current"]) * KEPT_EACH_PERIOD ** (period - row["period"])
        row["previous"] = row["current"] = 0
    row["period"] = period
    return row


@helper
def recent(row: Any) -> float:
    return row["previous"] + row["current"]
