from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.columns import post_table
from localevents.records import Post, from_micros
from localevents.sources.files import sorting
from localevents.sources.files.sorting import Sorter, in_batches

keys = st.tuples(st.integers(0, 12), st.text("0129aé", min_size=1, max_size=3))


@given(st.lists(st.lists(keys, max_size=15), max_size=8), st.sampled_from([0, 1500, 10**9]), st.integers(1, 9))
def test_posts_come_out_by_time_then_shorter_id_then_bytes_however_little_fits_in_memory(blocks, memory, size):
    with pytest.MonkeyPatch.context() as patch, Sorter(memory_bytes=memory) as sorter:
        patch.setattr(sorting, "RUN_ROWS", 6)
        patch.setattr(sorting, "SPILLED_ROWS", 2)
        for block in blocks:
            sorter.add(post_table([Post(id=id, time=from_micros(time), text=f"{time} {id}") for time, id in block]))
        batches = list(in_batches(sorter.in_order(), size))
    expected = sorted(chain(*blocks), key=lambda key: (key[0], len(key[1].encode()), key[1].encode()))
    assert [text for batch in batches for text in batch["text"].to_pylist()] == [f"{t} {id}" for t, id in expected]
    assert all(len(batch) == size for batch in batches[:-1])


def test_long_posts_come_in_smaller_batches(monkeypatch):
    monkeypatch.setattr("localevents.sources.files.sorting.BATCH_BYTES", 1000)
    posts = post_table([Post(id=str(n), time=from_micros(n), text="a" * (2000 if n == 7 else 300)) for n in range(10)])
    assert [len(batch) for batch in in_batches([posts[:5], posts[5:]], 100)] == [3, 3, 1, 1, 2]
