"""Counts the incidents among each topic method's 40 best topics: topic_quality.py DATA_FOLDER [METHOD...]

The first stream is untagged-a. The second puts the rest of the CrisisLex T26 collections into the same chatter, 30 to
300 posts of each over six hours. The third is city-a, whose events are small and whose witnesses share few words.
"""

import gzip
import json
import sys
import time
from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import post_table
from localevents.records import Post
from localevents.sources.files.posts import FilePosts
from localevents.topics.corpus import build_corpus
from localevents.topics.finder import ranked_stories
from localevents.topics.topic import MethodName
from scripts import TRUTH

BEST = 40


def with_other_crises(background, data, taken):
    texts = defaultdict(list)
    for line in gzip.decompress((data / "topics/crisislex.jsonl.gz").read_bytes()).splitlines():
        row = json.loads(line)
        if row["related"] and row["source"] and row["crisis"].lower() not in taken:
            texts[row["crisis"]].append(row["text"])
    rng, start, posts, truth = np.random.default_rng(0), background["time"][0].as_py(), [], []
    for number, (name, size) in enumerate(zip(sorted(texts), np.geomspace(30, 300, len(texts)), strict=True)):
        hours = 12 + 140 * number / len(texts) + np.sort(6 * rng.beta(1.3, 2, int(size)))
        ids = [f"{name}-{index}" for index in range(len(hours))]
        for post_id, hour, text in zip(ids, hours, texts[name], strict=False):
            posts.append(Post(id=post_id, author=post_id, time=start + timedelta(hours=hour), text=text))
        truth.append({"name": name, "post_ids": ids})
    return pa.concat_tables([background, post_table(posts)]).sort_by("time"), truth


def load(data, name):
    with FilePosts([data / f"streams/{name}.jsonl.gz"]) as files:
        files.read()
        posts = pa.concat_tables(files.batches(1 << 20))
    records = map(json.loads, (TRUTH / f"{name}.jsonl").read_text().splitlines())
    return posts, [record for record in records if record.get("required")]


def streams(data):
    posts, truth = load(data, "untagged-a")
    planted = pa.array([post_id for incident in truth for post_id in incident["post_ids"]])
    background = posts.filter(pc.invert(pc.is_in(posts["id"], planted)))
    yield "untagged-a", posts, truth
    yield "other crises", *with_other_crises(background, data, {incident["name"].lower() for incident in truth})
    yield "city-a", *load(data, "city-a")


def main(data, methods):
    for name, posts, truth in streams(data):
        incident_of = {post_id: incident["name"] for incident in truth for post_id in incident["post_ids"]}
        incidents = np.array([incident_of.get(post_id, "") for post_id in posts["id"].to_pylist()], object)
        corpus = build_corpus(posts, 1800)
        print(f"{name}: {len(truth)} incidents")
        for method in methods:
            began = time.process_time()
            stories = ranked_stories(corpus, method)
            ranks, posts_found = {}, set()
            for rank, story in enumerate(stories[:BEST], 1):
                for incident, count in Counter(incidents[story.rows]).items():
                    if incident and count >= max(3, len(story.rows) / 2):
                        ranks.setdefault(incident, rank)
                        posts_found.update(story.rows[incidents[story.rows] == incident])
            print(
                f"  {method:12} {len(ranks):2} found, with {len(posts_found) / len(incident_of):4.0%} of their posts, "
                f"at ranks {list(ranks.values())} of {len(stories)}; {time.process_time() - began:.1f} s of CPU"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or get_args(MethodName))
