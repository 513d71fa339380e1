"""`localevents resend`: offers sinks again what they refused."""

from typing import Annotated

import typer

from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.records import UserError

app = typer.Typer()


@app.command()
def resend(
    sink: Annotated[str | None, typer.Argument(metavar="[SINK]", help="The sink's name. By default all.")] = None,
    discard: Annotated[bool, typer.Option("--discard", help="Delete the messages instead.")] = False,
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Resend the messages that a webhook or mail server refused.

    The daemon must be running.

    \b
    Example:
      localevents resend newsroom --config localevents.toml
    """
    from localevents.store.remote import DaemonReader

    reader = open_reader(db, url, config)
    if not isinstance(reader, DaemonReader):
        raise UserError("No daemon is running on this database. `localevents run` sends them again as it starts.")
    count = reader.resend(sink, discard)
    outcome = "Discarded" if discard else "Queued again"
    typer.echo(
        f"{outcome}: {count:,} message{'s' * (count != 1)}." if count else "No refused message is kept.", err=True
    )
