"""The UI on a real daemon."""

import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import aiohttp
from msgspec.structs import replace

from localevents.config import Config
from localevents.config.schema import Http
from localevents.daemon.service import running_daemon
from localevents.settings import Area, DetectionSettings
from localevents.ui.demo import SPEED, running_demo
from tests.ui.desk import LARGE, LEEDS, SMALL, opened, store, using


def daemon_on(path, address="127.0.0.1:0"):
    config = Config(database=path, http=Http(address=address))
    return running_daemon(
        replace(config, detection=DetectionSettings(area=Area(*LEEDS, 5000, "Home [b"))), broker_port=0
    )


async def test_the_demo_shows_two_incidents_and_an_official_report_within_ten_seconds_of_play(caplog):
    async with running_demo(print) as demo, using(demo.ui("dark"), SMALL) as user:
        await user.sees("LIVE", " listed", "broker live")
        await demo.play_until(10 * SPEED)
        await user.sees("BST", "◆ fire ", "Hartley", "◆ crash ", "Quarry", "◆ hazard     ★", "Kiln Road")
        await user.press("c")
        await user.sees("confirmed")
    assert not demo.database.parent.exists()
    assert "no map" not in caplog.text


async def test_it_follows_a_database_from_file_to_daemon_and_back(tmp_path):
    store(tmp_path / "db")
    async with opened(tmp_path / "db", LARGE) as user:
        await user.sees("STORED", "no daemon")
        async with daemon_on(tmp_path / "db") as daemon:
            await user.sees("LIVE", "No posts have arrived yet", "http live no posts", "still learning", "Home [b")
            hello = {"time": "2024-05-06T12:00:00Z", "text": "hello from the park", "lat": LEEDS[0], "lon": LEEDS[1]}
            async with aiohttp.request("POST", f"{daemon.url}/posts", json=hello):
                await user.sees("hello from the park", "1 read, 1 kept, 0 discarded", "s ago", "posts/s")
        await user.sees("The daemon has stopped", "hello from the park")


async def test_the_clock_runs_on_a_quiet_feed(tmp_path):
    lagging = {"time": (datetime.now(UTC) - timedelta(hours=3)).isoformat(), "text": "hello", "lat": 53.8, "lon": -1.55}
    async with daemon_on(tmp_path / "db") as daemon, opened(tmp_path / "db") as user:
        async with aiohttp.request("POST", f"{daemon.url}/posts", json=lagging):
            await user.sees("1 read", "There is no map")
        posted = datetime.now(UTC)
        await user.until(lambda: user.panes.status.clock > posted and f"{user.panes.status.clock:%X}" in user.screen)
        await user.press("i")
        await user.sees("Since the daemon started: 1 read", "gazetteer fetch", "http live")


async def test_it_says_when_the_daemon_at_a_url_goes_away_and_reconnects(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    async with opened(None, url=f"http://{address}") as user:
        await user.sees("OFFLINE", "Cannot reach the daemon")
        async with daemon_on(tmp_path / "db", address):
            await user.sees("LIVE", "No posts have arrived yet")
        await user.sees("OFFLINE", "Reconnecting", "may be out of date")


def test_commands_explain_a_missing_database_or_terminal(tmp_path, afternoon):
    for database, complaint in ((tmp_path / "none", "There is no database"), (afternoon, "needs a terminal")):
        command = [sys.executable, "-m", "localevents", "ui", "--db", database]
        result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert result.returncode == 1 and complaint in result.stderr and "Traceback" not in result.stderr
