"""Measures what MiniLM itself would add to `classify`, on the same held-out clusters.

python -m scripts.text_models.second_look DATA_FOLDER VECTORS_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from scripts.text_models.clusters import HELD_OUT, Example, held_out_odds, load_examples, report
from scripts.text_models.corpus import plain
from scripts.text_models.minilm import MiniLM

FIRST_POSTS = 5


def minilm_odds(examples: list[Example], minilm: MiniLM) -> np.ndarray:
    texts = [[plain(text) for text in example.posts["text"].to_pylist()[:FIRST_POSTS]] for example in examples]
    minilm.embed([text for group in texts for text in group])  # at once, so that batches are full
    vectors = normalize([minilm.embed(group).mean(axis=0) for group in texts])
    is_event, odds = np.array([example.is_event for example in examples]), np.zeros(len(examples))
    for sources in HELD_OUT:
        held = np.array([example.source in sources for example in examples])
        model = LogisticRegression(C=10, max_iter=500).fit(vectors[~held], is_event[~held])
        odds[held] = model.decision_function(vectors[held])
    return odds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures MiniLM as a second look at clusters.")
    parser.add_argument("data", type=Path)
    parser.add_argument("vectors", type=Path, help="the cache of MiniLM's vectors")
    arguments = parser.parse_args()
    labelled, from_streams = load_examples(arguments.data)
    examples = labelled + from_streams
    first, second = held_out_odds(labelled, from_streams), minilm_odds(examples, MiniLM(arguments.vectors))
    for name, odds in {"The shipped model": first, "MiniLM alone": second, "Both": first + second}.items():
        print(f"\n{name}")
        report(examples, odds)
