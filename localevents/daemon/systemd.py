"""Tells systemd how the service is doing. Outside a unit of Type=notify it does nothing."""

import asyncio
import os
import socket
from contextlib import suppress

from localevents.daemon.intake import Intake


def notify(*assignments: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.setblocking(False)
            channel.sendto("\n".join(assignments).encode(), "\0" + address[1:] if address[0] == "@" else address)


async def feed_watchdog(intake: Intake) -> None:
    """Each message shows that the event loop, the engine's thread and the writer's all still take work."""
    period_us = os.environ.get("WATCHDOG_USEC")
    if not period_us or os.environ.get("WATCHDOG_PID", str(os.getpid())) != str(os.getpid()):
        await asyncio.Event().wait()
        return
    while True:
        await intake.with_pipeline(lambda pipeline: pipeline.writer.wait())
        notify("WATCHDOG=1", f"STATUS={intake.blocked or f'{intake.throughput.accepted:,} posts taken'}")
        await asyncio.sleep(int(period_us) / 4e6)
