"""The one loader of a gazetteer, for every command and the Python API."""

from pathlib import Path

import numpy as np

from localevents.geo.additions import with_additions
from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.places import STREET
from localevents.own_places.file import gazetteer_path, is_place_list, read_additions
from localevents.records import UserError
from localevents.settings import Area


def load_gazetteer(path: Path | None = None) -> Gazetteer:
    """The shipped gazetteer with the user's places: those in `path`, or else in the usual file if there is one.

    `path` is a file that `gazetteer import` wrote, or one that it can read, which then serves for this run only.
    """
    file = gazetteer_path(path)
    if path and not file.exists():
        raise UserError(
            f"There is no gazetteer at {path}. Make one with: localevents gazetteer import FILE --gazetteer {path}"
        )
    if path and is_place_list(file):
        from localevents.own_places.importer import import_places

        additions = import_places(file).additions
    else:
        additions = read_additions(file)
    return with_additions(Gazetteer.shipped(), additions) if len(additions) else Gazetteer.shipped()


def has_local_map(gazetteer: Gazetteer, area: Area) -> bool:
    """Whether the user's places include streets of the area."""
    streets = gazetteer.places[gazetteer.places["kind"] == STREET]
    north_m = (streets["latitude"] - area.latitude) * METRES_PER_DEGREE
    east_m = ((streets["longitude"] - area.longitude + 180) % 360 - 180) * METRES_PER_DEGREE
    distance_m = np.hypot(north_m, east_m * np.cos(np.radians(area.latitude)))
    return bool((distance_m <= area.radius_m).any())


def missing_map_warning(gazetteer: Gazetteer, area: Area | None) -> str | None:
    if area is None or has_local_map(gazetteer, area):
        return None
    return (
        f"There is no map of {area.name or 'your area'}, so posts that name only a street, a district, a station or a "
        "venue cannot be placed, and most local events will be missed. Get one with: localevents gazetteer fetch"
    )
