"""Reads the configuration file."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from localevents.config.mistakes import Keys, describe, explain
from localevents.config.schema import Config
from localevents.config.secret import Secret
from localevents.config.values import Mistake, Section
from localevents.records import UserError

SYNTAX_HINT = 'Write key = "text", with straight quotes and plain spaces, and each key and [table] once.'


def load_config(path: Path | None) -> Config:
    """The settings in `path`, or the defaults. Paths in the file are relative to the file."""
    if path is None:
        return Config()
    try:
        text = path.read_text(encoding="utf-8-sig")
        document = tomllib.loads(text)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}. `localevents init` writes a configuration.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. {SYNTAX_HINT}") from None

    def build(kind: type, value: object) -> object:
        if not isinstance(value, str) or not value.strip() or "\0" in value:
            raise TypeError("Expected text")
        return Secret(value) if kind is Secret else _beside(path, value)

    try:
        config = msgspec.convert(document, Config, dec_hook=build)
    except msgspec.ValidationError as error:
        raise UserError(describe(path, text, explain(error, document))) from None
    if classifier := config.detection.classifier:  # text, as the engine's settings know nothing of paths
        config = replace(config, detection=replace(config.detection, classifier=str(_beside(path, classifier))))
    for mistake, unset in _secret_mistakes(config, ()):
        if not unset:
            raise UserError(describe(path, text, mistake))
    return config


def check_secrets(config: Config) -> None:
    """For commands that use the secrets: refuses at once if one's environment variable is not set."""
    for mistake, _ in _secret_mistakes(config, ()):
        raise UserError(f"{'.'.join(key for key in mistake.keys if isinstance(key, str))} {mistake}")


def check_extras(config: Config) -> None:
    """Not done on loading, since a client of the daemon may read its configuration without running its sources."""
    for source in config.sources:
        if source.extra:
            source.extra.require()


def _beside(file: Path, written: str) -> Path:
    return file.absolute().parent / (Path(written).expanduser() if written.startswith("~/") else written)


def _secret_mistakes(value: object, keys: Keys) -> Iterator[tuple[Mistake, bool]]:
    """Each fault, and whether it is only an unset variable."""
    if isinstance(value, Secret):
        try:
            value.reveal()
        except UserError as error:
            yield Mistake(f"cannot be read: {error}", *keys), True
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _secret_mistakes(item, (*keys, index))
    elif isinstance(value, Section):
        for name in value.__struct_fields__:
            yield from _secret_mistakes(getattr(value, name), (*keys, name))
        try:
            value.check_secrets()
        except Mistake as mistake:
            yield Mistake(str(mistake), *keys, *mistake.keys), False
        except UserError:
            pass  # an unset variable, given above
