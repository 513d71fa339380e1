"""A user's own places and rules, and how they are laid over the shipped gazetteer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import Strings, strings
from localevents.compiled import kernel
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.names import (
    ALLOWED,
    BLOCKED,
    FAME_STEP,
    NAME,
    STEM,
    STREET_NAME,
    crossing_key,
    entries_of,
    in_order,
    index,
    keys_of,
)
from localevents.geo.places import KINDS, NOWHERE, PLACE, STREET, TOWN, near

ALLOW, BLOCK = "allow", "block"

# Someone who imports a place cares about it, so it outranks a distant town, though not a great city.
_FAME = {"area": 5, "country": 7, "state": 5, "county": 5, "town": 5.5, "district": 6.2, "station": 5.9, "venue": 5.3}
_STREET_FAME, _STEM_FAME, _ADDED_FAME = 5.7, 1.0, 12.0
_FOR_LENGTH, _USUAL_STREET_M = 0.1, 300  # of two streets of one name, the longer is meant


def with_additions(base: Gazetteer, additions: pa.Table) -> Gazetteer:
    own = additions.filter(additions["kind"].is_valid())
    places = np.zeros(len(own), PLACE)
    for field in ("latitude", "longitude", "radius_m", "population"):
        places[field] = own[field].to_numpy()
    places["kind"], places["parent"] = pc.index_in(own["kind"], pa.array(KINDS)).to_numpy(), NOWHERE

    prefixes = base.names.prefixes.copy()
    keys, entries = _own_entries(own, places, len(base.places), prefixes)
    keys, entries = in_order(keys, _yielding_to_towns(base, places, keys, entries))
    keys, entries = _merged(base.names.keys, base.names.entries, keys, entries)
    for rule in additions.filter(additions["rule"].is_valid()).to_pylist():
        for key in keys_of(pa.array(rule["spellings"])):
            named = entries[keys.searchsorted(key) : keys.searchsorted(key, "right")]
            named["form"] = BLOCKED if rule["rule"] == BLOCK else ALLOWED
    labels = strings(own["name"])
    offsets = np.concatenate([base.labels.offsets, labels.offsets[1:] - labels.offsets[0] + base.labels.offsets[-1]])
    data = np.concatenate([base.labels.data, labels.data[labels.offsets[0] : labels.offsets[-1]]])
    names = index(keys, entries, prefixes)
    return Gazetteer(np.concatenate([base.places, places]), Strings(offsets, data), names, additions)


def _own_entries(own: pa.Table, places: np.ndarray, first: int, prefixes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fame = np.array([_FAME.get(kind, _STREET_FAME) for kind in KINDS])[places["kind"]]
    fame = np.maximum(fame, np.log10(1 + places["population"]) + 1)
    fame += _FOR_LENGTH * (places["kind"] == STREET) * np.log10(places["radius_m"] / _USUAL_STREET_M)
    fame[own["rule"].is_valid().to_numpy(zero_copy_only=False)] = _ADDED_FAME
    stems = pc.if_else(pc.equal(own["kind"], "street"), own["stems"], None)  # only streets cross
    named, stemmed, crossings = map(_owners, (own["spellings"], stems, own["streets"]))
    streets = (first + crossings - pc.list_flatten(own["streets"]).to_numpy()).reshape(-1, 2)
    crossings, crossing_keys = crossings[::2], np.empty(len(streets), np.uint64)
    _key_crossings(streets, crossing_keys)
    keys = [keys_of(pc.list_flatten(column), prefixes) for column in (own["spellings"], stems)]
    entries = [
        entries_of(first + named, fame[named], np.where(places["kind"][named] == STREET, STREET_NAME, NAME)),
        entries_of(first + stemmed, _STEM_FAME, STEM),
        entries_of(first + crossings, fame[crossings], NAME),
    ]
    return np.concatenate([*keys, crossing_keys]), np.concatenate(entries)


def _yielding_to_towns(base: Gazetteer, places: np.ndarray, keys: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """A station, hotel or district that is called after the town around it does not take the town's name."""
    at = np.minimum(base.names.keys.searchsorted(keys), len(base.names.keys) - 1)
    for shared in np.flatnonzero((base.names.keys[at] == keys) & (entries["fame"] < _ADDED_FAME / FAME_STEP - 1)):
        listed, own = base.names.entries[at[shared]], places[entries["place"][shared] - len(base.places)]
        town = base.places[listed["place"]]
        if town["kind"] <= TOWN < own["kind"] and town["radius_m"] > 2 * own["radius_m"] and near(town, own, 0.0):
            entries["fame"][shared] = min(entries["fame"][shared], max(listed["fame"] - 1 / FAME_STEP, 0))
    return entries


def _owners(lists: pa.ChunkedArray) -> np.ndarray:
    """The row of each item in a column of lists."""
    return np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy())


def _merged(
    keys: np.ndarray, entries: np.ndarray, more_keys: np.ndarray, more_entries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both are in order already, so only names that they share need their fames compared."""
    at, ends = keys.searchsorted(more_keys), keys.searchsorted(more_keys, "right")
    for shared in np.flatnonzero(ends > at):
        at[shared] += np.count_nonzero(entries["fame"][at[shared] : ends[shared]] > more_entries["fame"][shared])
    return np.insert(keys, at, more_keys), np.insert(entries, at, more_entries)


@kernel
def _key_crossings(streets: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        keys[row] = crossing_key(streets[row, 0], streets[row, 1])
