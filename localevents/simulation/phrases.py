"""Turns templates such as "{food} for lunch" into varied posts, from the lists in resources/simulation/phrases.txt."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from localevents.shipped import load_text

Names = Mapping[str, str | Sequence[str]]  # for a slot, its one filling, or a list in place of the shipped one

_SLOT = re.compile(r"\{(\w+)\}")


@cache
def phrase_lists() -> dict[str, np.ndarray]:
    """A list starts with `[name]`. Its phrases are separated by new lines or by " | "."""
    _, *parts = re.split(r"^\[(\w+)\]", load_text("simulation/phrases.txt"), flags=re.MULTILINE)
    return {
        name: np.array(re.split(r" \| |\n", body.strip()), object)
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


def fill(templates: Sequence[str] | np.ndarray, rng: np.random.Generator, fixed: Names | None = None) -> np.ndarray:
    """Each template with its slots filled: from `fixed` if it names the slot, otherwise from the shipped lists."""
    texts = np.array(templates, object)
    rows_of: dict[str, list[int]] = {}
    for row, template in enumerate(texts):
        if "{" in template:
            rows_of.setdefault(template, []).append(row)
    for template, rows in rows_of.items():
        filled, *parts = _SLOT.split(template)
        for slot, literal in zip(parts[::2], parts[1::2], strict=True):
            filled = filled + draw(slot, len(rows), rng, fixed) + literal
        texts[rows] = filled
    return texts


def draw(name: str, count: int, rng: np.random.Generator, fixed: Names | None = None) -> np.ndarray:
    given = fixed.get(name) if fixed else None
    if isinstance(given, str):
        return np.full(count, given, object)
    phrases = np.array(given, object) if given else phrase_lists()[name]
    return fill(phrases[rng.integers(len(phrases), size=count)], rng, fixed)


def sprinkle(
    texts: np.ndarray, template: str, share: float, rng: np.random.Generator, fixed: Names | None = None
) -> None:
    """Rewrites a random share of the texts in place. `*` in the template stands for the text."""
    rows = np.flatnonzero(rng.random(len(texts)) < share)
    before, after = (fill([part] * len(rows), rng, fixed) for part in template.split("*"))
    texts[rows] = before + texts[rows] + after
