"""What the sections of the configuration have in common."""

from datetime import tzinfo
from typing import Annotated
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

# A description finishes the sentence "must be ..." when a value is refused.
Name = Annotated[str, Meta(pattern=r"\A[\w.-]{1,64}\Z", description="up to 64 letters, digits, dots, - and _")]
Text = Annotated[str, Meta(pattern=r"\S", description="text that is not empty")]
Seconds = Annotated[float, Meta(gt=0, le=1e8, description="a number of seconds above 0")]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One table of the file."""

    def check_secrets(self) -> None:
        """Raises a `Mistake` for a secret of the wrong form. Not done on loading, when it may not be set yet."""


class Mistake(ValueError):
    """A fault in a section that types alone cannot find. `keys` lead from the section to the value at fault."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


def split_url(url: str, *schemes: str, key: str = "url") -> SplitResult:
    """The parts of a section's `url`. The message never repeats it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and url.isprintable():
            return parts
    except ValueError:
        pass
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise Mistake(f"must be a URL that starts with {starts} and names a host", key)


def find_zone(name: str | None) -> tzinfo | None:
    """The zone that a section's `timezone` names."""
    try:
        return None if name is None else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Mistake('must be the name of a time zone, such as "Europe/London"', "timezone") from None
