"""Refuses to start the UI where nobody could see it."""

import os

from localevents.records import UserError


def require_terminal() -> None:
    """Textual reads keys from standard input and draws on standard error."""
    if not (os.isatty(0) and os.isatty(2)):
        raise UserError("The UI needs a terminal. In a script, use `localevents events` or `localevents posts`.")
