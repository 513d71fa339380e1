"""The clustering method, run only on posts that have a bursty keyword.

Çınar's thesis, section 4.3.
"""

from collections.abc import Iterator

import numpy as np

from localevents.topics.corpus import Corpus
from localevents.topics.methods.clustering import growing_clusters
from localevents.topics.methods.keyword import bursty_cells
from localevents.topics.topic import Candidate


def find(corpus: Corpus) -> Iterator[Candidate]:
    usage = corpus.usage
    bursty = np.zeros(len(usage.counts), bool)
    bursty[bursty_cells(corpus)] = True
    return growing_clusters(corpus, np.unique(usage.rows[np.repeat(bursty, usage.counts)]))
