"""A value that must not be shown."""

import os
import re

from localevents.records import UserError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


class Secret:
    """A token, a password, or a URL that may hold one. It prints as stars.

    Each `${NAME}` in it is read from the environment on use, so a command that needs no secret runs without them.
    """

    def __init__(self, written: str) -> None:
        self._written = written

    def __repr__(self) -> str:
        return "********"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and self._written == other._written

    def __hash__(self) -> int:
        return hash(self._written)

    def reveal(self) -> str:
        return VARIABLE.sub(_from_environment, self._written)


def _from_environment(match: re.Match[str]) -> str:
    if value := os.environ.get(match[1], "").strip():
        return value
    raise UserError(f"the environment variable {match[1]} is not set")
