"""Splits posts into words, in any script, in one pass over their UTF-8."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import FNV_BASIS, Strings, mix, strings
from localevents.compiled import helper, inlined, kernel
from localevents.text.characters import (
    CAPITAL,
    COMMA,
    DIGIT,
    LETTER,
    PICTOGRAPH,
    SECOND_SHIFT,
    SILENT,
    SPACE,
    STOP,
    UNSPACED,
    absorb,
    character_table,
    class_of,
    folded,
    peek,
)

CAPITALISED = 1 << 0  # begins with a capital
ALL_CAPS = 1 << 1  # two or more capitals and no small letter
HASHTAG = 1 << 2  # the whole tag; its span includes the "#" and its hash does not
HASHTAG_PART = 1 << 3  # "#BostonMarathon" is followed by "Boston" and "Marathon"
MENTION = 1 << 4  # the hash includes the "@", so that "@london" is not "london"
LINK = 1 << 5
NUMBER = 1 << 6  # "12", "3.5" and "10:30", but not "5th" or "A10"
EMOJI = 1 << 7  # emoticons too; a run of the same one is one word
CHARACTER_PAIR = 1 << 8  # overlapping pairs in scripts without spaces, or a character that stands alone
SENTENCE_START = 1 << 9  # carries on past mentions, links and emoji to the first real word
AFTER_COMMA = 1 << 10
AFTER_AT = 1 << 11  # "@ Venue"
AFTER_PUNCTUATION = 1 << 12  # any mark but a hyphen or an apostrophe stands before it
EXCLAIMED = 1 << 13  # the last word before a "!"
ASKED = 1 << 14  # the last word before a "?"

_AT, _HASH, _DOT, _COLON, _COMMA, _SLASH, _APOSTROPHE, _HYPHEN, _UNDERSCORE = b"@#.:,/'-_"
_EXCLAMATION, _QUESTION, _OPEN_BRACKET, _CLOSE_BRACKET, _N, _T, _W = b"!?[]ntw"
_FIRST_FLAG_LETTER, _LAST_FLAG_LETTER = 0x1F1E6, 0x1F1FF
_LONGEST_HOST = 60
_LONGEST_MOUTH = 20
_LONGEST_EMOJI_CODE = 40

# What ends a bare domain. Without those that mostly follow a full stop whose space was left out: "in", "is", "so".
_TOP_DOMAINS = (
    "com org net gov edu mil int info biz news social app dev blog online site xyz media club town city live tv fm "
    "io co eu cat eus gal scot wales nyc berlin london paris ae ar at au be bg br ca ch cl cn cz de dk ec ee es fi fr "
    "gr gy hk hr hu id ie il ir it jp ke kr li lt lu lv ly mc mx ng nl nz pe ph pk pl pt ro rs ru se sg sk th tr tw "
    "ua uk us uy ve vn za"
)
_PACKED_TOP_DOMAINS = np.array(sorted(int.from_bytes(domain.encode()) for domain in _TOP_DOMAINS.split()))
_LONGEST_TOP_DOMAIN = 7

_FACES = [eyes + nose + mouth for eyes in ":;=" for nose in ("-", "'", "") for mouth in ")(][dpo/\\|*s$@"]
_EMOTICONS = [*_FACES, "(:", "(;", "<3", "</3", "-_-", "-__-", "-.-", "^_^", "^.^", "^^", ">.<", ">_<"]
_PACKED_EMOTICONS = np.array(sorted(int.from_bytes(face.encode()) for face in _EMOTICONS))
_BEGINS_EMOTICON = np.isin(np.arange(128), [ord(face[0]) for face in _EMOTICONS])


class Words(NamedTuple):
    """Post i has the words `offsets[i]` to `offsets[i + 1]`. `starts` and `ends` are byte positions in `text.data`.

    A hash is of the word without case or accents, and with a letter that comes three times or more cut to two.
    It is the same in every version. Hyphens and apostrophes part words, except in "n't".
    """

    text: Strings
    offsets: np.ndarray
    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    flags: np.ndarray


def split_words(texts: pa.Array | pa.ChunkedArray) -> Words:
    text = strings(texts)
    most = int(text.offsets[-1] - text.offsets[0])  # a word a byte; pages that are never written cost nothing
    offsets = np.zeros(len(texts) + 1, np.int32)
    columns = [np.empty(most, dtype) for dtype in (np.uint64, np.int32, np.int32, np.uint16)]
    _split(character_table(), Words(text, offsets, *columns))
    return Words(text, offsets, *(column[: offsets[-1]] for column in columns))


def spelling(words: Words, index: int) -> str:
    """A word as it was written."""
    return words.text.data[words.starts[index] : words.ends[index]].tobytes().decode(errors="replace")


@kernel
def _split(table: np.ndarray, words: Words) -> None:
    data = words.text.data
    count = 0
    for post in range(len(words.offsets) - 1):
        at, end = int(words.text.offsets[post]), int(words.text.offsets[post + 1])
        first, context = count, SENTENCE_START
        while at < end:
            entry, after = peek(table, data, at, end)
            kind, word = class_of(entry), count
            if kind == SPACE or kind == SILENT:  # noqa: SIM109
                at = after
                continue
            if kind >= DIGIT:
                after = _word(table, words, count, at, end)
                count += 1
            elif kind == UNSPACED:
                count, after = _pairs(table, words, count, at, end)
            elif kind == PICTOGRAPH:
                count, after = _emoji(table, words, count, at, end)
            else:
                joined = count > first and words.ends[count - 1] == at and not words.flags[count - 1] & CHARACTER_PAIR
                count, after = _marked_word(table, words, count, at, end, joined)
            if count > word:
                words.flags[word] |= context
                context &= SENTENCE_START if words.flags[word] & (MENTION | LINK | EMOJI) else 0
            else:
                context = _punctuate(words, first, count, entry, at, context)
            at = after
        words.offsets[post + 1] = count


@helper
def _put(words: Words, index: int, state: np.uint64, start: int, end: int, flags: int) -> None:
    slot = np.uint64(index)
    words.hashes[slot], words.starts[slot], words.ends[slot], words.flags[slot] = mix(state, 0), start, end, flags


@inlined
def _punctuate(words: Words, first: int, count: int, entry: int, at: int, context: int) -> int:
    """What a mark says of the next word. "!" and "?" also flag the word before."""
    mark = folded(entry)
    if mark == _APOSTROPHE or mark == _HYPHEN:  # noqa: SIM109
        return context
    if count > first:
        words.flags[count - 1] |= EXCLAIMED if mark == _EXCLAMATION else ASKED if mark == _QUESTION else 0
    after_initial = mark == _DOT and count > first and words.starts[count - 1] == at - 1  # "U.S. Route 1"
    if class_of(entry) == STOP and not after_initial:
        context |= SENTENCE_START
    return context | AFTER_PUNCTUATION | (AFTER_COMMA if class_of(entry) == COMMA else AFTER_AT if mark == _AT else 0)


@inlined
def _word(table: np.ndarray, words: Words, index: int, start: int, end: int) -> int:
    """Writes the word, number or link that begins at `start`, and returns where it ends."""
    data = words.text.data
    state, at = FNV_BASIS, start
    capitals = letters = last = before_last = flags = 0
    while True:
        entry, after = peek(table, data, at, end)
        kind, character = class_of(entry), folded(entry)
        if kind >= DIGIT:
            if character != last or character != before_last or kind == DIGIT:
                state = absorb(state, character)
            if entry >> SECOND_SHIFT:
                state = absorb(state, entry >> SECOND_SHIFT)
            flags |= CAPITALISED * ((kind == CAPITAL) & (at == start))
            capitals += kind == CAPITAL
            letters += kind >= LETTER
            before_last, last = last, character
        elif kind == SPACE:
            break
        elif kind != SILENT:
            following, beyond = peek(table, data, after, end)
            if character == _APOSTROPHE and last == _N and folded(following) == _T:
                if class_of(peek(table, data, beyond, end)[0]) >= LETTER:
                    break
            elif character != _DOT and character != _COLON and character != _COMMA and character != _HYPHEN:
                break
            elif not letters and character != _HYPHEN and class_of(following) == DIGIT:
                state = absorb(state, character)
            else:
                stop = _link_end(data, start, at, end) if letters or character == _HYPHEN else 0
                if stop:
                    return _link(words, index, start, stop)
                break
        at = after
    flags |= NUMBER if not letters else ALL_CAPS if capitals == letters > 1 else 0
    _put(words, index, state, start, at, flags)
    return at


@helper
def _link_end(data: np.ndarray, start: int, at: int, end: int) -> int:
    """Where the link ends that the mark at `at` makes of the word before it, or 0 if it makes none.

    A link is "http://…", "www.…", "host.tld/…" or a bare domain such as "leeds-live.co.uk".
    """
    if data[at] == _COLON:
        has_scheme = at + 2 < end and data[at + 1] == _SLASH and data[at + 2] == _SLASH
        return _path_end(data, at, end) if has_scheme else 0
    is_www = at - start == 3 and data[start] | 0x20 == data[start + 1] | 0x20 == data[start + 2] | 0x20 == _W
    if is_www and data[at] == _DOT:
        return _path_end(data, at, end)
    last_label, stop = _host(data, at, end)
    if not last_label or stop - last_label < 2:
        return 0
    packed = 0
    for position in range(last_label, stop):
        if not 0x61 <= data[position] <= 0x7A:
            return 0
        packed = packed << 8 | int(data[position])
    if stop < end and data[stop] == _SLASH:
        return _path_end(data, stop, end)
    if stop - last_label > _LONGEST_TOP_DOMAIN or (stop < end and 0xC3 <= data[stop] <= 0xC5):  # an accent follows
        return 0
    return stop if last_label - start > 2 and _is_among(_PACKED_TOP_DOMAINS, packed) else 0


@helper
def _host(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Where the last label of a host name that goes on at `at` begins, or 0 if no dot follows, and where it ends."""
    last_label, end = 0, min(end, at + _LONGEST_HOST)
    while at < end:
        goes_on = at + 1 < end and _is_alphanumeric(data[at + 1])
        if data[at] == _DOT and goes_on:
            last_label = at + 1
        elif not _is_alphanumeric(data[at]) and not (data[at] == _HYPHEN and goes_on):
            break
        at += 1
    return last_label, at


@helper
def _is_alphanumeric(byte: int) -> bool:
    return 0x30 <= byte <= 0x39 or 0x61 <= byte | 0x20 <= 0x7A


@helper
def _path_end(data: np.ndarray, at: int, end: int) -> int:
    while at < end and 0x20 < data[at] < 0x7F:
        at += 1
    return at


@helper
def _link(words: Words, index: int, start: int, at: int) -> int:
    data = words.text.data
    state = FNV_BASIS
    for position in range(start, at):
        state = absorb(state, data[np.uint64(position)])
    _put(words, index, state, start, at, LINK)
    return at


@helper
def _pairs(table: np.ndarray, words: Words, count: int, start: int, end: int) -> tuple[int, int]:
    entry, at = peek(table, words.text.data, start, end)
    first = count
    while True:
        following, after = peek(table, words.text.data, at, end)
        state = absorb(FNV_BASIS, folded(entry))
        if class_of(following) != UNSPACED:
            break
        _put(words, count, absorb(state, folded(following)), start, after, CHARACTER_PAIR)
        count, entry, start, at = count + 1, following, at, after
    if count == first:
        _put(words, count, state, start, at, CHARACTER_PAIR)
        count += 1
    return count, at


@helper
def _emoji(table: np.ndarray, words: Words, count: int, start: int, end: int) -> tuple[int, int]:
    """Skin tones and joiners are silent, so every variant of an emoji is the same word. A flag is two letters."""
    entry, at = peek(table, words.text.data, start, end)
    state = absorb(FNV_BASIS, folded(entry))
    half_a_flag = _FIRST_FLAG_LETTER <= folded(entry) <= _LAST_FLAG_LETTER
    while True:
        following, after = peek(table, words.text.data, at, end)
        if half_a_flag and _FIRST_FLAG_LETTER <= folded(following) <= _LAST_FLAG_LETTER:
            state, half_a_flag, entry = absorb(state, folded(following)), False, -1
        elif following != entry and class_of(following) != SILENT:
            break
        at = after
    _put(words, count, state, start, at, EMOJI)
    return count + 1, at


@helper
def _marked_word(table: np.ndarray, words: Words, count: int, start: int, end: int, joined: bool) -> tuple[int, int]:
    """The hashtag, mention or emoticon that a mark begins, if any. `joined` says that a word touches the mark."""
    entry, after = peek(table, words.text.data, start, end)
    mark = folded(entry)
    following = peek(table, words.text.data, after, end)[0]
    if mark == _HASH and class_of(following) >= DIGIT:
        return _hashtag(table, words, count, start, after, end)
    begins_name = class_of(following) >= DIGIT or class_of(following) == UNSPACED or folded(following) == _UNDERSCORE
    if mark == _AT and begins_name and not joined:
        return count + 1, _mention(table, words, count, start, after, end)
    if mark == _OPEN_BRACKET and class_of(following) == UNSPACED:
        return _named_emoji(table, words, count, start, after, end)
    if mark == _COLON and (not joined or words.flags[count - 1] & EMOJI):
        stop = _emoji_code(words, count, start, after, end)
        if stop:
            return count + 1, stop
    if mark < 128 and _BEGINS_EMOTICON[mark]:
        return _emoticon(table, words, count, start, after, end)
    return count, after


@helper
def _hashtag(table: np.ndarray, words: Words, count: int, start: int, body: int, end: int) -> tuple[int, int]:
    data = words.text.data
    parts, part, at, previous = count + 1, body, body, SPACE
    while True:
        entry, after = peek(table, data, at, end)
        kind = class_of(entry)
        if kind != SILENT:
            if kind < DIGIT:
                break
            new_word = kind == CAPITAL and (previous == LETTER or class_of(peek(table, data, after, end)[0]) == LETTER)
            if at > part and (new_word or (kind == DIGIT) != (previous == DIGIT)):
                _word(table, words, parts, part, at)
                parts, part = parts + 1, at
            previous = kind
        at = after
    if parts > count + 1:
        _word(table, words, parts, part, at)
        parts += 1
    _word(table, words, count, body, at)
    words.starts[count] = start
    words.flags[count] |= HASHTAG
    for index in range(count + 1, parts):
        words.flags[index] |= HASHTAG_PART
    return parts, at


@helper
def _mention(table: np.ndarray, words: Words, index: int, start: int, at: int, end: int) -> int:
    """Takes in the host of "@ann@example.social" and "@visit-leeds.bsky.social"."""
    state = absorb(FNV_BASIS, _AT)
    unspaced = class_of(peek(table, words.text.data, at, end)[0]) == UNSPACED
    while True:
        entry, after = peek(table, words.text.data, at, end)
        character = folded(entry)
        if character == _DOT or character == _AT or character == _HYPHEN:  # noqa: SIM109
            following = class_of(peek(table, words.text.data, after, end)[0])
            is_plain = following == LETTER or (following == DIGIT and character == _HYPHEN)
            if not is_plain and not _host(words.text.data, after, end)[0]:
                break
        elif not (class_of(entry) >= DIGIT or character == _UNDERSCORE or (unspaced and class_of(entry) == UNSPACED)):
            break
        state, at = absorb(state, character), after
    _put(words, index, state, start, at, MENTION)
    return at


@helper
def _emoji_code(words: Words, index: int, start: int, body: int, end: int) -> int:
    """Writes a custom emoji such as ":leeds:" and returns where it ends, or 0 if there is none."""
    data, state, has_letter = words.text.data, absorb(FNV_BASIS, _COLON), False
    for at in range(body, min(end, body + _LONGEST_EMOJI_CODE)):
        if data[at] == _COLON and has_letter and at > body + 1:
            _put(words, index, state, start, at + 1, EMOJI)
            return at + 1
        if not _is_alphanumeric(data[at]) and data[at] != _UNDERSCORE and (data[at] != _HYPHEN or at == body):
            break
        state, has_letter = absorb(state, data[at] | 0x20), has_letter or data[at] > 0x40
    return 0


@helper
def _named_emoji(table: np.ndarray, words: Words, count: int, start: int, body: int, end: int) -> tuple[int, int]:
    """Weibo writes an emoji as its name in brackets: "[泪]"."""
    state, at = absorb(FNV_BASIS, _OPEN_BRACKET), body
    for _ in range(4):
        entry, at = peek(table, words.text.data, at, end)
        if folded(entry) == _CLOSE_BRACKET:
            _put(words, count, state, start, at, EMOJI)
            return count + 1, at
        if class_of(entry) != UNSPACED:
            break
        state = absorb(state, folded(entry))
    return count, body


@helper
def _emoticon(table: np.ndarray, words: Words, count: int, start: int, second: int, end: int) -> tuple[int, int]:
    """The longest emoticon that no letter or digit follows. Its nose and a repeated mouth are dropped."""
    data = words.text.data
    packed, state, at, stop = 0, FNV_BASIS, start, second
    for length in range(1, 5):
        entry, at = peek(table, data, at, end)
        if class_of(entry) == SPACE or folded(entry) >= 128:
            break
        packed = packed << 8 | folded(entry)
        if length != 2 or folded(entry) != _HYPHEN:
            state = absorb(state, folded(entry))
        if length > 1 and _is_among(_PACKED_EMOTICONS, packed):
            beyond = at
            following, after = peek(table, data, beyond, end)
            while following == entry and beyond < at + _LONGEST_MOUTH:
                beyond = after
                following, after = peek(table, data, beyond, end)
            if class_of(following) < DIGIT:
                _put(words, count, state, start, beyond, EMOJI)
                stop = beyond
    return count + (stop > second), stop


@helper
def _is_among(ordered: np.ndarray, packed: int) -> bool:
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < packed else (low, middle)
    return ordered[low] == packed
