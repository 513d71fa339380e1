"""The line of keys at the bottom."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from localevents.ui.theme import inks_of


class KeyBar(Widget):
    """Shows as many as fit, each a key's name, its label and what it does. Clicking one presses it."""

    ALLOW_SELECT = False
    auto_links = False

    def __init__(self, keys: Sequence[tuple[str, str, str]]) -> None:
        super().__init__()
        self._keys = keys

    def render(self) -> Text:
        line, accent = Text(), inks_of(self.app).accent + Style(bold=True)
        for key, label, does in self._keys:
            entry = Text.assemble((f" {label} ", accent), f"{does} ").on(click=f"app.simulate_key({key!r})")
            if line.cell_len + entry.cell_len > self.size.width:
                break
            line.append_text(entry)
        return line
