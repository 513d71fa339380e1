import shutil
import time

import pytest

from localevents.ui import supply
from tests.ui.desk import store_afternoon


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    """Sets the local time zone, which is UTC unless a test says otherwise."""

    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    set_zone("UTC")
    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(autouse=True)
def _prompt_polling(monkeypatch):
    monkeypatch.setattr(supply, "STILL_INTERVAL_S", 0.3)


@pytest.fixture(scope="session")
def _afternoon(tmp_path_factory):
    path = tmp_path_factory.mktemp("ui") / "afternoon.duckdb"
    store_afternoon(path)
    return path


@pytest.fixture
def afternoon(_afternoon, tmp_path):
    return shutil.copy(_afternoon, tmp_path / "test.duckdb")
