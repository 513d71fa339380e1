"""What the methods propose, and what users get."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np

MethodName = Literal["keyword", "clustering", "hybrid", "licno", "first-story", "wavelet", "mabed", "segments", "lda"]
SummaryName = Literal["centroid", "lexrank"]
BEST_METHOD: MethodName = "clustering"


class Candidate(NamedTuple):
    """Rows of the corpus, rising, that a method holds to be one topic. Strengths compare within one method only."""

    rows: "np.ndarray"
    strength: float


class Topic(Struct, frozen=True, kw_only=True):
    started_at: datetime
    ended_at: datetime
    keywords: tuple[str, ...]
    score: float
    authors: int
    posts: int
    hashtags: dict[str, Literal["event", "meme"]]
    place: str | None
    latitude: float | None
    longitude: float | None
    example: str
    post_ids: tuple[str, ...]

    def headline(self) -> str:
        """Such as "helicopter, pub, #clutha (Glasgow)"."""
        tags = [word for word in self.keywords if f"#{word}" in self.hashtags]
        whole = [word for word in self.keywords if word in tags or not any(word in tag for tag in tags)]
        words = [f"#{word}" if word in tags else word for word in whole[:5]]
        marked = [f"{word} (meme)" if self.hashtags.get(word) == "meme" else word for word in words]
        return ", ".join(marked) + (f" ({self.place})" if self.place else "")
