"""The model-written scripts of events and decoys in resources/simulation/."""

import tomllib
from functools import cache
from typing import Literal

from msgspec import Struct, convert

from localevents.records import Category
from localevents.shipped import load_text

DecoyKind = Literal["broadcast", "news", "spam", "monologue", "figurative", "routine"]


class Script(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What people post about one happening. An event has a category; a decoy has a kind instead."""

    name: str
    category: Category | None = None
    decoy: DecoyKind | None = None
    radius_m: float
    minutes: float
    posts: str  # one template a line, roughly in the order they would be written
    hour: int | None = None  # the local hour at which it usually starts
    tag: str | None = None
    venue: str | None = None
    language: str = "en"
    travels_m: float = 0


def event_scripts() -> tuple[Script, ...]:
    return _load("events")


def decoy_scripts() -> tuple[Script, ...]:
    return _load("decoys")


@cache
def _load(file: str) -> tuple[Script, ...]:
    tables = tomllib.loads(load_text(f"simulation/{file}.toml"))
    return tuple(convert(table | {"name": name}, Script) for name, table in tables.items())
