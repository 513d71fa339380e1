"""Gives each post a position: its own, or one from its text, from what was learned, or from its author's profile."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import hash_strings
from localevents.compiled import helper, kernel, prefetch
from localevents.geo.choice import REPORT, is_elsewhere, is_local, is_named, subject
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.learned_places import MOST_SPOTS, SPOT_NAME, best_spot, note_spots, spot_names
from localevents.geo.lexicon import shipped_lexicon
from localevents.geo.memory import Memory, count_tagged, empty_memory, holds, note_position, slot
from localevents.geo.mentions import CHECKED_IN, CHOSEN, NOT_WORDS, find_mentions
from localevents.geo.names import Names
from localevents.geo.places import COUNTY, NOWHERE, STATE, TOWN, within
from localevents.geo.recogniser import Network, recognise, shipped_network
from localevents.geo.resolver import (
    DOUBTFUL,
    MOST_CANDIDATES,
    MOST_TELLING_WORDS,
    Context,
    circle_of,
    narrowed,
    note_topic,
    resolve,
    widest_reading,
)
from localevents.records import ORIGINS
from localevents.settings import Area
from localevents.text.reading import Reading, read
from localevents.text.words import NUMBER, Words

NO_ORIGIN = -1
COORDINATES, PLACE, TEXT, LEARNED, PROFILE = map(ORIGINS.index, ("coordinates", "place", "text", "learned", "profile"))

_DEVICE_PRECISION_M = 30.0
_COARSE_M = 1000.0  # coordinates less precise than this stand for a place
_PROFILE_PRECISION_M = 25_000.0
_NARROWED_PRECISION_M = 8000.0
_WIDEST_TAUGHT_M = 45_000.0  # a great city; a wider place teaches no spot
_TELLING_RARITY = 3.7  # a commoner word says nothing of a post's subject
_BEYOND_DOUBT = 1.5  # both log odds and lead, for a name to be learned from
_POSSIBLE_ODDS = -1.0  # a word this likely to be a name is no telling word
_AROUND_NAMED_M, _SHARPER = 3000.0, 0.5  # a learned spot must lie in the named place, and be at most this share of it


class Positions(NamedTuple):
    """A row for each post, except `in_place_name`, which has one for each word."""

    latitude: np.ndarray  # NaN if there is no position
    longitude: np.ndarray
    precision_m: np.ndarray
    origin: np.ndarray  # index in ORIGINS, or -1
    elsewhere: np.ndarray  # a tagged post about somewhere distant
    in_place_name: np.ndarray


class Located(NamedTuple):
    """Positions and what led to them. Post i has the mentions from `offsets[i]` to `offsets[i + 1]`."""

    positions: Positions
    mentions: np.ndarray
    offsets: np.ndarray


class _Batch(NamedTuple):
    rarity: np.ndarray
    happening: np.ndarray
    authors: np.ndarray
    fingerprints: np.ndarray
    clock: np.ndarray


class _Scratch(NamedTuple):
    scores: np.ndarray
    telling: np.ndarray
    spots: np.ndarray


class Geotagger:
    """Learns post by post, so that results do not depend on how posts are batched. `state` is all that it learns."""

    def __init__(self, gazetteer: Gazetteer, area: Area | None = None, network: Network | None = None) -> None:
        self.gazetteer, self._network = gazetteer, network or shipped_network()
        self._area = circle_of(area)
        self._memory = empty_memory()
        self.state: dict[str, np.ndarray] = self._memory._asdict()

    def locate(self, posts: pa.Table, reading: Reading, clock: np.ndarray, learn: bool = True) -> Positions:
        return self.explain(posts, reading, clock, learn).positions

    def explain(self, posts: pa.Table, reading: Reading, clock: np.ndarray, learn: bool = True) -> Located:
        positions = _own_positions(posts, len(reading.rarity))
        located = self._run(self._memory, reading, hash_strings(posts["author"]), clock, positions, learn)
        if posts["profile_location"].null_count < len(posts):
            self._fall_back_on_profiles(posts["profile_location"], located)
        return located

    def _run(
        self,
        memory: Memory,
        reading: Reading,
        authors: np.ndarray,
        clock: np.ndarray,
        positions: Positions,
        learn: bool,
    ) -> Located:
        places, names, lexicon, words = self.gazetteer.places, self.gazetteer.names, shipped_lexicon(), reading.words
        mentions, offsets = find_mentions(names, lexicon, words, reading.rarity)
        recognise(self._network, places, names, lexicon, words, reading.rarity, reading.happening, mentions, offsets)
        batch = _Batch(reading.rarity, reading.happening, authors, reading.fingerprint, np.array(clock, np.int64))
        scratch = _Scratch(
            np.empty(MOST_CANDIDATES), np.empty(MOST_TELLING_WORDS, np.uint64), np.empty(MOST_SPOTS, SPOT_NAME)
        )
        located = Located(positions, mentions, offsets)
        _locate(places, names, memory, self._area, words, batch, scratch, bool(learn), located)
        return located

    def _fall_back_on_profiles(self, profiles: pa.ChunkedArray, located: Located) -> None:
        """For posts that name no place at all. A profile is read with nothing learned, as if it followed "in"."""
        positions, mentions, offsets = located
        named = np.concatenate([[0], np.cumsum((mentions["odds"] > 0) & (mentions["place"] != NOWHERE))])[offsets]
        has_profile = profiles.is_valid().to_numpy(zero_copy_only=False)
        rows = np.flatnonzero((positions.origin == NO_ORIGIN) & (np.diff(named) == 0) & has_profile)
        if not len(rows):
            return
        reading = read(pc.binary_join_element_wise("in", profiles.take(rows), " "))
        nobody, found = np.zeros(len(rows), np.uint64), _no_positions(len(rows), len(reading.rarity))
        self._run(_NOTHING_LEARNED, reading, nobody, nobody, found, learn=False)
        positions.latitude[rows], positions.longitude[rows] = found.latitude, found.longitude
        positions.precision_m[rows] = np.maximum(found.precision_m, _PROFILE_PRECISION_M)
        positions.origin[rows[found.origin != NO_ORIGIN]] = PROFILE


_NOTHING_LEARNED = empty_memory()


def _no_positions(posts: int, words: int) -> Positions:
    latitude, longitude, precision_m = (np.full(posts, np.nan, dtype) for dtype in (float, float, np.float32))
    return Positions(
        latitude,
        longitude,
        precision_m,
        np.full(posts, NO_ORIGIN, np.int8),
        np.zeros(posts, bool),
        np.zeros(words, bool),
    )


def _own_positions(posts: pa.Table, words: int) -> Positions:
    positions = _no_positions(len(posts), words)
    if posts["lat"].null_count < len(posts):
        _copy_coordinates(*(np.array(posts[name].to_numpy()) for name in ("lat", "lon", "precision_m")), positions)
    return positions


@kernel
def _copy_coordinates(latitude: np.ndarray, longitude: np.ndarray, precision_m: np.ndarray, into: Positions) -> None:
    for post in range(len(latitude)):
        if abs(latitude[post]) + abs(longitude[post]) > 0:  # neither missing nor 0, 0
            into.latitude[post], into.longitude[post] = latitude[post], longitude[post]
            into.precision_m[post] = precision_m[post] if precision_m[post] > 0 else _DEVICE_PRECISION_M
            into.origin[post] = PLACE if precision_m[post] >= _COARSE_M else COORDINATES


@kernel
def _locate(
    places: np.ndarray,
    names: Names,
    memory: Memory,
    area: tuple[float, float, float],
    words: Words,
    batch: _Batch,
    scratch: _Scratch,
    learn: bool,
    located: Located,
) -> None:
    positions = located.positions
    for post in range(len(batch.clock)):
        now, author, happening = batch.clock[post], batch.authors[post], float(batch.happening[post])
        begin, end = int(words.offsets[post]), int(words.offsets[post + 1])
        latitude, longitude = positions.latitude[post], positions.longitude[post]
        is_tagged, chosen = positions.origin[post] != NO_ORIGIN, NOWHERE
        mentions = located.mentions[located.offsets[post] : located.offsets[post + 1]]
        names_a_place = teaches = False
        prefetch(memory.authors, slot(memory.authors, batch.authors[min(post + 2, len(batch.clock) - 1)]))
        if _any_likely(mentions):
            home = memory.authors[slot(memory.authors, author)]
            was = (float(home["latitude"]), float(home["longitude"])) if holds(home, author, now) else (np.nan, np.nan)
            telling = scratch.telling[: _telling_words(words, batch.rarity, mentions, begin, end, scratch.telling)]
            context = Context(now, latitude, longitude, was[0], was[1], area[0], area[1], area[2], telling)
            resolve(places, names, memory, context, mentions, scratch.scores)
            for mention in mentions:
                if is_named(mention):
                    names_a_place = True
                    for word in range(mention["first"], mention["last"]):
                        positions.in_place_name[word] = True
            if is_tagged:
                positions.elsewhere[post] = is_elsewhere(places, mentions, latitude, longitude)
            else:
                chosen = subject(places, mentions, happening)
            if chosen != NOWHERE:
                teaches = _place_by_name(
                    places, names, memory, context, mentions, chosen, happening, learn, positions, post
                )
                if learn and mentions[chosen]["traits"] & CHECKED_IN and teaches:
                    note_position(memory, author, positions.latitude[post], positions.longitude[post], now)

        count = spot_names(memory, words, batch.rarity, positions.in_place_name, begin, end, scratch.spots)
        spots = scratch.spots[:count]
        taught = (positions.latitude[post], positions.longitude[post], float(positions.precision_m[post]))
        if not is_tagged and (chosen != NOWHERE or not names_a_place):
            named = mentions[chosen]["place"] if chosen != NOWHERE else NOWHERE
            _place_by_spot(places, names, memory, spots, named, now, positions, post)
        if learn:
            if is_tagged:
                count_tagged(memory.feed, latitude, longitude)
                note_position(memory, author, latitude, longitude, now)
            if not (positions.origin[post] == COORDINATES or (teaches and happening > REPORT)):
                taught = (np.nan, np.nan, np.nan)
            note_spots(memory, words, spots, np.uint32(author or batch.fingerprints[post]), taught, is_tagged, now)


@helper
def _any_likely(mentions: np.ndarray) -> bool:
    likely = False
    for mention in mentions:
        mention["place"], mention["lead"], mention["support"] = NOWHERE, 0, 0
        likely |= mention["odds"] >= DOUBTFUL
    return likely


@helper
def _telling_words(
    words: Words, rarity: np.ndarray, mentions: np.ndarray, begin: int, end: int, telling: np.ndarray
) -> int:
    """Lists the post's rarer words outside its place names, and returns how many there are."""
    count = following = 0
    for at in range(begin, end):
        while following < len(mentions) and mentions[following]["last"] <= at:
            following += 1
        if (
            following < len(mentions)
            and mentions[following]["first"] <= at
            and mentions[following]["odds"] > _POSSIBLE_ODDS
        ):
            continue
        if rarity[at] >= _TELLING_RARITY and not words.flags[at] & (NOT_WORDS | NUMBER) and count < len(telling):
            telling[count] = words.hashes[at]
            count += 1
    return count


@helper
def _place_by_name(
    places: np.ndarray,
    names: Names,
    memory: Memory,
    context: Context,
    mentions: np.ndarray,
    chosen: int,
    happening: float,
    learn: bool,
    positions: Positions,
    post: int,
) -> bool:
    """Places a post by its chosen mention. Returns whether that is sure and fine enough to learn from."""
    mention = mentions[chosen]
    row = int(mention["place"])
    place, region = places[row], widest_reading(places, names, mention)
    if places[region]["kind"] <= STATE and places[region]["radius_m"] > _WIDEST_TAUGHT_M and happening > REPORT:
        town = narrowed(places, memory.topics, context, region)
        if town != NOWHERE and town != row:
            _put(positions, post, places[town], LEARNED)
            positions.precision_m[post] = max(positions.precision_m[post], _NARROWED_PRECISION_M)
            return False
    if is_local(place):
        _put(positions, post, place, TEXT)
        mention["traits"] |= CHOSEN
        for word in range(mention["first"], mention["last"]):
            positions.in_place_name[word] = True
    is_sure = mention["odds"] > _BEYOND_DOUBT and (
        mention["lead"] > (_BEYOND_DOUBT / 2 if mention["support"] > 0 else _BEYOND_DOUBT)
    )
    if learn and is_sure and place["kind"] >= COUNTY:
        note_topic(memory.topics, context, row, row)
        outer = place["parent"] if happening > REPORT and place["kind"] >= TOWN else NOWHERE
        while outer != NOWHERE:
            if places[outer]["kind"] <= STATE:
                note_topic(memory.topics, context, outer, row)
            outer = places[outer]["parent"]
    return is_sure and place["radius_m"] <= _WIDEST_TAUGHT_M


@helper
def _place_by_spot(
    places: np.ndarray,
    names: Names,
    memory: Memory,
    spots: np.ndarray,
    named: int,
    now: int,
    positions: Positions,
    post: int,
) -> None:
    """A learned spot places a post that names no place, or sharpens the place that it does name."""
    best = best_spot(memory, names, spots, now)
    if best == NOWHERE:
        return
    spot = memory.spots[slot(memory.spots, spots[best]["key"])]
    if named != NOWHERE:
        is_inside = within(places[named], float(spot["latitude"]), float(spot["longitude"]), _AROUND_NAMED_M)
        if not is_inside or spot["radius_m"] > _SHARPER * places[named]["radius_m"]:
            return
    _put(positions, post, spot, LEARNED)
    if spot["is_venue"]:
        for word in range(spots[best]["first"], spots[best]["last"]):
            positions.in_place_name[word] = True


@helper
def _put(positions: Positions, post: int, place: np.void, origin: int) -> None:
    positions.latitude[post] = round(float(place["latitude"]) * 1e5) / 1e5
    positions.longitude[post] = round(float(place["longitude"]) * 1e5) / 1e5
    positions.precision_m[post], positions.origin[post] = round(place["radius_m"]), origin
