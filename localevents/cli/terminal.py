"""The user's terminal: notes on standard error, and whether there is one to show the UI in."""

import os
import sys

from localevents.records import UserError
from localevents.text.display import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def require_terminal() -> None:
    """Textual reads keys from standard input and draws on standard error."""
    if not (os.isatty(0) and os.isatty(2)):
        raise UserError("The UI needs a terminal. In a script, use `localevents events` or `localevents posts`.")
