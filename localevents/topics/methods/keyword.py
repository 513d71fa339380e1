"""Words whose tf-idf jumps from one round to the next.

Çınar's thesis on event detection in social media with S-Store, section 4.1.
"""

from collections.abc import Iterator

import numpy as np

from localevents.topics.bursts import FEWEST_VOICES
from localevents.topics.corpus import Corpus
from localevents.topics.topic import Candidate

LEAST_RISE = 1.6
LEAST_SURPRISE = 2.5  # against the word's whole past: most rises are only a return from a quiet round


def find(corpus: Corpus) -> Iterator[Candidate]:
    usage = corpus.usage
    now, before = tf_idf(corpus)
    gain = (now - before) * _round_sizes(corpus)[usage.rounds]
    cells = bursty_cells(corpus)
    for cell in cells[usage.surprise[cells] >= LEAST_SURPRISE].tolist():
        yield Candidate(usage.posts_in(cell), gain[cell])


def tf_idf(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's tf-idf, and its term's in the round before, or 0. The idf is over this round and that one."""
    usage, sizes = corpus.usage, _round_sizes(corpus)
    continues = (np.diff(usage.terms, prepend=-1) == 0) & (np.diff(usage.rounds, prepend=-1) == 1)
    two_rounds = sizes + np.append(0, sizes[:-1])
    idf = np.log(two_rounds[usage.rounds] / (usage.counts + np.roll(usage.counts, 1) * continues))
    now = usage.counts / sizes[usage.rounds] * idf
    return now, np.roll(now, 1) * continues


def bursty_cells(corpus: Corpus, least_rise: float = LEAST_RISE, fewest_voices: float = FEWEST_VOICES) -> np.ndarray:
    """The thesis asks a least tf-idf of a new word. That depends on the round's size, so this asks for voices."""
    now, before = tf_idf(corpus)
    return np.flatnonzero((now >= least_rise * before) & (corpus.usage.voices >= fewest_voices))


def _round_sizes(corpus: Corpus) -> np.ndarray:
    return np.diff(corpus.matrix.indptr[corpus.round_starts])
