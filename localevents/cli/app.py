"""The `localevents` program: gathers the commands, and turns expected failures into one-line messages."""

import gc
import os
import pkgutil
import sys
from functools import partial
from importlib import import_module
from typing import Annotated

import typer

from localevents.cli import commands
from localevents.records import UserError
from localevents.text.display import printable
from localevents.version import VERSION

STORE_POSTS = ("run", "replay", "forget", "demo")  # DuckDB makes its log and its spill files as the umask says
NEED_POSIX = ("run", "ui", "demo")  # for signals, and for reading files that others are writing
SWITCH_INTERVAL_S = 0.0005  # how long a key, or a thread back from a kernel, can wait for the interpreter
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's usual 700, collecting takes a fifth of the time to start

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"localevents {VERSION}")
        raise typer.Exit


@app.callback()
def about(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find local events in social posts. Start with: localevents demo"""
    if sys.platform == "win32" and context.invoked_subcommand in NEED_POSIX:
        raise UserError(f"`{context.invoked_subcommand}` needs Linux or macOS. On Windows, install localevents in WSL.")
    if context.invoked_subcommand in STORE_POSTS:
        context.call_on_close(partial(os.umask, os.umask(0o077)))


def main() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its matrices are small, and its idle threads spin
    try:
        app(prog_name="localevents")
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))  # it may quote a post
    finally:
        gc.freeze()  # or Python would search all of numba for garbage on its way out
