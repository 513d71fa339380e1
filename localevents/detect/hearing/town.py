"""Decides for each post of a feed whether it could matter to the user's area, and where in it the post is set.

The world has thousands of High Streets, so a small name needs a second reason: a local author, a local thread, the
town's name, another name nearby, or its own uniqueness. Only posts that are kept teach it anything, so a daemon that
discards the rest stays in step with a replay of the whole feed.
"""

import math
from collections import ChainMap
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from localevents.columns import post_times
from localevents.detect.authors import Authors
from localevents.detect.clock import SECOND
from localevents.detect.hearing import locals as local_authors
from localevents.detect.hearing import threads
from localevents.detect.hearing.naming import Named, name_spots, uniqueness
from localevents.detect.hearing.spots import SURE, Hearing, Spot, either
from localevents.detect.hearing.town_map import TownMap
from localevents.detect.hearing.unplaced import UnplacedNames
from localevents.geo.distance import to_space
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import NO_ORIGIN, PROFILE, TEXT, Geotagger, Located
from localevents.settings import Area
from localevents.text.reader import claim_of
from localevents.text.reading import Reading

# By the chance that a post is about the area:
PLACED = 0.6  # it gets a position
KEPT = 0.15  # it is stored whatever it says
READ = 0.04  # it is stored if the reader hears a happening in it
HEARD = 0.3  # that much of one

# What makes an author local: the gain from one post, and the most that such posts can add up to.
LOCAL = 0.5  # all the posts of someone this surely local are stored, and so are the replies to them
BY_COORDINATES, BY_PROFILE, BY_NAMES, BY_THREAD = 0.9, 0.8, 0.9, 0.7
TRUSTED = 0.95
MOST_SPOTS = 12
NEARBY_M = 1000.0  # names this close to each other vouch for each other
FAINTEST_NAME = 4.4  # in rarity; a stranger's post with only commoner names is not looked at


class Heard(NamedTuple):
    """A post that is kept."""

    row: int
    hearing: Hearing
    position: Spot | None
    is_report: bool  # it could be evidence for or against an event


class Learned(Struct):
    locals: local_authors.Locals = field(default_factory=dict)
    posts: threads.Threads = field(default_factory=dict)


class _Post(NamedTuple):
    row: int
    seq: int
    time: float
    author: int
    key: int
    parent_key: int
    trusted: bool


class Town:
    def __init__(self, gazetteer: Gazetteer, area: Area) -> None:
        self.map = TownMap(gazetteer, area)
        self.learned = Learned()
        self.unplaced = UnplacedNames()
        self._geotagger = Geotagger(gazetteer, area)  # never learns

    def hear(self, posts: pa.Table, reading: Reading, authors: Authors, *, learn: bool) -> Iterator[Heard]:
        """The posts that are kept, in order. Without `learn`, what they teach lasts only for the batch."""
        known: Any = self.learned.locals
        kept: Any = self.learned.posts
        if not learn:
            known, kept = ChainMap({}, known), ChainMap({}, kept)
        located = self._geotagger.explain(posts, reading, np.zeros(len(posts), np.int64), learn=False)
        matches = self.map.matches(reading.words, reading.rarity)
        offsets = matches["post"].searchsorted(np.arange(len(posts) + 1)).tolist()
        stands_out = authors.trusted | self.map.inside(located.positions.latitude, located.positions.longitude)
        stands_out[matches["post"][matches["rarity"] >= FAINTEST_NAME]] = True
        seqs = posts["seq"].to_pylist() if learn else [0] * len(posts)
        times = (post_times(posts) / SECOND).tolist()
        columns = zip(seqs, times, authors.keys.tolist(), *threads.links(posts), authors.trusted.tolist(), strict=True)
        for row, (values, is_plain) in enumerate(zip(columns, (~stands_out).tolist(), strict=True)):
            if is_plain and values[2] not in known and values[4] not in kept:
                continue
            mentions = located.mentions[located.offsets[row] : located.offsets[row + 1]]
            named = name_spots(self.map, reading.words, matches[offsets[row] : offsets[row + 1]], mentions)
            post = _Post(row, *values)
            if heard := self._hear(post, posts["text"], named, located, known, kept, learn and not authors.muted[row]):
                if learn and heard.is_report:
                    self.unplaced.note(post.seq, post.author, reading, row, named.spans)
                yield heard

    def forget(self, seqs: Container[int]) -> None:
        self.learned.locals = local_authors.without(self.learned.locals, seqs)
        self.learned.posts = {key: post for key, post in self.learned.posts.items() if post.seq not in seqs}
        self.unplaced.forget(seqs)

    def _hear(
        self,
        post: _Post,
        texts: pa.ChunkedArray,
        named: Named,
        located: Located,
        known: local_authors.Locals,
        kept: threads.Threads,
        learn: bool,
    ) -> Heard | None:
        positions, row = located.positions, post.row
        origin, at = positions.origin[row], (positions.latitude[row], positions.longitude[row])
        is_tagged, is_inside = NO_ORIGIN < origin < TEXT, bool(self.map.inside(*at))
        if is_tagged and not is_inside:
            return None
        parent = threads.parent_of(kept, post.parent_key, post.time)
        by_origin = BY_COORDINATES if is_tagged else BY_PROFILE if origin == PROFILE and is_inside else 0.0
        author = TRUSTED if post.trusted else max(by_origin, local_authors.locality(known, post.author, post.time))
        by_thread = BY_THREAD * max(parent.here, parent.local / 2) if parent else 0.0
        local = max(author, parent.here if parent and parent.spots else by_thread)

        spots = named.spots
        position, by_names = _position(spots)
        if is_tagged:
            position = Spot(0, "", to_space(*at), float(positions.precision_m[row]), 1.0, 1.0)
            spots, by_names = [position], 1.0
        elif named.is_namesake:
            position, by_names = None, 0.0
        here = either(by_names, local * position.sure if position else 0.0)
        if not (is_tagged or named.is_elsewhere) and (from_thread := threads.inherited(parent, post.time)):
            spots, here = [*from_thread, *spots][:MOST_SPOTS], max(here, local)
            position = _position(spots)[0]

        is_about_here = here >= READ or (local >= READ and not named.is_elsewhere) or named.is_namesake
        is_kept = here >= KEPT or author >= LOCAL or bool(parent and (parent.spots or parent.local >= LOCAL))
        if not (is_kept or is_about_here):
            return None
        claim = claim_of(texts[row].as_py()) if (learn and (post.trusted or not is_tagged)) or not is_kept else None
        if not is_kept and not (claim and claim.chance("witness", "report", "help", "sign", "denial") >= HEARD):
            return None

        standings = [(by_origin, by_origin), (by_thread / 2, by_thread)]
        standings += [(by_names * BY_NAMES, either(by_names, 2 * KEPT) * BY_NAMES)] * (not is_tagged)
        for gain, ceiling in standings:
            if standing := local_authors.earned(known, post.author, post.time, post.seq, gain, ceiling):
                local_authors.note(known, post.author, standing, evict=learn)
        thread = parent.thread if parent else post.key
        placed = tuple(spots) if position and position.sure >= SURE else ()
        threads.note(kept, post.key, threads.Parent(post.seq, post.time, thread, placed, here, author), evict=learn)
        hearing = Hearing(tuple(spots), thread, local, in_area=True, is_namesake=named.is_namesake)
        is_report = learn and claim is not None and is_about_here and claim.chance("nothing") < 1 - READ * 2
        return Heard(row, hearing, position if here >= PLACED else None, is_report)


def _position(spots: list[Spot]) -> tuple[Spot | None, float]:
    """The finest place that a post's names agree on, and the chance that they alone show it to be in the area."""
    if not spots:
        return None, 0.0
    backing = [
        uniqueness([other for other in spots if other.is_town or spot.gap_m(other) <= NEARBY_M]) for spot in spots
    ]

    def merit(at: int) -> tuple[bool, float]:
        spot = spots[at]
        return spot.sure >= SURE, spot.sure + backing[at] - 0.3 * math.log(spot.radius_m)

    best = max(range(len(spots)), key=merit)
    return spots[best], backing[best]
