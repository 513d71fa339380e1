"""Plays scripts among a stream's own posts: who writes, when, from where, and in what words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.records import from_micros
from localevents.simulation.phrases import draw, fill, sprinkle
from localevents.simulation.scripts import Script
from localevents.simulation.world import DAY_S, Simulated, Town, local_hours, metres_from, moved, table_of

WIDE_M = 1500  # beyond this, witnesses are wherever people usually post; within it, they gather round the spot
REPOSTS_A_WITNESS = 0.15
SCHEDULED = ("concert", "sport", "gathering", "protest")


class Scene(NamedTuple):
    script: Script
    start_s: float
    centre: np.ndarray
    witnesses: int


class Stage:
    """Planted posts resemble the background: they have authors and coordinates about as often as it does."""

    def __init__(self, background: pa.Table, towns: Sequence[Town], rng: np.random.Generator) -> None:
        self.background, self.towns, self.rng = background, towns, rng
        self.seconds = background["time"].cast(pa.int64()).to_numpy() // 1_000_000
        self.points = np.column_stack([background["lat"].to_numpy(), background["lon"].to_numpy()])
        self.located = ~np.isnan(self.points[:, 0])
        authors = background["author"].combine_chunks().dictionary_encode()
        self.handles = authors.dictionary.to_numpy(zero_copy_only=False)
        self.authors = authors.indices.fill_null(-1).to_numpy()
        # A bot or a placeholder coordinate says little about where people are.
        self.weights = 1 / np.maximum(_repeats(self.points[:, 0] + self.points[:, 1] * 1000), self._posts_of_author())

    def cast(self, script: Script, witnesses: int, after_s: float) -> Scene:
        """A scene at a time and place where somebody posted, at the script's usual hour if the stream has it."""
        centres = np.array([town.centre for town in self.towns]).reshape(-1, 2)
        fallback = centres[self.rng.integers(len(centres))] if len(centres) else np.full(2, np.nan)
        longitudes = np.where(self.located, self.points[:, 1], fallback[1])
        weights = self.weights * ~np.isnan(longitudes)
        wishes = [self.seconds >= after_s, self.seconds <= self.seconds.max() - 60 * script.minutes, self.located]
        if script.hour is not None:
            wishes.append(abs(local_hours(self.seconds, longitudes) % 24 - script.hour) < 1)
        for wish in wishes:
            if (weights * wish).any():
                weights = weights * wish
        anchor = self.rng.choice(len(weights), p=weights / weights.sum())
        centre = moved(self.points[anchor] if self.located[anchor] else fallback, self.rng.normal(0, 100, 2))
        return Scene(script, self.seconds[anchor], centre, witnesses)

    def play(self, scenes: Sequence[Scene], id_prefix: str) -> Simulated:
        tables, truth = [self.background], []
        for number, scene in enumerate(scenes):
            table, record = self._perform(scene, f"{id_prefix}{number}-")
            tables.append(table)
            truth.append(record)
        posts = pa.concat_tables(tables)
        keys = pa.table({"time": posts["time"], "length": pc.binary_length(posts["id"]), "id": posts["id"]})
        return Simulated(posts.take(pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])), truth)

    def _perform(self, scene: Scene, id_prefix: str) -> tuple[pa.Table, dict[str, Any]]:
        rng, script = self.rng, scene.script
        sudden = script.category not in SCHEDULED and script.decoy not in ("routine", "monologue", "spam")
        progress = np.sort(rng.beta(1, 2.5 if sudden else 1.2, scene.witnesses))
        progress -= progress[0]
        seconds = scene.start_s + 60 * script.minutes * progress
        if script.decoy == "routine":
            seconds = self._every_day(seconds)
            progress = np.zeros(len(seconds))
        count = len(seconds)
        heading = rng.uniform(0, 2 * np.pi)
        route = moved(scene.centre, np.outer(progress, [np.cos(heading), np.sin(heading)]) * script.travels_m)
        distances = metres_from(scene.centre, self.points)
        points = self._positions(script, route, distances)
        tagged = rng.random(count) < self.located.mean()
        points[~tagged] = np.nan
        authors = self._voices(script, count, distances)
        texts = self._texts(scene, tagged)

        ids = id_prefix + np.arange(count).astype(str).astype(object)
        repost_of = np.full(count, None, object)
        if script.category:  # the later posts of a big event are often someone passing on an early one
            rows = np.flatnonzero((np.arange(count) >= 6) & (rng.random(count) < REPOSTS_A_WITNESS))
            originals = rng.integers(6, size=len(rows))
            texts[rows], repost_of[rows] = "RT @" + authors[originals] + ": " + texts[originals], ids[originals]
        if not len(self.handles):
            authors = np.full(count, None, object)
        table = table_of(seconds, points, id=ids, text=texts, author=authors, repost_of=repost_of)
        if script.decoy:
            return table, {"name": script.name, "decoy": True, "kind": script.decoy, "post_ids": ids.tolist()}
        return table, _truth(script, seconds, route, authors, ids)

    def _every_day(self, seconds: np.ndarray) -> np.ndarray:
        first, last = self.seconds.min(), self.seconds.max()
        days = np.arange((first - seconds[0]) // DAY_S, (last - seconds[0]) // DAY_S + 1)
        days = days[np.isin((seconds[0] + days * DAY_S) // DAY_S, self.seconds // DAY_S)]
        daily = np.add.outer(days * DAY_S, seconds).ravel()
        daily += self.rng.normal(0, 240, len(daily))
        return np.sort(daily[(daily >= first) & (daily <= last)])

    def _positions(self, script: Script, route: np.ndarray, distances: np.ndarray) -> np.ndarray:
        near = np.flatnonzero(distances < script.radius_m)
        if script.radius_m > WIDE_M and len(near) > len(route):
            rows = self.rng.choice(near, len(route), p=self.weights[near] / self.weights[near].sum())
            return moved(self.points[rows], self.rng.normal(0, 60, route.shape))
        return moved(route, self.rng.normal(0, script.radius_m / 2.5, route.shape))

    def _voices(self, script: Script, count: int, distances: np.ndarray) -> np.ndarray:
        """Some are regulars of the area and the rest are new. A few post twice."""
        authors = draw("handle", count, self.rng) + self.rng.integers(100_000, size=count).astype(str)
        if script.decoy == "spam":
            return authors
        regulars = np.unique(self.authors[~(distances > script.radius_m + 2000) & (self.authors >= 0)])
        rows = np.flatnonzero(self.rng.random(count) < 0.6)[: len(regulars)]
        authors[rows] = self.handles[self.rng.choice(regulars, len(rows), replace=False)]
        if script.decoy == "monologue":
            return np.full(count, authors[0], object)
        again = np.flatnonzero((np.arange(count) >= 4) & (self.rng.random(count) < 0.12))
        authors[again] = authors[self.rng.integers(again)]
        return authors

    def _texts(self, scene: Scene, tagged: np.ndarray) -> np.ndarray:
        rng, script, count = self.rng, scene.script, len(tagged)
        names = {slot: draw(slot, 1, rng)[0] for slot in ("street", "district", "name", "act")}
        town = min(self.towns, key=lambda town: metres_from(scene.centre, town.centre[None])[0], default=None)
        names["town"] = town.name if town else names["district"]
        names["venue"] = fill([script.venue or "{street}"], rng, names)[0]

        lines = np.array(script.posts.strip().splitlines(), object)
        texts = fill(lines[np.sort(np.resize(rng.permutation(len(lines)), count))], rng, names)
        repeated = 1 + np.flatnonzero(texts[1:] == texts[:-1])
        if script.language == "en" and script.decoy != "spam":
            if script.category:
                texts[repeated] = draw(f"about_{script.category}", len(repeated), rng, names)
            texts[repeated] = draw("opener", len(repeated), rng) + " " + texts[repeated]
        if script.tag:
            sprinkle(texts, f"* {script.tag}", rng.uniform(0.3, 0.9), rng, names)
        if script.venue:
            sprinkle(texts, "* @ {venue}", rng.uniform(0.1, 0.6), rng, names)
        if town and script.category:
            untagged = texts[~tagged]
            sprinkle(untagged, "* {in_town}" if script.language == "en" else "* ({town})", 0.7, rng, names)
            texts[~tagged] = untagged
        return texts

    def _posts_of_author(self) -> np.ndarray:
        return np.where(self.authors < 0, 1, np.sqrt(_repeats(self.authors)))


def _repeats(values: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True, equal_nan=False)
    return counts[inverse]


def _truth(
    script: Script, seconds: np.ndarray, route: np.ndarray, authors: np.ndarray, ids: np.ndarray
) -> dict[str, Any]:
    times = [from_micros(int(second) * 1_000_000).strftime("%Y-%m-%dT%H:%M:%SZ") for second in seconds]
    first_posts: dict[str, str] = {}
    for author, post_id, time in zip(authors, ids, times, strict=True):
        first_posts.setdefault(author or post_id, time)
    latitude, longitude = route[len(route) // 2].round(5).tolist()
    record = {
        "name": script.name,
        "category": script.category,
        "required": True,
        "alerts_allowed": 1,
        "latitude": latitude,
        "longitude": longitude,
        "radius_m": script.radius_m + script.travels_m,
        "third_author_at": list(first_posts.values())[:3][-1],
        "post_ids": ids.tolist(),
    }
    if script.travels_m:
        record["track"] = [[time, *point] for time, point in zip(times, route.round(5).tolist(), strict=True)]
    return record
