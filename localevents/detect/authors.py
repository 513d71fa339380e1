"""Who wrote each post, and what the user has said of them: trusted, or muted."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import hash_strings
from localevents.settings import DetectionSettings


class Authors(NamedTuple):
    """A row for each post."""

    keys: np.ndarray  # 0 where there is no author
    trusted: np.ndarray
    muted: np.ndarray


class Lists:
    def __init__(self, settings: DetectionSettings) -> None:
        self._trusted, self._muted = (
            author_keys(pa.array(names, pa.string())) for names in (settings.trusted_authors, settings.muted_authors)
        )
        self._muted_words = "|".join(_whole(phrase) for phrase in settings.muted_words if phrase.strip())

    def apply(self, posts: pa.Table) -> Authors:
        keys = author_keys(posts["author"])
        trusted, muted = flags(posts["trusted"]) | _among(keys, self._trusted), _among(keys, self._muted)
        if self._muted_words:
            muted |= flags(pc.match_substring_regex(posts["text"], self._muted_words, ignore_case=True))
        return Authors(keys, trusted & ~muted, muted)


def author_keys(names: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """One person is one key, in any letter case and with or without an @."""
    return hash_strings(pc.utf8_lower(pc.ascii_ltrim(pc.ascii_trim_whitespace(names), "@")))


def flags(column: pa.ChunkedArray) -> np.ndarray:
    return np.zeros(len(column), bool) if column.null_count == len(column) else column.fill_null(False).to_numpy()


def _among(keys: np.ndarray, listed: np.ndarray) -> np.ndarray:
    return np.isin(keys, listed) & (keys != 0) if len(listed) else np.zeros(len(keys), bool)


def _whole(phrase: str) -> str:
    """A pattern for the phrase as whole words, except in scripts that have no spaces."""
    edge = r"[^\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\pN]"
    words = r"\s+".join(map(re.escape, phrase.split()))
    return words if max(phrase) >= "\u0e00" else f"(?:^|{edge}){words}(?:$|{edge})"
