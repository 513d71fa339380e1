"""`localevents run`: the daemon."""

import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.cli.options import ConfigOption, DbOption, database_path
from localevents.cli.places import GazetteerOption
from localevents.records import UserError

if TYPE_CHECKING:
    from localevents.config import Config

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

app = typer.Typer()


@app.command()
def run(
    db: DbOption = None,
    http: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where to listen; 127.0.0.1:8080 by default. Port 0 picks a free one."),
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="The broker, as mqtt://HOST:PORT. By default the configuration's, or its own."
        ),
    ] = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Run the daemon: read posts, find events and send alerts.

    Any address other than loopback needs a token, from LOCALEVENTS_TOKEN or the configuration.

    \b
    Example:
      localevents run --db leeds.duckdb --mqtt mqtt://127.0.0.1:1883
      curl localhost:8080/posts --data-binary @posts.jsonl
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # until it is ready there is nothing to finish

    import asyncio
    import logging

    from msgspec.structs import replace

    from localevents.cli.compiling import announce_compiling
    from localevents.config import Secret, load_config
    from localevents.store.remote import TOKEN_VARIABLE

    settings = load_config(config)
    token = settings.http.token or (Secret(f"${{{TOKEN_VARIABLE}}}") if os.environ.get(TOKEN_VARIABLE) else None)
    try:
        listening = replace(settings.http, address=http or settings.http.address, token=token)
    except ValueError:
        raise UserError(f"--http cannot be {http!r}. Give HOST:PORT, as in 127.0.0.1:8080") from None
    settings = replace(
        settings,
        database=database_path(db, settings),
        gazetteer=gazetteer or settings.gazetteer,
        http=listening,
        mqtt=replace(settings.mqtt, url=Secret(mqtt)) if mqtt else settings.mqtt,
    )
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    logging.basicConfig(format=f"{stamp}%(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("localevents").setLevel(logging.INFO)
    with announce_compiling(logging.getLogger(__name__).info):
        asyncio.run(_serve(settings, config))


async def _serve(config: "Config", config_file: Path | None) -> None:
    import asyncio
    import logging

    from localevents.daemon import systemd
    from localevents.daemon.service import running_daemon

    log, loop = logging.getLogger(__name__), asyncio.get_running_loop()
    async with running_daemon(config, config_file=config_file) as daemon:
        for number in STOP_SIGNALS:
            loop.add_signal_handler(number, daemon.stop.set)
        log.info("Database: %s", config.database)
        log.info("MQTT broker: %s%s", daemon.broker_url, "" if config.mqtt.url else " (embedded)")
        log.info("Listening on %s", daemon.url)
        systemd.notify("READY=1")
        await daemon.stop.wait()
        for number in STOP_SIGNALS:  # a second signal ends it at once, which loses nothing that was accepted
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
        log.info("Stopping")
        systemd.notify("STOPPING=1")
