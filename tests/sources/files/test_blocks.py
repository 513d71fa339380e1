import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.sources.files import blocks

values = st.recursive(
    st.integers() | st.text('"\\[]{},\n a'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('"\\]'), inner, max_size=3),
    max_leaves=6,
)


def cut(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


@given(st.lists(st.lists(values, max_size=4), max_size=3), st.sampled_from([None, 1]), st.integers(1, 40))
def test_array_elements_and_their_lines_are_found_wherever_the_text_is_cut(arrays, indent, size):
    text = "\n".join(json.dumps({"a": "]", "posts": array}, indent=indent) for array in arrays).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "VALUE_BLOCK_BYTES", 1)
        found = [pair for block in blocks.array_blocks(cut(text, size), ["posts"]) for pair in zip(*block, strict=True)]
    assert [json.loads(value) for value, _ in found] == [value for array in arrays for value in array]
    assert all(value.splitlines()[0] in text.splitlines()[line - 1] for value, line in found)


@given(st.text("a\r\n"), st.integers(1, 9), st.integers(1, 9))
def test_lines_are_whole_and_numbered_wherever_the_text_is_cut(text, size, block_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "FIRST_BLOCK_BYTES", 2)
        found = list(blocks.line_blocks(cut(text.encode(), size), block_bytes))
    numbered = [(n, line.strip()) for block in found for n, line in zip(block.lines, block.texts, strict=True)]
    assert numbered == list(enumerate(text.encode().splitlines(), 1))
