"""Times `topics` and `search` as a user runs them: python -m scripts.benchmarks.topic_speed POSTS.jsonl [METHOD...]

Each time is for the whole command, from start-up to the last line of output, with kernels already compiled.
"""

import os
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median
from typing import get_args

from localevents.topics.topic import MethodName
from scripts.benchmarks.processes import PROGRAM, cost_of

QUERIES = ["fire", "power outage", "hurricane", '"traffic jam" OR gridlock', "the"]


def seconds_of(*arguments):
    return cost_of(*PROGRAM, *arguments).seconds


def cpu_seconds():
    return sum(os.times()[2:4])


def main(posts, methods, folder):
    with posts.open("rb") as lines:
        count = sum(1 for _ in lines)
        lines.seek(0)
        (folder / "few.jsonl").write_bytes(b"".join(islice(lines, 5000)))
    for method in methods:
        options = ["--method", method, "--round", "30m", "--format", "jsonl"]
        seconds_of("topics", folder / "few.jsonl", *options)
        used = cpu_seconds()
        rate, cpu_rate = count / seconds_of("topics", posts, *options), count / (cpu_seconds() - used)
        print(f"topics {method:12} {rate:9,.0f} posts a second; {cpu_rate:9,.0f} a second of CPU", flush=True)
    seconds_of("replay", posts, "--db", folder / "posts.duckdb")
    for query in QUERIES:
        seconds = median(seconds_of("search", query, "--db", folder / "posts.duckdb") for _ in range(3))
        print(f"search {query:26} {seconds:.2f} s in {count:,} posts", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2:] or get_args(MethodName), Path(scratch))
