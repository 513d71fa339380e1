"""Asks for one of several things to do."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Label, OptionList

from localevents.ui.phrases import shortened

Option = tuple[str, Callable[[], object]]

WIDEST = 66


class Choice(ModalScreen[None]):
    """Closes, and then does what was chosen."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Cancel"),
        Binding("j", "move('down')", "Next", show=False),
        Binding("k", "move('up')", "Previous", show=False),
    ]

    def __init__(self, heading: str, hint: str, options: Sequence[Option]) -> None:
        super().__init__()
        self._heading, self._hint, self._options = heading, hint, options

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._heading, "Enter chooses · Esc cancels"
            yield OptionList(*(Text(shortened(label, WIDEST)) for label, _ in self._options), compact=True)
            yield Label(self._hint, markup=False)

    async def action_move(self, direction: str) -> None:
        await self.query_one(OptionList).run_action(f"cursor_{direction}")

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss()
        self.app.call_later(self._options[selected.option_index][1])
