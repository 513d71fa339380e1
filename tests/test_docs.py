"""The examples in the docs and in each command's help work, and every link leads somewhere."""

import asyncio
import gzip
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.config import Config, Http, load_config
from localevents.daemon.service import running_daemon
from localevents.store.connecting import connect
from tests import forms
from tests.daemon.clients import as_lines
from tests.store.conftest import unbroken
from tests.store.streams import city, first_alert

__all__ = ["unbroken"]

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = typer.main.get_command(app)
ADDRESS = "127.0.0.1:8080"

# The other pages' commands need files that a reader brings, so only their options are checked. The guides have
# tests of their own.
RUN_WHOLE = ("database", "exports", "http", "privacy", "python", "topics")
NEED_A_NETWORK_OR_TERMINAL = ("run", "ui", "demo", "test-alert")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(text):
    """The arguments on each line that runs localevents."""
    for line in re.findall(r"(?:^ *(?:\$ |Example: )?|\| )localevents ([a-z].*)", text.replace("\\\n", ""), re.M):
        words = shlex.split(line, comments=True)
        yield words[: next((at for at, word in enumerate(words) if word in ("|", ">", "<", "&")), None)]


def check_options(arguments):
    command = PROGRAM
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_parser(typer.Context(command, **command.context_settings)).parse_args(arguments)


def leaves(command=PROGRAM, path=()):
    if not hasattr(command, "commands"):
        return [path]
    return [leaf for name, child in command.commands.items() for leaf in leaves(child, (*path, name))]


@pytest.fixture
def desk(unbroken, tmp_path, monkeypatch):
    """The working folder, with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("LOCALEVENTS_DB", "study.duckdb")
    monkeypatch.delenv("LOCALEVENTS_CONFIG", raising=False)
    shutil.copy(unbroken, "study.duckdb")
    Path("posts.jsonl.gz").write_bytes(gzip.compress(as_lines(city()), 1))
    Path("berichten.csv").write_text(forms.delimited([["Date", "Bericht"], ["2015-03-27 09:40", "Geen stroom"]], ";"))
    ring = [[-1.6, 53.7], [-1.4, 53.7], [-1.5, 53.9], [-1.6, 53.7]]
    Path("boundary.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return tmp_path


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
        anchors = {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}
        if not target.exists() or anchor not in anchors:
            broken.append(link)
    assert not broken


@each_page
def test_commands_have_the_options_shown_and_settings_load(page, desk):
    text = page.read_text()
    indented = re.findall(r"^ {4}.*\n", text, re.M)
    for arguments in commands("".join([*blocks(text, "(?:sh|console)"), *indented])):
        check_options(arguments)
    for settings in blocks(text, "toml"):
        (desk / "example.toml").write_text(settings)
        assert load_config(desk / "example.toml") != Config()


@pytest.mark.parametrize("name", RUN_WHOLE)
async def test_examples_run(name, desk):
    text = (ROOT / "docs" / f"{name}.md").read_text()
    shell = "".join(blocks(text, "sh")).replace("$EVENT", first_alert(desk / "study.duckdb")[0].id)
    for arguments in commands(shell):
        if arguments[0] not in NEED_A_NETWORK_OR_TERMINAL:
            (desk / "localevents.toml").unlink(missing_ok=True)
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, (arguments, result.output)
    for code in blocks(text, "python"):
        exec(code, {})
    for query in blocks(text, "sql"):
        assert connect(desk / "study.duckdb").query(query)
    if requests := re.findall(rf"^curl (.*{ADDRESS}.*)", shell, re.M):
        config = Config(database=desk / "study.duckdb", http=Http(address="127.0.0.1:0"))
        async with running_daemon(config, broker_port=0) as daemon:
            for request in requests:
                curl = ["curl", "--fail", "--noproxy", "*", *shlex.split(request.replace(ADDRESS, daemon.url))]
                answer = json.loads(await asyncio.to_thread(subprocess.check_output, curl))
                assert "rejected" not in answer or not answer["rejected"]


@pytest.mark.parametrize("path", leaves(), ids=" ".join)
def test_help_has_an_example_that_fits(path):
    examples = list(commands(CliRunner().invoke(app, [*path, "--help"], terminal_width=200).stdout))
    assert any(tuple(arguments[: len(path)]) == path for arguments in examples)
    for arguments in examples:
        check_options(arguments)


@pytest.mark.parametrize(
    ("typed", "offered"), [("rep", "replay report"), ("events --with-", "--with-posts"), ("topics --method m", "mabed")]
)
def test_the_shell_completes_commands_options_and_choices(typed, offered):
    asking = {"COMP_WORDS": f"localevents {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(app, env=asking | {"_LOCALEVENTS_COMPLETE": "complete_bash"}, prog_name="localevents")
    assert result.stdout.split() == offered.split()
