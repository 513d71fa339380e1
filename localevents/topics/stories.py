"""What every method's candidates go through: spam and rituals are dropped, and the parts of one story are joined."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from localevents.topics.bursts import FEWEST_VOICES, surprise
from localevents.topics.corpus import Corpus
from localevents.topics.topic import Candidate
from localevents.topics.vectors import entries, membership

KEYWORDS = 8
LEAST_SURPRISE = 5  # of a story's first keyword
LEAST_VOICE_SHARE = 0.25  # voices a post; fewer means that a few accounts wrote it all
MOST_PROMOTION = 0.5
MOST_COPIES = 0.7  # the share of posts that repeat another's text without being reposts
SAME_STORY = 0.35  # cosine of keywords
MAIN_KEYWORD = 0.2  # of the first keyword's surprise
DETAIL_SHARE = 0.6
LONGEST_PAUSE_US = 2 * 3600 * 10**6
DAY_US = 86_400 * 10**6
RITUAL_DAYS = np.array([-7, -3, -2, -1, 1, 2, 3, 7])
RITUAL_SHARE = 0.3
RITUAL_MARGIN_US = 1800 * 10**6


class Story(NamedTuple):
    rows: np.ndarray
    strength: float
    voices: float
    keywords: dict[int, float]  # terms and their surprise, greatest first


def stories(corpus: Corpus, candidates: Iterable[Candidate]) -> list[Story]:
    proposed = [part for whole in candidates for part in _split(corpus, whole) if len(part.rows) >= FEWEST_VOICES]
    parts = [story for story in profile(corpus, proposed) if _is_unusual(story) and not _is_spam(corpus, story)]
    joined = profile(corpus, _absorb(corpus, profile(corpus, _join(corpus, parts))))
    return [story for story in joined if _is_unusual(story) and not _is_ritual(corpus, story)]


def profile(corpus: Corpus, candidates: Sequence[Candidate]) -> list[Story]:
    """Counts each candidate's voices, and finds the words that it has far more often than the stream had before it."""
    members = membership([candidate.rows for candidate in candidates], len(corpus.posts))
    voices = corpus.voices.per_group(members.indptr, members.indices)
    first, last = (corpus.rounds[members.indices[at]] for at in (members.indptr[:-1], members.indptr[1:] - 1))
    posts_meanwhile = corpus.round_starts[last + 1] - corpus.round_starts[first]

    words = (members @ corpus.matrix).tocoo()
    shared = words.data >= 2
    owners, terms = words.row[shared], words.col[shared]
    observed = words.data[shared] * (voices / np.diff(members.indptr))[owners]
    surprises = surprise(observed, corpus.usage.rate_before(terms, first[owners]) * posts_meanwhile[owners])
    surprises[observed < FEWEST_VOICES] = np.minimum(surprises, LEAST_SURPRISE - 1)[
        observed < FEWEST_VOICES
    ]  # too few to make a story
    order = np.lexsort((terms, -surprises, owners))
    order = order[surprises[order] > 0]
    bounds = np.searchsorted(owners[order], np.arange(len(candidates) + 1)).tolist()
    ranked = list(zip(terms[order].tolist(), surprises[order].tolist(), strict=True))
    return [
        Story(candidate.rows, float(candidate.strength), count, dict(ranked[start : min(end, start + KEYWORDS)]))
        for candidate, count, start, end in zip(candidates, voices.tolist(), bounds, bounds[1:], strict=False)
    ]


def _pause(corpus: Corpus) -> int:
    """The longest silence within one story."""
    return max(LONGEST_PAUSE_US, 2 * corpus.round_us)


def _split(corpus: Corpus, candidate: Candidate) -> list[Candidate]:
    rows, strength = candidate
    if len(rows) < 2 or corpus.micros[rows[-1]] - corpus.micros[rows[0]] <= _pause(corpus):
        return [candidate]
    parts = np.split(rows, np.flatnonzero(np.diff(corpus.micros[rows]) > _pause(corpus)) + 1)
    return [Candidate(part, strength * len(part) / len(rows)) for part in parts]


def _is_unusual(story: Story) -> bool:
    return story.voices >= FEWEST_VOICES and max(story.keywords.values(), default=0) >= LEAST_SURPRISE


def _is_spam(corpus: Corpus, story: Story) -> bool:
    rows, traits = story.rows, corpus.traits
    if story.voices < LEAST_VOICE_SHARE * len(rows) or traits.promotion[rows].mean() > MOST_PROMOTION:
        return True
    own = rows[~traits.repost[rows]]
    copies = len(own) - len(np.unique(traits.fingerprint[own]))
    return copies > MOST_COPIES * len(rows) and traits.reporting[rows].mean() < 0.5


def _is_ritual(corpus: Corpus, story: Story) -> bool:
    """Whether its first keyword peaks at the same hours on most nearby days. A long story is there at all hours."""
    start, end = corpus.micros[story.rows[[0, -1]]]
    if end - start > DAY_US / 2:
        return False
    posts_with = corpus.usage.posts_with(next(iter(story.keywords)))

    def shares(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        window = np.add.outer([start - RITUAL_MARGIN_US, end + RITUAL_MARGIN_US], (days * DAY_US).astype(np.int64))
        rows = np.searchsorted(corpus.micros, window)
        posts = rows[1] - rows[0]
        return np.diff(np.searchsorted(posts_with, rows), axis=0)[0] / np.maximum(posts, 1), posts

    (today,), (posts_today,) = shares(np.zeros(1))
    same_hours, posts = shares(RITUAL_DAYS)
    other_hours, _ = shares(RITUAL_DAYS - np.sign(RITUAL_DAYS) / 2)
    repeats = ((same_hours >= RITUAL_SHARE * today) & (same_hours > 2 * other_hours))[posts >= posts_today / 4]
    return bool(repeats.any() and repeats.mean() >= 0.5)


def _join(corpus: Corpus, parts: list[Story]) -> list[Candidate]:
    """In time order, each part joins the recent story whose keywords are most like its own."""
    pause = _pause(corpus)
    joined: list[list[Story]] = []
    keywords: list[Counter[int]] = []
    ends: list[int] = []
    stories_with: dict[int, set[int]] = {}
    for part in sorted(parts, key=lambda part: (corpus.rounds[part.rows[0]], -part.strength)):
        start, end = corpus.micros[part.rows[[0, -1]]]
        for term in part.keywords:
            stories_with[term] = {story for story in stories_with.get(term, ()) if ends[story] >= start - pause}
        recent = set().union(*(stories_with[term] for term in part.keywords))
        cosine, best = max(((_cosine(part.keywords, keywords[story]), story) for story in recent), default=(0, 0))
        if cosine < SAME_STORY:
            best = len(joined)
            joined.append([])
            keywords.append(Counter())
            ends.append(end)
        joined[best].append(part)
        keywords[best].update(part.keywords)
        keywords[best], ends[best] = Counter(dict(keywords[best].most_common(4 * KEYWORDS))), max(ends[best], end)
        for term in part.keywords:
            stories_with[term].add(best)
    return list(map(_whole, joined))


def _absorb(corpus: Corpus, stories: list[Story]) -> list[Candidate]:
    """A story is a detail of a larger one of the same hours if most of its posts have that one's main keywords."""
    pause = _pause(corpus)
    kept: list[list[Story]] = []
    main_terms: list[np.ndarray] = []
    stories_with: dict[tuple[int, int], list[int]] = {}  # by main keyword and by stretch of time
    for story in sorted(stories, key=lambda story: -story.voices):
        start, middle, end = (corpus.micros[story.rows[[0, len(story.rows) // 2, -1]]] // (pause // 2)).tolist()
        posts, stored = entries(corpus.matrix, story.rows)
        terms = corpus.matrix.indices[stored]
        larger = sorted({index for term in set(terms.tolist()) for index in stories_with.get((term, middle), ())})
        for index in larger:
            if len(set(posts[np.isin(terms, main_terms[index])].tolist())) >= DETAIL_SHARE * len(story.rows):
                kept[index].append(story)
                break
        else:
            least = MAIN_KEYWORD * max(story.keywords.values(), default=0)
            main_terms.append(np.array([term for term, weight in story.keywords.items() if weight >= least], int))
            for key in product(main_terms[-1].tolist(), range(start - 1, end + 2)):
                stories_with.setdefault(key, []).append(len(kept))
            kept.append([story])
    return list(map(_whole, kept))


def _whole(parts: list[Story]) -> Candidate:
    return Candidate(np.unique(np.concatenate([part.rows for part in parts])), sum(part.strength for part in parts))


def _cosine(these: dict[int, float], those: Counter[int]) -> float:
    dot = sum(weight * those[term] for term, weight in these.items())
    return dot / (math.hypot(*these.values()) * math.hypot(*those.values()))
