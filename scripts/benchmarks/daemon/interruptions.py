"""Kills a process in the middle of a migration, a snapshot, retention and `forget`, and checks what is left.

python -m scripts.benchmarks.daemon.interruptions [KILLS_EACH]
"""

import gzip
import multiprocessing
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path
from tempfile import TemporaryDirectory

from localevents.store.connecting import connect
from localevents.store.database import open_for_writing
from scripts.benchmarks.daemon.rig import report
from tests.store.streams import city, column, open_pipeline, outcome

RELEASED = Path(__file__).parents[3] / "tests/fixtures/0.1.0/database.gz"
PROCESSES = multiprocessing.get_context("spawn")


def work(job: str, path: Path, began: Event, ended: Event) -> None:
    action: Callable[[], object]
    if job == "migration":
        action = lambda: open_for_writing(path).close()  # noqa: E731
    else:
        pipeline = open_pipeline(path)
        action = {
            "snapshot": partial(pipeline.save, 1),
            "retention": partial(pipeline.expire, 1),
            "forget": partial(pipeline.forget, city()["author"][0].as_py()),
        }[job]
    began.set()
    action()
    ended.set()
    time.sleep(60)


def interrupt(job: str, original: Path, path: Path, after_s: float | None) -> tuple[float, object]:
    """How long the job ran, and what the next start finds."""
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir()
    shutil.copy(original, path)
    began, ended = PROCESSES.Event(), PROCESSES.Event()
    process = PROCESSES.Process(target=work, args=(job, path, began, ended))
    process.start()
    assert began.wait(300)
    start = time.monotonic()
    time.sleep(after_s) if after_s is not None else ended.wait(300)
    process.kill()
    took_s = time.monotonic() - start
    process.join()
    return took_s, state(path)


def state(path: Path) -> object:
    open_pipeline(path).close()
    strays = {file.name for file in path.parent.glob(f"{path.name}.*")} - {f"{path.name}.snapshot"}
    return strays, column(path, "SELECT id FROM posts"), outcome(connect(path))


def measure(folder: Path, kills: int) -> dict[str, bool]:
    released, current, path = folder / "released", folder / "current", folder / "trial" / "db"
    released.write_bytes(gzip.decompress(RELEASED.read_bytes()))
    with open_pipeline(current) as pipeline:
        pipeline.append(city())
    claims = {}
    for job in ("migration", "snapshot", "retention", "forget"):
        original = released if job == "migration" else current
        whole_s, after = interrupt(job, original, path, None)
        before = state(Path(shutil.copy(original, folder / job)))
        found = [interrupt(job, original, path, whole_s * (kill + 0.5) / kills)[1] for kill in range(kills)]
        claim = f"{kills} kills in {job} ({whole_s:.2f} s) each left all or none of it done, and no stray file"
        claims[claim] = all(each in (before, after) for each in found)
    return claims


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        report(measure(Path(name), int(sys.argv[1]) if sys.argv[1:] else 10))
