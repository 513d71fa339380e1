"""Whom and what the desk has muted or trusts. The table holds the configuration's lists too, so it shows them all."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from localevents.records import UserError
from localevents.settings import DetectionSettings
from localevents.store.database import Connection
from localevents.store.journal import Name
from localevents.store.schema import read_meta, write_meta
from localevents.text.display import one_line

Kind = Literal["muted_author", "muted_word", "muted_venue", "trusted_author"]

# The setting that each kind adds to. A venue is muted by its name.
SETTINGS: dict[Kind, str] = {
    "muted_author": "muted_authors",
    "muted_word": "muted_words",
    "muted_venue": "muted_words",
    "trusted_author": "trusted_authors",
}
LISTS = tuple(dict.fromkeys(SETTINGS.values()))

_OPPOSITES: dict[Kind, Kind] = {"muted_author": "trusted_author", "trusted_author": "muted_author"}
_SAME = "kind = $kind AND lower(ltrim($value, '@')) = lower(ltrim(value, '@'))"


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind
    value: Annotated[str, Meta(max_length=500)]
    name: Name | None = None  # of whoever sets it
    remove: bool = False


class StoredRule(Struct, frozen=True):
    kind: Kind
    value: str
    name: str | None
    added_at: datetime
    configured: bool  # it comes from the configuration file, and only there can it be removed


def set_rule(connection: Connection, rule: Rule) -> None:
    """Muting an author ends the trust in them, and the reverse."""
    value = one_line(rule.value)
    if not any(map(str.isalnum, value)):
        raise UserError("Give an author, a word or a venue, with a letter or a digit in it.")
    if ended := rule.kind if rule.remove else _OPPOSITES.get(rule.kind):
        which = {"kind": ended, "value": value}
        if connection.execute(f"FROM rules WHERE configured AND {_SAME}", which).fetchall():
            raise UserError(f"{value!r} is under {SETTINGS[ended]} in the configuration file. Remove it there.")
        connection.execute(f"DELETE FROM rules WHERE {_SAME}", which)
    if not rule.remove:
        connection.execute(
            f"""INSERT INTO rules SELECT $kind, $value, $name, now(), false
            WHERE NOT EXISTS (FROM rules WHERE NOT configured AND {_SAME})""",
            {"kind": rule.kind, "value": value, "name": rule.name or None},
        )


def set_configured(connection: Connection, settings: DetectionSettings) -> None:
    wanted = {
        (kind, value) for kind, name in SETTINGS.items() if kind != "muted_venue" for value in getattr(settings, name)
    }
    stored = set(connection.execute("SELECT kind, value FROM rules WHERE configured").fetchall())
    given = "SELECT unnest($kinds::VARCHAR[]), unnest($values::VARCHAR[])"
    for rules, sql in (
        (sorted(stored - wanted), f"DELETE FROM rules WHERE configured AND (kind, value) IN ({given})"),
        (sorted(wanted - stored), f"INSERT INTO rules SELECT *, NULL, now(), true FROM ({given})"),
    ):
        if rules:
            connection.execute(sql, {"kinds": [kind for kind, _ in rules], "values": [value for _, value in rules]})


def set_handles(connection: Connection, handles: Mapping[str, str]) -> None:
    """Records how posts name the authors that rules name by a handle."""
    write_meta(connection, handles=msgspec.json.encode(handles).decode())


def read_handles(connection: Connection) -> dict[str, str]:
    return msgspec.json.decode(read_meta(connection).get("handles", "{}"))


def with_rules(connection: Connection, settings: DetectionSettings) -> DetectionSettings:
    """The settings, with the table's lists. An author who is muted under one name is not trusted under another."""
    authors = {handle.lstrip("@").lower(): author for handle, author in read_handles(connection).items()}
    lists: dict[str, set[str]] = {name: set() for name in LISTS}
    for kind, value in connection.execute("SELECT kind, value FROM rules").fetchall():
        lists[SETTINGS[kind]] |= {value, authors.get(value.lstrip("@").lower(), value) if kind in _OPPOSITES else value}
    lists["trusted_authors"] -= lists["muted_authors"]
    return replace(settings, **{name: tuple(sorted(values)) for name, values in lists.items()})


def mark_applied(connection: Connection, settings: DetectionSettings) -> None:
    write_meta(connection, lists=msgspec.json.encode({name: getattr(settings, name) for name in LISTS}).decode())


def last_applied(connection: Connection, settings: DetectionSettings) -> DetectionSettings:
    """The settings, with the lists under which the latest stored posts were processed."""
    lists = msgspec.json.decode(read_meta(connection).get("lists", "{}"))
    return replace(settings, **{name: tuple(lists.get(name, ())) for name in LISTS})
