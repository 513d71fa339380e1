"""The one loader of resources: the gazetteer, word table and weights that ship with the package."""

from pathlib import Path

import numpy as np

_IN_WHEEL = Path(__file__).parent / "resources"
FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parent.parent / "resources"


def load_arrays(name: str) -> dict[str, np.ndarray]:
    """The arrays of `resources/<name>.npz`. Pickled objects are refused."""
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)


def load_text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
