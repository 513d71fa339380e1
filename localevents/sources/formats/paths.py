"""Reads any export from a table of where its records keep a post's fields.

A path such as `attachments.data.place` leads through objects and lists alike, and `|` separates alternatives.
A field takes the first that has a value, except the text, which takes them all.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from localevents.sources.formats.headers import NO_VALUE, plain_name
from localevents.sources.formats.htmltext import joined, whole_text

Fields = dict[str, Any]

# The paths that the file's wrapper and its owner add to a record.
WITHIN = "_within"
OWNER = "_owner"

_ENVELOPES = ("data", "node")  # as Reddit's API, Zeeschuimer and Instaloader wrap a record


class Record(dict[str, Any]):
    """A JSON object, or a row by the plain names of its columns."""

    def has(self, path: str) -> bool:
        return path in self or plain_name(path) in self or next(_follow(self, path.split(".")), None) is not None

    def every(self, paths: str) -> Iterator[Any]:
        for path in paths.split("|"):
            found = [self[plain_name(path)]] if plain_name(path) in self else _follow(self, path.split("."))
            yield from (value for value in found if value not in (None, "", []))

    def first(self, paths: str) -> Any:
        return next((value for value in self.every(paths) if value not in NO_VALUE), None)


def _follow(value: Any, keys: Sequence[str]) -> Iterator[Any]:
    if not keys:
        yield value
        return
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict) and keys[0] in each:
            yield from _follow(each[keys[0]], keys[1:])


class Export(NamedTuple):
    name: str
    marks: str  # the paths that tell its records from all others
    paths: Mapping[str, str]
    amend: Callable[[Fields, Record], Fields | None] = lambda post, _: post  # None if the record is no public post

    def recognises(self, record: object) -> bool:
        return isinstance(record, dict) and self._opened(record) is not None

    def read(self, record: Fields, paths: Mapping[str, str], owner: str | None = None) -> Fields | None:
        opened = self._opened(record) or Record(record)
        opened[OWNER] = owner
        post = {field: opened.first(path) for field, path in paths.items() if field != "text"}
        texts = list(map(joined, opened.every(paths.get("text", ""))))
        post["text"] = texts[0] if len(texts) == 1 and isinstance(texts[0], str) else whole_text(*map(str, texts))
        return self.amend(post, opened)

    def _opened(self, record: Fields) -> Record | None:
        for inner in (record, *map(record.get, _ENVELOPES)):
            opened = Record(inner if isinstance(inner, dict) else ())
            if opened and all(any(map(opened.has, mark.split("|"))) for mark in self.marks.split()):
                return opened
        return None
