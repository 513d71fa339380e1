"""What a user can set about detection."""

from typing import Annotated

from msgspec import Meta, Struct


class Area(Struct, frozen=True, forbid_unknown_fields=True):
    """The circle that the user cares about. Ambiguous place names lean towards it."""

    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]
    radius_m: Annotated[float, Meta(gt=0)]
    name: str = ""


class DetectionSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """`sensitivity` moves the classifier's threshold: higher finds more events, and more false ones."""

    sensitivity: Annotated[float, Meta(ge=0, le=1)] = 0.5
    area: Area | None = None
    classifier: str | None = None  # a file that `train` wrote, in place of the shipped weights
    trusted_authors: tuple[str, ...] = ()  # one post of theirs about something serious is an alert
    muted_authors: tuple[str, ...] = ()  # their posts are stored, but count for nothing
    muted_words: tuple[str, ...] = ()  # the same for posts with one of these words or phrases
