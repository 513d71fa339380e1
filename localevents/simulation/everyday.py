"""A town on days when nothing happens: residents, their busy places, bots and reposts."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.simulation.phrases import Names, draw, sprinkle
from localevents.simulation.world import DAY_S, Town, local_hours, moved, table_of

WEEKDAY = [3, 1.6, 1, 0.6, 0.6, 1.2, 3, 6, 7.5, 6.5, 6, 6.5, 8, 7.5, 6.5, 6.5, 7.5, 9, 9.5, 10, 11, 11, 9, 5.5]
WEEKEND = [6, 4, 2.4, 1.2, 0.7, 0.7, 1.2, 2.4, 4.5, 6.5, 8, 9, 9.5, 9.5, 9, 9, 9, 9.5, 10, 10.5, 11, 11, 10, 8]
RHYTHM = np.array(WEEKDAY * 5 + WEEKEND * 2)  # posts in each hour of the week, from Monday midnight

POSTS_A_RESIDENT_A_DAY = 1.5
BOT_SHARES = {"job_bot": 0.025, "weather_bot": 0.01, "pager_bot": 0.012}
PLACEHOLDER_SHARE = 0.06  # of residents, whose app gives the town's centre for every post
REPOST_SHARE = 0.06
REPOST_DELAY_S = 900


class Stream(NamedTuple):
    seconds: np.ndarray
    points: np.ndarray
    text: np.ndarray
    author: np.ndarray


class Streets:
    """Where a town's people live and go. Districts and venues differ in size, as real ones do."""

    def __init__(self, town: Town, radius_m: float, rng: np.random.Generator) -> None:
        self.town, self.radius_m, self.rng = town, radius_m, rng
        self.districts = moved(town.centre, rng.normal(0, radius_m / 2.5, (24, 2)))
        self.sizes = rng.dirichlet(np.full(len(self.districts), 1.5))

    def homes(self, count: int) -> np.ndarray:
        districts = self.districts[self.rng.choice(len(self.districts), count, p=self.sizes)]
        return moved(districts, self.rng.normal(0, min(self.radius_m / 10, 1500), (count, 2)))

    def businesses(self, count: int) -> np.ndarray:
        downtown = moved(self.town.centre, self.rng.normal(0, min(self.radius_m / 8, 1500), (count, 2)))
        return np.where(self.rng.random((count, 1)) < 0.5, downtown, self.homes(count))


def everyday_posts(
    town: Town,
    radius_m: float,
    posts_a_day: float,
    start_s: int,
    days: float,
    tagged: float,
    rng: np.random.Generator,
    places: Names | None = None,
) -> pa.Table:
    """`places` stand in for the shipped lists of names, such as "street" and "district"."""
    names = {**(places or {}), "town": town.name}
    streets = Streets(town, radius_m, rng)
    minutes = start_s + 60 * np.arange(max(1, round(days * DAY_S / 60)))
    people_a_minute = posts_a_day * (1 - sum(BOT_SHARES.values())) / 1440
    rate = people_a_minute * RHYTHM[local_hours(minutes, town.longitude).astype(int)] / RHYTHM.mean()
    seconds = np.repeat(minutes, rng.poisson(rate))
    streams = [_residents(streets, seconds + rng.integers(60, size=len(seconds)), posts_a_day, names)]
    for bot, share in BOT_SHARES.items():
        seconds = rng.choice(minutes, rng.poisson(share * posts_a_day * days))
        streams.append(_bots(streets, bot, seconds + rng.integers(60, size=len(seconds)), names))

    columns = [np.concatenate(column) for column in zip(*streams, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    seconds, points, text, author = (column[order] for column in columns)
    ids = np.arange(1, len(seconds) + 1).astype(str).astype(object)
    repost_of = _repost(Stream(seconds, points, text, author), order < len(streams[0].seconds), ids, rng)
    points[rng.random(len(seconds)) >= tagged] = np.nan
    return table_of(seconds, points, id=ids, text=text, author=author, repost_of=repost_of)


def _residents(streets: Streets, seconds: np.ndarray, posts_a_day: float, names: Names) -> Stream:
    rng, town, count = streets.rng, streets.town, len(seconds)
    people = max(20, round(posts_a_day / POSTS_A_RESIDENT_A_DAY))
    keenness = np.minimum(rng.lognormal(0, 1.4, people), 80)
    who = rng.choice(people, count, p=keenness / keenness.sum())
    week_hour = local_hours(seconds, town.longitude)
    hour, workday = week_hour % 24, week_hour < 120
    rush = workday & ((abs(hour - 8) < 1.25) | (abs(hour - 17.75) < 1.25))
    at_work = workday & (abs(hour - 13) < 4) & (rng.random(count) < 0.6)

    points = np.where(at_work[:, None], streets.businesses(people)[who], streets.homes(people)[who])
    errand = rng.random(count) < 0.15
    points[errand] = streets.businesses(int(errand.sum()))
    text = draw("chatter", count, rng, names)
    periods = np.array(["night", "morning", "afternoon", "evening", "night"])[np.digitize(hour, [5, 11, 17, 23])]
    moods = np.where(rng.random(count) < 0.25, np.where(at_work, "work", periods), "")
    for mood in ("night", "morning", "afternoon", "evening", "work"):
        text[moods == mood] = draw(mood, int((moods == mood).sum()), rng, names)

    for kind, spots, chance in (
        ("station", 5, np.where(rush, 0.1, 0.015)),
        ("cafe", 40, np.where(abs(hour - 12) < 4, 0.06, 0.005)),
        ("bar", 30, np.where((hour > 18) | (hour < 1), np.where(week_hour > 96, 0.12, 0.05), 0.003)),
        ("sight", 8, np.where(abs(hour - 14) < 4, np.where(workday, 0.015, 0.05), 0.002)),
    ):
        rows = np.flatnonzero(rng.random(count) < chance)
        popularity = 1 / np.arange(1, spots + 1)
        spot = rng.choice(spots, len(rows), p=popularity / popularity.sum())
        points[rows] = streets.businesses(spots)[spot]
        check_in = np.where(rng.random(len(rows)) < 0.5, " @ " + draw(kind, spots, rng, names)[spot], "")
        text[rows] = draw(f"at_{kind}", len(rows), rng, names) + check_in

    points = moved(points, rng.normal(0, 20, (count, 2)))
    points[(rng.random(people) < PLACEHOLDER_SHARE)[who]] = town.centre
    for template, share in (("{opener} *", 0.2), ("* {aside}", 0.25), ("* {emoji}", 0.2), ("@{handle} *", 0.15)):
        sprinkle(text, template, share, rng, names)
    sprinkle(text, "* #{town}", 0.015, rng, {"town": town.name.replace(" ", "")})
    return Stream(seconds, points, text, (draw("handle", people, rng) + np.arange(people).astype(str))[who])


def _bots(streets: Streets, kind: str, seconds: np.ndarray, names: Names) -> Stream:
    """Job and weather bots post from one spot each. A pager feed posts from wherever the crew is sent."""
    rng, count, accounts = streets.rng, len(seconds), 3
    who = rng.integers(accounts, size=count)
    points = streets.homes(count) if kind == "pager_bot" else streets.businesses(accounts)[who]
    authors = draw("name", accounts, rng) + "_" + kind.removesuffix("_bot")
    return Stream(seconds, points, draw(kind, count, rng, names), authors[who])


def _repost(stream: Stream, by_person: np.ndarray, ids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turns some posts into reposts of a recent one, a few of which draw most. Returns the `repost_of` column."""
    is_repost = by_person & (rng.random(len(ids)) < REPOST_SHARE)
    popular = np.flatnonzero(~is_repost & (rng.random(len(ids)) < REPOST_SHARE / 2))
    rows = np.flatnonzero(is_repost)
    moment = stream.seconds[rows] - 1 - rng.exponential(REPOST_DELAY_S, len(rows))
    latest = np.searchsorted(stream.seconds[popular], moment) - 1
    rows, originals = rows[latest >= 0], popular[latest[latest >= 0]]
    stream.text[rows] = "RT @" + stream.author[originals] + ": " + stream.text[originals]
    repost_of = np.full(len(ids), None, object)
    repost_of[rows] = ids[originals]
    return repost_of
