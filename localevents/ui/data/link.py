"""The way to the database, found again whenever it is lost."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from localevents.store.database import Unavailable
from localevents.store.reader import Reader

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Link:
    """Connecting again also moves from a file to the daemon that has just opened it, and back."""

    def __init__(self, connect: Callable[[], Reader], name: str) -> None:
        self.name = name
        self._connect = connect
        self._reader: Reader | None = None

    def call(
        self, read: Callable[Concatenate[Reader, Arguments], Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        if reader := self._reader:
            try:
                return read(reader, *args, **kwargs)
            except Unavailable:
                self._reader = None
        self._reader = reader = self._connect()
        return read(reader, *args, **kwargs)
