"""Reads and writes for the dialogs, without making the screen wait."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual.screen import Screen

from localevents.records import UserError
from localevents.store.reader import Reader
from localevents.ui.data.link import Link
from localevents.ui.phrases import literal
from localevents.ui.polling import in_thread
from localevents.ui.screens.choice import Choice, Option
from localevents.ui.screens.prompt import Prompt

Answer = TypeVar("Answer")


@dataclass
class Clerk:
    """`name` is that of the person at the terminal, which goes with all that they do."""

    screen: Screen
    link: Link
    name: str | None
    written: Callable[[], None]

    def ask(self, heading: str, hint: str, accept: Callable[[str], object], value: str = "") -> None:
        self.screen.app.push_screen(Prompt(heading, hint, accept, value))

    def choose(self, heading: str, hint: str, options: Sequence[Option]) -> None:
        self.screen.app.push_screen(Choice(heading, hint, options))

    def say(self, message: str) -> None:
        self.screen.notify(literal(message), markup=False)

    def read(self, read: Callable[[Reader], Answer], then: Callable[[Answer], object], failure: str = "") -> None:
        async def run() -> None:
            try:
                answer = await in_thread(partial(self.link.call, read))
            except UserError as error:
                self.screen.notify(literal(str(error)), title=failure, severity="error", timeout=10, markup=False)
            else:
                then(answer)

        self.screen.run_worker(run())

    def write(self, write: Callable[[Reader], None], done: str = "") -> None:
        def then(_: None) -> None:
            self.written()
            if done:
                self.say(done)

        self.read(write, then, "Not saved")
