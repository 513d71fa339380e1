"""Opens what `--gazetteer` names."""

from pathlib import Path

from localevents.geo.additions import with_additions
from localevents.geo.gazetteer import Gazetteer
from localevents.store.gazetteers import is_place_list, load_gazetteer


def open_gazetteer(path: Path | None) -> Gazetteer:
    """A file that `gazetteer import` wrote, or one that it can read, which then serves for this run only."""
    if path and is_place_list(path):
        from localevents.sources.gazetteers.importer import import_places

        return with_additions(Gazetteer.shipped(), import_places(path.expanduser()).additions)
    return load_gazetteer(path)
