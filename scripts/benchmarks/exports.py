"""Times `events`, `posts` and `report` in each format, and gives their peak memory.

    python scripts/benchmarks/exports.py DATABASE

Use a database into which a million posts have been replayed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from localevents.store.reader import connect

FORMATS = ("jsonl", "csv", "geojson", "parquet", "table")


def measure(*arguments: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and megabytes at the peak."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "localevents", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"localevents {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    database = parser.parse_args().database
    counts = "SELECT (SELECT count(*) FROM posts) AS posts, (SELECT count(*) FROM events) AS events"
    print("{posts:,} posts, {events:,} events".format(**connect(database).query(counts).to_pylist()[0]))
    commands = [f"{command} --format {form}" for command in ("events", "posts") for form in FORMATS]
    for command in (*commands, "events --format jsonl --with-posts", "events --format cap", "report"):
        seconds, cpu, megabytes = measure(*command.split(), "--db", str(database))
        print(f"{command:36} {seconds:6.2f} s {cpu:6.2f} s of CPU {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
