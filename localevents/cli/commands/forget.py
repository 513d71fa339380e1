"""`localevents forget`: erases one person."""

from typing import Annotated

import typer

from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.records import UserError

app = typer.Typer()


@app.command()
def forget(
    author: Annotated[str, typer.Argument(metavar="AUTHOR", help="As in the posts' `author`. Case is ignored.")],
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only from this source, such as bluesky.")] = None,
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Erase one person's posts. This cannot be undone.

    Their text is also removed from events and queued alerts. It works whether or not the daemon is running.

    \b
    Example:
      localevents forget ann --db leeds.duckdb
    """
    from localevents.store.reader import FileReader
    from localevents.store.remote import DaemonReader

    if not author.strip("@ "):
        raise UserError("Name the author to forget.")
    reader = open_reader(db, url, config)
    if isinstance(reader, FileReader):
        from localevents.store.amendments import forget_in_file

        erased = forget_in_file(reader.path, author, source)
    else:
        assert isinstance(reader, DaemonReader)
        erased = reader.forget(author, source)
    if erased:
        typer.echo(f"Erased {erased:,} post{'s' * (erased != 1)}.", err=True)
    else:
        typer.echo(f"No stored post is by {author!r}, so nothing was erased.", err=True)
