"""Lengths of time as people type them."""

import re
from datetime import timedelta

from localevents.records import UserError

_SECONDS = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LONGEST_S = 10 * 366 * 86_400


def read_duration(option: str, text: str) -> timedelta:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", text.strip().lower())
    seconds = float(match[1]) * _SECONDS.get(match[2], 0) if match else 0
    if not 1 <= seconds <= _LONGEST_S:
        raise UserError(f"{option} cannot be {text!r}. Give from a second to ten years, such as 90s, 6m, 2h or 1d.")
    return timedelta(seconds=seconds)
