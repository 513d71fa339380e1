"""Turns a refused setting into a message that names the key, its line and what is allowed."""

import re
import tomllib
from bisect import bisect_left
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from localevents.config.schema import Config
from localevents.config.values import Mistake

Keys = tuple[str | int, ...]


def explain(error: msgspec.ValidationError, document: dict[str, Any]) -> Mistake:
    """Says what a value must be. It repeats only one that was to be chosen from a list: any other may be secret."""
    message, _, place = str(error).partition(" - at `$")
    keys: Keys = tuple(name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", place))
    if isinstance(error.__cause__, Mistake):
        return Mistake(str(error.__cause__), *keys, *error.__cause__.keys)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", message, re.DOTALL):
        known = list(_fields(_type_at(keys, document), _value_at(keys, document)))
        if keys and unknown[1] in ("database", "gazetteer", "timezone", "cap_sender"):
            return Mistake("is not a setting here. Move it above the first [table].", *keys, unknown[1])
        return Mistake(f"is not a setting. {_suggest(unknown[1], known)}", *keys, unknown[1])
    if missing := re.fullmatch(r"Object missing required field `(.*)`", message):
        keys = (*keys, missing[1])
        return Mistake(f"is missing. It must be {_expected(_type_at(keys, document), keys)}", *keys)
    kind, value = _type_at(keys, document), _value_at(keys, document)
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str):
        return Mistake(f"cannot be {value!r}. {_suggest(value, list(map(str, kind.values)))}", *keys)
    return Mistake(f"must be {_expected(kind, keys)}", *keys)


def describe(path: Path, text: str, mistake: Mistake) -> str:
    name = ".".join(key if key.isprintable() else repr(key) for key in mistake.keys if isinstance(key, str))
    return f"{path}, line {_line_of(mistake.keys, text)}: {name} {mistake}"


def _suggest(written: str, known: list[str]) -> str:
    close = get_close_matches(written.lower(), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}"


def _expected(kind: inspect.Type, keys: Keys) -> str:
    match kind:
        case inspect.Metadata(extra_json_schema={"description": description}):
            return str(description)
        case inspect.LiteralType():
            return f"one of: {', '.join(map(str, kind.values))}"
        case inspect.FloatType() | inspect.IntType():
            bounds = {"above": kind.gt, "at least": kind.ge, "at most": kind.le}
            limits = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
            number = "a number" if isinstance(kind, inspect.FloatType) else "a whole number"
            return ", ".join(filter(None, (number, limits, "without quotes")))
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.StructType() | inspect.UnionType() | inspect.DictType():
            return "a table of keys and values"
        case inspect.VarTupleType(item_type=inspect.StructType() | inspect.UnionType()):
            return f"a list of tables, each under [[{keys[-1]}]] with two brackets"
        case inspect.VarTupleType():
            return 'a list, such as ["one", "two"]'
    return "text in quotes"


def _type_at(keys: Keys, document: dict[str, Any]) -> inspect.Type:
    kind = inspect.type_info(Config)
    for depth, key in enumerate(keys):
        if isinstance(kind, inspect.Metadata):
            kind = kind.type
        if isinstance(kind, inspect.VarTupleType):
            kind = kind.item_type
        else:
            kind = _fields(kind, _value_at(keys[:depth], document))[str(key)]
        if isinstance(kind, inspect.UnionType) and kind.includes_none:
            kind = kind.types[0]
    return kind


def _fields(kind: inspect.Type, table: dict[str, Any]) -> dict[str, inspect.Type]:
    """The keys that `table` may have. A source's depend on its `type`."""
    if isinstance(kind, inspect.StructType):
        return {field.encode_name: field.type for field in kind.fields}
    assert isinstance(kind, inspect.UnionType)
    choices = {str(choice.tag): choice for choice in kind.types if isinstance(choice, inspect.StructType)}
    chosen = choices.get(str(table.get("type")))
    return {"type": inspect.LiteralType(tuple(choices)), **(_fields(chosen, table) if chosen else {})}


def _value_at(keys: Keys, document: Any) -> Any:
    try:
        for key in keys:
            document = document[key]
    except LookupError:
        return None
    return document


def _line_of(keys: Keys, text: str) -> int:
    """tomllib keeps no positions, so this finds the shortest start of the file that sets the key, or its table."""
    lines = text.split("\n")
    whole = tomllib.loads(text)
    while _value_at(keys, whole) is None:
        keys = keys[:-1]

    def is_set_by(line: int) -> bool:
        while True:
            try:
                return _value_at(keys, tomllib.loads("\n".join(lines[:line]))) is not None
            except tomllib.TOMLDecodeError:
                line += 1  # the line is within a value that spans several

    return bisect_left(range(1, len(lines) + 1), True, key=is_set_by) + 1
