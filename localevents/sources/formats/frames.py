"""One JSON message from a live service."""

import msgspec

from localevents.sources.formats.jsontext import JSON_ERRORS, explain, mend


def decode(text: str | bytes) -> object:
    """Raises ValueError with the reason if it is not JSON."""
    try:
        return msgspec.json.decode(mend(text.encode() if isinstance(text, str) else text))
    except JSON_ERRORS as error:
        raise ValueError(explain(error)) from None
