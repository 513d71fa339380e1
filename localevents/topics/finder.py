"""Runs a method on posts, and turns what it proposes into ranked topics."""

import math
from importlib import import_module

import pyarrow as pa

from localevents.geo.gazetteer import Gazetteer
from localevents.records import from_micros
from localevents.topics.corpus import Corpus, build_corpus
from localevents.topics.hashtags import mark_hashtags
from localevents.topics.places import Place, places_of
from localevents.topics.stories import Story, stories
from localevents.topics.summaries import centroid_scores
from localevents.topics.topic import MethodName, Topic

LEAST_NEWSWORTHINESS = 0.05


def find_topics(
    posts: pa.Table, method: MethodName, round_s: float, gazetteer: Gazetteer, limit: int | None = None
) -> list[Topic]:
    """The topics of posts that are in time order, best first."""
    if not len(posts):
        return []
    corpus = build_corpus(posts, round_s)
    found = ranked_stories(corpus, method)[:limit]
    places = places_of(corpus, [story.rows for story in found], gazetteer)
    return [_describe(corpus, story, place) for story, place in zip(found, places, strict=True)]


def ranked_stories(corpus: Corpus, method: MethodName) -> list[Story]:
    if not corpus.matrix.nnz:
        return []
    candidates = import_module(f"localevents.topics.methods.{method.replace('-', '_')}").find(corpus)
    return sorted(stories(corpus, candidates), key=lambda story: -_score(corpus, story))


def _score(corpus: Corpus, story: Story) -> float:
    """The method's own strength, weighed by the voices and, as in Twevent, by how much the posts read like news."""
    newsworthiness = LEAST_NEWSWORTHINESS + float(corpus.traits.happening[story.rows].mean())
    return math.log1p(story.strength) * math.log(story.voices) * newsworthiness


def _describe(corpus: Corpus, story: Story, place: Place) -> Topic:
    return Topic(
        started_at=from_micros(corpus.micros[story.rows[0]]),
        ended_at=from_micros(corpus.micros[story.rows[-1]]),
        keywords=corpus.keywords(story.keywords),
        score=round(_score(corpus, story), 4),
        authors=len(set(corpus.voices.authors[story.rows].tolist())),
        posts=len(story.rows),
        hashtags=mark_hashtags(corpus, story),
        place=place.name,
        latitude=place.latitude,
        longitude=place.longitude,
        example=corpus.posts["text"][int(story.rows[centroid_scores(corpus.vectors, story.rows).argmax()])].as_py(),
        post_ids=tuple(corpus.ids.take(story.rows).to_pylist()),
    )
