"""Imports each list of places, and counts how many of its names then place a report.

    python scripts/places/measure_imports.py DATA_FOLDER

It also counts the posts of untagged-a, which is chatter from New Jersey, that the import draws to one of its places.
"""

import sys
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
from measure_streams import locate, stream

from localevents.columns import POST_SCHEMA
from localevents.geo.additions import with_additions
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.own_places.importer import import_places

SAMPLE = 300


def main(data: Path) -> None:
    chatter = stream(data, "untagged-a")
    before = locate(chatter)
    for path in sorted((data / "gazetteers").iterdir()):
        additions = import_places(path).additions
        known = with_additions(Gazetteer.shipped(), additions)
        places = Random(0).sample(additions.to_pylist(), min(SAMPLE, len(additions)))
        right = wrong = 0
        for place in places:
            found = locate(pa.Table.from_pylist([{"text": f"Huge fire at {place['name']} now"}], POST_SCHEMA), known)
            error = metres(found.latitude[0], found.longitude[0], place["latitude"], place["longitude"])
            is_right = error <= place["radius_m"] + found.precision_m[0]
            right, wrong = right + is_right, wrong + (found.origin[0] >= 0 and not is_right)
        after = locate(chatter, known)
        drawn = np.count_nonzero((after.origin >= 0) & (after.latitude != before.latitude))
        print(
            f"{path.name}: {len(additions):,} places, {right / len(places):.0%} placed there, "
            f"{wrong / len(places):.1%} elsewhere; {drawn:,} of {len(chatter):,} other posts drawn"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
