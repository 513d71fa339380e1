"""Truth files: a JSON line for each event that a stream is known to hold."""

from datetime import UTC
from pathlib import Path

import msgspec

from localevents.records import UserError
from localevents.sources.files.lines import read_lines
from localevents.sources.formats.jsontext import decode_each
from localevents.training.evaluation import Known

_ONE_A_LINE = "Each line should be one event as a JSON object; `jq -c '.[]'` converts an array."


def read_truth(path: Path) -> list[Known]:
    """Any fault stops the reading, since a score against part of the truth would mislead."""
    truth = []
    for block in read_lines(path):
        records, lines, undecoded = decode_each(block, msgspec.json.Decoder())
        if undecoded:
            raise UserError(f"{path}, line {undecoded[0].line}: {undecoded[0].reason}. {_ONE_A_LINE}")
        truth += [_known(record, f"{path}, line {line}") for record, line in zip(records, lines, strict=True)]
    if not truth:
        raise UserError(f"{path} lists no events. {_ONE_A_LINE}")
    return truth


def _known(record: object, where: str) -> Known:
    if isinstance(record, dict) and isinstance(record.get("post_ids"), list):
        record = {name: value for name, value in record.items() if value is not None}
        record["post_ids"] = list(map(str, record["post_ids"]))
        record.setdefault("required", not (record.get("decoy") or record.get("unclear")))
    try:
        known = msgspec.convert(record, Known, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{where} is not a known event: {error}.") from None
    if known.third_author_at and not known.third_author_at.tzinfo:
        known.third_author_at = known.third_author_at.replace(tzinfo=UTC)
    return known
