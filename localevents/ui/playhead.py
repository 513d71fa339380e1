"""The moment that the screen shows: the present, or a point in stored history that can play forwards."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from localevents.records import UserError
from localevents.ui.zone import local

FASTEST = 1_000_000
SPEEDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 43_200)


@dataclass
class Playhead:
    first: datetime | None = None
    last: datetime | None = None
    at: datetime | None = None  # None follows the present
    speed: float = 60
    playing: bool = False

    @property
    def now(self) -> datetime | None:
        return self.at or self.last

    def seek(self, to: datetime) -> None:
        if self.first and self.last:
            self.at = max(self.first, min(self.last, to))

    def step(self, by: timedelta) -> None:
        if self.now:
            self.seek(self.now + by)

    def toggle(self) -> None:
        """Freezes the present, or plays and pauses history."""
        if self.at is None:
            self.at = self.last
        else:
            self.playing = not self.playing

    def advance(self, seconds: float) -> None:
        if self.playing:
            self.step(timedelta(seconds=seconds * self.speed))
            if self.at == self.last:
                self.follow()

    def follow(self) -> None:
        self.at, self.playing = None, False

    def next_speed(self, *, faster: bool) -> float:
        if faster:
            return min((speed for speed in SPEEDS if speed > self.speed), default=self.speed)
        return max((speed for speed in SPEEDS if speed < self.speed), default=self.speed)


def read_time(typed: str, near: datetime) -> datetime:
    """A local time of day on the date of `near`, or an ISO date and time, which is local unless it has an offset."""
    typed = re.sub(r"(?<![\d:.+-])(\d:)", r"0\1", typed.strip())
    try:
        if re.match(r"\d\d:", typed):
            return local(datetime.combine(local(near).date(), time.fromisoformat(typed)))
        return local(datetime.fromisoformat(typed))
    except (ValueError, OverflowError):
        raise UserError("That is not a time. Type it as 14:30, 2024-05-06 or 2024-05-06 14:30.") from None


def read_speed(typed: str) -> float:
    match = re.fullmatch(r"[x×]?\s*([0-9]*\.?[0-9]+)\s*[x×]?", typed.strip())
    if not match or not 0 < float(match[1]) <= FASTEST:
        raise UserError(f"Type a number above 0 and up to {FASTEST}: 60 plays a minute each second.")
    return float(match[1])
