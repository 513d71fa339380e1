"""Loads every kernel, or compiles it on a first run, so that neither the first post nor the first alert waits."""

from localevents.columns import numbered, post_table
from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
from localevents.records import Post, from_micros
from localevents.settings import DetectionSettings


def warm_up(gazetteer: Gazetteer) -> None:
    """Runs a made-up concert through an engine that is then thrown away. It does not need the reader."""
    time, text = from_micros(10**15), "Great concert in Leeds, the band is on stage"
    posts = [
        Post(id=str(n), author=str(n), time=time, text=f"{text} {chr(97 + n) * 3}", lat=53.8, lon=-1.55)
        for n in range(8)
    ]
    Engine(DetectionSettings(sensitivity=1), gazetteer).feed(numbered(post_table(posts)))
