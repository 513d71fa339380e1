"""A plain install, which lacks the extras' libraries."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from msgspec.structs import replace

from localevents.classify.model import regress
from localevents.config import load_config
from localevents.daemon.service import running_daemon
from localevents.extras import CLASSIFY, NOSTR
from localevents.records import UserError
from tests.commands import run
from tests.sources.live.servers import note

EXTRAS = (NOSTR, CLASSIFY)
INSTALL_NOSTR = 'pip install ".[nostr]"'
SIGNED_NOTE = note(1_700_000_000, "Smoke over the mill")


@pytest.fixture(autouse=True)
def _plain_install(monkeypatch):
    for extra in EXTRAS:
        monkeypatch.setitem(sys.modules, extra.module, None)


@pytest.mark.parametrize("extra", EXTRAS, ids=lambda extra: extra.name)
def test_the_extra_that_is_advised_installs_the_library(extra):
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    [requirement] = project["optional-dependencies"][extra.name]
    assert requirement.partition(">")[0] in [name.replace("_", "-") for name in packages_distributions()[extra.module]]
    assert extra.name in project["optional-dependencies"]["dev"][0]


async def test_a_nostr_source_is_advised_on_by_init_and_refused_before_the_daemon_starts(tmp_path):
    path, database = tmp_path / "localevents.toml", tmp_path / "db"
    told = run("init", "Leeds", "--source", "nostr=ws://127.0.0.1:1", "--keep", 1, "--config", path)
    assert told.exit_code == 0 and INSTALL_NOSTR in told.stderr
    with pytest.raises(UserError) as refusal:
        async with running_daemon(replace(load_config(path), database=database), broker_port=0):
            pass
    assert INSTALL_NOSTR in str(refusal.value) and not database.exists()


def test_a_nostr_capture_names_the_extra(tmp_path):
    (capture := tmp_path / "notes.jsonl").write_text(json.dumps(SIGNED_NOTE))
    program = "import sys; sys.modules['nostr_sdk'] = None; from localevents.cli.app import main; main()"
    command = [sys.executable, "-c", program, "replay", capture, "--db", tmp_path / "db"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and INSTALL_NOSTR in result.stderr and "Traceback" not in result.stderr


def test_training_classify_names_the_extra():
    with pytest.raises(UserError, match=r'pip install "\.\[classify\]"'):
        regress([], [])
