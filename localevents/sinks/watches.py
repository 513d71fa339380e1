"""Watches: which of the user's named areas, categories and words an event, or a single post, meets."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from localevents.config import Config, Watch
from localevents.config.authors import plain_name
from localevents.geo.distance import metres
from localevents.records import SEVERITIES, Event, UserError
from localevents.sinks.mqtt_topics import level
from localevents.sinks.notices import Match
from localevents.text.words import split_words

if TYPE_CHECKING:
    from localevents.topics.subjects import Subject

# Something known only to be within three times a watch's radius is in the watch about one time in ten.
VAGUEST = 3

StoredPost = dict[str, Any]


class Watches:
    def __init__(self, config: Config) -> None:
        # The daemon keeps these two up to date.
        self.subjects: dict[str, Subject | None] = {}  # what watches have learned, by name
        self.trusted_authors: Callable[[], Collection[str]] = lambda: config.detection.trusted_authors
        self._watches = [_Watch(watch) for watch in config.watches]
        self._area = config.detection.area
        self._named_only = {sink.name for sink in config.sinks if not sink.alerts}
        for first, second in pairwise(sorted((watch.name for watch in config.watches), key=level)):
            if level(first) == level(second):
                raise UserError(f"the watches {first!r} and {second!r} would share an MQTT topic. Rename one.")

    def of(self, sink: str) -> tuple[str, ...]:
        """The names of the watches that send to a sink."""
        unnamed = () if sink in self._named_only else (sink,)
        return tuple(watch.rule.name for watch in self._watches if sink in (watch.rule.sinks or unnamed))

    def matches(self, event: Event) -> dict[str, Match]:
        found = (watch.match(event, self.subjects.get(watch.rule.name)) for watch in self._watches)
        return {match.name: match for match in found if match}

    def single_posts(self, posts: pa.Table) -> Iterator[tuple[StoredPost, list[Match]]]:
        """The stored posts, with their annotations, that watches ask for one by one."""
        watches = [watch for watch in self._watches if watch.rule.single_posts]
        words = split_words(posts["text"])
        openings = np.array([int(phrase.split()[0]) for watch in watches for phrase in watch.phrases], np.uint64)
        rows = np.unique(np.searchsorted(words.offsets, np.flatnonzero(np.isin(words.hashes, openings)), "right") - 1)
        if not len(rows):
            return
        trusted, found = set(map(plain_name, self.trusted_authors())), posts.take(rows)
        for post, text in zip(found.to_pylist(), _as_words(found["text"].to_pylist()), strict=True):
            if post["sensitive"] or post["repost_of"] or post["skipped"] in ("muted", "late"):
                continue
            post["trusted"] = bool(post["trusted"]) or plain_name(post["author"] or "") in trusted
            met = (watch.match_post(post, text) for watch in watches if watch.has_area or self._is_in_area(post))
            if matches := list(filter(None, met)):
                yield post, matches

    def _is_in_area(self, post: StoredPost) -> bool:
        """A trusted author who names no place is taken to speak of the area."""
        if not (area := self._area):
            return True
        if post["latitude"] is None:
            return post["trusted"]
        return metres(post["latitude"], post["longitude"], area.latitude, area.longitude) <= area.radius_m


class _Watch:
    def __init__(self, rule: Watch) -> None:
        self.rule = rule
        self.has_area = bool(rule.polygon or rule.radius_m)
        self._outline = None
        if rule.polygon:
            from localevents.sinks.outline import Outline

            self._outline = Outline(rule.polygon)
        self.phrases, self._excluded = self._read(rule.words), self._read(rule.exclude_words)

    def _read(self, written: Sequence[str]) -> list[str]:
        phrases = _as_words(written) if written else []
        for words, phrase in zip(written, phrases, strict=True):
            if not phrase.strip():
                raise UserError(
                    f"the watch {self.rule.name!r} can never match {words!r}, which holds no word. Remove it."
                )
        return phrases

    def match(self, event: Event, subject: "Subject | None") -> Match | None:
        rule = self.rule
        if rule.categories and event.category not in rule.categories:
            return None
        if SEVERITIES.index(event.severity) < SEVERITIES.index(rule.min_severity):
            return None
        match = self._match_place(event.latitude, event.longitude, event.radius_m, event.approximate)
        return match if match and self._is_about(event, subject) else None

    def match_post(self, post: StoredPost, text: str) -> Match | None:
        if not _has_any([text], self.phrases) or _has_any([text], self._excluded):
            return None
        if post["latitude"] is None:
            return None if self.has_area else Match(self.rule.name)
        return self._match_place(post["latitude"], post["longitude"], post["position_precision_m"] or 0, True)

    def _match_place(self, latitude: float, longitude: float, radius_m: float, approximate: bool) -> Match | None:
        """What reaches into the area is in it. What might be anywhere in a circle is so only in a large enough area."""
        rule, distance_m = self.rule, None
        own_radius_m = self._outline.radius_m if self._outline else rule.radius_m or math.inf
        if approximate and radius_m > VAGUEST * own_radius_m:
            return None
        if rule.latitude is not None and rule.longitude is not None:
            distance_m = round(metres(rule.latitude, rule.longitude, latitude, longitude))
            if distance_m > own_radius_m + radius_m:
                return None
        if self._outline and not self._outline.touches(latitude, longitude, radius_m):
            return None
        return Match(rule.name, None if approximate else distance_m)

    def _is_about(self, event: Event, subject: "Subject | None") -> bool:
        """The user's own words always count. A learned word counts only if the posts also read like the subject.

        One witness who writes an excluded word must not hide an event, so it takes the event's own words or most posts.
        """
        if not (self.phrases or self._excluded):
            return True
        posts = [post.text for post in event.examples]
        texts = _as_words([*posts, event.title, event.place, *event.keywords])
        excluded = sum(_has_any([text], self._excluded) for text in texts[: len(posts)])
        if 2 * excluded > len(posts) or _has_any(texts[len(posts) :], self._excluded):
            return False
        if not self.phrases or _has_any(texts, self.phrases):
            return True
        return bool(subject and _has_any(texts, _as_words(subject.words)) and subject.is_relevant(posts))


def _has_any(texts: Sequence[str], phrases: Sequence[str]) -> bool:
    return any(phrase in text for phrase in phrases for text in texts)


def _as_words(texts: Sequence[str]) -> list[str]:
    """Each text as its words' hashes between spaces, so that finding a phrase is finding a substring."""
    words = split_words(pa.array(texts, pa.string()))
    return [f" {' '.join(map(str, words.hashes[start:end].tolist()))} " for start, end in pairwise(words.offsets)]
