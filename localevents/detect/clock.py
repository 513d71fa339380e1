"""Stream time: post times move the clock, but no single post can throw it."""

import numpy as np

from localevents.compiled import kernel
from localevents.detect.scales import WINDOW_S

SECOND = 1_000_000
FURTHEST = 48 * 3600 * SECOND  # a source may lag the others by a day, and a backlog be a day long
LEAST_JUMP = 1800 * SECOND
GAPS_IN_A_JUMP = 100  # in a thin stream, long silences are normal
GAPS_TO_A_STRAY = 10_000  # a feed of official notices can be silent for weeks
POSTS_TO_CONFIRM = 3
GAPS_AVERAGED, JUMPS_AVERAGED = 50, 200

# Why a post is stored but not used for detection.
SKIPPED = (None, "late", "ahead", "muted")
COUNTED, LATE, AHEAD, MUTED = range(len(SKIPPED))

CLOCK = np.dtype([("now", "i8"), ("usual_gap", "f8"), ("jumping", "i8"), ("jump_to", "i8"), ("history", "i8")])


def new_clock() -> np.ndarray:
    clock = np.zeros(1, CLOCK)
    clock["usual_gap"] = 300 * SECOND
    return clock


@kernel
def advance(state: np.ndarray, times: np.ndarray, skipped: np.ndarray, clock_at: np.ndarray) -> None:
    """Fills in the clock at each post, and marks in `skipped` the posts that are too far from it to detect on."""
    clock = state[0]
    for row in range(len(times)):
        time = times[row]
        if not skipped[row] and clock["now"] == 0:
            clock["now"] = max(time, 0)
        gap = time - clock["now"]
        if not skipped[row] and (gap < -FURTHEST or time <= 0):
            skipped[row] = LATE
        if not skipped[row] and gap > max(LEAST_JUMP, GAPS_IN_A_JUMP * clock["usual_gap"]):
            clock["jump_to"] = min(clock["jump_to"], time) if clock["jumping"] else time
            clock["jumping"] += 1
            if clock["jumping"] >= POSTS_TO_CONFIRM:
                # The post that confirms a jump may be a stray itself, far beyond the others.
                clock["now"] = time if time - clock["jump_to"] <= WINDOW_S * SECOND else clock["jump_to"]
                clock["jumping"] = 0
                clock["usual_gap"] += (WINDOW_S * SECOND - clock["usual_gap"]) / JUMPS_AVERAGED
            if time - clock["now"] > max(FURTHEST, GAPS_TO_A_STRAY * clock["usual_gap"]):
                skipped[row] = AHEAD
        elif not skipped[row]:
            clock["jumping"] = 0
            if gap > 0:
                clock["now"] = time
                clock["history"] += gap
            clock["usual_gap"] += (max(gap, 0) - clock["usual_gap"]) / GAPS_AVERAGED
        clock_at[row] = clock["now"]
