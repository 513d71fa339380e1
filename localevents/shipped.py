"""The one loader of resources: the gazetteer, word table and weights that ship with the package."""

import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from localevents.records import UserError

_IN_WHEEL = Path(__file__).parent / "resources"
FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parent.parent / "resources"

# The gazetteer and the classifier are not among them, since a user may have their own.
ENGINE_ARCHIVES = ("characters", "words", "gazetteer-model", "gazetteer-words")
ENGINE_FILES = ("reader.onnx", "reports.json", "developments.toml")
_TELLING_BYTES = 1 << 21  # a refit changes every layer's weights, so a large file's end tells it from another

_OWN_IMPORT = re.compile(r"^from localevents\.?([\w.]*) import ([\w, ]*)", re.MULTILINE)
_REMARKS = re.compile(r'^ *"{3}(?s:.*?)"{3}\n|^ *#.*\n|  # .*|^\n', re.MULTILINE)


def load_arrays(name: str) -> dict[str, np.ndarray]:
    """The arrays of `resources/<name>.npz`. Pickled objects are refused."""
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)


def resource_path(name: str) -> str:
    """For a library that opens the file itself."""
    return str(FOLDER / name)


def load_text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def load_users_arrays(path: str) -> dict[str, np.ndarray]:
    """The arrays of a file that stands in for a shipped one."""
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise UserError(
            f"Cannot read weights from {path}: {getattr(error, 'strerror', None) or 'not an .npz file'}."
        ) from error


def engine_digest() -> str:
    """Changes with the models that the engine loads, and with its code, though not with a comment or a docstring."""
    digest = sha256()
    for path in imported_files(Path(__file__).parent / "detect" / "engine.py"):
        digest.update(_REMARKS.sub("", path.read_text(encoding="utf-8")).encode())
    for name in ENGINE_ARCHIVES:
        with ZipFile(FOLDER / f"{name}.npz") as archive:
            digest.update(repr([member.CRC for member in archive.infolist()]).encode())
    for name in ENGINE_FILES:
        with (FOLDER / name).open("rb") as file:
            file.seek(max((FOLDER / name).stat().st_size - _TELLING_BYTES, 0))
            digest.update(file.read())
    return digest.hexdigest()


def imported_files(module: Path) -> list[Path]:
    """A module's file, and that of every module of this package which it imports, however indirectly."""
    found, waiting = set(), [module]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imports(path)
    return sorted(found)


@cache
def _imports(path: Path) -> list[Path]:
    named = []
    for module, names in _OWN_IMPORT.findall(path.read_text(encoding="utf-8")):
        base = Path(__file__).parent.joinpath(*module.split("."))
        named += (
            [base / f"{name}.py" for name in re.findall(r"\w+", names)] if base.is_dir() else [base.with_suffix(".py")]
        )
    return [each for each in named if each.exists()]
