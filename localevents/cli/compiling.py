"""Tells the user why a first run pauses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

NOTICE = "Compiling the detector for this machine. This happens once, and takes up to a minute."


class _FirstCompile(event.Listener):
    def __init__(self, say: Callable[[str], object]) -> None:
        self._say = say
        self._said = False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            self._said = True
            self._say(NOTICE)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announce_compiling(say: Callable[[str], object]) -> Iterator[None]:
    """Calls `say` once, on any thread, if a kernel is not in the cache."""
    with event.install_listener("numba:compile", _FirstCompile(say)):
        yield
