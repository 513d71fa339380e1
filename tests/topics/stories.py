"""Model-written posts for the tests of topics."""

from datetime import timedelta

from localevents.records import Post
from localevents.simulation.city import MONDAY

FIRE_AT = MONDAY + timedelta(hours=66)
FIRE = [
    "Huge fire at the paper mill in Sheffield, smoke everywhere #MillFire",
    "@newsdesk the paper mill is on fire, flames above Sheffield",
    "Firefighters at the Sheffield mill, thick smoke and flames https://example.org/mill.jpg",
    "@amy smoke from the mill fire is over our street in Sheffield #MillFire",
    "Homes evacuated near the burning paper mill in Sheffield",
    "@joe ten engines at the paper mill fire, firefighters everywhere",
    "Flames and smoke pouring from the paper mill roof #MillFire",
    "@kim we have been evacuated, the mill fire is spreading in Sheffield",
    "Police close roads as firefighters battle the Sheffield mill blaze",
    "@lee can smell the smoke, that mill blaze is massive",
]
MEME = [
    f"#RuinAFilmWithCheese {title}"
    for title in (
        "Brie Hard", "Gouda Fellas", "Edam Busters", "Feta Attraction", "Cheddar Runner", "Stilton Alice",
        "The Silence of the Halloumi", "Lord of the Rinds", "Goodwill Grating", "Ricotta Unchained",
    )
]  # fmt: skip


def burst(name, texts, start, minutes=25, author=None):
    """Each post by an author of its own, evenly spread. A text that comes again is a repost."""
    return [
        Post(
            id=f"{name}-{index}",
            time=start + timedelta(minutes=minutes * index / len(texts)),
            author=author or f"{name}{index}",
            text=text if texts.index(text) == index else f"RT @{name}{texts.index(text)}: {text}",
        )
        for index, text in enumerate(texts)
    ]


def share_of(name, post_ids):
    return sum(post_id.startswith(name) for post_id in post_ids) / len(post_ids)
