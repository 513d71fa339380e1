import pyarrow as pa

from localevents.columns import post_table
from localevents.records import Deletion, Post
from localevents.store import presence
from tests.store.streams import NOON, column, notes, open_pipeline


def test_a_deletion_reads_only_the_stretches_that_may_hold_the_post_and_its_reposts(path, monkeypatch):
    monkeypatch.setattr(presence, "STRETCH", 8)
    repost = post_table([Post(id="copy", time=NOON, text="note 20", repost_of="20")])
    with open_pipeline(path) as pipeline:
        pipeline.append(pa.concat_tables([notes(*range(1, 1000)), repost]))
        filters = presence.Presence(pipeline.writer.settled())
        assert filters.spans(notes(20, 25), "id", "id") == [(16, 31), (528, 543)]
        assert filters.spans(notes(*range(2000, 3000)), "id", "id") == []
        pipeline.append(notes(), deletions=[Deletion(None, str(number)) for number in range(20, 1000, 7)])
    assert column(path, "SELECT id FROM posts") == [str(n) for n in range(1, 1000) if n < 20 or (n - 20) % 7]
