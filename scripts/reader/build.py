"""Rebuilds the reader, resources/reader.onnx and resources/reader-tokens.model.

    python -m scripts.reader.build DATA [--epochs N] [--held-out NAME...]

It fine-tunes multilingual MiniLM in about an hour of one core. The towns and sets named by --held-out are
left out of the fit, and scored.
"""

import argparse
import random
import tempfile
import unicodedata
from collections.abc import Iterator
from copy import copy
from pathlib import Path

import torch
import wordfreq
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from sentencepiece import SentencePieceProcessor as Tokenizer
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from sklearn.metrics import roc_auc_score
from transformers import AutoModel

from localevents.records import CATEGORIES
from localevents.shipped import FOLDER
from localevents.text.reader import HARMS, HEAD_SIZES, STANCES, claim_of, tokens_of
from scripts.reader.corpus import LIVE, Example, examples

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS_KEPT = dict.fromkeys(("en", "es", "pt", "fr", "de", "it", "nl", "zh", "ru"), 40_000) | dict.fromkeys(
    ("ja", "ko", "ar", "tr", "pl", "uk", "id", "sv", "fi", "ca"), 3000
)
BATCH, PEAK_RATE, HEAD_RATE, WARM_UP = 32, 9e-5, 2e-3, 0.06
SMOOTHING = 0.03  # the labels are a model's, and some are wrong
HEAD_WEIGHTS = (1.0, 0.7, 0.6)
LOWER_CASE, NO_ACCENTS = 0.25, 0.15  # the share of examples that are typed carelessly in each epoch


class Network(torch.nn.Module):
    def __init__(self, kept: list[int]) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, attention_probs_dropout_prob=0.0, attn_implementation="eager"
        )
        # Frozen, so that words which no example has stay where their translations are.
        table = self.encoder.get_input_embeddings().weight[kept].detach()
        self.encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(table, freeze=True))
        self.heads = torch.nn.Linear(self.encoder.config.hidden_size, sum(HEAD_SIZES))

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return self.heads((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).float().split(HEAD_SIZES, -1)


class OnePost(torch.nn.Module):
    """The network as it ships: no padding, and chances out."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, ...]:
        states = self.network.encoder.embeddings(input_ids=tokens)
        states = self.network.encoder.encoder(states)[0]
        return tuple(head.softmax(-1) for head in self.network.heads(states.mean(1)).split(HEAD_SIZES, -1))


def pruned_tokenizer(texts: list[str]) -> tuple[Tokenizer, list[int]]:
    """Without the tokens that no common word and no example needs, and the old number of each that is left."""
    model = ModelProto.FromString(Path(hf_hub_download(BASE, "sentencepiece.bpe.model")).read_bytes())
    # The encoder numbers its tokens <s>, <pad>, </s>, <unk> and then as the tokenizer does.
    unknown, begin, end, *pieces = map(copy, model.pieces)
    pieces = [begin, model.SentencePiece(piece="<pad>", type=begin.type), end, unknown, *pieces]
    words = [word for language, size in WORDS_KEPT.items() for word in wordfreq.top_n_list(language, size)]
    spellings = [*words, *map(str.capitalize, words), *texts, *map(str.lower, texts)]
    used = {token for tokens in tokenizer_of(model, pieces).encode(spellings) for token in tokens}
    kept = sorted(used.union(range(4), (number for number, each in enumerate(pieces) if len(each.piece) == 1)))
    return tokenizer_of(model, [pieces[number] for number in kept]), kept


def tokenizer_of(model: ModelProto, pieces: list) -> Tokenizer:
    del model.pieces[:]
    model.pieces.extend(pieces)
    return Tokenizer(model_proto=model.SerializeToString())


def carelessly(text: str) -> str:
    text = text.lower() if random.random() < LOWER_CASE else text
    if random.random() < NO_ACCENTS and max(text) < "\u0370":
        return "".join(each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
    return text


def batches(fitted: list[Example], tokenizer: Tokenizer) -> Iterator[tuple[list[Example], torch.Tensor]]:
    """Of about one length each, so that little time goes on padding."""
    encoded = [(each, tokens_of(carelessly(each.text), tokenizer)) for each in fitted]
    encoded.sort(key=lambda pair: len(pair[1]) * random.uniform(0.9, 1.1))
    for start in random.sample(starts := range(0, len(encoded), BATCH), len(starts)):
        batch, rows = zip(*encoded[start : start + BATCH], strict=True)
        yield list(batch), torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, -1, "right")


def loss_of(heads: tuple[torch.Tensor, ...], batch: list[Example]) -> torch.Tensor:
    """Minus the log of the chance that each head gives to the answers that the label allows."""
    allowed = (
        [[stance in each.stances for stance in STANCES] for each in batch],
        [[each.category in (category, None) for category in CATEGORIES] for each in batch],
        [[each.harm in (harm, None) for harm in range(len(HARMS))] for each in batch],
    )
    total = torch.zeros(())
    for head, rows, weight in zip(heads, map(torch.tensor, allowed), HEAD_WEIGHTS, strict=True):
        logs = head.log_softmax(-1)
        losses = -logs.masked_fill(~rows, -torch.inf).logsumexp(-1) - SMOOTHING * logs.mean(-1) * ~rows.all(-1)
        total += weight * losses.mean()
    return total


def fit(network: Network, fitted: list[Example], tokenizer: Tokenizer, epochs: int) -> None:
    groups = [{"params": network.encoder.parameters()}, {"params": network.heads.parameters(), "lr": HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, PEAK_RATE, fused=True)
    steps = epochs * -(-len(fitted) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / (WARM_UP * steps), 1 - n / steps))
    network.train()
    for epoch in range(epochs):
        losses = []
        for batch, tokens in batches(fitted, tokenizer):
            with torch.autocast("cpu", torch.bfloat16):
                heads = network(tokens.clamp(min=0), (tokens >= 0).long())
            loss = loss_of(heads, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
            if len(losses) % 100 == 0:
                print(f"epoch {epoch + 1}, batch {len(losses)}: loss {sum(losses[-100:]) / 100:.3f}", flush=True)


def export(network: Network, tokenizer: Tokenizer) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole, fused = f"{folder}/whole.onnx", f"{folder}/fused.onnx"
        torch.onnx.export(
            OnePost(network).eval(), (torch.tensor([[0, 5, 6, 2]]),), whole, input_names=["tokens"],
            dynamic_axes={"tokens": {1: "length"}}, opset_version=17, dynamo=False,
        )  # fmt: skip
        fusions = FusionOptions("bert")
        fusions.enable_skip_layer_norm = False
        optimize_model(whole, "bert", optimization_options=fusions, opt_level=0).save_model_to_file(fused)
        # Seven bits, since processors without VNNI overflow on eight.
        quantize_dynamic(
            fused, FOLDER / "reader.onnx", ["MatMul", "Gather", "Attention"], per_channel=True, reduce_range=True,
            weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1},
        )  # fmt: skip
    (FOLDER / "reader-tokens.model").write_bytes(tokenizer.serialized_model_proto())


def score(name: str, held_out: list[Example]) -> None:
    claims = [claim_of(each.text) for each in held_out]
    is_live = [each.stances[0] in LIVE for each in held_out]
    live = [(each, claim) for each, claim, flag in zip(held_out, claims, is_live, strict=True) if flag]
    print(
        f"{name}: {len(held_out)} posts, AUC of happening now {roc_auc_score(is_live, [c.live for c in claims]):.3f},",
        f"category right {sum(each.category == claim.category for each, claim in live) / len(live):.2f},",
        f"grave or not right {sum((each.harm == 2) == (claim.grave > 0.5) for each, claim in live) / len(live):.2f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--held-out", nargs="*", default=[], metavar="NAME")
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    everything = examples(arguments.data)
    fitted = [each for each in everything if each.origin not in arguments.held_out]
    tokenizer, kept = pruned_tokenizer([each.text for each in fitted])
    print(f"{len(fitted):,} examples, {len(kept):,} tokens", flush=True)
    network = Network(kept)
    fit(network, fitted, tokenizer, arguments.epochs)
    export(network, tokenizer)
    for name in arguments.held_out:
        score(name, [each for each in everything if each.origin == name])


if __name__ == "__main__":
    main()
