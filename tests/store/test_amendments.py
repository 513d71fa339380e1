from datetime import timedelta

import pyarrow as pa
import pytest

from localevents.columns import post_table
from localevents.pipeline import pipeline as pipeline_module
from localevents.records import Deletion, Edit, Post
from localevents.store import amendments, queries
from localevents.store.connecting import connect
from localevents.store.database import beside
from tests.store.streams import NOON, city, column, crash, first_grown, notes, open_pipeline, to_every_sink

MARK = "Qzxjvk"


@pytest.fixture
def marked(unbroken):
    """The city, with a rare word in a post that an active event quotes: the stream, the post, the event, a cut."""
    event, alerted_at = first_grown(unbroken)
    rows = city().to_pylist()
    [post] = [row for row in rows if row["id"] == event.examples[0].id]
    post.update(text=f"{post['text']} {MARK}", author="Quentin")
    return pa.Table.from_pylist(rows, city().schema), post, event, alerted_at


def tables_that_say(source, word):
    tables = column(source, "SHOW TABLES")
    text = {"outbox": "decode(payload)"}
    found = "SELECT count(*) FROM {} AS t WHERE contains(lower({}), lower(?))"
    return {name for name in tables if column(source, found.format(name, text.get(name, "t::VARCHAR")), [word]) != [0]}


def files_that_say(path, word):
    return [file.name for file in path.parent.iterdir() if file.is_file() and word.encode() in file.read_bytes()]


def test_a_deletion_reaches_every_table_the_snapshot_and_later_revisions(path, marked, monkeypatch):
    posts, post, event, cut = marked
    monkeypatch.setattr(pipeline_module, "SNAPSHOT_AFTER", 1)
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(posts[:cut])
        pipeline.save()
        assert tables_that_say(pipeline, MARK) >= {"posts", "revisions", "outbox"}
        assert MARK.encode() in beside(path, "snapshot").read_bytes()
        pipeline.append(notes(), deletions=[Deletion(None, post["id"])]).result()
        assert not tables_that_say(pipeline, MARK)
        assert not beside(path, "snapshot").exists()
        assert pipeline.append(posts).result().duplicates == cut
    assert not tables_that_say(path, MARK)
    assert MARK.encode() not in beside(path, "snapshot").read_bytes()
    members = queries.memberships(connect(path), [event.id])[event.id]
    assert members.post_ids and post["id"] not in members.post_ids


def test_an_edit_replaces_the_text_everywhere_and_for_good(path, marked):
    posts, post, event, cut = marked
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(posts[:cut])
        pipeline.append(notes(), [Edit(None, post["id"], "So sorry, Corrected")]).result()
        [last] = column(pipeline, "SELECT decode(payload) FROM outbox ORDER BY number DESC LIMIT 1")
        assert "Corrected" in last
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(posts)
    assert not tables_that_say(path, MARK)
    assert column(path, "SELECT text FROM posts WHERE id = ?", [post["id"]]) == ["So sorry, Corrected"]
    assert post["id"] in queries.memberships(connect(path), [event.id])[event.id].post_ids


@pytest.mark.parametrize("text", ["So sorry, Corrected", ""])
def test_words_that_were_edited_away_leave_the_engine_its_snapshot_and_reposts(path, unbroken, text, monkeypatch):
    monkeypatch.setattr(pipeline_module, "SNAPSHOT_AFTER", 1)
    event, cut = first_grown(unbroken)
    ids = set(queries.memberships(connect(unbroken), [event.id])[event.id].post_ids)
    rows = city()[:cut].to_pylist()
    marked = [row for row in rows if row["id"] in ids][:6]
    for row in marked:
        row["text"] += f", started by Zebulon {MARK} @{MARK}"
    rows.append(rows[-1] | {"id": "copy", "text": marked[0]["text"], "repost_of": marked[0]["id"]})
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(pa.Table.from_pylist(rows, city().schema)).result()
        assert "revisions" in tables_that_say(pipeline, MARK)
        pipeline.append(notes(), [Edit(None, row["id"], text) for row in marked])
        pipeline.append(city()[cut : cut + 30])
    assert not tables_that_say(path, MARK)
    assert MARK.lower().encode() not in beside(path, "snapshot").read_bytes().lower()
    assert all(post.text for each in queries.revisions(connect(path), event.id) for post in each.examples)


def test_which_posts_a_deletion_takes(path):
    repost = Post(id="9", time=NOON, text="note 1", source="feed", author="cy", repost_of="1")
    stored = [notes(1, 2, source="feed", author="ann"), notes(1, author="ann"), notes(3, source="feed", author="bo")]
    with open_pipeline(path) as pipeline:
        pipeline.append(pa.concat_tables([*stored, post_table([repost])]))

        def left_after(deletion, arriving=()):
            pipeline.append(notes(*arriving, source="feed", author="ann"), deletions=[deletion]).result()
            return column(pipeline, "SELECT concat(source, id) FROM posts")

        assert left_after(Deletion("feed", "3", "ann")) == ["feed1", "feed2", "1", "feed3", "feed9"]
        assert pipeline.is_reproducible
        assert left_after(Deletion("feed", "1")) == ["feed2", "1", "feed3"]
        assert left_after(Deletion("feed", author="ann"), arriving=[4]) == ["1", "feed3"]


def test_deletions_of_posts_never_stored_do_not_search_the_database(path, monkeypatch):
    monkeypatch.delattr(amendments, "query_with")
    with open_pipeline(path) as pipeline:
        pipeline.append(city()[:500], deletions=[Deletion("bluesky", f"at://{n}") for n in range(500)]).result()
        assert pipeline.is_reproducible


def test_numbers_are_not_used_again_after_the_last_post_is_erased(path):
    pipeline = open_pipeline(path)
    pipeline.append(notes(1, 2), deletions=[Deletion(None, "2")])
    crash(pipeline)
    with open_pipeline(path) as pipeline:
        assert pipeline.append(notes(2, 3)).result().new.tolist() == [False, True]
    assert column(path, "SELECT seq FROM posts") == [1, 3]


@pytest.mark.parametrize("daemon", [True, False])
def test_forgetting_leaves_no_trace_in_any_file_and_the_event_goes_on(path, marked, daemon, monkeypatch):
    posts, _, event, cut = marked
    monkeypatch.setattr(pipeline_module, "SNAPSHOT_AFTER", 1)
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(posts[:cut])
        pipeline.save()
        assert files_that_say(path, MARK) and files_that_say(path, "Quentin")
        if daemon:
            assert pipeline.forget("@quentin") == 1
    if not daemon:
        assert amendments.forget_in_file(path, "@quentin", None) == 1
    assert not files_that_say(path, MARK) + files_that_say(path, "Quentin")
    with open_pipeline(path) as pipeline:
        assert pipeline.append(posts, in_order=True).result().duplicates == cut
    assert not tables_that_say(path, MARK)
    assert queries.event(connect(path), event.id).posts > event.posts
    assert column(path, "SELECT max(n) FROM (SELECT count(*) n FROM revisions GROUP BY event_id, revision)") == [1]


def test_when_all_its_posts_are_deleted_an_event_keeps_none_of_their_words(path, unbroken):
    event, _ = first_grown(unbroken)
    ids = queries.memberships(connect(unbroken), [event.id])[event.id].post_ids
    with open_pipeline(path) as pipeline:
        pipeline.append(city())
        pipeline.append(notes(), deletions=[Deletion(None, id) for id in ids])
    assert event.keywords
    for revision in queries.revisions(connect(path), event.id):
        assert not revision.keywords and ": " not in revision.title
        assert not {post.id for post in revision.examples} & set(ids)


def test_an_actor_is_stored_and_goes_with_the_last_post_that_names_it(path, unbroken):
    event, _ = first_grown(unbroken)
    ids = queries.memberships(connect(unbroken), [event.id])[event.id].post_ids[::2]
    rows = [row | {"text": f"{row['text']} @{MARK}"} if row["id"] in ids else row for row in city().to_pylist()]
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(pa.Table.from_pylist(rows, city().schema)).result()
        assert f"@{MARK}" in column(pipeline, "SELECT unnest(actors) FROM events")
        pipeline.append(notes(), deletions=[Deletion(None, id) for id in ids[1:]]).result()
        assert f"@{MARK}" in column(pipeline, "SELECT unnest(event.actors::VARCHAR[]) FROM revisions")
        pipeline.append(notes(), deletions=[Deletion(None, ids[0])]).result()
        assert not tables_that_say(pipeline, MARK)


def test_retention_deletes_old_posts_and_their_events_but_keeps_verdicts(path, unbroken):
    judged, _ = first_grown(unbroken)
    end = city()["time"][-1].as_py()
    later = [Post(id=f"late{n}", time=end + timedelta(days=3, seconds=n), text="hello") for n in range(5)]
    with open_pipeline(path) as pipeline:
        pipeline.append(city()).result()
        assert not pipeline.expire(days=3)
        pipeline.reader().set_verdict(judged.id, "confirmed")
        assert pipeline.expire(days=1.5)
        assert column(pipeline, "SELECT min(time) FROM posts")[0] >= end - timedelta(days=1.5)
        pipeline.append(post_table(later))
        assert pipeline.expire(days=1.5)
    assert column(path, "SELECT id FROM posts") == [post.id for post in later]
    [kept] = queries.events(connect(path))
    assert (kept.id, kept.examples, kept.keywords) == (judged.id, (), ())
    assert column(path, "SELECT DISTINCT event_id FROM revisions") == [judged.id]
    assert city()["text"][-1].as_py().encode() not in beside(path, "snapshot").read_bytes()
