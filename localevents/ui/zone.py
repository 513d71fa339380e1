"""The time zone in which the UI shows and reads times."""

from contextvars import ContextVar
from datetime import datetime, tzinfo

# The app sets it, and its tasks inherit it; threads do not. None is the machine's zone.
ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=None)


def local(time: datetime) -> datetime:
    """A time without a zone is taken to be local already."""
    zone = ZONE.get()
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(zone)
