"""What each model learns from: labelled texts, and others that a teacher on MiniLM's sentence vectors labels."""

import random
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from localevents.records import EMOTIONS
from localevents.text.mood import SENTIMENT_LABELS
from localevents.text.reading import HAPPENING_KINDS, KINDS
from localevents.text.table import TABLE_CATEGORIES
from scripts.text_models.corpus import Corpus, Labelled, plain
from scripts.text_models.minilm import MiniLM

SENTIMENT_OF_EMOTION = {
    "fear": "negative", "anger": "negative", "sadness": "negative", "disgust": "negative", "joy": "positive",
}  # fmt: skip
CROWDS = ("concert", "sport", "gathering")
KINDS_OF_CROWD_WORD = {"attending": 0.6, "news": 0.05, "broadcast": 0.1, "advert": 0.1, "routine": 0.05, "chatter": 0.1}
KINDS_OF_INCIDENT_WORD = {"witness": 0.45, "news": 0.25, "automated": 0.05, "figurative": 0.13, "chatter": 0.12}
CATEGORY_ODDS = {
    "gathering": 5,
    "concert": 2,
    "sport": 2,
    "other": 1.5,
}  # of a happening whose posts don't say what it is
DILUTIONS, DILUTING_CHARACTERS = 6, 50
EMBEDDED_SEMEVAL, EMBEDDED_UMSAB = 6000, 4000


class Lesson(NamedTuple):
    texts: list[str]
    targets: np.ndarray  # a distribution over the classes for each text
    weights: np.ndarray


class Teacher:
    def __init__(self, minilm: MiniLM, *lessons: Lesson, freedom: float = 10.0) -> None:
        self._minilm = minilm
        texts, targets, weights = join(*lessons)
        self._model = LogisticRegression(C=freedom, max_iter=200, tol=1e-3)
        self._model.fit(self._embed(texts), targets.argmax(1), weights)

    def teach(self, texts: list[str], weight: float | np.ndarray) -> Lesson:
        return Lesson(texts, self._model.predict_proba(self._embed(texts)), np.broadcast_to(weight, len(texts)))

    def _embed(self, texts: list[str]) -> np.ndarray:
        return self._minilm.embed([plain(text) for text in texts])


def join(*lessons: Lesson) -> Lesson:
    texts, targets, weights = zip(*lessons, strict=True)
    return Lesson([text for part in texts for text in part], np.vstack(targets), np.concatenate(weights))


def labelled(posts: Sequence[Labelled], classes: Sequence[str], weight: float, balance: float = 0.0) -> Lesson:
    """Posts with another label are left out. `balance` 1 gives every class the same weight in all."""
    posts = [post for post in posts if post.label in classes]
    targets = np.eye(len(classes))[[classes.index(post.label) for post in posts]]
    weights = (targets @ targets.sum(0)) ** -balance
    return Lesson([post.text for post in posts], targets, weight * weights / weights.mean())


def kinds_lesson(corpus: Corpus, minilm: MiniLM) -> Lesson:
    """Nothing is happening in most real posts, which a teacher fitted on written ones alone would not know. So it is
    fitted again with the posts that CrisisLex calls unrelated and the streams' duller posts as examples of nothing."""
    written, crises = labelled(corpus.posts, KINDS, 1.0), labelled(corpus.crises, KINDS, 0.1)
    first = Teacher(minilm, written, crises)
    unrelated, streams = first.teach(corpus.unrelated, 0.3), first.teach(corpus.streams, 0.15)
    dull = streams.targets[:, :HAPPENING_KINDS].sum(1) < 0.6
    second = Teacher(
        minilm, written, crises, _uneventful(unrelated), _uneventful(streams._replace(weights=streams.weights * dull))
    )
    unrelated = _uneventful(second.teach(corpus.unrelated, 0.2))
    decorated = written._replace(texts=_decorated(written.texts))
    taught = second.teach(corpus.streams, 0.18)
    diluted = _diluted(written, list(compress(taught.texts, taught.targets[:, :HAPPENING_KINDS].sum(1) < 0.2)))
    return join(written, decorated, diluted, _keyword_kinds(corpus), crises, unrelated, taught)


def _diluted(lesson: Lesson, small_talk: list[str]) -> Lesson:
    """Real witnesses ramble. Without these, every everyday word would count against a happening."""
    choose = random.Random(0).choice
    texts = [f"{text} {choose(small_talk)[:DILUTING_CHARACTERS]}" for text in lesson.texts * DILUTIONS]
    return join(*[lesson._replace(weights=lesson.weights / 4)] * DILUTIONS)._replace(texts=texts)


def _decorated(texts: list[str]) -> list[str]:
    """Written posts have no links or mentions, which would otherwise come to mean that nothing is happening."""
    choose = random.Random(0).choice
    return [
        choose(["", "", "@a "]) + text + choose(["", " http://a.b/c", " http://a.b/c", " @a", "!"]) for text in texts
    ]


def _keyword_kinds(corpus: Corpus) -> Lesson:
    mixtures = [KINDS_OF_CROWD_WORD if word.label in CROWDS else KINDS_OF_INCIDENT_WORD for word in corpus.keywords]
    targets = np.array([[mixture.get(kind, 0) for kind in KINDS] for mixture in mixtures])
    return Lesson([word.text for word in corpus.keywords], targets, np.full(len(targets), 0.4))


def _uneventful(lesson: Lesson) -> Lesson:
    return _reweighted(lesson, np.arange(len(KINDS)) >= HAPPENING_KINDS)


def _reweighted(lesson: Lesson, odds: np.ndarray) -> Lesson:
    """Corrects a teacher's guesses by what else is known of the texts."""
    targets = lesson.targets * odds
    return lesson._replace(targets=targets / targets.sum(1, keepdims=True))


def category_teacher(corpus: Corpus, minilm: MiniLM) -> tuple[Teacher, Lesson]:
    def by_category(posts: list[Labelled], weight: float) -> Lesson:
        return labelled(
            [Labelled(post.text, post.category or "") for post in posts], TABLE_CATEGORIES, weight, balance=0.5
        )

    known = join(
        by_category(corpus.posts, 1.0),
        by_category(corpus.crises, 0.015),
        labelled(corpus.keywords, TABLE_CATEGORIES, 0.5),
    )
    return Teacher(minilm, known), known


def categories_lesson(corpus: Corpus, minilm: MiniLM, kinds: Lesson) -> Lesson:
    """Where nothing is happening the target is the prior, so that everyday words come to favour no category."""
    teacher, known = category_teacher(corpus, minilm)
    happening = kinds.targets[-len(corpus.streams) :, :HAPPENING_KINDS].sum(1)
    taught = teacher.teach(corpus.streams, 0.04 + 0.3 * happening)
    prior = np.array([CATEGORY_ODDS.get(category, 1) for category in TABLE_CATEGORIES])
    trust = np.sqrt(happening)[:, None]
    return join(known, taught._replace(targets=trust * taught.targets + (1 - trust) * prior / prior.sum()))


def sentiment_lesson(corpus: Corpus, minilm: MiniLM) -> Lesson:
    """The labelled sets have no Dutch or Chinese and few incidents; the teacher carries their lesson over."""

    def by_sentiment(posts: list[Labelled], weight: float) -> Lesson:
        renamed = [Labelled(post.text, SENTIMENT_OF_EMOTION.get(post.label, post.label)) for post in posts]
        return labelled(renamed, SENTIMENT_LABELS, weight)

    written = by_sentiment(corpus.moods, 4.0)
    teacher = Teacher(
        minilm,
        written,
        labelled(corpus.semeval[:EMBEDDED_SEMEVAL], SENTIMENT_LABELS, 1.0, balance=0.7),
        labelled(corpus.umsab[:EMBEDDED_UMSAB], SENTIMENT_LABELS, 0.6),
        freedom=3.0,
    )
    return join(
        written,
        by_sentiment(corpus.mood_words, 4.0),
        _bad_news(corpus.posts),
        labelled(corpus.semeval, SENTIMENT_LABELS, 1.0, balance=0.7),
        labelled(corpus.umsab, SENTIMENT_LABELS, 1.0),
        teacher.teach(corpus.streams + [post.text for post in corpus.posts + corpus.crises], 0.3),
    )


def _bad_news(posts: list[Labelled]) -> Lesson:
    """In the labelled sets "huge" and "brand" are praise, which would make good news of a huge fire."""
    texts = [post.text for post in posts if post.label == "news" and post.category != "protest"]
    return Lesson(texts, np.tile([0.65, 0.35, 0.0], (len(texts), 1)), np.full(len(texts), 1.2))


def emotions_lesson(corpus: Corpus, minilm: MiniLM) -> Lesson:
    neutral = [Labelled(post.text, "none") for post in corpus.moods if post.label == "neutral"]
    written = join(labelled(corpus.moods + neutral, EMOTIONS, 1.0), labelled(corpus.mood_words, EMOTIONS, 1.0))
    rated = corpus.semeval[:EMBEDDED_SEMEVAL] + corpus.umsab[:EMBEDDED_UMSAB]
    calm = labelled([Labelled(post.text, "none") for post in rated if post.label == "neutral"], EMOTIONS, 0.1)
    glad = labelled([Labelled(post.text, "joy") for post in rated if post.label == "positive"], EMOTIONS, 0.04)
    upset = Teacher(minilm, written, calm, glad).teach([post.text for post in rated if post.label == "negative"], 0.08)
    upset = _reweighted(upset, np.array([{"none": 0.12, "joy": 0.0}.get(emotion, 1.0) for emotion in EMOTIONS]))
    teacher = Teacher(minilm, written, calm, glad, upset)
    unlabelled = corpus.streams + [post.text for post in corpus.posts + corpus.crises]
    return join(written._replace(weights=2 * written.weights), calm, glad, upset, teacher.teach(unlabelled, 0.05))
