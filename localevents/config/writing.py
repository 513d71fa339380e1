"""Writes a first configuration: the shipped example, with the user's choices turned on."""

import json
import re
from collections.abc import Mapping, Sequence

from localevents.shipped import load_text

Values = Mapping[str, object]

_SETTING = re.compile(r"#(\w+) = .*")


def write_config(tables: Sequence[tuple[str, Values]]) -> str:
    """Each table is given by its header, such as `[retention]`, and its values. A source's include its `type`."""
    blocks = []
    for block in load_text("example.toml").strip().split("\n\n"):
        chosen = [_fill(block, values) for header, values in tables if _is_for(block, header, values)]
        blocks += chosen or [block]
    return "\n\n".join(blocks) + "\n"


def _is_for(block: str, header: str, values: Values) -> bool:
    lines = block.split("\n")
    return f"#{header}" in lines and ("type" not in values or f"#{_line('type', values['type'])}" in lines)


def _fill(block: str, values: Values) -> str:
    lines = []
    for line in block.split("\n"):
        if line.startswith("#["):
            lines += [line[1:], *(_line(key, value) for key, value in values.items())]
        elif not ((setting := _SETTING.fullmatch(line)) and setting[1] in values):
            lines.append(line)
    return "\n".join(lines)


def _line(key: str, value: object) -> str:
    """JSON's strings, numbers and lists are also TOML's."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
