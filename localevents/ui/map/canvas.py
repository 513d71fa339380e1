"""A grid of terminal cells to draw on, in Braille dots and in text."""

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from localevents.ui.map.viewport import DOTS_ACROSS, DOTS_DOWN

BRAILLE = np.array([" ", *map(chr, range(0x2801, 0x2900))], object)
DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)


class Canvas:
    """A cell has one colour, so dots in a new style replace those that the cell held. Text covers dots."""

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self._styles = {Style.null(): 0}
        self._dots = np.zeros((rows, columns), np.uint8)
        self._ink = np.zeros((rows, columns), np.intp)
        self._paper = np.zeros((rows, columns), np.intp)
        self._written = np.zeros((rows, columns), bool)
        self._text = np.full((rows, columns), "", object)

    def plot(self, x: ArrayLike, y: ArrayLike, style: Style) -> None:
        across, down = np.floor(np.ravel(x)).astype(np.intp), np.floor(np.ravel(y)).astype(np.intp)
        inside = (across >= 0) & (across < self.columns * DOTS_ACROSS) & (down >= 0) & (down < self.rows * DOTS_DOWN)
        across, down = across[inside], down[inside]
        free = ~self._written[down // DOTS_DOWN, across // DOTS_ACROSS]
        across, down = across[free], down[free]
        cells, ink = (down // DOTS_DOWN, across // DOTS_ACROSS), self._number(style)
        self._dots[cells] *= self._ink[cells] == ink
        self._ink[cells] = ink
        np.bitwise_or.at(self._dots, cells, DOT_BITS[down % DOTS_DOWN, across % DOTS_ACROSS])

    def path(self, x: np.ndarray, y: np.ndarray, style: Style, spacing: int = 1) -> None:
        points = np.column_stack([x, y])
        self.lines(points[:-1], points[1:], style, spacing)

    def lines(self, starts: np.ndarray, ends: np.ndarray, style: Style, spacing: int = 1) -> None:
        """Lines between rows of x and y, with a dot every `spacing`. Only their visible parts cost anything."""
        steps = ends - starts
        safe = np.where(np.abs(steps) < 1e-9, 1e-9, steps)
        edges = np.stack([-starts, (self.columns * DOTS_ACROSS, self.rows * DOTS_DOWN) - starts]) / safe
        enter, leave = edges.min(axis=0).max(axis=1, initial=0), edges.max(axis=0).min(axis=1, initial=1)
        length = np.abs(steps).max(axis=1, initial=0) * (leave - enter)
        counts = np.where(leave >= enter, np.ceil(length) + 1, 0).astype(np.intp)
        line = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(line)) - (counts.cumsum() - counts)[line]) / np.maximum(counts - 1, 1)[line]
        points = starts[line] + steps[line] * (enter[line] + along * (leave - enter)[line])[:, None]
        self.plot(points[::spacing, 0], points[::spacing, 1], style)

    def circle(self, x: float, y: float, radius: float, style: Style, spacing: int = 1) -> None:
        angles = np.linspace(0, 2 * np.pi, int(np.clip(radius * 2, 8, 96)))
        self.path(x + radius * np.cos(angles), y + radius * np.sin(angles), style, spacing)

    def shade(self, column: int, row: int, columns: int, rows: int, style: Style) -> None:
        down, across = slice(max(0, row), max(0, row + rows)), slice(max(0, column), max(0, column + columns))
        self._paper[down, across] = self._number(style)

    def write(self, column: int, row: int, text: str, style: Style) -> bool:
        """Writes only if all of it fits and covers no other text; says whether it did."""
        end = column + cell_len(text)
        if not (0 <= row < self.rows and 0 <= column < end <= self.columns):
            return False
        if self._written[row, column:end].any():
            return False
        self._written[row, column:end] = True
        self._ink[row, column:end] = self._number(style)
        self._paper[row, column:end] = self._paper[row, column]
        self._text[row, column] = text
        return True

    def strips(self, base: Style) -> list[Strip]:
        styles = list(self._styles)
        glyphs = np.where(self._written, self._text, BRAILLE[self._dots])
        # A blank cell takes the ink of the dots before it, which makes for fewer and longer segments.
        inked = np.where(self._written | (self._dots > 0), np.arange(self.columns), 0)
        inherited = np.take_along_axis(self._ink * ~self._written, np.maximum.accumulate(inked, axis=1), axis=1)
        ink = np.where(self._written, self._ink, inherited)
        looks = self._paper * len(styles) + ink
        combined = {look: base + styles[look // len(styles)] + styles[look % len(styles)] for look in np.unique(looks)}
        strips = []
        for row, row_looks in zip(glyphs.tolist(), looks, strict=True):
            starts = np.flatnonzero(np.diff(row_looks, prepend=-1)).tolist()
            runs = zip(starts, [*starts[1:], self.columns], row_looks[starts].tolist(), strict=True)
            strips.append(Strip([Segment("".join(row[a:b]), combined[look]) for a, b, look in runs], self.columns))
        return strips

    def _number(self, style: Style) -> int:
        return self._styles.setdefault(style, len(self._styles))
