"""The reader: a small fine-tuned encoder that tells what a post claims, kept for posts that could decide an alert."""

import re
import threading
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from msgspec import Struct

from localevents.records import CATEGORIES, INCIDENTS, Category
from localevents.shipped import resource_path

# scripts/reader/LABELS.md defines each.
Stance = Literal["witness", "report", "help", "sign", "denial", "past", "future", "unreal", "comment", "nothing"]
STANCES: tuple[Stance, ...] = get_args(Stance)
HARMS = ("none", "hurt", "grave")
HEAD_SIZES = (len(STANCES), len(CATEGORIES), len(HARMS))

BARE_SIGN, PLAIN_SIGN = 0.45, 0.85  # sirens, and "is anyone else's power out?", against a post that says what it is
MOST_TOKENS = 64  # the news is in a post's first sentences
_MOST_CHARACTERS = 600
_REMEMBERED = 1 << 15  # claims, so that copies, and posts that the area filter has read, are read once

_MARKUP = re.compile(r"https?://\S+|\b[\w-]+(\.[\w-]+)+/\S*|^RT\b|(?<!\w)@[\w.-]+:?|[#\0]")

_claims: dict[int, "Claim"] = {}


class Claim(Struct, frozen=True, array_like=True, gc=False):
    """Chances, in the order of STANCES, CATEGORIES and HARMS."""

    stances: tuple[float, ...]
    categories: tuple[float, ...]
    harms: tuple[float, ...]

    def chance(self, *stances: Stance) -> float:
        return sum(self.stances[STANCES.index(stance)] for stance in stances)

    @property
    def live(self) -> float:
        """That it tells of something real that is happening now."""
        return self.chance("witness", "report", "help")

    @property
    def telling(self) -> float:
        """As `live`, but a sign of something counts too, the more so if it points to a category."""
        sign = PLAIN_SIGN + (BARE_SIGN - PLAIN_SIGN) * self.categories[CATEGORIES.index("other")]
        return self.live + sign * self.chance("sign")

    @property
    def category(self) -> Category:
        return CATEGORIES[self.categories.index(max(self.categories))]

    @property
    def incident(self) -> float:
        """That what it tells of is an incident, and not a crowd."""
        return sum(self.categories[: len(INCIDENTS)])

    @property
    def hurt(self) -> float:
        """That it tells of an injury, a weapon or worse."""
        return 1 - self.harms[0]

    @property
    def grave(self) -> float:
        """That it tells of a death, people trapped or an evacuation."""
        return self.harms[-1]


def claim_of(text: str) -> Claim:
    """One post at a time: the encoder's integer arithmetic would round differently in a batch."""
    text = plain(text)
    if (claim := _claims.get(key := hash(text))) is None:
        if len(_claims) >= _REMEMBERED:
            _claims.clear()
        claim = _claims[key] = load_reader().read(text)
    return claim


def plain(text: str) -> str:
    """As the encoder reads a post, without links, handles and hash signs."""
    return " ".join(_MARKUP.sub(" ", text[:_MOST_CHARACTERS]).split())


def tokens_of(text: str, tokenizer: Any) -> list[int]:
    return [tokenizer.bos_id(), *tokenizer.encode(text)[: MOST_TOKENS - 2], tokenizer.eos_id()]


class _Encoder:
    def __init__(self) -> None:
        import onnxruntime
        from sentencepiece import SentencePieceProcessor

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short post is read no sooner by two
        # The fused layer norm takes longer than its parts.
        self._session = onnxruntime.InferenceSession(
            resource_path("reader.onnx"), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._tokenizer = SentencePieceProcessor(resource_path("reader-tokens.model"))

    def read(self, text: str) -> Claim:
        heads = self._session.run(None, {"tokens": np.array([tokens_of(text, self._tokenizer)])})
        return Claim(*(tuple(head[0].tolist()) for head in heads))


_loading, _encoder = threading.Lock(), cache(_Encoder)


def load_reader() -> _Encoder:
    """Takes half a second the first time."""
    with _loading:
        return _encoder()
