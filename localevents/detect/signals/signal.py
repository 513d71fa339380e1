"""What every signal is."""

from typing import Protocol

import numpy as np

from localevents.detect.window import Window


class Signal(Protocol):
    """Writes into each new post of the window how unusual something about it is."""

    fields: tuple[tuple, ...]  # what it adds to a post of the window, as for a NumPy record
    state: dict[str, np.ndarray]  # all that it learns, which a snapshot saves

    def watch(self, window: Window, start: int, end: int) -> None: ...
