"""A scrolling page of styled text. Nothing on it passes through a markup parser."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from localevents.ui.theme import Inks, inks_of

Writer = Callable[[int, Inks], Iterable[Text]]


class Page(ScrollView, can_focus=True):
    """Its writer is given the width and yields paragraphs, so charts can fit the pane."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", "Scroll down", show=False),
        Binding("k", "scroll_up", "Scroll up", show=False),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self._writer: Writer = lambda width, inks: ()
        self._width = 0
        self.lines: list[Text] = []

    def show(self, writer: Writer, *, from_top: bool = False) -> None:
        self._writer = writer
        self._lay_out()
        if from_top:
            self.scroll_to(y=0, animate=False)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self._lay_out())
        # Textual can drop a Resize when a scroll comes just before the layout.
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda screen: self.on_resize())

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._lay_out()

    def render_line(self, y: int) -> Strip:
        width, base = self.scrollable_content_region.width, self.rich_style
        for line in islice(self.lines, self.scroll_offset.y + y, None):
            return Strip(line.render(self.app.console)).apply_style(base).adjust_cell_length(width, base)
        return Strip.blank(width, base)

    def _lay_out(self) -> None:
        self._width = self.scrollable_content_region.width
        self.lines = list(self._wrapped(self._width))
        self.virtual_size = Size(0, len(self.lines))
        self.refresh()

    def _wrapped(self, width: int) -> Iterator[Text]:
        for paragraph in self._writer(width, inks_of(self.app)) if width > 0 else ():
            styled = Text().append_text(paragraph)  # turns the paragraph's own style into a span, which `render` keeps
            if "\n" not in styled.plain and styled.cell_len <= width:
                yield styled
            else:
                yield from styled.wrap(self.app.console, width)
