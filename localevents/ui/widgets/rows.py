"""A table that draws only its visible rows, so that its length costs nothing."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from localevents.ui.phrases import shortened
from localevents.ui.theme import Inks, inks_of

Item = TypeVar("Item")


class Column(NamedTuple):
    """`width` is the least, and `share` its part of what is left over. It is left out of tables below `needs`."""

    title: str
    width: int
    share: int = 0
    right: bool = False
    needs: int = 0


class Cell(NamedTuple):
    text: str
    style: Style = Style.null()
    drawn: bool = False  # a chart, whose spaces matter


class Rows(ScrollView, Generic[Item], can_focus=True, inherit_bindings=False):
    """The cursor belongs to an item, not to a position, so it stays put as rows come and go."""

    COLUMNS: ClassVar[tuple[Column, ...]]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Next row", show=False),
        Binding("up,k", "move(-1)", "Previous row", show=False),
        Binding("pagedown", "page(1)", "Next page", show=False),
        Binding("pageup", "page(-1)", "Previous page", show=False),
        Binding("home", "edge(0)", "First row", show=False),
        Binding("end", "edge(-1)", "Last row", show=False),
        Binding("enter", "open", "Open"),
    ]

    @dataclass
    class Moved(Message):
        control: "Rows" = None  # type: ignore[assignment]

    @dataclass
    class Opened(Message):
        control: "Rows" = None  # type: ignore[assignment]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.why_empty = "Loading…"

    def identity(self, item: Item) -> Hashable:
        raise NotImplementedError

    def cells(self, item: Item, inks: Inks) -> Sequence[Cell]:
        raise NotImplementedError

    @property
    def selected(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], why_empty: str, *, from_top: bool = False) -> None:
        before, row = self._selected_identity(), self.cursor
        self.items, self.why_empty = items, why_empty
        found = (index for index, item in enumerate(items) if self.identity(item) == before)
        self.cursor = 0 if from_top else next(found, max(0, min(row, len(items) - 1)))
        self.virtual_size = Size(0, len(items) + 1)
        top = self.scroll_offset.y
        if top <= row < top + self._page:
            # At the very top new rows come into view; further down, the selected row keeps its place on screen.
            self._scroll(top + self.cursor - row if top else 0)
        elif from_top:
            self._scroll(0)
        self.refresh()
        if self._selected_identity() != before:
            self.post_message(self.Moved(self))

    def select(self, index: int) -> None:
        index = max(0, min(len(self.items) - 1, index))
        if index != self.cursor:
            self.cursor = index
            self._scroll(self.scroll_offset.y)
            self.refresh()
            self.post_message(self.Moved(self))

    def action_move(self, rows: int) -> None:
        self.select(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.select(self.cursor + pages * self._page)

    def action_edge(self, index: int) -> None:
        self.select(index % max(1, len(self.items)))

    def action_open(self) -> None:
        if self.items:
            self.post_message(self.Opened(self))

    def on_click(self, click: events.Click) -> None:
        at = click.get_content_offset(self)
        if at is not None and 0 < at.y <= len(self.items) - self.scroll_offset.y:
            self.select(self.scroll_offset.y + at.y - 1)
            if click.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        self._scroll(self.scroll_offset.y)

    def render_line(self, y: int) -> Strip:
        width, base, inks = self.scrollable_content_region.width, self.rich_style, inks_of(self.app)
        if not self.items:
            return self._explanation(y, width, base + inks.faint)
        index = self.scroll_offset.y + y - 1
        if y == 0:
            return self._row([Cell(column.title) for column in self.COLUMNS], " ", width, base + inks.faint)
        if index >= len(self.items):
            return Strip.blank(width, base)
        if index == self.cursor:
            base += inks.cursor if self.has_focus else inks.idle_cursor
        return self._row(self.cells(self.items[index], inks), "▌" if index == self.cursor else " ", width, base)

    @property
    def _page(self) -> int:
        return max(1, self.scrollable_content_region.height - 1)

    def _selected_identity(self) -> Hashable:
        return self.identity(self.items[self.cursor]) if self.items else None

    def _scroll(self, top: int) -> None:
        """As near to `top` as keeps the cursor in view."""
        self.scroll_to(y=max(self.cursor - self._page + 1, min(self.cursor, top)), animate=False, force=True)

    def _row(self, cells: Sequence[Cell], mark: str, width: int, base: Style) -> Strip:
        shown = [pair for pair in zip(self.COLUMNS, cells, strict=True) if pair[0].needs <= width]
        spare = max(0, width - 1 - sum(column.width + 1 for column, _ in shown))
        shares = sum(column.share for column, _ in shown) or 1
        segments = [Segment(mark, base + inks_of(self.app).accent)]
        for column, cell in shown:
            room = column.width + spare * column.share // shares
            text = cell.text[-room:] if cell.drawn else shortened(cell.text, room)
            padding = " " * (room - cell_len(text))
            segments.append(Segment(f"{padding}{text} " if column.right else f"{text}{padding} ", base + cell.style))
        return Strip(segments).adjust_cell_length(width, base)

    def _explanation(self, y: int, width: int, style: Style) -> Strip:
        lines = Text(self.why_empty).wrap(self.app.console, max(1, min(72, width - 2)))
        index = y - max(0, (self.size.height - len(lines)) // 2)
        line = lines[index].plain.strip() if 0 <= index < len(lines) else ""
        return Strip([Segment(" " * ((width - cell_len(line)) // 2) + line, style)]).adjust_cell_length(width, style)
