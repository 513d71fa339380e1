"""Lets posts join open events, without clustering, until one of the events needs the tracker."""

from typing import Any

import numpy as np

from localevents.compiled import helper, kernel
from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.scales import CORNER
from localevents.detect.tracking.life import LATE_S
from localevents.detect.window import FROM_TEXT, TRUSTED, Window, post_at, term_at
from localevents.geo.distance import squared_gap

KEY_TERMS = 4
NEVER = np.inf

# How much a post must sound like the event's kind of happening:
WITH_A_KEY_TERM, IN_A_WIDE_EVENT, ON_THE_SPOT = 0.04, 0.3, 0.2
# or on the spot, like any happening. At a venue, a visitor who sounds at all involved is probably there for it.
AS_A_VISITOR, AS_ANYONE = 0.3, 0.6
REGULAR = 0.5  # in earlier visits to that corner

FOLLOWED = np.dtype(
    [
        ("x", "f4"), ("y", "f4"), ("z", "f4"),
        ("reach_m", "f4"),
        ("takes_posts", "?"),
        ("scale", "i4"), ("category", "i4"),
        ("keys", "u8", KEY_TERMS),
        ("earliest", "f8"), ("latest", "f8"),  # when a post that comes late must have been written
        ("due", "f8"),  # when the tracker must next look at it
        ("revise_after", "f8"),  # a change from this time on is reported at once
        ("posts_to_go", "i8"),  # so is this many more posts
    ],
    align=True,
)  # fmt: skip


@kernel
def follow(window: Window, start: int, end: int, events: np.ndarray, joined: np.ndarray) -> tuple[int, int]:
    """Returns the first post not yet followed, and how many rows of `joined` (post, event's slot) it filled."""
    due = NEVER
    for slot in range(len(events)):
        due = min(due, events[slot]["due"])
    count = 0
    for number in range(start, end):
        post = post_at(window.posts, number)
        if post["clock"] >= due:
            return number, count
        if post["flags"] & (FROM_TEXT | TRUSTED):  # these come as reports
            continue
        best = -1
        for slot in range(len(events)):
            event = events[slot]
            narrower = best < 0 or event["reach_m"] < events[best]["reach_m"]
            if event["takes_posts"] and narrower and _belongs(post, window.terms, event):
                best = slot
        if best >= 0:
            event = events[best]
            joined[count, 0], joined[count, 1] = number, best
            count += 1
            event["posts_to_go"] -= 1
            event["due"] = min(
                event["due"], max(event["revise_after"] if event["posts_to_go"] > 0 else 0.0, post["clock"])
            )
            due = min(due, event["due"])
    return end, count


@helper
def _belongs(post: Any, terms: np.ndarray, event: Any) -> bool:
    gap = squared_gap(post, event)
    if gap > (event["reach_m"] + post["precision_m"]) ** 2:
        return False
    if abs(post["clock"] - post["time"]) > LATE_S and not event["earliest"] <= post["time"] <= event["latest"]:
        return False
    fits = post["happening"] * post["categories"][event["category"]]
    for number in range(post["first_term"], post["end_term"]):
        for index in range(KEY_TERMS):
            if term_at(terms, number)["key"] == event["keys"][index]:
                return fits >= WITH_A_KEY_TERM or (event["scale"] == CORNER and post["scale"] == CORNER)
    if post["scale"] > event["scale"] or gap > event["reach_m"] ** 2:
        return False
    if event["scale"] > CORNER:
        return fits >= IN_A_WIDE_EVENT
    visiting = event["category"] >= FIRST_GATHERING and post["habit"] < REGULAR
    return post["happening"] >= (AS_A_VISITOR if visiting else AS_ANYONE) or fits >= ON_THE_SPOT
