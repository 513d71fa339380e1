"""Where an export goes: standard output, or a file that did not exist."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from localevents.records import UserError
from localevents.text.display import printable


@contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    """A file is removed again unless it was written whole."""
    try:
        if path is None:
            yield cast(BinaryIO, _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
            sys.stdout.flush()
            return
        file = path.open("xb")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink()
            raise
    except FileExistsError:
        raise UserError(f"{path} exists, and was left as it is. Remove it, or choose another name.") from None
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise UserError(f"cannot write {path or 'the output'}: {error.strerror or error}") from None


class _Terminal(io.RawIOBase):
    """CSV and JSON keep every character of a post, and some of those would drive a terminal. Write whole rows."""

    def isatty(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        sys.stdout.write(printable(bytes(data).decode()))
        return len(data)
