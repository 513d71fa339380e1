"""Rebuilds resources/words.npz.

    python -m scripts.text_models.build DATA_FOLDER

Needs the packages in requirements.txt beside this file. MiniLM's vectors are kept, so only the first run is slow.
"""

import argparse
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy import sparse
from sklearn.decomposition import PCA
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from localevents.shipped import FOLDER
from localevents.text import table as t
from localevents.text.reading import MEANING_SIZE
from scripts.text_models import lessons
from scripts.text_models.corpus import Corpus, Labelled, load_corpus
from scripts.text_models.lessons import Lesson
from scripts.text_models.minilm import MiniLM
from scripts.text_models.student import Features, bags, fit_scores
from scripts.text_models.vocabulary import Vocabulary, build_vocabulary, portuguese_words

MOST_TERMS = 272_000  # 72 bytes each
CATEGORY_IN_MEANING = 0.06

Scores = tuple[np.ndarray, np.ndarray]  # of each term, and the biases


class Builder:
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self.corpus, self.vocabulary = corpus, vocabulary
        rows = np.zeros((len(vocabulary.keys), t.WIDTH), np.int8)
        rarity = -np.log10(np.maximum(vocabulary.shares, 10**-t.UNKNOWN_RARITY))
        rows[:, t.RARITY] = np.round(rarity * t.RARITY_STEPS)
        traits = {
            t.NEGATES: [word.text for word in corpus.mood_words if word.label == "negator"],
            t.ENDS_NEGATION: [word.text for word in corpus.mood_words if word.label == "ends-negation"],
            t.HEADS_COMPOUNDS: [word.text for word in corpus.keywords],
            t.PREPOSITION_IN_PORTUGUESE: ["no"],
            t.PORTUGUESE: portuguese_words(),
        }
        for trait, words in traits.items():
            rows[vocabulary.find(words), t.TRAITS] |= trait
        rows[0, t.TRAITS] = 0
        self.table = t.make_table(vocabulary.keys, rows, np.zeros(t.WIDTH, np.float32), np.zeros(t.WIDTH, np.float32))

    def features(self, own: np.ndarray, lists: sparse.sparray) -> Features:
        """A term's score is the sum of its own, its letters', its word lists' and a projection of its vector."""
        vocabulary = self.vocabulary
        identity = sparse.diags_array(own * np.where(vocabulary.word_pairs, 0.7, 1.0))
        columns = sparse.hstack([identity, 0.8 * vocabulary.letters, lists], "csr", np.float32)
        columns.eliminate_zeros()
        return Features(1.3 * vocabulary.vectors, columns)

    def lists(self, words: list[Labelled]) -> sparse.csr_array:
        """Terms by word lists: 1 where the term is on the list."""
        entries = self.vocabulary.find([word.text for word in words])
        labels, columns = np.unique([word.label for word in words], return_inverse=True)
        counts = sparse.csr_array((entries > 0, (entries, columns)), (len(self.vocabulary.keys), len(labels)))
        return counts.astype(np.float32)

    def mood_lists(self) -> sparse.csr_array:
        lexicon = SentimentIntensityAnalyzer().lexicon
        valence = np.zeros(len(self.vocabulary.keys))
        valence[self.vocabulary.find(list(lexicon))] = list(lexicon.values())
        valence[0] = 0
        signed = sparse.csr_array(np.column_stack([np.maximum(valence, 0), np.maximum(-valence, 0)]))
        return sparse.hstack([signed, self.lists(self.corpus.mood_words)], "csr")

    def fit(self, lesson: Lesson, features: Features, penalty: float, negated: float = 1.0) -> Scores:
        posts = bags(self.table, lesson.texts)
        return fit_scores(posts.plain + negated * posts.negated, features, lesson.targets, lesson.weights, penalty)

    def fit_sentiment(self, lesson: Lesson, penalty: float) -> Scores:
        """Each term is fitted twice over: as itself and under negation. The more unevenly it falls among the classes,
        the more freely it learns (Wang and Manning's naive Bayes features)."""
        posts = bags(self.table, lesson.texts)
        counts = (posts.plain > 0).T @ (lesson.targets * lesson.weights[:, None])
        lean = np.ptp(np.log(counts / (counts.sum(axis=0) / counts.sum()) + 10), axis=1)
        features = self.features(0.5 + 0.7 * lean, self.mood_lists())
        both = Features(
            np.vstack([features.dense, np.zeros_like(features.dense)]),
            sparse.block_diag([features.sparse, features.sparse], "csr"),
        )
        design = sparse.hstack([posts.plain, posts.negated], "csr")
        scores, biases = fit_scores(design, both, lesson.targets, lesson.weights, penalty)
        return np.hstack(np.split(scores, 2)), np.r_[biases, np.zeros_like(biases)]

    def meaning(self, categories: np.ndarray) -> Scores:
        """The main directions in which posts differ, by their words' vectors and category scores."""
        posts = bags(self.table, [post.text for post in self.corpus.posts] + self.corpus.streams[::4])
        wide = np.hstack([self.vocabulary.vectors, CATEGORY_IN_MEANING * categories])
        axes = PCA(MEANING_SIZE, random_state=0).fit((posts.plain + posts.negated) @ wide)
        return wide @ (axes.components_.T / axes.explained_variance_**0.25), np.zeros(MEANING_SIZE)

    def pack(self, blocks: list[Scores]) -> dict[str, np.ndarray]:
        """Rounds the scores to bytes, and drops the word pairs that matter least."""
        scores = np.hstack([block for block, _ in blocks])
        rows, scales, biases = self.table.rows.copy(), self.table.scales.copy(), self.table.biases.copy()
        biases[: t.RARITY] = np.concatenate([bias for _, bias in blocks])
        scales[: t.RARITY] = np.abs(scores).max(axis=0) / 127
        scales[t.SENTIMENT : t.EMOTION] = scales[t.SENTIMENT : t.EMOTION].max()  # summed together, so scaled alike
        rows[:, : t.RARITY] = np.round(scores / scales[: t.RARITY])
        optional = self.vocabulary.word_pairs & (rows[:, t.TRAITS] == 0)
        strength = np.where(optional, np.abs(scores[:, : t.MEANING]).sum(axis=1), np.inf)
        kept = np.sort(np.argsort(-strength, kind="stable")[:MOST_TERMS])
        return {"keys": self.vocabulary.keys[kept], "rows": rows[kept], "scales": scales, "biases": biases}


def make_builder(corpus: Corpus, minilm: MiniLM) -> Builder:
    written = [post.text for post in corpus.posts + corpus.keywords + corpus.moods + corpus.mood_words]
    collected = (
        [post.text for post in corpus.crises + corpus.semeval + corpus.umsab] + corpus.unrelated + corpus.streams
    )
    return Builder(corpus, build_vocabulary(written, collected, minilm))


def build(corpus: Corpus, minilm: MiniLM) -> dict[str, np.ndarray]:
    builder = make_builder(corpus, minilm)
    moods = builder.features(builder.vocabulary.own, builder.mood_lists())
    topics = builder.features(builder.vocabulary.own, 2 * builder.lists(corpus.keywords))
    kinds_lesson = lessons.kinds_lesson(corpus, minilm)
    sentiment = builder.fit_sentiment(lessons.sentiment_lesson(corpus, minilm), penalty=1.0)
    emotions = builder.fit(lessons.emotions_lesson(corpus, minilm), moods, penalty=0.2, negated=0.0)
    kinds = builder.fit(kinds_lesson, topics, penalty=0.16)
    categories = builder.fit(lessons.categories_lesson(corpus, minilm, kinds_lesson), topics, penalty=0.1)
    return builder.pack([sentiment, emotions, kinds, categories, builder.meaning(categories[0])])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuilds resources/words.npz.")
    parser.add_argument("data", type=Path, help="the folder with streams/, sentiment/, topics/ and clusters/")
    parser.add_argument("--vectors", type=Path, default=user_cache_path("localevents") / "minilm", help="their cache")
    arguments = parser.parse_args()
    np.savez(FOLDER / "words.npz", **build(load_corpus(arguments.data), MiniLM(arguments.vectors)))
