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
    """`sensitivity` moves the classifier's threshold: higher finds more events, and more that are not."""

    sensitivity: Annotated[float, Meta(ge=0, le=1)] = 0.5
    area: Area | None = None
    classifier: str | None = None  # a file that `train` wrote, in place of the shipped weights
