"""Finds local events in social posts."""

from importlib import import_module
from typing import TYPE_CHECKING

from localevents.records import Event, Post, Rejection, Revision, UserError
from localevents.settings import Area
from localevents.version import VERSION as __version__

if TYPE_CHECKING:
    from localevents.api import (
        Detector,
        Evaluation,
        Findings,
        Update,
        evaluate,
        find_events,
        find_topics,
        read_posts,
        search,
    )

__all__ = [
    "Area",
    "Detector",
    "Evaluation",
    "Event",
    "Findings",
    "Post",
    "Rejection",
    "Revision",
    "Update",
    "UserError",
    "__version__",
    "evaluate",
    "find_events",
    "find_topics",
    "read_posts",
    "search",
]


def __getattr__(name: str) -> object:
    """The engine is loaded on first use, so that commands which do not need it start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("localevents.api"), name)
