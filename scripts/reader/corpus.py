"""The reader's examples. A partial label allows several stances, or says nothing of category or harm."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from localevents.records import CATEGORIES
from localevents.text.reader import STANCES, plain
from scripts.text_models import corpus as word_table

HERE = Path(__file__).parent
STANCE_OF_LETTER = dict(zip("WRHSDPFXCN", STANCES, strict=True))
LIVE = ("witness", "report", "help")
IDLE = ("past", "future", "unreal", "comment", "nothing")

# The word table's posts, by their section's kind.
STANCES_OF_KIND = {
    "witness": (*LIVE, "sign"),
    "attending": ("witness",),
    "news": ("report", "past"),
    "broadcast": ("comment", "unreal"),
    "advert": ("nothing", "future"),
    "automated": ("nothing",),
    "figurative": ("unreal", "nothing"),
    "routine": ("nothing",),
    "chatter": IDLE,
}
BLUESKY_FITTED = 39_000  # lines; the rest of that stream is a test
UNREAD_BLUESKY, CRASHES = 2500, 500


class Example(NamedTuple):
    text: str
    stances: tuple[str, ...]
    category: str | None = None
    harm: int | None = None
    origin: str = ""


def examples(data: Path) -> list[Example]:
    """Each text once, with its fullest label."""
    found = [*_written(), *_labelled(data), *_word_table_posts(), *_partly_labelled(data)]
    distinct = {text.lower(): each._replace(text=text) for each in reversed(found) if (text := plain(each.text))}
    return list(distinct.values())


def _example(text: str, label: str, origin: str) -> Example:
    letter, *rest = label.split()
    category = next((word for word in rest if word in CATEGORIES), None)
    harm = next((int(word) for word in rest if word.isdecimal()), None)
    return Example(text, (STANCE_OF_LETTER[letter],), category, harm, origin)


def _written() -> Iterator[Example]:
    for path in sorted((HERE / "written").glob("*.txt")):
        for line in path.read_text().splitlines():
            if line.strip() and not line.startswith("#"):
                label, _, text = line.partition("|")
                yield _example(text, label, path.stem)


def _labelled(data: Path) -> Iterator[Example]:
    for path in sorted((HERE / "labels").glob("*.tsv")):
        [source] = data.glob(f"*/{path.stem}.jsonl.gz")
        texts = {row.get("id", str(line)): row["text"] for line, row in enumerate(word_table.rows(source), 1)}
        for line in path.read_text().splitlines():
            key, label = line.split("\t")
            yield _example(texts[key], label, path.stem)


def _word_table_posts() -> Iterator[Example]:
    """Their category "other" holds what the reader calls collapse, hazard and rescue."""
    for post in word_table._written_posts():
        yield Example(post.text, STANCES_OF_KIND[post.label], None if post.category == "other" else post.category)


def _partly_labelled(data: Path) -> Iterator[Example]:
    def sample(rows: list[dict], size: int) -> list[dict]:
        return random.Random(0).sample(rows, size)

    # Every post of these lines that has a word of a happening was labelled, so the others tell of none.
    for row in sample(word_table.rows(data / "streams/bluesky-a.jsonl.gz")[:BLUESKY_FITTED], UNREAD_BLUESKY):
        yield Example(row["text"], IDLE)
    crashes = [row for row in word_table.rows(data / "incidents/bogota-crashes.jsonl.gz") if row["label"] == "crash"]
    for row in sample(crashes, CRASHES):
        yield Example(row["text"], LIVE, "crash")
