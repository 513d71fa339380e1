"""Times the deletion of stored posts from a large database, one a commit and as a busy feed announces them.

python -m scripts.benchmarks.daemon.deletions [POSTS]
"""

import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Deletion
from localevents.settings import DetectionSettings
from localevents.sources.formats.checks import NO_POSTS

NAME = "'at://did:plc:' || md5((i % 500000)::VARCHAR)[:24] || '/app.bsky.feed.post/' || i"


def measure(pipeline: Pipeline, posts: int) -> None:
    connection, chance = pipeline.writer.settled(), random.Random(1)
    for start in range(1, posts, 100_000):
        connection.execute(
            f"""INSERT INTO posts (seq, id, time, text, author, source, detect)
            SELECT i, {NAME}, to_timestamp(1.7e9 + i / 70), repeat(md5(i::VARCHAR), 3), i % 500000, 'bluesky', true
            FROM range({start}, {min(start + 100_000, posts + 1)}) AS t(i)"""
        )
    began = time.monotonic()
    pipeline.append(NO_POSTS, deletions=[Deletion("bluesky", "never stored")]).result()
    print(f"The first deletion after a start reads all {posts:,} names: {time.monotonic() - began:.1f} s")
    for at_once, commits in ((1, 30), (10, 10), (500, 2)):
        numbers = [chance.randrange(1, posts) for _ in range(at_once * commits)]
        names = connection.execute(f"SELECT {NAME} FROM unnest(?) AS t(i)", [numbers]).fetchall()
        began, used = time.monotonic(), time.process_time()
        for start in range(0, len(names), at_once):
            deletions = [Deletion("bluesky", name) for (name,) in names[start : start + at_once]]
            pipeline.append(NO_POSTS, deletions=deletions).result()
        took, used = (1000 * seconds / len(names) for seconds in (time.monotonic() - began, time.process_time() - used))
        print(f"{at_once:3} a commit: {took:5.1f} ms each, {used:5.1f} ms of CPU")


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        Pipeline(Path(folder, "db"), DetectionSettings(), Gazetteer.shipped()) as opened,
    ):
        measure(opened, int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
