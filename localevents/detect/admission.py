"""Copies located posts from a batch's columns into the window."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import Strings, hash_strings, mix, strings
from localevents.compiled import helper, kernel
from localevents.detect import window as w
from localevents.detect.authors import Authors, flags
from localevents.detect.clock import SECOND
from localevents.detect.scales import PERIOD_S, SCALES, WINDOW_S, finest_scale
from localevents.detect.tallies import tally
from localevents.detect.window import LONGEST_STORED, Window, post_at, term_at
from localevents.geo.distance import to_space
from localevents.geo.geotagger import Positions
from localevents.records import ORIGINS
from localevents.text.copies import marks_repost
from localevents.text.reading import Reading
from localevents.text.table import TABLE_CATEGORIES
from localevents.text.words import AFTER_AT, CHARACTER_PAIR, EMOJI, HASHTAG, LINK, MENTION, NUMBER

COMMON_RARITY = 3.1  # words more common than this tell nothing
WORDS_A_POST = 12.0
LN_10 = 2.302585
MOST_AN_HOUR = 240  # posts of one author; more would only push other people's out of the window
FIRST_GUESSED_ORIGIN = ORIGINS.index("text")
FIRST_GATHERING = TABLE_CATEGORIES.index("protest")

# Witnesses rarely share words, so a post that sounds like a happening also gets terms for what it is about:
# its category, whether that is an incident or a gathering, and that it is anything at all.
CONCEPT_HAPPENING = 0.33
CATEGORY_RATE, FAMILY_RATE, ANYTHING_RATE = 0.005, 0.03, 0.08
ANYTHING = np.uint64(0xA5F152C3_9B7E4D61)


class Arrivals(NamedTuple):
    seq: np.ndarray
    time: np.ndarray
    clock: np.ndarray
    author: np.ndarray
    source: np.ndarray
    flags: np.ndarray  # those that the words have no say in
    muted: np.ndarray
    stored: tuple[Strings, ...]  # in the order of STORED


def arrivals(posts: pa.Table, authors: Authors, clock: np.ndarray) -> Arrivals:
    marks = {
        w.NO_AUTHOR: authors.keys == 0,
        w.TRUSTED: authors.trusted,
        w.SENSITIVE: flags(posts["sensitive"]),
        w.BOT: flags(posts["bot"]),
        w.REPLY: flags(posts["reply_to"].is_valid()),
        w.REPOST: flags(posts["repost_of"].is_valid()),
        w.HAS_LINK: flags(posts["link"].is_valid()),
    }
    shown = {"author": pc.coalesce(posts["author_name"], posts["author"])}
    return Arrivals(
        seq=np.array(posts["seq"].to_numpy()),
        time=posts["time"].to_numpy().astype(np.int64),
        clock=clock,
        author=authors.keys,
        source=hash_strings(posts["source"]),
        flags=np.sum([flag * marked for flag, marked in marks.items()], axis=0),
        muted=authors.muted,
        stored=tuple(strings(shown.get(name, posts[name])) for name in w.STORED),
    )


@kernel
def admit(window: Window, batch: Arrivals, reading: Reading, positions: Positions, rates: np.ndarray, row: int) -> int:
    """Admits up to a chunk of posts, starting at `row`, and returns the row to go on from."""
    ends = window.ends[0]
    last_post, last_byte = ends["posts"] + w.CHUNK_POSTS, ends["text"] + w.CHUNK_BYTES
    last_term = ends["terms"] + w.CHUNK_TERMS
    while row < len(batch.seq) and ends["posts"] < last_post and ends["terms"] < last_term and ends["text"] < last_byte:
        ends["ordinal"] += 1
        placed = positions.origin[row] >= 0 and not positions.elsewhere[row] and not batch.muted[row]
        if placed and finest_scale(positions.precision_m[row]) < SCALES and not _is_over_quota(rates, batch, row):
            post = post_at(window.posts, ends["posts"])
            _place_and_time(post, ends, batch, positions, row)
            _content(post, batch, reading, row)
            _terms(post, ends, window.terms, reading, positions.in_place_name, row)
            post["text_at"] = ends["text"]
            for field in range(len(w.STORED)):
                post["text_sizes"][field] = _store(window.text, ends, batch.stored[field], row)
            post["floor"] = _raise_floor(window.posts, ends, post["clock"])
            ends["posts"] += 1
        row += 1
    return row


@helper
def _is_over_quota(rates: np.ndarray, batch: Arrivals, row: int) -> bool:
    if batch.flags[row] & (w.NO_AUTHOR | w.TRUSTED):
        return False
    posted = tally(rates, batch.author[row], batch.time[row] // (3600 * SECOND))
    posted["current"] += 1
    return posted["current"] > MOST_AN_HOUR


@helper
def _place_and_time(post: Any, ends: Any, batch: Arrivals, positions: Positions, row: int) -> None:
    post["seq"], post["ordinal"] = batch.seq[row], ends["ordinal"]
    post["time"], post["clock"] = batch.time[row] / SECOND, batch.clock[row] / SECOND
    # A silence counts as two periods however long it is: history should outlast a gap in the feed.
    began = int(post["clock"] // PERIOD_S)
    ends["period"] += min(max(began - ends["began"], 0), 2)
    ends["began"], post["period"] = began, ends["period"]
    post["lat"], post["lon"] = positions.latitude[row], positions.longitude[row]
    post["x"], post["y"], post["z"] = to_space(post["lat"], post["lon"])
    post["precision_m"] = positions.precision_m[row]
    post["scale"] = finest_scale(positions.precision_m[row])
    post["flags"] = w.FROM_TEXT if positions.origin[row] >= FIRST_GUESSED_ORIGIN else 0


@helper
def _content(post: Any, batch: Arrivals, reading: Reading, row: int) -> None:
    post["fingerprint"] = np.uint32(reading.fingerprint[row])
    post["voice"] = np.uint32(batch.author[row] if batch.author[row] else reading.fingerprint[row])
    post["weight"] = 1
    post["happening"], post["sentiment"] = reading.happening[row], reading.sentiment[row]
    post["emotion"], post["category"] = reading.emotion[row], 0
    for index in range(reading.kinds.shape[1]):
        post["kinds"][index] = reading.kinds[row, index]
    for index in range(reading.meaning.shape[1]):
        post["meaning"][index] = reading.meaning[row, index]
    for index in range(len(TABLE_CATEGORIES)):
        post["categories"][index] = reading.categories[row, index]
        if reading.categories[row, index] > reading.categories[row, post["category"]]:
            post["category"] = index
    post["source"] = np.uint32(batch.source[row])
    post["flags"] |= batch.flags[row] | w.REPOST * reading.repost[row]


@helper
def _terms(post: Any, ends: Any, terms: np.ndarray, reading: Reading, in_place_name: np.ndarray, row: int) -> None:
    words = reading.words
    post["first_term"] = post["end_term"] = ends["terms"]
    if post["happening"] >= CONCEPT_HAPPENING:
        _add_term(post, ends, terms, mix(post["category"], 5), w.CONCEPT, CATEGORY_RATE, 0, 0)
        _add_term(post, ends, terms, mix(post["category"] >= FIRST_GATHERING, 6), w.CONCEPT, FAMILY_RATE, 0, 0)
        _add_term(post, ends, terms, ANYTHING, w.CONCEPT, ANYTHING_RATE, 0, 0)
    for index in range(words.offsets[row], words.offsets[row + 1]):
        flags = words.flags[index]
        post["flags"] |= w.HAS_LINK * (flags & LINK != 0) | w.HAS_HASHTAG * (flags & HASHTAG != 0)
        post["flags"] |= w.CHECK_IN * (flags & AFTER_AT != 0)
        if flags & MENTION and index == words.offsets[row]:
            post["flags"] |= w.REPLY
        start, size = words.starts[index] - words.text.offsets[row], words.ends[index] - words.starts[index]
        telling = reading.rarity[index] > COMMON_RARITY and not flags & (LINK | NUMBER | EMOJI)
        telling = telling and not (size == 2 and marks_repost(words, index, words.offsets[row + 1]))
        if telling and not in_place_name[index] and start + size <= LONGEST_STORED:
            kind = (
                w.TAG
                if flags & HASHTAG
                else w.NAME
                if flags & MENTION
                else w.PAIR
                if flags & CHARACTER_PAIR
                else w.WORD
            )
            rate = WORDS_A_POST * np.exp(-LN_10 * reading.rarity[index])
            _add_term(post, ends, terms, words.hashes[index], kind, rate, start, size)
    ends["terms"] = post["end_term"]


@helper
def _add_term(post: Any, ends: Any, terms: np.ndarray, key: int, kind: int, rate: float, start: int, size: int) -> None:
    if post["end_term"] - post["first_term"] == w.TERMS_A_POST:
        return
    for number in range(post["first_term"], post["end_term"]):
        if term_at(terms, number)["key"] == key:
            return
    term = term_at(terms, post["end_term"])
    term["key"], term["post"], term["kind"], term["start"], term["size"] = key, ends["posts"], kind, start, size
    term["rate"] = term["local_rate"] = rate
    term["lately"] = 0
    post["end_term"] += 1


@helper
def _store(ring: np.ndarray, ends: Any, column: Strings, row: int) -> int:
    start, at = column.offsets[row], ends["text"]
    size = min(column.offsets[row + 1] - start, LONGEST_STORED)
    for index in range(size):
        ring[(at + index) & (w.TEXT_BYTES - 1)] = column.data[start + index]
    ends["text"] += size
    return size


@helper
def _raise_floor(posts: np.ndarray, ends: Any, clock: float) -> int:
    while ends["floor"] < ends["posts"]:
        oldest = post_at(posts, ends["floor"])
        if (
            oldest["clock"] >= clock - WINDOW_S
            and ends["posts"] - ends["floor"] < w.POSTS - w.SPARE_POSTS
            and ends["terms"] - oldest["first_term"] < w.TERMS - w.SPARE_TERMS
            and ends["text"] - oldest["text_at"] < w.TEXT_BYTES - w.SPARE_BYTES
        ):
            break
        ends["floor"] += 1
    return ends["floor"]
