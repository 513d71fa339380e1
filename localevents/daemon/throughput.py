"""How fast posts are being stored, how many have a position, and how many were not used for detection."""

import math
from collections import Counter

from localevents.pipeline.receipt import Receipt

RATE_S = 10.0
SHARE_POSTS = 2000  # the share located is of about this many recent posts
FEW_POSTS, FEW_MINUTES_S = 50, 600.0  # what "lately" means, for the posts that were skipped
LEAST_SKIPPED = 2.5  # one or two are strays


class Throughput:
    def __init__(self) -> None:
        self.accepted = self.located = self.commits = 0
        self.skipped: Counter[str] = Counter()  # by reason
        self._at = self._rate = self._recent = self._recent_located = 0.0
        self._lately: dict[str | None, float] = {}  # posts by their reason, fading with time and with later posts

    def add(self, now: float, receipt: Receipt) -> None:
        accepted, located = receipt.accepted, receipt.accepted - receipt.origins.null_count
        self.accepted += accepted
        self.located += located
        self.commits += 1
        skipped = receipt.skipped_among(slice(None))
        self.skipped.update(skipped)
        faded = math.exp((self._at - now) / FEW_MINUTES_S - accepted / FEW_POSTS)
        self._lately = {reason: count * faded for reason, count in self._lately.items()}
        for reason, count in [*skipped.items(), (None, accepted - sum(skipped.values()))]:
            self._lately[reason] = self._lately.get(reason, 0) + count
        self._at, self._rate = now, self.rate(now) + accepted / RATE_S
        kept = math.exp(-accepted / SHARE_POSTS)
        self._recent = self._recent * kept + accepted
        self._recent_located = self._recent_located * kept + located

    def rate(self, now: float) -> float:
        return self._rate * math.exp((self._at - now) / RATE_S)

    def is_skipping(self, reason: str, now: float) -> bool:
        """Whether most posts have lately been skipped for this reason."""
        count = self._lately.get(reason, 0)
        return (
            count > sum(self._lately.values()) / 2
            and count * math.exp((self._at - now) / FEW_MINUTES_S) > LEAST_SKIPPED
        )

    @property
    def located_share(self) -> float | None:
        return self._recent_located / self._recent if self._recent else None
