"""The worked example in section 4.4 of Çınar's thesis."""

from datetime import timedelta

import numpy as np
import pytest

from localevents.columns import post_table
from localevents.records import Post
from localevents.simulation.city import MONDAY
from localevents.topics.corpus import build_corpus
from localevents.topics.leaders import follow_leaders
from localevents.topics.methods import clustering, keyword
from localevents.topics.vectors import groups_of

ROUNDS = [
    ["kobe shot", "caramel tasty"],
    ["kobe shot", "kobe layup", "concert great", "kobe night", "concert rock"],
    ["kobe best", "concert end", "kobe video", "dance good"],
]


@pytest.fixture(scope="module")
def corpus():
    posts = [(MONDAY + timedelta(minutes=6 * number), text) for number, texts in enumerate(ROUNDS) for text in texts]
    table = post_table([Post(id=f"t{n}", author=f"a{n}", time=time, text=text) for n, (time, text) in enumerate(posts)])
    return build_corpus(table, 360, stop_rarity=0)


def names(corpus):
    return [
        (int(r) + 1, corpus.spelling(term)) for term, r in zip(corpus.usage.terms, corpus.usage.rounds, strict=True)
    ]


def numbered(groups):
    return [(group + 1).tolist() for group in groups]


def test_table_4_2_tf_idf(corpus):
    now, before = keyword.tf_idf(corpus)
    assert dict(zip(names(corpus), now.round(3).tolist(), strict=True)) == {
        **{(1, word): 0.347 for word in ("kobe", "shot", "caramel", "tasty")},
        **{(2, word): 0.264 for word in ("layup", "rock", "great", "night")},
        **{(3, word): 0.361 for word in ("best", "end", "dance", "good", "video")},
        (2, "kobe"): 0.376,
        (2, "shot"): 0.195,
        (2, "concert"): 0.389,
        (3, "kobe"): 0.32,
        (3, "concert"): 0.224,
    }
    rates = {name: round(a / b, 2) for name, a, b in zip(names(corpus), now, before, strict=True) if b}
    # The table prints 1.05 for "kobe" in round 2, but its own 0.376 and 0.347 give 1.08.
    assert rates == {(2, "kobe"): 1.08, (2, "shot"): 0.56, (3, "kobe"): 0.85, (3, "concert"): 0.58}


def test_table_4_2_bursty_words(corpus):
    cells = keyword.bursty_cells(corpus, least_rise=1.05, fewest_voices=2)
    assert [names(corpus)[cell] for cell in cells] == [(2, "kobe"), (2, "concert")]


def test_table_4_3_clusters_and_growth(corpus):
    local = groups_of(follow_leaders(corpus.vectors, corpus.rounds, clustering.SIMILARITY, memory=0))
    assert numbered(local) == [[1], [2], [3, 4, 6], [5, 7], [8, 10], [9], [11]]
    kobe, concert = clustering.global_clusters(corpus, np.arange(11))
    assert numbered([kobe, concert]) == [[3, 4, 6, 8, 10], [5, 7]]
    assert clustering.growth_by_round(corpus.rounds[kobe])[1].tolist() == [np.inf, pytest.approx(1.66, abs=0.01)]
    [event] = clustering.find(corpus)
    assert (event.rows.tolist(), event.strength) == (kobe.tolist(), 3)  # an event in round 2 only
