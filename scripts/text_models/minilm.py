"""MiniLM vectors for words and posts, kept on disk so that a rebuild embeds only what is new."""

from functools import cache
from itertools import groupby
from pathlib import Path
from uuid import uuid4

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
MOST_TOKENS = 48
TOKENS_PER_BATCH = 1024
TEXTS_PER_FILE = 20_000


class MiniLM:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, np.ndarray] = {}
        folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(folder.glob("*.npz")):
            with np.load(path) as saved:
                self._known.update(zip(saved["texts"].tobytes().decode().split("\0"), saved["vectors"], strict=True))

    def embed(self, texts: list[str]) -> np.ndarray:
        """A unit vector for each text."""
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        for start in range(0, len(new), TEXTS_PER_FILE):
            part = new[start : start + TEXTS_PER_FILE]
            vectors = _encode(part)
            np.savez(
                self._folder / uuid4().hex, texts=np.frombuffer("\0".join(part).encode(), np.uint8), vectors=vectors
            )
            self._known.update(zip(part, vectors, strict=True))
        return np.array([self._known[text] for text in texts], np.float32)


@cache
def _model() -> tuple[AutoTokenizer, AutoModel]:
    model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=torch.bfloat16)
    return AutoTokenizer.from_pretrained(MODEL, revision=REVISION), model.eval()


@torch.inference_mode()
def _encode(texts: list[str]) -> np.ndarray:
    """Texts of equal length go together, so no time is spent on padding."""
    tokenizer, model = _model()
    tokens = tokenizer(texts, truncation=True, max_length=MOST_TOKENS)["input_ids"]
    vectors = np.zeros((len(texts), model.config.hidden_size), np.float16)
    by_length = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
    for length, group in groupby(by_length, key=lambda index: len(tokens[index])):
        indexes, size = list(group), TOKENS_PER_BATCH // length
        for start in range(0, len(indexes), size):
            batch = indexes[start : start + size]
            states = model(input_ids=torch.tensor([tokens[index] for index in batch])).last_hidden_state
            vectors[batch] = torch.nn.functional.normalize(states.float().mean(1)).numpy()
    return vectors
