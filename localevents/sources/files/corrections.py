"""Edits and deletions found in captures. They apply wherever they stand: a deletion may come before its post."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from localevents.records import Deletion, Edit


class Corrections:
    def __init__(self) -> None:
        self._texts: dict[tuple[str | None, str], str] = {}
        self._deletions: set[tuple[str | None, str | None, str | None]] = set()
        self.edited = 0
        self.deleted = 0

    @property
    def edits(self) -> list[Edit]:
        return [Edit(*key, text) for key, text in self._texts.items()]

    @property
    def deletions(self) -> list[Deletion]:
        return [Deletion(*key) for key in self._deletions]

    def add(self, edits: Iterable[Edit], deletions: Iterable[Deletion]) -> None:
        self._texts |= {(edit.source, edit.id): edit.text for edit in edits}
        self._deletions |= {(each.source, each.id, each.author) for each in deletions if each.id or each.author}

    def apply(self, posts: pa.Table) -> pa.Table:
        if not self._texts and not self._deletions:
            return posts
        sources, ids, authors = (posts[name].to_pylist() for name in ("source", "id", "author"))
        edited = list(map(self._texts.get, zip(sources, ids, strict=True)))
        if changes := len(edited) - edited.count(None):
            self.edited += changes
            texts = pc.coalesce(pa.array(edited, pa.string()), posts["text"])
            posts = posts.set_column(posts.column_names.index("text"), "text", texts)
        kept = [
            self._deletions.isdisjoint([(source, id, None), (source, id, author), (source, None, author)])
            for source, id, author in zip(sources, ids, authors, strict=True)
        ]
        self.deleted += kept.count(False)
        return posts.filter(pa.array(kept, pa.bool_()))
