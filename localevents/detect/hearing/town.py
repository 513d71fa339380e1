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
from msgspec.structs import astuple

from localevents.columns import post_times
from localevents.detect.authors import Authors
from localevents.detect.clock import SECOND
from localevents.detect.hearing import locals as local_authors
from localevents.detect.hearing import namesakes, threads
from localevents.detect.hearing.namesakes import Namesakes
from localevents.detect.hearing.naming import Named, name_spots, uniqueness
from localevents.detect.hearing.spots import SURE, Hearing, Spot, either
from localevents.detect.hearing.town_map import TownMap
from localevents.detect.hearing.unplaced import UnplacedNames
from localevents.geo.distance import to_space
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import NO_ORIGIN, PROFILE, TEXT, Geotagger, Positions
from localevents.settings import Area
from localevents.text.reader import claim_of
from localevents.text.reading import Reading

# By the chance that a post is about the area:
PLACED = 0.6  # it gets a position
KEPT = 0.15  # it is stored whatever it says
READ = 0.04  # it is stored if the reader hears a happening in it
HEARD = 0.3  # that much of one
NOTHING = 0.9  # a post that is this surely ordinary is no report

# What makes an author local: the gain from one post, and the most that such posts can add up to.
LOCAL = 0.5  # all the posts of someone this surely local are stored, and so are the replies to them
BY_COORDINATES, BY_PROFILE, BY_NAMES, BY_THREAD = 0.9, 0.8, 0.9, 0.7
TRUSTED = 0.95
MOST_SPOTS = 12
NEARBY_M = 1000.0  # names this close to each other vouch for each other
FAINTEST_NAME = 4.2  # in rarity; a stranger's post with only commoner names is not looked at


class Heard(NamedTuple):
    """A post that is kept."""

    row: int
    hearing: Hearing
    position: Spot | None
    is_report: bool  # it could be evidence for or against an event


class Learned(Struct):
    locals: local_authors.Locals = field(default_factory=dict)
    posts: threads.Threads = field(default_factory=dict)
    namesakes: Namesakes = field(default_factory=dict)

    def forget(self, seqs: Container[int]) -> None:
        self.locals = local_authors.without(self.locals, seqs)
        self.posts = {key: post for key, post in self.posts.items() if post.seq not in seqs}

    def overlaid(self) -> "Learned":
        """Reads as this does, and keeps what is added to itself."""
        overlays: list[Any] = [ChainMap({}, known) for known in astuple(self)]
        return Learned(*overlays)


class _Post(NamedTuple):
    row: int
    seq: int
    time: float
    author: int
    key: int
    parent_key: int
    trusted: bool


class _Setting(NamedTuple):
    spots: list[Spot]
    position: Spot | None
    here: float  # the chance that the post is about the area
    local: float  # that its author or its thread belongs there
    author: float  # that its author does
    parent: threads.Parent | None
    gains: list[tuple[float, float]]  # what it adds to its author's locality, each with its ceiling
    is_tagged: bool
    is_about_here: bool
    is_kept: bool  # whatever the reader says


class Town:
    def __init__(self, gazetteer: Gazetteer, area: Area) -> None:
        self.map = TownMap(gazetteer, area)
        self.learned = Learned()
        self.unplaced = UnplacedNames()
        self._geotagger = Geotagger(gazetteer, area)  # never learns

    def hear(self, posts: pa.Table, reading: Reading, authors: Authors, *, learn: bool) -> Iterator[Heard]:
        """The posts that are kept, in order. Without `learn`, what they teach lasts only for the batch."""
        learned, words = self.learned if learn else self.learned.overlaid(), reading.words
        located = self._geotagger.explain(posts, reading, np.zeros(len(posts), np.int64), learn=False)
        matches = self.map.matches(words, reading.rarity)
        offsets = matches["post"].searchsorted(np.arange(len(posts) + 1)).tolist()
        stands_out = authors.trusted | self.map.inside(located.positions.latitude, located.positions.longitude)
        stands_out[matches["post"][matches["rarity"] >= FAINTEST_NAME]] = True
        stands_out[
            located.offsets.searchsorted(np.flatnonzero(self.map.holds(located.mentions["place"])), "right") - 1
        ] = True
        seqs = posts["seq"].to_pylist() if learn else [0] * len(posts)
        times = (post_times(posts) / SECOND).tolist()
        columns = zip(seqs, times, authors.keys.tolist(), *threads.links(posts), authors.trusted.tolist(), strict=True)
        for row, (values, is_plain) in enumerate(zip(columns, (~stands_out).tolist(), strict=True)):
            _, _, author, _, parent_key, _ = values
            if is_plain and author not in learned.locals and parent_key not in learned.posts:
                continue
            post, mentions = _Post(row, *values), located.mentions[located.offsets[row] : located.offsets[row + 1]]
            named = name_spots(self.map, words, matches[offsets[row] : offsets[row + 1]], mentions)
            longer = namesakes.longer_names(self.map.gazetteer.places, words, words.offsets[row + 1], mentions)
            if namesakes.means_elsewhere(learned.namesakes, longer, post.time) and not any(
                spot.is_fine for spot in named.spots
            ):
                named = named._replace(is_namesake=True)
            if not (setting := self._setting(post, named, located.positions, learned)):
                continue
            is_read = not setting.is_kept or (learn and (post.trusted or not setting.is_tagged))
            claim = claim_of(posts["text"][row].as_py()) if is_read else None
            if claim and not setting.is_kept and claim.telling + claim.chance("denial") < HEARD:
                continue
            thread = _learn(learned, post, setting, evict=learn)
            namesakes.note(learned.namesakes, longer, post.time, evict=learn)
            is_report = learn and setting.is_about_here and claim is not None and claim.chance("nothing") < NOTHING
            if is_report := is_report and not authors.muted[row]:
                self.unplaced.note(post.seq, post.author, reading, row, named.spans)
            hearing = Hearing(tuple(setting.spots), thread, setting.local, in_area=True, is_namesake=named.is_namesake)
            yield Heard(row, hearing, setting.position if setting.here >= PLACED else None, is_report)

    def forget(self, seqs: Container[int]) -> None:
        self.learned.forget(seqs)
        self.unplaced.forget(seqs)

    def _setting(self, post: _Post, named: Named, positions: Positions, learned: Learned) -> _Setting | None:
        """None for a post that has nothing to do with the area."""
        origin, at = positions.origin[post.row], (positions.latitude[post.row], positions.longitude[post.row])
        is_tagged, is_inside = NO_ORIGIN < origin < TEXT, bool(self.map.inside(*at))
        if is_tagged and not is_inside:
            return None
        parent = threads.parent_of(learned.posts, post.parent_key, post.time)
        by_origin = BY_COORDINATES if is_tagged else BY_PROFILE if origin == PROFILE and is_inside else 0.0
        author = (
            TRUSTED if post.trusted else max(by_origin, local_authors.locality(learned.locals, post.author, post.time))
        )
        by_thread = BY_THREAD * max(parent.here, parent.local / 2) if parent else 0.0
        local = max(author, parent.here if parent and parent.spots else by_thread)

        spots = (
            [Spot(0, "", to_space(*at), float(positions.precision_m[post.row]), 1.0, 1.0)] if is_tagged else named.spots
        )
        position, by_names = (None, 0.0) if named.is_namesake and not is_tagged else _position(spots)
        here = either(by_names, local * position.sure if position else 0.0)
        if not (is_tagged or named.is_elsewhere) and (from_thread := threads.inherited(parent, post.time)):
            spots, here = [*from_thread, *spots][:MOST_SPOTS], max(here, local)
            position = _position(spots)[0]

        is_about_here = here >= READ or (local >= READ and not named.is_elsewhere) or named.is_namesake
        is_kept = here >= KEPT or author >= LOCAL or bool(parent and (parent.spots or parent.local >= LOCAL))
        gains = [(by_origin, by_origin), (by_thread / 2, by_thread)]
        gains += [] if is_tagged else [(by_names * BY_NAMES, either(by_names, 2 * KEPT) * BY_NAMES)]
        setting = _Setting(
            spots=spots, position=position, here=here, local=local, author=author, parent=parent, gains=gains,
            is_tagged=bool(is_tagged), is_about_here=is_about_here, is_kept=is_kept,
        )  # fmt: skip
        return setting if is_kept or is_about_here else None


def _learn(learned: Learned, post: _Post, setting: _Setting, *, evict: bool) -> int:
    """Notes a post that is kept, and returns its thread."""
    for gain, ceiling in setting.gains:
        if standing := local_authors.earned(learned.locals, post.author, post.time, post.seq, gain, ceiling):
            local_authors.note(learned.locals, post.author, standing, evict=evict)
    thread = setting.parent.thread if setting.parent else post.key
    spots = tuple(setting.spots) if setting.position and setting.position.sure >= SURE else ()
    threads.note(
        learned.posts,
        post.key,
        threads.Parent(post.seq, post.time, thread, spots, setting.here, setting.author),
        evict=evict,
    )
    return thread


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
