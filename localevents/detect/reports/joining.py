"""Whether a report, or a group of them, is of an event that is known. Kind, place and time must all agree."""

from localevents.detect.categories import LIKENESS, TRAITS
from localevents.detect.describing.assessment import LIKELY
from localevents.detect.hearing.spots import Spot
from localevents.detect.hearing.town import READ
from localevents.detect.reports.grouping import FITTING, TELLING, Group, fit, hearing, telling
from localevents.detect.reports.places import closeness, finest_spots, is_elsewhere, sameness, spots_of
from localevents.detect.tracking.members import Member
from localevents.detect.tracking.register import Register
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.records import CATEGORIES, INCIDENTS, Category

FURTHEST_M = 300_000.0
# News from afar names the region, the nearest city or the village, as it pleases.
AFAR_M, WIDESPREAD_AFAR_M = 25_000.0, 250_000.0
# The fit that it takes away from the event's own spot, and once its witnesses have fallen quiet.
JOINING, SAME_KIND = 0.5, 0.6
PLAINLY_SAME_KIND = 0.75  # for a whole group of new witnesses, or a trusted author
CONSEQUENCE = "transport"  # any incident closes roads
FRESH_S = 45 * 60.0  # after its last new witness, for so long a post that names no spot can be of it

THRONG, READ_IN_A_THRONG = 30, 8  # past so many people, only one in so many of their likes is read

# So many new people in a quarter of an hour, at so many times the pace of the hours before, are news again.
OLD_S, BURST_S, BURST_PEOPLE, BURST_PACE = 6 * 3600.0, 900.0, 6, 6.0


def is_open_to(tracked: TrackedEvent, report: Member) -> bool:
    """The rest of the world has no say in the events of the user's area."""
    earliest, latest = tracked.period()
    return earliest <= report.time <= latest and (not tracked.by_reports or tracked.in_area == hearing(report).in_area)


def is_more_of_a_throng(report: Member, tracked: TrackedEvent) -> bool:
    """By the word table alone, so that a disaster's thousands of posts need not all be read."""
    if len(tracked.people) < THRONG or tracked.status != "active" or report.claim or report.is_trusted:
        return False
    is_alike = report.table_category == tracked.table_category and not is_elsewhere(
        report, _spots(tracked), _reach_m(tracked)
    )
    return is_alike and bool(spots_of(report)) and report.fingerprint % READ_IN_A_THRONG != 0


def event_of(report: Member, register: Register, near: list[int]) -> int | None:
    """The slot of the active event that the report tells of or denies."""
    is_denial = report.read().chance("denial") >= LIKELY
    if telling(report) < FITTING and not is_denial:
        return None
    merits = {slot: _merit(report, register[slot], is_denial) for slot in near if register[slot].status == "active"}
    return max((slot for slot, merit in merits.items() if merit), key=merits.__getitem__, default=None)


def event_of_group(group: Group, register: Register, near: list[int]) -> int | None:
    """The slot of the alerted event, active or lately ended, that a whole group is of."""
    is_hearsay = sum(report.read().chance("report") for report in group.reports) >= LIKELY * len(group.reports)
    for slot in reversed(near):
        tracked = register[slot]
        is_fresh = _is_fresh(tracked, group.parts[0].report)
        if not tracked.is_alerted or _likeness(_category(tracked), group.category) < (
            JOINING if is_fresh or (is_hearsay and not tracked.in_area) else PLAINLY_SAME_KIND
        ):
            continue
        anchor, spots = group.anchor, _spots(tracked)
        if anchor and not any(anchor.gap_m(spot) <= _reach_m(tracked) for spot in spots):
            continue
        apart = sum(_is_its_own_affair(report, tracked) for report in group.reports)
        if (
            tracked.in_area
            and 2 * apart >= len(group.reports)
            and _likeness(_category(tracked), group.category) < PLAINLY_SAME_KIND
        ):
            continue
        # A town has many fires, so its name does not tie a new one to an old one. The news, though, is hours behind.
        is_same_spot = anchor is not None and anchor.is_fine and spots[0].is_fine
        is_official = any(part.report.is_trusted for part in group.parts) and group.category != CONSEQUENCE
        if is_official and not is_same_spot and _likeness(_category(tracked), group.category) < PLAINLY_SAME_KIND:
            continue
        if is_same_spot or is_hearsay or TRAITS[group.category].is_widespread or is_fresh:
            return slot
    return None


def fresh_burst(tracked: TrackedEvent, now: float) -> list[Member]:
    """The reports of a new happening that an old event of its kind has been taking for its own."""
    times = tracked.newcomers_at
    burst = sum(time >= now - BURST_S for time in times)
    if not tracked.by_reports or burst < BURST_PEOPLE or times[0] > now - OLD_S:
        return []
    before = sum(now - OLD_S <= time < now - BURST_S for time in times)
    reports = [
        member
        for member in tracked.sample
        if member.claim and member.time >= now - BURST_S and not member.is_second_hand
    ]
    return reports if burst / BURST_S >= BURST_PACE * before / OLD_S and len(reports) >= BURST_PEOPLE else []


def _merit(report: Member, tracked: TrackedEvent, is_denial: bool) -> float:
    """0 if it is not of the event."""
    spots, reach_m = _spots(tracked), _reach_m(tracked)
    is_there = max(closeness(report, spot, reach_m) for spot in spots)
    at_the_spot = max(sameness(report, spot) for spot in spots) * spots[0].is_fine
    if _is_in_conversation(report, tracked):
        return fit(report, _category(tracked), at_the_spot, in_thread=True) + is_there + at_the_spot + 1
    if is_elsewhere(report, spots, reach_m):
        return 0.0
    if report.read().category == "other" and is_there >= LIKELY > at_the_spot and not is_denial:
        return 0.0  # "what's going on here?", a few streets away
    if spots[0].is_fine and is_there >= LIKELY:
        fitting = _fit_nearby(report, tracked, at_the_spot, is_denial)
        return fitting and fitting + is_there + at_the_spot
    return _fit_in_town(report, tracked, at_the_spot, is_denial)


def _is_in_conversation(report: Member, tracked: TrackedEvent) -> bool:
    """Whether it answers one of the event's posts, or is more from one of its witnesses."""
    heard = hearing(report)
    if report.voice in tracked.people and not heard.spots and _is_fresh(tracked, report):
        return True
    return any(
        member.hearing and member.hearing.thread == heard.thread and member.read().live >= TELLING
        for member in tracked.sample
    )


def _fit_nearby(report: Member, tracked: TrackedEvent, at_the_spot: float, is_denial: bool) -> float:
    """The same kind can be told of from further away than one that is only like it, and for longer."""
    claim, is_fresh = report.read(), _is_fresh(tracked, report)
    if not is_denial and _is_its_own_affair(report, tracked):
        least = PLAINLY_SAME_KIND
    else:
        least = SAME_KIND if not is_fresh else FITTING if at_the_spot >= LIKELY else JOINING
    if is_fresh or is_denial:
        fitting = fit(report, _category(tracked), at_the_spot)
    else:
        is_plain = claim.live >= LIKELY and max(at_the_spot, claim.chance("report")) >= LIKELY
        fitting = fit(report, _category(tracked)) * is_plain
    return fitting if fitting >= least else 0.0


def _fit_in_town(report: Member, tracked: TrackedEvent, at_the_spot: float, is_denial: bool) -> float:
    """Where the report or the event has no exact place."""
    heard, claim, category = hearing(report), report.read(), _category(tracked)
    is_hearsay = claim.chance("report") >= LIKELY and not report.is_trusted
    is_local = max(heard.local, *(spot.unique for spot in heard.spots), 0.0) >= READ
    is_in_time = _is_fresh(tracked, report) or is_hearsay or is_denial or TRAITS[category].is_widespread
    # A town has much going on, and a trusted author's plain word on something else must not be lost in this.
    is_official = report.is_trusted and claim.category != CONSEQUENCE
    is_apart = is_official or (tracked.in_area and not is_denial and _is_its_own_affair(report, tracked))
    fitting = fit(report, category, at_the_spot)
    return fitting if fitting >= (PLAINLY_SAME_KIND if is_apart else JOINING) and is_local and is_in_time else 0.0


def _is_its_own_affair(report: Member, tracked: TrackedEvent) -> bool:
    """Whether it plainly tells of another kind of thing in another street. Jams around a new incident are not."""
    claim = report.read()
    is_a_jam = claim.category == CONSEQUENCE and report.time - tracked.started_at <= FRESH_S
    is_plain = max(claim.categories) >= PLAINLY_SAME_KIND and claim.category not in ("other", _category(tracked))
    is_there = any(sameness(report, spot) for spot in _spots(tracked))
    return is_plain and not is_a_jam and not is_there and (claim.category == CONSEQUENCE or bool(finest_spots(report)))


def _is_fresh(tracked: TrackedEvent, report: Member) -> bool:
    span_s = FRESH_S if _category(tracked) in INCIDENTS else 2 * FRESH_S
    return report.time - min(tracked.newcomers_at[-1], tracked.latest_written_at) <= span_s


def _category(tracked: TrackedEvent) -> Category:
    assert tracked.event
    return tracked.event.category


def _likeness(one: Category, other: Category) -> float:
    return float(LIKENESS[CATEGORIES.index(one), CATEGORIES.index(other)])


def _spots(tracked: TrackedEvent) -> list[Spot]:
    return tracked.spots if tracked.by_reports else [Spot(0, "", tracked.centre, tracked.reach_m, 1.0, 1.0)]


def _reach_m(tracked: TrackedEvent) -> float:
    traits = TRAITS[_category(tracked)]
    if tracked.in_area or _spots(tracked)[0].is_fine:
        return traits.reach_m
    is_regional = traits.is_widespread and len(tracked.people) >= THRONG / 3
    return WIDESPREAD_AFAR_M if is_regional else AFAR_M * (len(tracked.people) >= THRONG / 3) + traits.reach_m
