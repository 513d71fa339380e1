"""The terms that get a row, each with its frequency, its MiniLM vector and the features through which it learns."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import wordfreq
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from localevents.text import terms
from localevents.text import words as w
from localevents.text.characters import PICTOGRAPH, character_table, class_of
from scripts.text_models.minilm import MiniLM

WORDS_BY_LANGUAGE = {
    "en": 42_000, "nl": 30_000, "de": 24_000, "es": 20_000, "pt": 20_000, "fr": 20_000, "it": 18_000, "zh": 26_000,
    "ar": 9_000, "ja": 6_000, "ru": 5_000, "tr": 4_000, "id": 4_000, "pl": 4_000, "sv": 3_000, "fi": 3_000,
    "uk": 2_000, "ko": 2_000, "hi": 2_000, "fil": 2_000, "da": 2_000, "nb": 2_000,
}  # fmt: skip
SPECIAL_SHARES = {terms.ANY_NUMBER: 1e-3}
EMOJI_SHARE = 1e-5
HALF_WEIGHT_SHARE = 1e-3  # a word this common counts half in a post's vector (Arora et al.'s smooth inverse frequency)
FEWEST_USES = 3


@dataclass
class Vocabulary:
    """Arrays with one entry for each term. Entry 0 is the unknown term."""

    keys: np.ndarray
    shares: np.ndarray  # of all words, in the term's most common language; 0 if unknown
    vectors: np.ndarray  # centred, and shrunk for common words
    own: np.ndarray  # whether the term may learn what is happening by itself; names may not
    letters: sparse.csr_array  # runs of letters, through which "evacuation" learns from "evacuated"
    word_pairs: np.ndarray  # whether the term is two words

    def find(self, texts: list[str]) -> np.ndarray:
        """The entry of each text that is one known word or pair of words, and otherwise 0."""
        entry = dict(zip(self.keys.tolist(), range(len(self.keys)), strict=True))
        words = w.split_words(pa.array(texts))
        last, lengths = words.offsets[1:] - 1, np.diff(words.offsets)
        keys = terms.term_keys(words)[last, np.where(lengths == 1, terms.WORD, terms.CONTEXT)]
        whole = (lengths == 1) | ((lengths == 2) & (words.flags[last] & w.CHARACTER_PAIR == 0))
        return np.array([entry.get(key, 0) for key in keys.tolist()]) * whole


def build_vocabulary(written: list[str], collected: list[str], minilm: MiniLM) -> Vocabulary:
    shares, sources = _listed_words()
    words = w.split_words(pa.array(written + collected))
    keys = terms.term_keys(words)
    is_written = np.arange(len(keys)) < words.offsets[len(written)]
    characters = words.flags & w.CHARACTER_PAIR != 0
    names = np.isin(keys[:, terms.WORD], _names(words, keys)) & ~np.isin(keys[:, 0], keys[is_written, 0])
    usable = np.column_stack([~names, ~names & (characters | ~np.roll(names, 1)), np.ones_like(names)])

    learners, word_pairs = set(range(1, terms.POST_START)), set()
    for column in (terms.WORD, terms.CONTEXT, terms.ENDING):
        indexes = np.flatnonzero(usable[:, column] & (keys[:, column] > terms.AT_SIGN))
        found, first, inverse, uses = np.unique(
            keys[indexes, column], return_index=True, return_inverse=True, return_counts=True
        )
        written_uses = np.bincount(inverse, is_written[indexes])
        for key, index, used, used_in_written in zip(found.tolist(), indexes[first], uses, written_uses, strict=True):
            if column == terms.CONTEXT and not characters[index]:
                if used + used_in_written >= FEWEST_USES:
                    word_pairs.add(key)
            elif key in sources or used >= FEWEST_USES or used_in_written:
                learners.add(key)
                if key not in sources and column == terms.WORD:
                    _add_collected(key, words, index, used / characters.sum(), shares, sources)

    shares |= SPECIAL_SHARES
    by_frequency = sorted(sources.keys() | learners, key=lambda key: (-shares.get(key, 0), key))
    order = [terms.NO_TERM, *by_frequency, *sorted(word_pairs)]
    share = np.array([shares.get(key, 0) for key in order], np.float32)
    spellings = [max(sources[key], key=sources[key].get) if key in sources else "" for key in order]
    return Vocabulary(
        keys=np.array(order, np.uint64),
        shares=share,
        vectors=_vectors([sources.get(key, {}) for key in order], share, minilm),
        own=np.array([key in learners or key in word_pairs for key in order]),
        letters=_letter_runs(spellings, np.isin(np.array(order, np.uint64), keys[names, terms.WORD])),
        word_pairs=np.arange(len(order)) > len(by_frequency),
    )


def portuguese_words() -> list[str]:
    """Words that are far more common in Portuguese than in English or Spanish, with or without their accents."""
    shares: dict[str, Counter[int]] = {language: Counter() for language in ("pt", "en", "es")}
    for language, counter in shares.items():
        listed = wordfreq.top_n_list(language, WORDS_BY_LANGUAGE[language])
        for word, keys in zip(listed, _hashes(listed), strict=True):
            counter.update(dict.fromkeys(keys, wordfreq.get_frequency_dict(language)[word]))
    listed = [word for word in wordfreq.top_n_list("pt", 10_000) if word.isalpha()]
    return [
        word
        for word, keys in zip(listed, _hashes(listed), strict=True)
        if shares["pt"][keys[0]] > 20 * max(shares["en"][keys[0]], shares["es"][keys[0]], 1e-6)
    ]


def _hashes(texts: list[str]) -> Iterator[list[int]]:
    words = w.split_words(pa.array(texts))
    hashes, offsets = words.hashes.tolist(), words.offsets.tolist()
    return (hashes[offsets[text] : offsets[text + 1]] for text in range(len(texts)))


def _listed_words() -> tuple[dict[int, float], dict[int, dict[str, float]]]:
    """Each term's share of all words, and the texts whose vectors it averages, with their weights."""
    shares: dict[int, float] = {}
    sources: dict[int, dict[str, float]] = defaultdict(dict)
    for language, size in WORDS_BY_LANGUAGE.items():
        frequencies = wordfreq.get_frequency_dict(language)
        listed = Counter({word: frequencies[word] for word in wordfreq.top_n_list(language, size)})
        if language in ("zh", "ja"):
            for word, share in list(listed.items()):
                if len(word) > 1 and not word.isascii():
                    listed.update(dict.fromkeys(word, share))
        in_language: Counter[int] = Counter()
        for (word, share), keys in zip(listed.items(), _hashes(list(listed)), strict=True):
            for key in keys:
                in_language[key] += share
                if len(keys) == 1 or (language in ("zh", "ja") and not word.isascii()):
                    sources[key][word] = max(share, sources[key].get(word, 0))
        shares |= {key: max(share, shares.get(key, 0)) for key, share in in_language.items()}
    emoji = [chr(code) for code in np.flatnonzero(class_of(character_table()) == PICTOGRAPH)]
    for character, [key] in zip(emoji, _hashes(emoji), strict=True):
        if name := unicodedata.name(character, ""):
            shares[key], sources[key] = max(EMOJI_SHARE, shares.get(key, 0)), {name.lower(): 1.0}
    return shares, dict(sources)


def _add_collected(
    key: int, words: w.Words, index: int, share: float, shares: dict[int, float], sources: dict[int, dict[str, float]]
) -> None:
    """Adds a word that no list has. An unlisted pair of characters gets no vector, since its characters have one."""
    if words.flags[index] & w.CHARACTER_PAIR:
        shares[key] = share
        return
    text = w.spelling(words, index).lower().lstrip("#")
    if words.flags[index] & w.EMOJI:
        shares[key], sources[key] = EMOJI_SHARE, {text.strip("[]") or text: 1.0}
    else:
        listed = max(wordfreq.get_frequency_dict(language).get(text, 0) for language in WORDS_BY_LANGUAGE)
        shares[key], sources[key] = max(listed, shares.get(key, 0)), {text: 1.0}


def _names(words: w.Words, keys: np.ndarray) -> np.ndarray:
    """Keys of the words that are mostly hashtags, or capitalised inside a sentence."""
    telling = (words.flags & w.HASHTAG != 0) | (words.flags & (w.SENTENCE_START | w.ALL_CAPS) == 0)
    found, inverse = np.unique(keys[telling, terms.WORD], return_inverse=True)
    as_name = words.flags[telling] & (w.CAPITALISED | w.HASHTAG) != 0
    return found[np.bincount(inverse, as_name) > 0.65 * np.bincount(inverse)]


def _vectors(sources: list[dict[str, float]], shares: np.ndarray, minilm: MiniLM) -> np.ndarray:
    texts = [text for source in sources for text in source]
    weights = np.array([weight for source in sources for weight in source.values()], np.float32)
    mixture = sparse.csr_array((weights, np.arange(len(texts)), np.cumsum([0, *map(len, sources)])))
    vectors = normalize(mixture, "l1") @ minilm.embed(texts)
    known = vectors.any(axis=1)
    vectors -= vectors[known].mean(axis=0)
    vectors *= (known * HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares))[:, None]
    return vectors


def _letter_runs(spellings: list[str], names: np.ndarray) -> sparse.csr_array:
    spelled = [text if text.isalpha() and not name else "" for text, name in zip(spellings, names, strict=True)]
    runs = CountVectorizer(analyzer="char_wb", ngram_range=(4, 5), strip_accents="unicode", min_df=2, dtype=np.float32)
    return sparse.csr_array(normalize(runs.fit_transform(spelled)))
