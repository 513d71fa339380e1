"""Asks for one line."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from localevents.records import UserError


class Prompt(ModalScreen[None]):
    """Hands the line to `accept`. If that raises UserError, the prompt shows why and stays open."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, heading: str, hint: str, accept: Callable[[str], object], value: str = "") -> None:
        super().__init__()
        self._heading, self._hint, self._accept, self._value = heading, hint, accept, value

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._heading, "Enter accepts · Esc cancels"
            yield Input(self._value, compact=True, select_on_focus=False)
            yield Label(self._hint, markup=False)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        submitted.stop()
        try:
            self._accept(submitted.value)
        except UserError as error:
            self.query_one(Label).add_class("mistake").update(str(error))
        else:
            self.dismiss()
