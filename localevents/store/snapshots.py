"""The engine's state in a file beside the database. It only saves time: a missing or damaged one is rebuilt."""

import logging
from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from localevents.store.database import PRIVATE, beside

PAGE = 4096  # most of a young engine's tables are zeros, and pages of zeros are left out
MOSTLY_USED = 0.8

log = logging.getLogger(__name__)


class Stamp(msgspec.Struct, frozen=True):
    """What a snapshot is valid for."""

    database: str
    lineage: str
    digest: str


def write_snapshot(database: Path, stamp: Callable[[], Stamp], seq: int, arrays: dict[str, np.ndarray]) -> None:
    """Not synced to disk: the archive's checksums show if a power cut has damaged it.

    `stamp` may wait for the last commit, which thus runs while the arrays are written.
    """
    partial = beside(database, "snapshot.new")
    try:
        partial.touch(PRIVATE)
        with ZipFile(partial, "w") as archive:
            for name, array in arrays.items():
                pages, rest = _in_pages(np.ascontiguousarray(array))
                used = pages.view(np.uint64).any(axis=1)
                used |= used.sum() > MOSTLY_USED * len(pages)  # which saves copying them
                pages = pages if used.all() else pages[used]
                parts = {"type": np.empty(0, array.dtype), "used": used, "pages": pages, "rest": rest}
                for part, content in parts.items():
                    with archive.open(f"{name}.{part}.npy", "w", force_zip64=True) as member:
                        np.save(member, content, allow_pickle=False)
            shapes = {name: array.shape for name, array in arrays.items()}
            archive.writestr("contents.json", msgspec.json.encode((stamp(), seq, shapes)))
        partial.replace(beside(database, "snapshot"))
    except OSError as error:
        log.warning("No snapshot was saved, so the next start will be slower: %s", error)
    finally:
        partial.unlink(missing_ok=True)


def read_snapshot(database: Path, stamp: Stamp, last_seq: int) -> tuple[int, dict[str, np.ndarray]] | None:
    """The last post that it covers, and its arrays. One that is of no use is removed, since it holds posts' text."""
    try:
        with beside(database, "snapshot").open("rb") as file, np.load(file) as archive:
            contents = tuple[Stamp, int, dict[str, tuple[int, ...]]]
            its_stamp, seq, shapes = msgspec.json.decode(archive["contents.json"], type=contents)
            if its_stamp == stamp and seq <= last_seq:
                arrays = {name: np.zeros(shape, archive[f"{name}.type"].dtype) for name, shape in shapes.items()}
                for name, array in arrays.items():
                    pages, rest = _in_pages(array)
                    pages[archive[f"{name}.used"]], rest[:] = archive[f"{name}.pages"], archive[f"{name}.rest"]
                return seq, arrays
    except FileNotFoundError:
        pass
    except (OSError, BadZipFile, EOFError, KeyError, ValueError) as error:
        log.warning("The snapshot is damaged (%s), so the engine is rebuilt from the stored posts", error)
    remove_snapshot(database)
    return None


def remove_snapshot(database: Path) -> None:
    for suffix in ("snapshot", "snapshot.new"):
        beside(database, suffix).unlink(missing_ok=True)


def _in_pages(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    data = array.reshape(-1).view(np.uint8)
    whole = len(data) - len(data) % PAGE
    return data[:whole].reshape(-1, PAGE), data[whole:]
