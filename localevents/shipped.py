"""The one loader of resources: the gazetteer, word table and weights that ship with the package."""

from hashlib import sha256
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from localevents.records import UserError

_IN_WHEEL = Path(__file__).parent / "resources"
FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parent.parent / "resources"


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


def code_digest() -> str:
    """Changes whenever the engine's code or a shipped model does."""
    package = Path(__file__).parent
    code = [path for part in ("text", "geo", "detect") for path in sorted((package / part).rglob("*.py"))]
    digest = sha256(b"".join(path.read_bytes() for path in [package / "columns.py", *code]))
    for path in sorted(FOLDER.glob("*.npz")):
        with ZipFile(path) as archive:
            digest.update(repr([member.CRC for member in archive.infolist()]).encode())
    return digest.hexdigest()
