"""Jokes and drills that the reader takes at their word, and that the posts around them give away."""

from collections import Counter

from localevents.detect.hearing.spots import SURE
from localevents.detect.reports.places import closeness, finest_spots
from localevents.detect.tracking.members import Member

PLAYING_ALONG, ANNOUNCED = 0.9, 0.6  # by the reader


def make_believe(tellers: list[Member], recent: list[Member]) -> set[int]:
    """The seqs of those whose only answers are jokes, or who are where a trusted author has announced a drill."""
    playful = {_thread(each) for each in recent if each.claim and each.claim.chance("unreal") >= PLAYING_ALONG}
    people = Counter(thread for thread, _ in {(_thread(each), each.voice) for each in tellers})
    notices = (each for each in recent if each.is_trusted and each.read().chance("unreal", "denial") >= ANNOUNCED)
    staged = [spot for each in notices for spot in finest_spots(each) if spot.is_fine and spot.sure >= SURE]
    return {
        each.seq
        for each in tellers
        if not each.is_trusted
        and (
            (_thread(each) in playful and people[_thread(each)] == 1)
            or any(closeness(each, spot, 0.0) for spot in staged)
        )
    }


def _thread(report: Member) -> int:
    return report.hearing.thread if report.hearing else 0
