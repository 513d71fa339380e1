"""All the posts in the user's files, checked, corrected and in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from localevents.records import UserError
from localevents.sources.files.corrections import Corrections
from localevents.sources.files.hints import Hints
from localevents.sources.files.inputs import Inputs
from localevents.sources.files.reader import NotPosts, Reader
from localevents.sources.files.report import FileReport
from localevents.sources.files.sorting import Sorter, in_batches
from localevents.sources.formats.checks import NOT_UTF8
from localevents.sources.formats.headers import holds_posts, same_name
from localevents.sources.formats.table import Table
from localevents.text.display import one_line


class FilePosts(ExitStack):
    """Reads everything before it hands out anything, so a fault in the last file stops a run before it begins.

    with FilePosts([path]) as posts:
        posts.read()
        for batch in posts.batches(1000): ...
    """

    def __init__(self, paths: Sequence[Path], hints: Hints | None = None, spill_folder: Path | None = None) -> None:
        super().__init__()
        self.inputs = self.enter_context(Inputs(paths))
        self.hints = hints or Hints()
        self.files: list[FileReport] = []
        self.skipped: dict[str, str] = {}  # files in folders and archives that hold no posts, and why
        self.corrections = Corrections()
        self._paths = paths
        self._sorter = self.enter_context(Sorter(spill_folder))

    @property
    def count(self) -> int:
        """Posts read, with any that come twice or are deleted."""
        return self._sorter.count

    def read(self, on_progress: Callable[[], None] = lambda: None) -> None:
        owner = None
        for input in self.inputs:
            reader = Reader(input, self.hints, owner)
            try:
                self.files.append(self._read_one(reader, on_progress))
            except NotPosts as error:
                if input.named:
                    raise UserError(f"No posts in {one_line(input.name)}: {_sentence(error)}") from None
                self.skipped[input.name] = str(error)
            except (ValueError, UserError) as error:
                raise UserError(f"{one_line(input.name)}: {_sentence(error)}") from None
            except OSError as error:
                raise UserError(f"Cannot read and sort {one_line(input.name)}: {error.strerror or error}.") from None
            owner = reader.owner
        if not self.files:
            reasons = [f"\n  {one_line(name)}: {why}" for name, why in list(self.skipped.items())[:5]]
            raise UserError(f"No posts in {', '.join(map(str, self._paths))}.{''.join(reasons)}")
        for field, name in self.hints.columns.items():
            if name and not any(same_name(file.columns.get(field, ""), name) for file in self.files):
                raise UserError(f"--column {field}={name}: no file has a column called {name!r}.")

    def batches(self, size: int) -> Iterator[pa.Table]:
        return in_batches(map(self.corrections.apply, self._sorter.in_order()), size)

    def _read_one(self, reader: Reader, on_progress: Callable[[], None]) -> FileReport:
        tally = FileReport(reader.input.name)
        corrects, only_ascii = False, True
        for parsed in reader:
            self._sorter.add(parsed.posts)
            self.corrections.add(parsed.edits, parsed.deletions)
            tally.posts += len(parsed.posts)
            tally.without_author += parsed.posts["author"].null_count
            tally.reject(parsed.rejections)
            corrects = corrects or bool(parsed.edits or parsed.deletions)
            only_ascii = only_ascii and pc.all(pc.string_is_ascii(parsed.posts["text"]), min_count=0).as_py()
            on_progress()
        if only_ascii and NOT_UTF8 in tally.refused and tally.refused[NOT_UTF8].count > 2:
            raise UserError(
                f"it is not in UTF-8 (see line {tally.refused[NOT_UTF8].lines[0]}). Name its encoding: "
                "Excel in western Europe and the Americas saves with --encoding cp1252."
            )
        if not tally.posts and not corrects:
            raise NotPosts(_why_no_posts(tally, reader))
        tally.format, tally.columns, tally.damage = reader.format, reader.table.matched, reader.damage
        tally.without_zone, tally.order = reader.table.times.without_zone, reader.table.times.order
        tally.passed_over, tally.pair_order = reader.table.passed_over, reader.table.pair_order
        tally.is_export = bool(reader.table.export)
        return tally


def _why_no_posts(tally: FileReport, reader: Reader) -> str:
    if reader.table.names and not holds_posts(reader.table.matched):
        return _missing_columns(reader.table)
    if tally.refused:
        return "every record was rejected:" + "".join(f"\n  {reason}" for reason in tally.reasons()[:3])
    if reader.table.passed_over and not reader.damage:
        return "it holds none that are public and have words"
    return reader.damage or "it holds none"


def _missing_columns(table: Table) -> str:
    found = table.matched.keys() | ({"time"} if "date" in table.matched else set())
    missing = [field for field in ("time", "text") if field not in found]
    names = one_line(", ".join(name for name in table.names if name), 300)
    options = " ".join(f"--column {field}=NAME" for field in missing)
    return f"no column is known to hold the {' or the '.join(missing)}. Its columns are: {names}. Add {options}"


def _sentence(error: Exception) -> str:
    return str(error) if "\n" in str(error) else f"{str(error).removesuffix('.')}."
