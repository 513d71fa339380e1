"""The one loader of a gazetteer, for every command and the Python API."""

from pathlib import Path

from localevents.geo.additions import with_additions
from localevents.geo.gazetteer import Gazetteer
from localevents.own_places.file import gazetteer_path, is_place_list, read_additions
from localevents.records import UserError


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
