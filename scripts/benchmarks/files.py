"""Times `replay` of one stream as JSON lines, CSV and X v1.1, then measures its memory on a large unsorted file.

    python -m scripts.benchmarks.files STREAM.jsonl[.gz] [--large 10000000]

The X lines are padded to the size of real ones, so allow 2.5 kB of disk for each post of the stream.
"""

import argparse
import csv
import gzip
import html
import json
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

from scripts.benchmarks.processes import replay

# Stands for the fields of a real post and its author that a reader has to skip.
UNUSED = {
    f"unused_field_{number}": ["https://example.org/images/1.jpg", 1234, False, None][number % 4]
    for number in range(30)
}


def load(stream: Path) -> list[dict[str, Any]]:
    with (gzip.open if stream.suffix == ".gz" else open)(stream, "rb") as file:
        return [json.loads(line) for line in file]


def as_x(post: dict[str, Any]) -> dict[str, Any]:
    return {
        "created_at": f"{datetime.fromisoformat(post['time']):%a %b %d %H:%M:%S %z %Y}",
        "id_str": post["id"],
        "text": html.escape(post["text"], quote=False),
        "user": {"id_str": post.get("author"), **UNUSED},
        "coordinates": {"type": "Point", "coordinates": [post["lon"], post["lat"]]} if "lat" in post else None,
        **UNUSED,
    }


def write_lines(path: Path, records: Iterator[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_forms(stream: Path, folder: Path) -> int:
    posts = load(stream)
    write_lines(folder / "one", iter(posts[:1000]))
    write_lines(folder / "JSON lines", iter(posts))
    write_lines(folder / "X v1.1", map(as_x, posts))
    with (folder / "CSV").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "time", "author", "lat", "lon", "text"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(posts)
    return len(posts)


def write_unsorted(stream: Path, path: Path, total: int) -> None:
    """The stream over and over, one copy after another in time, and shuffled throughout in the file."""
    posts = load(stream)
    times = [datetime.fromisoformat(post["time"]) for post in posts]
    span, copies = max(times) - min(times) + timedelta(seconds=1), -(-total // len(posts))
    order = random.Random(1).sample(range(len(posts)), len(posts))
    shuffled = ((n, (n + turn) % copies) for turn in count() for n in order)
    moved = (
        posts[n] | {"id": f"{copy}-{posts[n]['id']}", "time": (times[n] + copy * span).isoformat()}
        for n, copy in shuffled
    )
    write_lines(path, islice(moved, total))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--large", type=int, default=10_000_000, help="posts in the unsorted file; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as writer:
            posts = writer.submit(write_forms, options.stream, folder).result()
        replay(folder / "one")  # compiles the kernels
        results = {form: min(replay(folder / form) for _ in range(2)) for form in ("JSON lines", "CSV", "X v1.1")}
        for form, (seconds, megabytes) in results.items():
            share, size = results["JSON lines"][0] / seconds, (folder / form).stat().st_size / posts
            print(
                f"{form:<11}{size:6,.0f} bytes a post {seconds:7.1f} s {posts / seconds:9,.0f} posts/s "
                f"{share:5.2f} of JSON's speed {megabytes:6,.0f} MB"
            )
            (folder / form).unlink()
        if options.large:
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_unsorted, options.stream, folder / "unsorted", options.large).result()
            seconds, megabytes = replay(folder / "unsorted")
            print(f"{options.large:,} unsorted posts: {seconds:.1f} s, {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
