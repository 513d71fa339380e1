import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from localevents.columns import hash_strings, strings

texts = st.lists(st.none() | st.text())


@given(texts, texts, st.integers(0, 3))
def test_strings_views_chunked_and_sliced_columns(first, second, skip):
    column = pa.chunked_array([first, second], pa.string()).slice(skip)
    view = strings(column)
    rows = [bytes(view.data[a:b]).decode() for a, b in zip(view.offsets, view.offsets[1:], strict=False)]
    assert rows == [text or "" for text in (first + second)[skip:]]


@given(texts)
def test_hashes_are_equal_only_for_equal_strings(values):
    hashes = hash_strings(pa.array(values, pa.string())).tolist()
    assert len(set(hashes)) == len({value or "" for value in values})
    assert [hashed == 0 for hashed in hashes] == [not value for value in values]
