"""Finds the way to a database: the file itself, or the daemon that holds it."""

import os
import time
from pathlib import Path

from localevents.store.database import InUse, open_for_reading
from localevents.store.reader import FileReader, Reader
from localevents.store.remote import TOKEN_VARIABLE, DaemonAddress, DaemonReader

WAIT_S = 3  # for a daemon that is starting or stopping


def connect(db: Path | None, url: str | None = None) -> Reader:
    """Reaches the daemon at `url` if one is given; otherwise the file, or the daemon that holds it."""
    if url or db is None:
        assert url, "either a database or a URL is needed"
        return DaemonReader(DaemonAddress(url, os.environ.get(TOKEN_VARIABLE)))
    deadline = time.monotonic() + WAIT_S
    while True:
        try:
            open_for_reading(db).close()
        except InUse:
            if address := DaemonAddress.find(db):
                return DaemonReader(address)
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        else:
            return FileReader(db)
