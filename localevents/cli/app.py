"""The `localevents` program: gathers the commands, and turns expected failures into one-line messages."""

import pkgutil
import sys
from importlib import import_module

import typer

from localevents.cli import commands
from localevents.records import UserError

SWITCH_INTERVAL_S = 0.0005  # how long a key, or a thread back from a kernel, can wait for the interpreter

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


@app.callback()
def about() -> None:
    """Find local events in social posts. Start with: localevents demo"""


def main() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    try:
        app(prog_name="localevents")
    except UserError as error:
        sys.exit(f"Error: {error}")
