"""Times `events`, `posts` and `report` in each format, and gives their peak memory.

    python -m scripts.benchmarks.exports DATABASE

Use a database into which a million posts have been replayed.
"""

import argparse
from pathlib import Path

from localevents.store.connecting import connect
from scripts.benchmarks.processes import PROGRAM, cost_of

FORMATS = ("jsonl", "csv", "geojson", "parquet", "table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    database = parser.parse_args().database
    counts = "SELECT (SELECT count(*) FROM posts) AS posts, (SELECT count(*) FROM events) AS events"
    print("{posts:,} posts, {events:,} events".format(**connect(database).query(counts).to_pylist()[0]))
    commands = [f"{command} --format {form}" for command in ("events", "posts") for form in FORMATS]
    for command in (*commands, "events --format jsonl --with-posts", "events --format cap", "report"):
        seconds, megabytes = cost_of(*PROGRAM, *command.split(), "--db", database)
        print(f"{command:36} {seconds:6.2f} s {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
