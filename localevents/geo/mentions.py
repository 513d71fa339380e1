"""Finds the stretches of a post that spell a name in the gazetteer. The longest name wins."""

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper, inlined, kernel
from localevents.geo.lexicon import (
    ABBREVIATION,
    CONJUNCTION,
    CROSSING_WORD,
    DETERMINER,
    HAPPENING,
    LOCATIVE,
    PLACE_LIKE,
    SYMPATHY,
    about,
    cues_of,
)
from localevents.geo.names import (
    ALLOWED,
    BLOCKED,
    LONGEST_NAME,
    QUALIFIER,
    STREET_NAME,
    Names,
    crossing_key,
    find,
    may_begin,
    prefetch_bucket,
    prefetch_entries,
    prefetch_prefix,
)
from localevents.text.characters import absorb
from localevents.text.table import AHEAD
from localevents.text.words import (
    AFTER_COMMA,
    AFTER_PUNCTUATION,
    ALL_CAPS,
    CAPITALISED,
    EMOJI,
    HASHTAG,
    HASHTAG_PART,
    LINK,
    MENTION,
    NUMBER,
    SENTENCE_START,
    Words,
)

MENTION_FOUND = np.dtype(
    [
        ("first", np.int32),  # words, the last excluded
        ("last", np.int32),
        ("start", np.int32),  # bytes
        ("end", np.int32),
        ("low", np.int32),  # entries of the name index
        ("high", np.int32),
        ("traits", np.int32),
        ("rarity", np.float32),  # of its rarest word
        ("odds", np.float32),  # log odds that it names a place here
        ("place", np.int32),  # the likeliest one
        ("lead", np.float32),  # by how much it beats the best place of that name elsewhere
        ("support", np.float32),  # from the post's other names
        ("nearness", np.float32),  # to where the post, its author, the user or the feed is
    ]
)
(
    IN_TAG,  # only part of a hashtag
    BESIDE_HAPPENING,  # in a tag such as #leedsfire or #prayforleeds
    QUALIFIED,  # "Paris" in "Paris, Texas"
    QUALIFIES,  # "Texas" there
    POINTED_AT,  # "in Paris"
    PASSED,  # "from Paris", or a dateline
    CHECKED_IN,  # "@ Paris"
    COMPOUND,  # "Paris Baguette"
    AT_VENUE,  # "Paris hospital", "Paris police", "Paris fire"
    BEFORE_COMMA,
    AFTER_NAME,  # "Washington" in "Oso, Washington", though Oso is too small to be listed
    MEANS_REGION,  # "upstate New York"
    STANDS_FOR_PEOPLE,  # "the White House says"
    IN_REPORT,  # the post has a word for an incident that the word table may not know
    CHOSEN,  # the post is placed by it
) = (1 << bit for bit in range(15))

NOT_WORDS = MENTION | LINK | EMOJI
CASELESS = 0xD6  # in UTF-8, Hebrew and all later scripts begin with this byte or a higher one
LONG_NAME = 3  # words, which do not come together by chance
MOST_MENTIONS = 24  # in one post
LONGEST_ABBREVIATION = 3  # bytes; a full stop after a longer word ends a name, unless the lexicon lists the word
# A commoner word is not put to the recogniser, unless it is well known as a place: that spares most of the work.
_EVERYDAY_RARITY, _EVERYDAY_CAPITALISED_RARITY = 4.3, 2.8
_MOST_STREETS = 32  # of one name, that are tried in a crossing
_MOST_JOINING_WORDS = 3  # "esquina con la"
_LONGEST_TAG = 32  # bytes
_UNDERSCORE, _DOT = b"_."


def find_mentions(names: Names, lexicon: Names, words: Words, rarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every possible mention. Post i has those from `offsets[i]` to `offsets[i + 1]`."""
    mentions, offsets = np.empty(len(words.hashes), MENTION_FOUND), np.zeros(len(words.offsets), np.int32)
    _find(names, lexicon, words, rarity, mentions, offsets)
    return mentions[: offsets[-1]], offsets


@kernel
def _find(
    names: Names,
    lexicon: Names,
    words: Words,
    rarity: np.ndarray,
    mentions: np.ndarray,
    offsets: np.ndarray,
) -> None:
    count = 0
    for post in range(len(offsets) - 1):
        at, end = int(words.offsets[post]), int(words.offsets[post + 1])
        named_until = -1
        _prefetch_names(names, words.hashes, at, end)
        while at < end and count - offsets[post] < MOST_MENTIONS:
            flags, key, last = words.flags[at], words.hashes[at], at + 1
            # Without branches, since most words end here, and the processor cannot guess which.
            is_lone = (at != named_until) & (flags & (HASHTAG | HASHTAG_PART) == 0)
            is_everyday = is_lone & _is_everyday(words, rarity, at, end)
            is_dull = is_everyday & ~(may_begin(names.notable, key) | may_begin(lexicon.notable, key))
            may_go_on = (last < end) & may_begin(names.prefixes, mix(key, words.hashes[min(last, end - 1)]))
            is_possible = (flags & HASHTAG != 0) | (may_begin(names.prefixes, key) & (may_go_on | ~is_dull))
            if (flags & NOT_WORDS != 0) | ~is_possible:
                at += 1
                continue
            start, stop, traits = int(words.starts[at]), 0, IN_TAG if flags & HASHTAG_PART else 0
            if may_go_on:
                last, low, high = _longest(names, lexicon, words, at, end)
            else:
                low, high = (0, 0) if flags & NUMBER else find(names, key)
            if low < high and max(names.entries[low]["form"], names.entries[high - 1]["form"]) >= STREET_NAME:
                last, low, high = _with_crossing(names, lexicon, words, last, end, low, high)
            if low == high and flags & HASHTAG and not about(lexicon, words.hashes[at])["cues"]:
                low, high, start, stop = _beside_happening(names, lexicon, words, at)
                traits = IN_TAG | BESIDE_HAPPENING
            if low == high or _overlaps_longer(names, lexicon, words, at, last, end):
                at += 1
                continue
            form = names.entries[low]["form"]
            is_doubted = form == QUALIFIER or (is_everyday and about(lexicon, key)["place"] < PLACE_LIKE)
            if last == at + 1 and is_lone and form != ALLOWED and is_doubted:
                at += 1
                continue
            if flags & HASHTAG:
                while last < end and words.flags[last] & HASHTAG_PART:
                    last += 1
            mark_before = words.text.data[start - 1] if start > words.text.offsets[post] else 0
            mark_after = words.text.data[words.ends[last - 1]] if last < end else 0
            if mark_before == _UNDERSCORE or mark_after == _UNDERSCORE:  # "#rain_in_Leeds"
                traits |= IN_TAG
            is_domain = mark_before == _DOT and not flags & (CAPITALISED | HASHTAG) and words.text.data[start] < 0x80
            if form != BLOCKED and not is_domain:
                mention = mentions[count]
                mention["first"], mention["last"], mention["low"], mention["high"] = at, last, low, high
                mention["start"], mention["end"], mention["traits"] = start, stop or words.ends[last - 1], traits
                count, named_until = count + 1, last
            at = last
        offsets[post + 1] = count


@inlined
def _is_everyday(words: Words, rarity: np.ndarray, at: int, end: int) -> bool:
    flags = words.flags[at]
    is_common = rarity[at] < (_EVERYDAY_CAPITALISED_RARITY if flags & CAPITALISED else _EVERYDAY_RARITY)
    is_plain = (words.text.data[words.starts[at]] < CASELESS) & (flags & ALL_CAPS == 0)
    return is_common & is_plain & ((at + 1 == end) | (words.flags[min(at + 1, end - 1)] & AFTER_COMMA == 0))


@inlined
def _prefetch_names(names: Names, hashes: np.ndarray, begin: int, end: int) -> None:
    for at in range(begin, min(end, len(hashes) - 2 * AHEAD - 1)):
        near, far = hashes[at + AHEAD], hashes[at + 2 * AHEAD]
        prefetch_prefix(names.prefixes, far)
        prefetch_prefix(names.prefixes, mix(far, hashes[at + 2 * AHEAD + 1]))
        prefetch_bucket(names, far)
        prefetch_entries(names, near)


@helper
def _longest(names: Names, lexicon: Names, words: Words, first: int, end: int) -> tuple[int, int, int]:
    """The end of the longest name that begins at a word, and its entries."""
    flags, key = words.flags[first], words.hashes[first]
    last, low, high = first + 1, 0, 0
    if flags & NOT_WORDS:
        return last, low, high
    if not flags & NUMBER:
        low, high = find(names, key)
    for at in range(first + 1, min(end, first + LONGEST_NAME)):
        following = words.flags[at]
        if following & (NOT_WORDS | HASHTAG | AFTER_COMMA):
            break
        if (following ^ flags) & HASHTAG_PART:
            break
        is_initial = words.ends[at] - words.starts[at] == words.ends[at - 1] - words.starts[at - 1] == 1
        if is_initial and not following & CAPITALISED and words.starts[at] - words.ends[at - 1] > 1:
            break  # "the U.S. a year ago"
        is_cut = following & SENTENCE_START and words.ends[at - 1] - words.starts[at - 1] > LONGEST_ABBREVIATION
        if is_cut and not cues_of(lexicon, words.hashes[at - 1]) & ABBREVIATION:
            break
        key = mix(key, words.hashes[at])
        if not may_begin(names.prefixes, key):
            break
        longer_low, longer_high = find(names, key)
        if longer_low < longer_high:
            last, low, high = at + 1, longer_low, longer_high
    return last, low, high


@helper
def _overlaps_longer(names: Names, lexicon: Names, words: Words, first: int, last: int, end: int) -> bool:
    """Whether a longer name begins inside this one, as "Calle de Toledo" does in La Calle."""
    is_longer, length = False, words.ends[last - 1] - words.starts[first]
    for at in range(first + 1, last):
        beyond = _longest(names, lexicon, words, at, end)[0]
        is_longer |= beyond > last and words.ends[beyond - 1] - words.starts[at] > length
    return is_longer


@helper
def _with_crossing(
    names: Names, lexicon: Names, words: Words, last: int, end: int, low: int, high: int
) -> tuple[int, int, int]:
    """Lengthens a street to "Pratt & Light", "Pratt at Light" or "Pratt esquina con Light" where those streets meet."""
    for at in range(last, min(end, last + _MOST_JOINING_WORDS + 1)):
        if at > last or words.flags[at] & AFTER_PUNCTUATION:
            beyond, other_low, other_high = _longest(names, lexicon, words, at, end)
            for one in range(max(low, high - _MOST_STREETS), high):  # stems come last
                for other in range(max(other_low, other_high - _MOST_STREETS), other_high):
                    found = find(names, crossing_key(names.entries[one]["place"], names.entries[other]["place"]))
                    if found[0] < found[1]:
                        return beyond, found[0], found[1]
        if not cues_of(lexicon, words.hashes[at]) & (CONJUNCTION | LOCATIVE | CROSSING_WORD | DETERMINER * (at > last)):
            break
    return last, low, high


@helper
def _beside_happening(names: Names, lexicon: Names, words: Words, tag: int) -> tuple[int, int, int, int]:
    """The entries and bytes of the name in a tag such as #leedsfire, #floodleeds or #prayforleeds."""
    start, end = words.starts[tag] + 1, int(words.ends[tag])
    if end - start <= _LONGEST_TAG:
        head = absorb(FNV_BASIS, words.text.data[start] | 0x20)
        for cut in range(start + 2, end - 1):
            head = absorb(head, words.text.data[cut - 1] | 0x20)
            leads = cut - start > 3 and may_begin(lexicon.notable, mix(head, 0))
            leads = leads and about(lexicon, mix(head, 0))["cues"] & (HAPPENING | SYMPATHY) != 0
            if leads or may_begin(names.prefixes, mix(head, 0)):
                tail = FNV_BASIS
                for at in range(cut, end):
                    tail = absorb(tail, words.text.data[at] | 0x20)
                if may_begin(lexicon.notable, mix(tail, 0)) and about(lexicon, mix(tail, 0))["cues"] & HAPPENING:
                    low, high = find(names, mix(head, 0))
                    if low < high:
                        return low, high, start, cut
                low, high = find(names, mix(tail, 0)) if leads and end - cut > 2 else (0, 0)
                if low < high:
                    return low, high, cut, end
    return 0, 0, 0, 0
