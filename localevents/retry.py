"""When to try again after a failure. Sources and sinks both use it."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

FIRST_DELAY_S = 0.5
LONGEST_DELAY_S = 60.0
LONGEST_ASKED_S = 3600.0  # a server's mistake must not silence it for days


class Failure(Exception):
    """Why an attempt failed, in words that hold no secret, and the least time to wait before the next."""

    def __init__(self, reason: str, wait_s: float = 0) -> None:
        super().__init__(reason)
        self.wait_s = wait_s


class Backoff:
    """Delays that double up to a limit, spread at random so that clients of one server do not return together."""

    def __init__(self, longest_s: float = LONGEST_DELAY_S) -> None:
        self._delay_s, self._longest_s = FIRST_DELAY_S, longest_s

    def reset(self) -> None:
        self._delay_s = FIRST_DELAY_S

    def next_delay_s(self, error: Exception | None = None) -> float:
        """Never less than a `Failure` asks for."""
        delay_s, self._delay_s = self._delay_s, min(2 * self._delay_s, self._longest_s)
        return max(delay_s * random.uniform(0.5, 1), error.wait_s if isinstance(error, Failure) else 0)


def asked_wait_s(headers: Mapping[str, str]) -> float:
    """`Retry-After` is seconds or an HTTP date. Mastodon gives an ISO time in a header of its own."""
    asked, seconds = headers.get("Retry-After", ""), 0.0
    with suppress(ValueError, OverflowError):
        if asked:
            seconds = _until(parsedate_to_datetime(asked)) if ":" in asked else float(asked)
        else:
            seconds = _until(datetime.fromisoformat(headers.get("X-RateLimit-Reset", "")))
    return min(seconds, LONGEST_ASKED_S) if seconds > 0 else 0


def _until(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
