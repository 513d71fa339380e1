"""Events that several people announce, after TwiCal (Ritter, Mausam, Etzioni and Clark, 2012).

TwiCal ranks names by how strongly they go with one date. Here every word is weighed so, and the posts that name a date
are grouped by those words. The reader then tells plans from forecasts, memories and chatter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, timezone, tzinfo
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from localevents.geo.gazetteer import Gazetteer
from localevents.records import CATEGORIES, INCIDENTS, Category, Example
from localevents.text.reader import claim_of
from localevents.text.reading import read
from localevents.text.titles import NOUNS
from localevents.text.words import EMOJI, LINK, MENTION, NUMBER, spelling
from localevents.topics.dates import clock_time, named_days, without_times
from localevents.topics.headings import Venue, heading, metres_apart, venues

LEAST_AUTHORS = 3
LEAST_RARITY = 3.3  # commoner words, such as "going" and "night", tell no event from another
LEAST_G2 = 8.0  # of the two words of a post that go best with its date. The more words a day has, the more is asked.
LEAST_LIKENESS = 0.09  # the mean cosine between the posts of two groups that are one event
LEAST_FUTURE = 0.6  # the reader's mean chance that a group's posts tell of something to come
STRAY_FUTURE = 0.1  # below this, a post of a small group only shares a word with it
OTHER_TOWN_M = 50_000
WORDS_IN_A_POST = 12
PRIOR_POSTS = 300  # how many posts a word's rarity in the language counts for, against its rate on other dates
MOST_POSTS_A_DAY = 3000  # grouping takes their square
READ_POSTS = 8  # of a group, spread over its life
KEYWORDS = 8
MOST_QUOTED = 50  # posts among which a title is sought

_FORECASTS: tuple[Category, ...] = ("storm", "flood", "earthquake")
PLANNED_INCIDENTS: tuple[Category, ...] = ("transport", "outage")  # any other that has a date is a drill or a trial


class Entry(Struct, frozen=True, kw_only=True):
    """An announced event. `place` is empty, and the position null, where its posts agree on none."""

    date: date
    time: str | None
    title: str
    place: str
    category: Category
    authors: int
    post_ids: tuple[str, ...]
    latitude: float | None
    longitude: float | None
    radius_m: float | None
    keywords: tuple[str, ...]
    announced_at: datetime
    example: Example | None

    @property
    def notice(self) -> str:
        """For the event, once it has begun."""
        return f"Announced by {self.authors} people since {self.announced_at.day} {self.announced_at:%B}: {self.title}"


class _Post(NamedTuple):
    row: dict[str, Any]
    sure: list[date]
    possible: list[date]
    rest: str
    terms: dict[int, str]  # its telling words by their hashes
    voice: str
    wording: int


class _Group(NamedTuple):
    day: date
    posts: list[_Post]
    weights: dict[int, float]  # of the words that go with its day


def find_entries(
    rows: pa.Table, first: date, last: date, gazetteer: Gazetteer, zone: tzinfo | None = None
) -> list[Entry]:
    """By date. `rows` are stored posts in time order. Without a `zone`, days go by the sun where the posts are."""
    posts, rarities = _dated_posts(rows, zone)
    by_day: dict[date, list[_Post]] = defaultdict(list)
    for post in posts:
        for day in {*post.sure, *post.possible}:
            by_day[day].append(post)
    everywhere = Counter(term for post in posts for term in post.terms)
    groups = [
        group
        for day, named in by_day.items()
        if first <= day <= last and len(named) >= LEAST_AUTHORS
        for group in _groups(day, named, _weights(named, everywhere, len(posts), rarities))
    ]
    accepted = list(filter(None, map(_planned, _settled(groups))))
    places = venues([[post.row for post in group.posts] for group, _ in accepted], gazetteer)
    entries = [_entry(group, category, venue) for (group, category), venue in zip(accepted, places, strict=True)]
    return sorted(entries, key=lambda entry: (entry.date, entry.time or "24", -entry.authors, entry.title))


def telling_words(texts: Sequence[str]) -> tuple[list[dict[int, str]], dict[int, float], list[int]]:
    """Each text's rarer words by their hashes, each word's rarity, and each text's fingerprint."""
    reading = read(pa.array(texts, pa.string()))
    words = reading.words
    kept = np.flatnonzero((reading.rarity >= LEAST_RARITY) & (words.flags & (LINK | MENTION | NUMBER | EMOJI) == 0))
    hashes, indices = words.hashes[kept].tolist(), kept.tolist()
    spelt = {
        key: spelling(words, index).lower().lstrip("#")
        for key, index in dict(zip(hashes, indices, strict=True)).items()
    }
    bounds = np.searchsorted(kept, words.offsets).tolist()
    terms = [{key: spelt[key] for key in hashes[start:end]} for start, end in pairwise(bounds)]
    return terms, dict(zip(hashes, reading.rarity[kept].tolist(), strict=True)), reading.fingerprint.tolist()


def _dated_posts(rows: pa.Table, zone: tzinfo | None) -> tuple[list[_Post], dict[int, float]]:
    longitudes = rows["longitude"].drop_null().to_numpy()
    zone = zone or timezone(timedelta(hours=round(float(np.median(longitudes)) / 15) if len(longitudes) else 0))
    named = [(row, named_days(row["text"], row["time"].astimezone(zone))) for row in rows.to_pylist()]
    named = [(row, days) for row, days in named if days.sure or days.possible]
    terms, rarities, wordings = telling_words([without_times(days.rest) for _, days in named])
    posts = [
        _Post(row, *days, words, row["author"] or row["id"], wording)
        for (row, days), words, wording in zip(named, terms, wordings, strict=True)
    ]
    return posts, rarities


def _weights(
    named: list[_Post], everywhere: Counter[int], total: int, rarities: dict[int, float]
) -> dict[int, tuple[float, float]]:
    """For each word of a day's posts: the log of how many more people use it than expected, and G² for that."""
    here = Counter(term for post in named for term in post.terms)
    voices = Counter(term for term, _ in {(term, post.voice) for post in named for term in post.terms})
    weights = {}
    for term, seen in voices.items():
        prior = PRIOR_POSTS * WORDS_IN_A_POST * 10 ** -min(rarities[term], 6.0)
        expected = len(named) * (everywhere[term] - here[term] + prior) / (total - len(named) + PRIOR_POSTS)
        surprise = max(0.0, np.log(seen / expected))
        weights[term] = (
            (surprise, 2 * (seen * surprise - seen + expected)) if seen > max(1, expected) else (surprise / 2, 0.0)
        )
    return weights


def _groups(day: date, named: list[_Post], weights: dict[int, tuple[float, float]]) -> Iterator[_Group]:
    """By average linkage, so that one post about two events does not join them."""
    strength = [sum(sorted(weights[term][1] for term in post.terms)[-2:]) for post in named]
    best = sorted(np.argsort(strength, kind="stable")[::-1][:MOST_POSTS_A_DAY])
    posts = [named[at] for at in best if strength[at] >= LEAST_G2 + 2 * np.log1p(len(weights))]
    if len(posts) < LEAST_AUTHORS:
        return
    columns = {term: at for at, term in enumerate(weights)}
    cells = [(at, columns[term], weights[term][0]) for at, post in enumerate(posts) for term in post.terms]
    at, column, weight = map(np.array, zip(*cells, strict=True))
    vectors = csr_array((weight / np.sqrt(np.bincount(at, weight**2))[at], (at, column)))
    likeness = (vectors @ vectors.T).toarray()
    where = np.array([(post.row["latitude"], post.row["longitude"]) for post in posts], float)
    apart = metres_apart(where[:, None], where)
    has_company = (apart <= OTHER_TOWN_M).sum(axis=1) > 1  # one post alone may be misplaced
    likeness[(apart > OTHER_TOWN_M) & has_company & has_company[:, None]] = 0
    tree = linkage((1 - likeness[np.triu_indices(len(posts), 1)]).clip(0), "average")
    members = defaultdict(list)
    for label, post in zip(fcluster(tree, 1 - LEAST_LIKENESS, "distance").tolist(), posts, strict=True):
        members[label].append(post)
    telling = {term: weight for term, (weight, g2) in weights.items() if g2}
    yield from (_Group(day, each, telling) for each in members.values() if _is_announced(day, each))


def _is_announced(day: date, posts: list[_Post]) -> bool:
    """By several people, not all in the same words, and by one at least who is sure of the day."""
    is_several = len({post.voice for post in posts}) >= LEAST_AUTHORS and len({post.wording for post in posts}) > 1
    return is_several and any(day in post.sure for post in posts)


def _settled(groups: list[_Group]) -> Iterator[_Group]:
    """A post that could mean either of two days counts for the larger group."""
    taken: set[int] = set()
    for group in sorted(groups, key=lambda group: (-len(group.posts), group.day)):
        posts = [post for post in group.posts if id(post) not in taken or not post.possible]
        if _is_announced(group.day, posts):
            taken.update(map(id, posts))
            yield group._replace(posts=posts)


def _planned(group: _Group) -> tuple[_Group, Category] | None:
    """The group without its strays, and its category; or None if it is no plan."""
    sample, claims = group.posts[:: -(-len(group.posts) // READ_POSTS)], []
    for post in sample:
        claims.append(claim_of(post.row["text"]))
        if sum(1 - claim.chance("future") for claim in claims) > (1 - LEAST_FUTURE) * len(sample):
            return None  # the rest cannot make up for these
    future = np.array([claim.chance("future") for claim in claims])
    category = CATEGORIES[int(np.argmax(future @ np.array([claim.categories for claim in claims])))]
    if len(future) == len(group.posts):
        group = group._replace(posts=list(compress(group.posts, future >= STRAY_FUTURE)))
    if category in _FORECASTS or not _is_announced(group.day, group.posts):
        return None
    return group, "other" if category in INCIDENTS and category not in PLANNED_INCIDENTS else category


def _entry(group: _Group, category: Category, venue: Venue) -> Entry:
    posts = group.posts
    counts = Counter(term for post in posts for term in post.terms)
    worth = {term: (count - 1) * group.weights.get(term, 0) for term, count in counts.items()}
    spelt = {term: word for post in posts for term, word in post.terms.items()}
    keywords = {
        spelt[term]: worth[term] for term in sorted(worth, key=lambda term: -worth[term])[:KEYWORDS] if worth[term]
    }

    def merit(post: _Post) -> tuple[bool, float]:
        return bool(post.row["trusted"]), sum(map(worth.__getitem__, post.terms)) / (len(post.terms) + 5) ** 0.5

    example = None
    if quotable := [post for post in posts if not post.row["sensitive"]]:
        row = max(quotable, key=merit).row
        author = row["author_name"] or row["author"]
        example = Example(
            row["id"], row["time"], row["text"], row["url"], author, row["link"], row["picture"], bool(row["trusted"])
        )
    times = Counter(filter(None, (clock_time(post.rest) for post in posts)))
    return Entry(
        date=group.day,
        time=times.most_common(1)[0][0] if times else None,
        title=heading([post.rest for post in quotable[:MOST_QUOTED]], keywords) or NOUNS[category],
        place=venue.name,
        category=category,
        authors=len({post.voice for post in posts}),
        post_ids=tuple(post.row["id"] for post in posts),
        latitude=venue.latitude,
        longitude=venue.longitude,
        radius_m=venue.radius_m,
        keywords=tuple(keywords),
        announced_at=posts[0].row["time"],
        example=example,
    )
