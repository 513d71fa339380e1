"""An event's life: its changes of status, and how long each status lasts without new posts."""

from typing import Literal

from localevents.detect.categories import TRAITS
from localevents.detect.scales import STREETS
from localevents.records import INCIDENTS, Category, Status

Cause = Literal["strong evidence", "silence", "merger", "erasure"]

# A pair that is not listed changes nothing.
CHANGES: dict[tuple[Status, Cause], Status] = {
    ("watching", "strong evidence"): "active",  # it is alerted
    ("watching", "silence"): "ended",
    ("watching", "erasure"): "ended",
    ("active", "silence"): "ended",
    ("active", "merger"): "merged",
    ("active", "erasure"): "retracted",
    ("ended", "strong evidence"): "active",  # it flares up again, with no new alert
    ("ended", "merger"): "merged",
    ("ended", "erasure"): "retracted",
}

HOUR_S = 3600.0
WATCH_S = 0.5 * HOUR_S
INCIDENT_QUIET_S, GATHERING_QUIET_S = 1.5 * HOUR_S, 2.5 * HOUR_S
REMEMBERED_S = 6 * HOUR_S  # after its last post, for so long an event can reopen
AFTERMATH_S, LONGEST_REMEMBERED_S = 12 * HOUR_S, 48 * HOUR_S  # the same for a storm or a power cut
GATHERING_DAY_S = 10 * HOUR_S
REGULARS_S = 6 * HOUR_S  # how long the same people's talk keeps a storm or a gathering open
LATE_S = 0.5 * HOUR_S  # posts that took longer to come make a late event


def last_sign(category: Category, last_post_at: float, last_newcomer_at: float) -> float:
    """Only new witnesses keep a fire open: one account's hourly post would hide the next fire there."""
    is_brief = category in INCIDENTS and not TRAITS[category].is_widespread
    return min(last_post_at, last_newcomer_at + (0 if is_brief else REGULARS_S))


def quiet_s(category: Category) -> float:
    return INCIDENT_QUIET_S if category in INCIDENTS else GATHERING_QUIET_S


def remembered_s(category: Category, scale: int, lasted_s: float) -> float:
    if TRAITS[category].is_widespread or (scale > STREETS and category in INCIDENTS):
        # A power cut is talked of again when it ends, and the longer a storm has lasted, the longer its aftermath.
        return min(max(AFTERMATH_S if TRAITS[category].is_widespread else REMEMBERED_S, lasted_s), LONGEST_REMEMBERED_S)
    # The next day's crowd at a venue is news again, but a fire that still burns is not.
    day_is_over = category not in INCIDENTS and lasted_s + GATHERING_QUIET_S > GATHERING_DAY_S
    return GATHERING_QUIET_S if day_is_over and scale <= STREETS else REMEMBERED_S
