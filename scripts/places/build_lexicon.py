"""Builds resources/gazetteer-words.npz, after the gazetteer.

    pip install -r scripts/places/requirements.txt
    python scripts/places/build_lexicon.py

A linear probe on multilingual BERT's word vectors tells places from people. Two tokenisers' frequencies tell how
often a word is written in lower case. The cues come from cues.toml.
"""

import json
import pkgutil
import tomllib
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import faker.providers.person
import numpy as np
import pyarrow as pa
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from localevents.geo.gazetteer import Gazetteer
from localevents.geo.languages import languages
from localevents.geo.lexicon import ABBREVIATION, CUES, GIVEN_NAME, SURNAME, WORD
from localevents.geo.names import FAME_STEP, NAME, keys_of
from localevents.shipped import FOLDER

BERT = "google-bert/bert-base-multilingual-cased"
SOURCES = tomllib.loads(Path(__file__).parent.with_name("data.toml").read_text(encoding="utf-8"))
REVISIONS = {model["name"]: model["revision"] for model in SOURCES["model"]}
NAME_LANGUAGES = ("en", "es", "de", "fr", "it", "pt", "nl", "ru")
OTHER, PLACE, PERSON = range(3)


def keys(words: list[str]) -> list[int]:
    return keys_of(pa.array(words)).tolist()


def downloaded(model: str, file: str) -> str:
    return Path(hf_hub_download(model, file, revision=REVISIONS[model])).read_text(encoding="utf-8")


def lower_case_shares(frequencies: dict[str, float]) -> dict[int, float]:
    """A form that is not in the vocabulary counts as half as frequent as the rarest that is."""
    words = [word for word in frequencies if word.isalpha() and word.lower() != word.upper()]
    unseen = float(np.quantile([frequencies[word] for word in words], 0.02)) / 2
    totals = defaultdict(lambda: [unseen, unseen])
    for word, key in zip(words, keys(words), strict=True):
        totals[key][word.islower()] += frequencies[word]
    return {key: lower / (lower + capital) for key, (capital, lower) in totals.items()}


def personal_names(part: str) -> set[int]:
    names = set()
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        provider = import_module(f"faker.providers.person.{locale.name}").Provider
        if locale.name[:2] in NAME_LANGUAGES and not isinstance(listed := getattr(provider, part), property):
            names |= set(listed)
    return set(keys(sorted(names)))


def probe(fame: dict[int, float], lower_case: dict[int, float], people: set[int]) -> dict[int, np.ndarray]:
    vocabulary = downloaded(BERT, "vocab.txt").split("\n")
    with safe_open(hf_hub_download(BERT, "model.safetensors", revision=REVISIONS[BERT]), "np") as tensors:
        vectors = tensors.get_tensor("bert.embeddings.word_embeddings.weight")
    rows = [row for row, word in enumerate(vocabulary) if word.isalpha() and len(word) > 2 and not word[0].islower()]
    hashes = keys([vocabulary[row] for row in rows])

    def label(key: int) -> int:
        if lower_case.get(key, 0) > 0.7:
            return OTHER
        if key in people:
            return PERSON if fame.get(key, 0) < 5 else -1
        return PLACE if fame.get(key, 0) >= 4.6 else -1 if key in fame else OTHER

    labels, vectors = np.array([label(key) for key in hashes]), scale(vectors[rows].astype(float))
    model = LogisticRegression(C=0.002, max_iter=100).fit(vectors[labels >= 0], labels[labels >= 0])
    return dict(reversed(list(zip(hashes, model.predict_proba(vectors), strict=True))))  # the commonest spelling wins


def abbreviations() -> list[str]:
    """The short forms in imported names that a full stop may follow. The shortest need no listing."""
    lists = (groups for each in languages().values() for groups in (each.before, each.titles, each.venues, each.short))
    pairs = ((way, ways[0]) for groups in lists for ways in groups.values() for way in ways[1:])
    return sorted({way for way, full in pairs if len(way) < len(full) - 1 and len(way.encode()) > 3 and way.isalpha()})


def main() -> None:
    names = Gazetteer.shipped().names
    main_name = (names.entries["form"] == NAME)[::-1]
    fames = (FAME_STEP * names.entries["fame"][::-1][main_name]).tolist()
    fame = dict(zip(names.keys[::-1][main_name].tolist(), fames, strict=True))

    pieces = json.loads(downloaded("FacebookAI/xlm-roberta-base", "tokenizer.json"))["model"]["vocab"]
    anywhere = lower_case_shares({piece[1:]: np.exp(score) for piece, score in pieces if piece[0] == "▁"})
    ranks = json.loads(downloaded("FacebookAI/roberta-base", "vocab.json"))
    english = lower_case_shares({piece[1:]: rank**-1.5 for piece, rank in ranks.items() if piece[0] == "Ġ"})
    given, surnames = personal_names("first_names"), personal_names("last_names")
    classes = probe(fame, anywhere, given | surnames)

    cues = defaultdict(int)
    for cue, words in tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8")).items():
        for key in keys(words.split()):
            cues[key] |= 1 << CUES.index(cue)
    for key in keys(abbreviations()):
        cues[key] |= ABBREVIATION

    def byte(share: float | None) -> int:
        return 0 if share is None else 1 + round(254 * share)

    unknown = (None, None, None)
    hashes = sorted(
        {*cues, *classes, *english, *given, *(surnames & set(fame)), *(set(anywhere) & set(names.keys.tolist()))}
    )
    words = [
        (
            *map(byte, (*classes.get(key, unknown)[PLACE:], anywhere.get(key), english.get(key))),
            GIVEN_NAME * (key in given) | SURNAME * (key in surnames),
            cues[key],
        )
        for key in hashes
    ]
    np.savez(FOLDER / "gazetteer-words.npz", hashes=np.array(hashes, np.uint64), words=np.array(words, WORD))


if __name__ == "__main__":
    main()
