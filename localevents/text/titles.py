"""The part of an event's title that comes from no post: its kind and its place."""

import re

from localevents.records import Category

NOUNS: dict[Category, str] = {
    "fire": "Fire", "explosion": "Explosion", "crash": "Crash", "crime": "Police incident", "flood": "Flooding",
    "storm": "Severe weather", "earthquake": "Earthquake", "outage": "Outage", "transport": "Travel disruption",
    "collapse": "Collapse", "hazard": "Hazard", "rescue": "Rescue", "protest": "Protest",
    "concert": "Concert", "sport": "Sports event", "gathering": "Gathering", "other": "Unusual activity",
}  # fmt: skip
APPROXIMATELY = re.compile("^(near|around|far from) ")


def plain_title(category: Category, place: str) -> str:
    """Such as "Fire in Leeds" or "Flooding near Otley"."""
    return placed(NOUNS[category], place)


def placed(noun: str, place: str) -> str:
    return f"{noun} {place if APPROXIMATELY.match(place) else f'in {place}'}"
