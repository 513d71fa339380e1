import pytest

from localevents import retry
from localevents.sources.live import channel, file, handles, mastodon, mqtt
from tests.brokers import broker, mosquitto  # noqa: F401
from tests.sources.live.harness import Recorder


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY_S", 0.02)
    monkeypatch.setattr(channel, "BETWEEN_COMMITS_S", 0.005)
    monkeypatch.setattr(file, "POLL_S", 0.005)
    monkeypatch.setattr(handles, "CHECK_S", 0.005)
    monkeypatch.setattr(mqtt, "QUIET_S", 0.02)
    monkeypatch.setattr(mastodon, "LOGIN_RETRY_S", 0)


@pytest.fixture
async def intake(tmp_path):
    return Recorder(tmp_path)
