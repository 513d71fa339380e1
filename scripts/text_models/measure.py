"""Prints the figures in docs/text.md, all on posts that the table was not fitted on.

    python -m scripts.text_models.measure DATA_FOLDER [--vectors FOLDER]

With --vectors, MiniLM itself also names each event's category, for comparison.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.metrics import recall_score, roc_auc_score

from localevents.text.mood import sentiment_label
from localevents.text.reading import read
from localevents.text.table import TABLE_CATEGORIES
from scripts import TRUTH
from scripts.text_models.corpus import Corpus, load_corpus, plain, rows

FIRST_POSTS = 5
BACKGROUND_POSTS = 5000

Categoriser = Callable[[list[str]], np.ndarray]


def measure_sentiment(data: Path) -> None:
    def macro_recall(posts: list[dict[str, Any]]) -> float:
        found = sentiment_label(read(pa.array([post["text"] for post in posts])).sentiment)
        return recall_score([post["label"] for post in posts], found, average="macro")

    print(f"tweeteval-val: macro recall {macro_recall(rows(data / 'sentiment/tweeteval-val.jsonl.gz')):.4f}")
    umsab = [post for post in rows(data / "sentiment/umsab.jsonl.gz") if post["split"] != "train"]
    languages = sorted({post["language"] for post in umsab})
    recalls = {name: macro_recall([post for post in umsab if post["language"] == name]) for name in languages}
    each = ", ".join(f"{name} {recall:.2f}" for name, recall in recalls.items())
    print(f"umsab validation: mean {np.mean(list(recalls.values())):.3f} ({each})")


def measure_stream(data: Path, stream: str, fitted: set[str], categorisers: list[Categoriser]) -> None:
    texts = {post["id"]: post["text"] for post in rows(data / f"streams/{stream}.jsonl.gz")}
    position = {post_id: index for index, post_id in enumerate(texts)}
    truth = rows(TRUTH / f"{stream}.jsonl")
    listed = {post_id for record in truth for post_id in record["post_ids"]}
    others = [text for post_id, text in texts.items() if post_id not in listed]
    background = [text for text in others[:: 1 + len(others) // BACKGROUND_POSTS] if plain(text) not in fitted]

    def posts(record: dict[str, Any]) -> list[str]:
        return [texts[post_id] for post_id in sorted(record["post_ids"], key=position.__getitem__)]

    events = [record for record in truth if not record.get("decoy") and not record.get("unclear")]
    usual, happening = read(pa.array(background)).happening, [read(pa.array(posts(e))).happening for e in events]
    weights = [np.ones(len(usual)), *(np.full(len(scores), 1 / len(scores)) for scores in happening)]
    scores = np.concatenate([usual, *happening])
    auc = roc_auc_score(np.arange(len(scores)) >= len(usual), scores, sample_weight=np.concatenate(weights))
    means = f"events {np.mean([scores.mean() for scores in happening]):.2f}, others {usual.mean():.2f}"
    if decoys := [text for record in truth if record.get("decoy") for text in posts(record)]:
        means += f", decoys {read(pa.array(decoys)).happening.mean():.2f}"
    right = [
        sum(TABLE_CATEGORIES[categorise(posts(event)[:FIRST_POSTS]).argmax()] == event["category"] for event in events)
        for categorise in categorisers
    ]
    print(f"{stream}: AUC {auc:.3f}; mean happening: {means}; category right for {right} of {len(events)}")


def table_category(texts: list[str]) -> np.ndarray:
    reading = read(pa.array(texts))
    return reading.happening @ reading.categories


def minilm_category(corpus: Corpus, vectors: Path) -> Categoriser:
    from scripts.text_models.lessons import category_teacher
    from scripts.text_models.minilm import MiniLM

    teacher, _ = category_teacher(corpus, MiniLM(vectors))
    return lambda texts: read(pa.array(texts)).happening @ teacher.teach(texts, 1.0).targets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures the shipped word table.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, help="the cache of MiniLM's vectors")
    arguments = parser.parse_args()
    corpus = load_corpus(arguments.data)
    categorisers = [table_category, *([minilm_category(corpus, arguments.vectors)] if arguments.vectors else [])]
    measure_sentiment(arguments.data)
    for path in sorted(TRUTH.glob("*.jsonl")):
        measure_stream(arguments.data, path.stem, set(map(plain, corpus.streams)), categorisers)
