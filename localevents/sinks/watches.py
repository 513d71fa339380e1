"""Watches: which of the user's named areas, categories and words an event meets."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import pyarrow as pa

from localevents.config import Watch
from localevents.geo.distance import metres
from localevents.records import SEVERITIES, Event, UserError
from localevents.sinks.mqtt_topics import level
from localevents.sinks.notices import Match
from localevents.text.words import split_words

if TYPE_CHECKING:
    from localevents.topics.subjects import Subject


class Watches:
    def __init__(self, watches: Sequence[Watch]) -> None:
        self._watches = [_Watch(watch) for watch in watches]
        for first, second in pairwise(sorted((watch.name for watch in watches), key=level)):
            if level(first) == level(second):
                raise UserError(f"the watches {first!r} and {second!r} would share an MQTT topic. Rename one.")

    def of(self, sink: str) -> tuple[str, ...]:
        """The names of the watches that send to a sink. A sink with none takes every alert."""
        return tuple(watch.rule.name for watch in self._watches if sink in (watch.rule.sinks or [sink]))

    def matches(self, event: Event, subjects: "Mapping[str, Subject | None] | None" = None) -> dict[str, Match]:
        found = (watch.match(event, (subjects or {}).get(watch.rule.name)) for watch in self._watches)
        return {match.name: match for match in found if match}


class _Watch:
    def __init__(self, rule: Watch) -> None:
        self.rule = rule
        self._outline = None
        if rule.polygon:
            from localevents.sinks.outline import Outline

            self._outline = Outline(rule.polygon)
        self._phrases = _as_words(rule.words) if rule.words else []
        for written, phrase in zip(rule.words, self._phrases, strict=True):
            if not phrase.strip():
                raise UserError(f"the watch {rule.name!r} can never match {written!r}, which holds no word. Remove it.")

    def match(self, event: Event, subject: "Subject | None") -> Match | None:
        """An event is in the area if any of its extent is."""
        rule, distance_m = self.rule, None
        if rule.categories and event.category not in rule.categories:
            return None
        if SEVERITIES.index(event.severity) < SEVERITIES.index(rule.min_severity):
            return None
        if rule.latitude is not None and rule.longitude is not None and rule.radius_m:
            distance_m = round(metres(rule.latitude, rule.longitude, event.latitude, event.longitude))
            if distance_m > rule.radius_m + event.radius_m:
                return None
        if self._outline and not self._outline.touches(event.latitude, event.longitude, event.radius_m):
            return None
        if self._phrases and not self._is_about(event, subject):
            return None
        return Match(rule.name, distance_m)

    def _is_about(self, event: Event, subject: "Subject | None") -> bool:
        """The user's own words always count. A learned word counts only if the posts also read like the subject."""
        posts = [post.text for post in event.examples]
        texts = _as_words([event.title, event.place, *event.keywords, *posts])

        def has_any(phrases: Sequence[str]) -> bool:
            return any(phrase in text for phrase in phrases for text in texts)

        return has_any(self._phrases) or bool(
            subject and has_any(_as_words(subject.words)) and subject.is_relevant(posts)
        )


def _as_words(texts: Sequence[str]) -> list[str]:
    """Each text as its words' hashes between spaces, so that finding a phrase is finding a substring."""
    words = split_words(pa.array(texts, pa.string()))
    return [f" {' '.join(map(str, words.hashes[start:end].tolist()))} " for start, end in pairwise(words.offsets)]
