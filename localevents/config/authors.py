"""The lists under `[detection]`: which entries are Bluesky handles, and which could never match."""

import re

from localevents.config.values import Mistake
from localevents.settings import DetectionSettings

# Both as in the AT Protocol's specification.
DID = re.compile(r"did:[a-z]+:[a-zA-Z0-9._:%-]{0,2000}[a-zA-Z0-9._-]")
_HANDLE = re.compile(r"(?=.{1,253}\Z)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?")

_PROFILE_PAGE = re.compile(r"(?:https?://)?bsky\.app/profile/([^/?#]+).*")


def as_handle(author: str) -> str | None:
    """The author in a handle's normal form, if it has the shape of one."""
    name = plain_name(author)
    return name if _HANDLE.fullmatch(name) else None


def check_lists(settings: DetectionSettings) -> None:
    trusted = set(map(plain_name, settings.trusted_authors))
    for key in ("trusted_authors", "muted_authors"):
        for author in getattr(settings, key):
            if problem := _problem(author):
                raise Mistake(f"has {author!r}, which {problem}", "detection", key)
            if key == "muted_authors" and plain_name(author) in trusted:
                raise Mistake(f"has {author!r}, who is also in trusted_authors. Remove one.", "detection", key)
    for words in settings.muted_words:
        if not any(character.isalnum() or not character.isascii() for character in words):
            raise Mistake(f"has {words!r}, which holds no word", "detection", "muted_words")


def _problem(author: str) -> str | None:
    if not plain_name(author):
        return "names nobody"
    if page := _PROFILE_PAGE.fullmatch(author):
        return f"is a web page. Write {page[1]!r}."
    if author != author.strip() or not author.isprintable():
        # Bluesky's app wraps a handle in direction marks, which are copied with it.
        return "has spaces around it or invisible characters in it. Type it again."
    if author.startswith("did:") and not DID.fullmatch(author):
        return "is not a DID. Give each author its own pair of quotes."
    return None


def plain_name(author: str) -> str:
    """One person, however they are capitalised, and with or without an @."""
    return author.strip().removeprefix("@").lower()
