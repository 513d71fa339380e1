"""The files behind the user's paths: in folders, in zip archives, compressed, or on standard input."""

import bz2
import codecs
import gzip
import lzma
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipExtFile, ZipFile

from localevents.records import UserError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = Path("-")
ZIP = b"PK\x03\x04"
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, BadZipFile)

_PIECE_BYTES = 1 << 17  # the most that damage to a compressed file costs, beyond what it destroyed
_DEEPEST_PACKING = 4
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as in Reddit's dumps
_UNPACKERS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ",): lzma.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda raw: zstd.open(raw, options=_LONG_WINDOW),
}
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


class Input(NamedTuple):
    """One file's content, which can be read more than once."""

    name: str
    raw: IO[bytes]
    named: bool  # by the user, and not merely found in a folder or an archive

    def pieces(self) -> Iterator[bytes]:
        """The content, decompressed. Raises one of DAMAGE where a compressed file is damaged."""
        unpacker = self.unpacker()
        stream = unpacker(self.raw) if unpacker else self.raw
        return iter(lambda: stream.read1(_PIECE_BYTES if unpacker else 1 << 20), b"")  # type: ignore[union-attr]

    def text(self, encoding: str | None) -> Iterator[bytes]:
        """The content as UTF-8. A byte-order mark outranks `encoding`."""
        start, pieces = self.start(), self.pieces()
        encoding = next((name for mark, name in _MARKED_ENCODINGS.items() if start.startswith(mark)), encoding)
        if encoding in (None, "utf-8"):  # invalid bytes are left for the parser to find, with their line
            yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
            yield from pieces
        else:
            yield from (piece.encode() for piece in codecs.iterdecode(pieces, encoding, "replace"))

    def start(self) -> bytes:
        return next(self.pieces(), b"")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats that are read from their end."""
        if not self.unpacker() and not isinstance(self.raw, ZipExtFile):  # which seeks by unpacking again
            yield self.raw
            return
        with tempfile.TemporaryFile() as copy:
            try:
                copy.writelines(self.pieces())
            except DAMAGE as error:
                raise ValueError(f"cannot unpack it ({error})") from None
            copy.seek(0)
            yield copy

    def unpacker(self) -> Callable[[Any], Any] | None:
        self.raw.seek(0)
        magic = self.raw.read(8)
        self.raw.seek(0)
        return next((unpacker for marks, unpacker in _UNPACKERS.items() if magic.startswith(marks)), None)


class Inputs(ExitStack):
    """Yields each input in turn, and knows how far through them all the reading is."""

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__()
        self._files = [found for path in paths for found in _find(path)]
        self._pipes = {
            path: self._copy(path) for path, _ in self._files if not path.is_file() or path == STANDARD_INPUT
        }
        self._sizes = [
            self._pipes[path].tell() if path in self._pipes else path.stat().st_size for path, _ in self._files
        ]
        self.total_bytes = sum(self._sizes)
        self._finished_bytes = 0
        self._open: IO[bytes] | None = None

    @property
    def read_bytes(self) -> int:
        return self._finished_bytes + (self._open.tell() if self._open else 0)

    def __iter__(self) -> Iterator[Input]:
        for (path, named), size in zip(self._files, self._sizes, strict=True):
            with nullcontext(self._pipes[path]) if path in self._pipes else _open(path) as self._open:
                name = "standard input" if path == STANDARD_INPUT else str(path)
                yield from _unzipped(Input(name, self._open, named), 1)
            self._open = None
            self._finished_bytes += size

    def _copy(self, pipe: Path) -> IO[bytes]:
        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with nullcontext(sys.stdin.buffer) if pipe == STANDARD_INPUT else _open(pipe) as source:
            try:
                shutil.copyfileobj(source, copy)
            except OSError as error:
                raise UserError(f"Cannot copy the input to {tempfile.gettempdir()}: {error.strerror}.") from None
        return copy


def _find(path: Path) -> list[tuple[Path, bool]]:
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file() and not _hidden(file.relative_to(path).parts))
        return [(file, False) for file in sorted(files)]
    if not path.exists() and path != STANDARD_INPUT:
        raise UserError(f"{path} does not exist.")
    return [(path, True)]


def _hidden(parts: Sequence[str]) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part not in (".", "..") for part in parts)


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _unzipped(input: Input, depth: int) -> Iterator[Input]:
    input.raw.seek(0)
    if input.raw.read(len(ZIP)) != ZIP:
        yield input
        return
    if depth > _DEEPEST_PACKING:
        raise UserError(f"{input.name}: zip archives are nested more than {_DEEPEST_PACKING} deep.")
    try:
        with input.seekable() as file, ZipFile(file) as archive:
            names = sorted(
                name for name in archive.namelist() if not name.endswith("/") and not _hidden(name.split("/"))
            )
            if "[Content_Types].xml" in names or "META-INF/manifest.xml" in names:  # a workbook is a zip too
                yield input._replace(raw=file)
                return
            for name in names:
                with archive.open(name) as member:
                    yield from _unzipped(Input(f"{input.name}/{name}", member, False), depth + 1)
    except (*DAMAGE, RuntimeError, ValueError) as error:  # RuntimeError is for a password or an unknown method
        raise UserError(f"{input.name}: cannot open this zip archive ({error}). Unpack it first.") from None
