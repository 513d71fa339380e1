"""The Textual application: themes, the command palette, and the first screen."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from localevents.config import Config
from localevents.ui.data.link import Link
from localevents.ui.keys import COMMANDS
from localevents.ui.screens.desk import Desk
from localevents.ui.theme import DARK, LIGHT
from localevents.ui.zone import ZONE


class LocalEvents(App[None]):
    """`remark`, if given, is asked for the words in the top right corner, which otherwise name the database.

    `config` gives the gazetteer, the time zone and the sender of CAP exports.
    `user` signs the notes, verdicts and corrections; by default it is the login name.
    """

    TITLE = "localevents"
    CSS_PATH = "styles.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(
        self,
        link: Link,
        config: Config,
        *,
        theme: str = DARK.name,
        bell: bool = False,
        remark: Callable[[], str] | None = None,
        user: str | None = None,
    ) -> None:
        super().__init__()
        ZONE.set(config.zone)
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = theme
        self._new_desk = partial(Desk, link, config, bell, remark, user or os.environ.get("USER"))

    def get_default_screen(self) -> Screen:
        self.desk = self._new_desk()
        return self.desk

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        for key in COMMANDS if screen is self.desk else ():
            if key.action != "app.command_palette":
                yield SystemCommand(key.does, f"Key: {key.label}", partial(self.run_action, key.action, screen))
        if screen is not self.desk:
            yield SystemCommand("Quit", "Key: q", self.exit)

    def action_switch_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name
