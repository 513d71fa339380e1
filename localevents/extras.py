"""Libraries that a plain install leaves out, and what to say when one is needed."""

from importlib.util import find_spec
from typing import NamedTuple

from localevents.records import UserError


class Extra(NamedTuple):
    name: str  # as in pyproject.toml
    module: str
    feature: str

    @property
    def advice(self) -> str:
        return f'{self.feature} needs an extra. In your clone of localevents, run: pip install ".[{self.name}]"'

    def require(self) -> None:
        if find_spec(self.module) is None:
            raise UserError(self.advice)


NOSTR = Extra("nostr", "nostr_sdk", "Reading Nostr")
CLASSIFY = Extra("classify", "sklearn", "Training `classify`")
