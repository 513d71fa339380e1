"""Why an event was raised, in numbers and in plain words. A signal with nothing to say is left out."""

import numpy as np

from localevents.detect.describing.keywords import Keyword
from localevents.detect.scales import radius_m
from localevents.detect.tracking.members import Member
from localevents.records import Signal

BUSY = 2.0  # times the usual, from which a neighbourhood is worth a mention
MOOD_SHIFT = 0.25  # on a scale from -1 to 1


def cluster_signals(cluster: np.void, posts: np.ndarray, words: list[Keyword]) -> dict[str, Signal]:
    """`posts` are newest first."""
    post, scale = posts[0], int(cluster["scale"])
    seen, usual = round(float(cluster["near_voices"])), _rounded(cluster["near_expected"])
    within = f"{radius_m(scale):.0f} m" if radius_m(scale) < 1000 else f"{radius_m(scale) / 1000:.0f} km"
    phrase = f"{_people(seen)} posted within {within} in {_minutes(cluster['near_span_s'])}, {_usually(usual)}"
    found = {"activity": Signal(seen, usual, phrase)}

    seen, usual = round(float(post["voronoi_voices"])), _rounded(post["voronoi_usual"])
    if seen >= BUSY * max(usual, 1):
        found["voronoi"] = Signal(seen, usual, f"{_people(seen)} posted in the neighbourhood, {_usually(usual)}")

    mood, usual = round(float(posts["sentiment"].mean()), 2), round(float(post["usual_mood"]), 2)
    if abs(mood - usual) >= MOOD_SHIFT:
        found["mood"] = Signal(mood, usual, f"the mood is {'darker' if mood < usual else 'brighter'} than usual here")

    posts_there = float(post["present_share"][scale]) * int(post["ordinal"] - posts[-1]["ordinal"])
    return found | _words(words, max(posts_there, len(posts)))


def report_signals(reports: list[Member], usual: float, words: list[Keyword]) -> dict[str, Signal]:
    people, span_s = len({each.voice for each in reports}), np.ptp([each.time for each in reports])
    phrase = f"{_people(people)} told of it in {_minutes(span_s)}" if people > 1 else "a trusted account reported it"
    return {"activity": Signal(people, _rounded(usual), phrase)} | _words(words, len(reports))


def _words(words: list[Keyword], posts: float) -> dict[str, Signal]:
    if not words or (word := words[0]).people < 2:
        return {}
    usual = _rounded(word.rate * posts)
    return {"words": Signal(word.people, usual, f'{word.people} people said "{word.spelling}", {_usually(usual)}')}


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def _minutes(seconds: float) -> str:
    minutes = max(1, round(float(seconds) / 60))
    return f"{minutes} minute{'s' * (minutes > 1)}"


def _usually(usual: float) -> str:
    return f"usually {round(usual) or 'none'}"


def _rounded(value: float) -> float:
    return round(float(value), 2 if value < 1 else 1)
