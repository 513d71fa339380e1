"""Runs the command line in this process."""

from typer.testing import CliRunner

from localevents.cli.app import app


def run(*arguments, input=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
