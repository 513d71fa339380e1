"""A file of JSON lines that another program appends to, and may rotate or empty."""

import asyncio
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from localevents.config.sources import FileSource
from localevents.retry import Failure
from localevents.sources.live.channel import Channel
from localevents.sources.live.lines import CHUNK_BYTES, Lines

POLL_S = 0.25
CHECKED_BYTES = 1024


class Place(NamedTuple):
    """The cursor. A checksum of the bytes just before `offset` tells whether a file is still the one that was read."""

    inode: int = 0
    offset: int = 0
    line: int = 1
    checksum: int = 0


async def follow(source: FileSource, channel: Channel) -> None:
    path = source.path
    if path.exists() and not path.is_file():
        raise Failure(f"{path} is not a plain file. For a pipe, use a source of type stdin.")
    place = msgspec.json.decode(channel.cursor, type=Place) if channel.cursor else Place()
    if place.offset and (started := _find(path, place)):
        await _read(started, path, place, channel)
    while True:
        await _read(path, path, Place(), channel)


def _find(path: Path, place: Place) -> Path | None:
    """The file that was being read: at its path, or beside it if it was rotated while the daemon was down."""
    renamed = (Path(entry) for entry in os.scandir(path.parent) if entry.inode() == place.inode)
    for candidate in (path, *renamed):
        with suppress(OSError), candidate.open("rb") as file:
            if _checksum(file.fileno(), place.offset) == place.checksum:
                return candidate
    return None


async def _read(opened: Path, path: Path, place: Place, channel: Channel) -> None:
    """Returns when the file has been rewritten, or read to its end with another in use at `path`."""
    with opened.open("rb") as file:
        descriptor = file.fileno()
        inode = os.fstat(descriptor).st_ino
        lines, position, checksum = Lines(channel, place.line), place.offset, place.checksum
        while True:
            replaced = _is_replaced(path, inode)  # asked before the last read, so that no late line is missed
            if not replaced:
                channel.connected()
            chunk = os.pread(descriptor, CHUNK_BYTES, position)
            if _checksum(descriptor, position) != checksum or (replaced and not chunk):
                return channel.add(lines.finish())
            if chunk:
                parsed = lines.feed(chunk)
                position += len(chunk)
                checksum = _checksum(descriptor, position)
                offset = position - lines.unfinished
                place = Place(inode, offset, lines.number, _checksum(descriptor, offset))
                channel.add(parsed, msgspec.json.encode(place).decode())
                await channel.room()
            await asyncio.sleep(0 if chunk else POLL_S)


def _is_replaced(path: Path, inode: int) -> bool:
    """A new file that is still empty does not count: its writer may not have let go of the old one yet."""
    try:
        now = path.stat()
    except FileNotFoundError:
        return True
    return now.st_ino != inode and now.st_size > 0


def _checksum(descriptor: int, offset: int) -> int:
    start = max(0, offset - CHECKED_BYTES)
    return zlib.crc32(os.pread(descriptor, offset - start, start))
