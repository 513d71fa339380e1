import pytest
from msgspec.structs import replace

from localevents.records import Development, Example, Signal
from localevents.store.scrubbing import Evidence, _scrubbed
from tests.sinks.samples import FIRE
from tests.store.streams import NOON

NAMING = Example("1", NOON, "I'm at Quarles Yard, and Zebulon started the fire", None)
PLAIN = Example("2", NOON, "The mill is on fire", None)
EVENT = replace(FIRE, place="Leeds", examples=(NAMING, PLAIN), keywords=("Zebulon", "mill"), actors=("Zebulon",))


def without_the_name(event, text=None):
    examples = {("2", NOON): None} | ({} if text is None else {("1", NOON): text})
    return _scrubbed(event, Evidence(examples, {(event.id, "mill")}, {"Fire: ask Zebulon"}))


@pytest.mark.parametrize("text", [None, "", "Someone started the fire"])
@pytest.mark.parametrize(
    ("title", "left"),
    [
        ("Fire in Leeds: Zebulon, mill", "Fire in Leeds: mill"),
        ("Fire in Leeds: Zebulon started the fire", "Fire in Leeds"),
        ("Fire in Leeds: mill is on fi…", "Fire in Leeds: mill is on fi…"),
        ("Fire at Quarles Yard, Leeds: mill", "Fire in Leeds: mill"),
        ("Fire: ask Zebulon", "Fire: ask Zebulon"),  # someone at the desk wrote it
    ],
)
def test_a_title_keeps_only_what_is_still_said(title, left, text):
    assert without_the_name(replace(EVENT, title=title), text).title == left


@pytest.mark.parametrize("text", [None, "", "Someone started the fire"])
def test_no_other_part_of_an_event_keeps_withdrawn_words(text):
    def turn(*examples):
        return Development("d", "help", "Help in Leeds: Zebulon started", "Leeds", 53.8, -1.5, NOON, examples)

    signals = {"words": Signal(3, 0, '3 people say "Quarles"')}
    event = without_the_name(replace(EVENT, signals=signals, developments=(turn(NAMING), turn(NAMING, PLAIN))), text)
    assert "Zebulon" not in repr(event) and "Quarles" not in repr(event)
    assert (len(event.examples), len(event.developments)) == ((2, 2) if text else (1, 1))
