"""What a desk does to events and lists, with the engine running and on the bare file."""

import json
import shutil
from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise

import pytest

from localevents.records import UserError
from localevents.settings import DetectionSettings
from localevents.store import queries
from localevents.store.connecting import connect
from localevents.store.corrections import Correction, Merger
from localevents.store.database import beside
from localevents.store.rules import Rule
from localevents.store.verdicts import Judgement
from localevents.text.titles import NOUNS
from tests.store.streams import city, column, crash, first_alert, first_grown, notes, open_pipeline, to_every_sink


@pytest.fixture(params=["running", "file"])
def desk(request, path):
    @contextmanager
    def opened():
        if request.param == "file":
            yield connect(path)
        else:
            with open_pipeline(path, route=to_every_sink) as pipeline:
                yield pipeline.reader()

    return opened


def queued(source):
    payloads = column(source, "SELECT payload FROM outbox ORDER BY number")
    return [json.loads(payload)["event"] for payload in payloads]


def test_a_handover_keeps_who_said_what_and_when(path, unbroken):
    shutil.copy(unbroken, path)
    reader = connect(path)
    event, other = (each.id for each in queries.events(reader)[:2])
    reader.judge(event, Judgement(note="Rang the station", acknowledged=True, name="Ann"))
    reader.judge(event, Judgement("confirmed", "Two crews", assigned_to="Cy", name="Bo"))
    reader.judge(other, Judgement("dismissed"))
    reader.judge(event, Judgement(acknowledged=False, name="Ann"))

    now = queries.handovers(reader, [event])[event]
    assert (now.verdict, now.acknowledged_by, now.assigned_to) == ("confirmed", None, "Cy")
    assert [(note.name, note.text) for note in now.notes] == [("Ann", "Rang the station"), ("Bo", "Two crews")]
    assert queries.handovers(reader, until=now.notes[1].time) == {
        event: queries.Handover(None, "Ann", None, now.notes[:1])
    }
    actions = [entry.action for entry in queries.journal(reader, event)]
    assert actions == ["note", "acknowledged", "verdict", "note", "assigned", "acknowledged"]
    latest = reader.query("SELECT verdict, note, acknowledged_by, assigned_to FROM verdicts ORDER BY verdict")
    assert list(latest.to_pylist()[0].values()) == ["confirmed", "Two crews", None, "Cy"]
    standing = {each.id for each in queries.events(reader, queries.Filter(without_dismissed=True))}
    assert {each.id for each in queries.events(reader)} - standing == {other}


def test_a_correction_reaches_the_sinks_and_outlives_revisions_and_a_crash(path, unbroken, desk):
    event, cut = first_grown(unbroken)
    with open_pipeline(path) as pipeline:
        pipeline.append(city()[:cut])
    with desk() as reader:
        reader.correct(event.id, Correction(category="hazard", name="Ann"))
        assert queries.event(reader, event.id).title.startswith(NOUNS["hazard"])
        reader.correct(event.id, Correction(title="Gas leak\x1b at the depot", latitude=53.9, longitude=-1.69))
    pipeline = open_pipeline(path, route=to_every_sink)
    assert queued(pipeline)[-1]["title"] == "Gas leak at the depot"
    pipeline.append(city()[: cut + 15])
    crash(pipeline)
    with open_pipeline(path) as pipeline:
        pipeline.append(city())

    history = queries.revisions(connect(path), event.id)
    assert [each.revision for each in history] == list(range(1, len(history) + 1))
    later = history[event.revision + 1 :]
    assert {(each.title, each.category, each.latitude) for each in later} == {("Gas leak at the depot", "hazard", 53.9)}
    assert [each.corrections for each in history[event.revision - 1 :]] == [0, 1] + [2] * len(later)
    assert later[-1].status == "ended" and later[-1].posts == queries.event(connect(unbroken), event.id).posts
    alerts = column(path, "SELECT alert FROM revisions WHERE event_id = ? ORDER BY number", [event.id])
    assert alerts[event.revision : event.revision + 2] == [True, False]
    [(category, texts)] = queries.corrected_categories(connect(path))
    assert (category, len(texts)) == ("hazard", later[-1].posts)


def test_a_running_engine_names_the_place_of_a_new_position(path, unbroken):
    shutil.copy(unbroken, path)
    event, _ = first_grown(unbroken)
    with open_pipeline(path) as pipeline:
        pipeline.reader().correct(event.id, Correction(latitude=53.959, longitude=-1.082))
    moved = queries.event(connect(path), event.id)
    assert "York" in moved.place and "York" in moved.title


@pytest.mark.parametrize(
    "wrong", [{}, {"latitude": 53.0}, {"title": " "}, {"category": "fyre"}, {"latitude": 91.0, "longitude": 0.0}]
)
def test_a_wrong_correction_changes_nothing(path, unbroken, wrong):
    shutil.copy(unbroken, path)
    events = queries.events(connect(path))
    with pytest.raises(UserError):
        connect(path).correct(events[0].id, Correction(**wrong))
    assert queries.events(connect(path)) == events


def test_a_merger_moves_the_posts_and_lasts(path, unbroken, desk):
    events = queries.events(connect(unbroken))
    first, second = next((a, b) for a, b in pairwise(events) if a.ended_at - b.detected_at > timedelta(hours=3))
    whole, cut = first_alert(unbroken, f"first_alert AND event_id = '{second.id}'")
    with open_pipeline(path) as pipeline:
        pipeline.append(city()[:cut])
    with desk() as reader:
        reader.merge(first.id, Merger(whole.id, "Ann"))
        for again in ((first.id, whole.id), (whole.id, first.id), (whole.id, whole.id), (whole.id, "none")):
            with pytest.raises(UserError):
                reader.merge(again[0], Merger(again[1]))
    beside(path, "snapshot").unlink(missing_ok=True)
    with open_pipeline(path, route=to_every_sink) as pipeline:
        assert {each["id"]: each["status"] for each in queued(pipeline)} == {first.id: "merged", whole.id: "active"}
        pipeline.append(city())
    reader = connect(path)
    assert queries.event(reader, first.id).merged_into == whole.id
    members = queries.memberships(reader, [first.id, whole.id])
    assert set(members[first.id].post_ids) < set(members[whole.id].post_ids)
    assert queries.event(reader, whole.id).posts == len(members[whole.id].post_ids)
    assert len(queries.events(reader)) == len(events)  # the rest of its posts raised no new one


def test_the_desks_lists_join_the_configurations_and_last(path, desk):
    configured = DetectionSettings(trusted_authors=("fire.example",), muted_words=("lottery",))
    open_pipeline(path).close()
    with desk() as reader:
        for rule in [("trusted_author", "bob"), ("muted_author", "@Bob"), ("muted_venue", "The Arena")] * 2:
            reader.set_rule(Rule(*rule, name="Ann"))
        reader.set_rule(Rule("muted_word", "drill"))
        reader.set_rule(Rule("muted_word", "Drill", remove=True))
    with open_pipeline(path, configured) as pipeline:
        assert pipeline.settings == DetectionSettings(
            trusted_authors=("fire.example",), muted_authors=("@Bob",), muted_words=("The Arena", "lottery")
        )
        assert [rule.configured for rule in queries.rules(pipeline.reader())] == [False, False, True, True]
        with pytest.raises(UserError, match="configuration file"):
            pipeline.reader().set_rule(Rule("muted_word", "lottery", remove=True))
    with open_pipeline(path) as pipeline:
        assert (pipeline.settings.trusted_authors, pipeline.settings.muted_words) == ((), ("The Arena",))


def test_a_muted_author_counts_for_nothing_from_then_on_also_after_a_crash(path):
    pipeline = open_pipeline(path)
    pipeline.append(notes(1, author="bob"))
    pipeline.reader().set_rule(Rule("muted_author", "@Bob"))
    pipeline.append(notes(2, author="bob"))
    crash(pipeline)
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(3, author="bob"))
        pipeline.reader().set_rule(Rule("muted_author", "bob", remove=True))
        pipeline.append(notes(4, author="bob"))
    assert column(path, "SELECT skipped FROM posts") == [None, "muted", "muted", None]
