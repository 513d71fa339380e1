"""`localevents test-alert`: proves the path to each sink."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from localevents.cli.options import ConfigOption, DbOption, open_reader
from localevents.records import UserError

app = typer.Typer()


@app.command("test-alert")
def send_test_alert(
    sinks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SINK]...", help="mqtt, or a webhook's or e-mail's name. By default all."),
    ] = None,
    config_file: ConfigOption = None,
    mqtt: Annotated[str | None, typer.Option(metavar="URL", help="A broker, instead of the configuration's.")] = None,
    db: DbOption = None,
) -> None:
    """Send a test alert to MQTT, webhooks and e-mail.

    Prints the result for each, and exits with status 1 if any fails. The alert is not stored or retained.

    \b
    Example:
      localevents test-alert --config localevents.toml
    """
    import asyncio

    from msgspec.structs import replace

    from localevents.config import Secret, check_secrets, load_config
    from localevents.config.schema import MQTT_SINK
    from localevents.sinks.trial import try_sinks

    config = load_config(config_file)
    known = config.sink_names
    if unknown := [name for name in sinks or () if name not in known]:
        raise UserError(f"There is no sink called {unknown[0]!r}. Choose from: {', '.join(known)}.")
    chosen = [name for name in known if name in (sinks or known)]
    if mqtt := mqtt or (None if config.mqtt.url else _daemons_broker(db, config_file)):
        config = replace(config, mqtt=replace(config.mqtt, url=Secret(mqtt)))
    if MQTT_SINK in chosen and not config.mqtt.url:
        chosen.remove(MQTT_SINK)
        advice = "no broker is named and no daemon is running. Give --mqtt URL, or start `localevents run`."
        if not chosen:
            raise UserError(advice)
        typer.echo(f"mqtt was not tried: {advice}", err=True)
    check_secrets(replace(config, sources=()))
    outcomes = asyncio.run(try_sinks(config, chosen, _cap_sender(db, config_file, config.cap_sender)))
    for name, arrived, detail in outcomes:
        typer.echo(f"{'ok' if arrived else 'FAILED':6}  {name}: {detail}")
    if not all(outcome.arrived for outcome in outcomes):
        raise typer.Exit(1)


def _daemons_broker(db: Path | None, config_file: Path | None) -> str | None:
    with suppress(UserError):
        return (open_reader(db, None, config_file).health() or {}).get("mqtt")
    return None


def _cap_sender(db: Path | None, config_file: Path | None, configured: str | None) -> str:
    from localevents.sinks import cap

    with suppress(UserError):
        return cap.sender(open_reader(db, None, config_file), configured)
    return configured or f"{cap.PRODUCT}-test"
