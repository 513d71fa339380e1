"""The machine's clock, which may be set wrong at any moment, checked against the time that really passes."""

import sys
import time

DRIFT_S = 2.0  # a smaller step is the clock being kept right


def uptime() -> float:
    """Cannot be set, and goes on while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic() if sys.platform == "win32" else time.clock_gettime(time.CLOCK_MONOTONIC)


class SteadyClock:
    """Follows a jump of the machine's clock only once it has held for `hold_s`. Times are in seconds since 1970."""

    def __init__(self, hold_s: float, start: float | None = None) -> None:
        """With `start`, the machine's clock as it reads now is such a jump too."""
        self._hold_s, self._since = hold_s, uptime()
        self._claimed = time.time() - self._since
        self._believed = self._claimed if start is None else start - self._since

    def now(self) -> float:
        elapsed = uptime()
        claimed = time.time() - elapsed
        if abs(claimed - self._claimed) > DRIFT_S:
            self._since = elapsed
        self._claimed = claimed
        if abs(claimed - self._believed) <= DRIFT_S or elapsed - self._since >= self._hold_s:
            self._believed = claimed
        return elapsed + self._believed
