"""How much of what was read came to count, so that a quiet town can be told from a deaf detector."""

from collections.abc import Mapping

from msgspec import Struct

from localevents.text.display import one_line

_WHY_SKIPPED = {"late": "too late", "ahead": "dated ahead", "muted": "muted"}


class PostCounts(Struct, frozen=True):
    """Since the daemon started."""

    read: int = 0
    kept: int = 0
    discarded: int = 0


class Coverage(Struct, frozen=True, kw_only=True):
    """Part of the daemon's /health."""

    posts: PostCounts = PostCounts()
    unplaced_names: list[tuple[str, int]] = []
    warnings: list[str] = []


def flow(posts: PostCounts) -> str:
    return f"{posts.read:,} read, {posts.kept:,} kept, {posts.discarded:,} discarded"


def skipped(reasons: Mapping[str, int]) -> str:
    """Empty if every stored post was used for detection."""
    counts = [f"{count:,} {_WHY_SKIPPED.get(reason, reason)}" for reason, count in reasons.items() if count]
    return f"stored but not used for detection: {', '.join(counts)}" if counts else ""


def unplaced(names: list[tuple[str, int]], most: int) -> str:
    listed = [f"{one_line(name, 30)} ({count:,})" for name, count in names[:most]]
    return f"not on the map: {', '.join(listed)}" if listed else ""


def kept(stored: int, located: int, discarded: int) -> str:
    others = f"; {discarded:,} discarded as unplaced or from elsewhere" if discarded else ""
    return f"{stored:,} post{'s' * (stored != 1)} kept, {located:,} with a position{others}"


def account(what_was_kept: str, reasons: Mapping[str, int], daemon: Coverage | None, names: int) -> list[str]:
    """All of it in sentences, with so many names."""
    lines = [what_was_kept, skipped(reasons)]
    if daemon:
        lines += [f"since the daemon started: {flow(daemon.posts)}", unplaced(daemon.unplaced_names, names)]
    return [f"{line[0].upper()}{line[1:]}." for line in lines if line]
