"""Times whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PROGRAM = [sys.executable, "-m", "localevents"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak; a child's starts from its parent's, so write large inputs in another process


def cost_of(*command: object, **environment: str) -> Cost:
    with tempfile.TemporaryFile("w+") as said:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=said, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(said.read())
        return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def replay(path: Path, **environment: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return cost_of(*PROGRAM, "replay", path, "--db", f"{folder}/posts.duckdb", **environment)
