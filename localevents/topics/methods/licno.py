"""Users and posts as a graph, with hidden links between similar texts. An unusually large component is an event.

Saravanou, Katakis, Valkanas, Kalogeraki and Gunopulos, "Revealing the Hidden Links in Content Networks".
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.text.words import split_words
from localevents.topics.corpus import Corpus, number
from localevents.topics.methods.clustering import chains
from localevents.topics.topic import Candidate
from localevents.topics.vectors import components, groups_of, recent_cosines

SIMILARITY = 0.3
VERY_LARGE = 2.0  # standard deviations above the round's mean size; a smaller component can only extend an event
FEWEST_POSTS = 2


def find(corpus: Corpus) -> Iterator[Candidate]:
    labels = number(_snapshot_components(corpus))
    sizes = _sizes(corpus, labels)
    deviations = _deviations(sizes, corpus.rounds[np.unique(labels, return_index=True)[1]])
    large = [group for group in groups_of(labels, FEWEST_POSTS) if sizes[labels[group[0]]] >= FEWEST_POSTS]
    for chain in chains(corpus, large, memory=1):
        parts = labels[[large[part][0] for part in chain]]
        very_large = parts[deviations[parts] > VERY_LARGE]
        if len(very_large):
            yield Candidate(np.sort(np.concatenate([large[part] for part in chain])), sizes[very_large].sum())


def _snapshot_components(corpus: Corpus) -> np.ndarray:
    """Each post's component in its round's graph. Edges are "wrote", "answers" and "is similar to"."""
    count, rounds = len(corpus.posts), corpus.rounds
    rows = np.arange(count)
    users = count + number(corpus.voices.authors.astype(np.int64) * count + rounds)
    similar = (recent_cosines(corpus.cautious_vectors, corpus.round_starts[rounds]) >= SIMILARITY).nonzero()
    answered = _answered(corpus)
    answers = np.flatnonzero((answered >= 0) & (rounds[answered] == rounds))
    these, those = np.concatenate([rows, similar[0], answers]), np.concatenate([users, similar[1], answered[answers]])
    return components(these, those, 2 * count)[:count]


def _answered(corpus: Corpus) -> np.ndarray:
    """The row that each post replies to or reposts, or else one in its round by the account it mentions, or -1."""
    posts = corpus.posts
    parents = pc.index_in(pc.coalesce(posts["reply_to"], posts["repost_of"]), corpus.ids)
    handles = split_words(pc.binary_join_element_wise("@", pc.utf8_ltrim(posts["author"].fill_null("_"), "@"), ""))
    authors = np.append(handles.hashes, np.uint64(1))[handles.offsets[:-1]]
    in_round = corpus.rounds.astype(np.uint64)
    mentioned = pc.index_in(pa.array(corpus.traits.mention + in_round), pa.array(authors + in_round))
    return pc.coalesce(parents, mentioned).fill_null(-1).to_numpy()


def _sizes(corpus: Corpus, labels: np.ndarray) -> np.ndarray:
    """In voices, so that one busy account is not a large component."""
    return corpus.voices.per_group(np.append(0, np.cumsum(np.bincount(labels))), np.argsort(labels, kind="stable"))


def _deviations(sizes: np.ndarray, rounds: np.ndarray) -> np.ndarray:
    count = np.bincount(rounds)[rounds]
    excess = sizes - np.bincount(rounds, sizes)[rounds] / count
    return excess / np.sqrt(np.bincount(rounds, excess**2)[rounds] / count + 1e-9)
