"""How fast posts are being stored, and how many have a position."""

import math

RATE_S = 10.0
SHARE_POSTS = 2000  # the share located is of about this many recent posts


class Throughput:
    def __init__(self) -> None:
        self.accepted = self.located = self.commits = 0
        self._at = self._rate = self._recent = self._recent_located = 0.0

    def add(self, now: float, accepted: int, located: int) -> None:
        self.accepted += accepted
        self.located += located
        self.commits += 1
        self._at, self._rate = now, self.rate(now) + accepted / RATE_S
        kept = math.exp(-accepted / SHARE_POSTS)
        self._recent = self._recent * kept + accepted
        self._recent_located = self._recent_located * kept + located

    def rate(self, now: float) -> float:
        return self._rate * math.exp((self._at - now) / RATE_S)

    @property
    def located_share(self) -> float | None:
        return self._recent_located / self._recent if self._recent else None
