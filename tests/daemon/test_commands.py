"""The real program, in processes of its own."""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import asynccontextmanager

import aiohttp
import pytest
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.store.connecting import connect
from localevents.store.database import beside
from tests.daemon.clients import as_lines, send
from tests.store.streams import city, first_alert, outcome


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@asynccontextmanager
async def daemon_process(path, broker_url):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")  # a free name in the abstract namespace
        systemd.setblocking(False)
        process = await asyncio.create_subprocess_exec(
            *[sys.executable, "-m", "localevents", "run", "--db", path, "--http", "127.0.0.1:0", "--mqtt", broker_url],
            env=os.environ | {"NOTIFY_SOCKET": f"@{systemd.getsockname()[1:].decode()}", "WATCHDOG_USEC": "4000000000"},
        )

        async def heard(prefix):
            async with asyncio.timeout(200):
                while not (await asyncio.get_running_loop().sock_recv(systemd, 999)).startswith(prefix):
                    pass

        try:
            await heard(b"WATCHDOG=1")
            await heard(b"READY=1")
            async with aiohttp.ClientSession(json.loads(beside(path, "daemon").read_text())["url"]) as client:
                yield process, client, heard
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


async def test_kill_loses_nothing_accepted_and_sigterm_ends_cleanly(path, unbroken, mosquitto):
    _, alerted_at = first_alert(unbroken)
    async with daemon_process(path, mosquitto.url) as (process, client, _):
        await send(client, city()[:alerted_at])
        in_flight = asyncio.ensure_future(client.post("/posts", data=as_lines(city()[alerted_at:])))
        await asyncio.sleep(0.02)
        process.kill()
        await asyncio.gather(in_flight, return_exceptions=True)
    assert connect(path).query("FROM posts").num_rows in (alerted_at, len(city()))
    async with daemon_process(path, mosquitto.url) as (process, client, heard), client.get("/stream"):
        await send(client, city())
        counted = command("sql", "SELECT count(*) AS n FROM posts", "--db", path, "--format", "jsonl")
        assert json.loads(counted.stdout) == {"n": len(city())}
        process.send_signal(signal.SIGTERM)
        await heard(b"STOPPING=1")
        assert await process.wait() == 0
    assert list(path.parent.iterdir()) == [path]
    assert outcome(connect(path)) == outcome(connect(unbroken))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("table", "n   at                    list   text\n-1  2024-05-06T12:00:00Z  [1,2]  =1+1[31m\n"),
        ("csv", 'n,at,list,text\n-1,"2024-05-06T12:00:00Z","[1,2]","\'=1+1\x1b[31m"\n'),
        ("jsonl", '{"n":-1,"at":"2024-05-06T12:00:00Z","list":[1,2],"text":"=1+1\\u001b[31m"}\n'),
    ],
)
def test_sql_writes_each_format(unbroken, form, expected):
    query = """SELECT -1 n, '2024-05-06 12:00'::TIMESTAMPTZ "at", [1, 2] list, '=1+1' || chr(27) || '[31m' AS text"""
    assert command("sql", query, "--db", unbroken, "--format", form).stdout.removeprefix("\ufeff") == expected


def test_forget_says_what_it_erased(unbroken, path):
    path.write_bytes(unbroken.read_bytes())
    author = city()["author"][0].as_py()
    count = city()["author"].to_pylist().count(author)
    assert "nothing was erased" in command("forget", author, "--source", "bluesky", "--db", path).stderr
    assert f"Erased {count} post" in command("forget", author, "--db", path).stderr
    assert connect(path).query("FROM posts").num_rows == len(city()) - count
