"""JSON lines on standard input."""

import asyncio
import os
import sys

from localevents.config.sources import StdinSource
from localevents.sources.live.channel import Channel
from localevents.sources.live.lines import CHUNK_BYTES, Lines


async def read(source: StdinSource, channel: Channel) -> None:
    descriptor = sys.stdin.fileno()
    lines = Lines(channel)
    channel.connected()
    while chunk := await _read_some(descriptor):
        channel.add(lines.feed(chunk))
        await channel.room()
    channel.add(lines.finish())


async def _read_some(descriptor: int) -> bytes:
    """Not on a thread, which could not be stopped, nor by making it non-blocking, which would affect the shell."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(descriptor, ready.set)
    except PermissionError:  # a plain file, which is always ready
        loop.call_soon(ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
    return os.read(descriptor, CHUNK_BYTES)
