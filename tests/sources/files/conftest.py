import pytest

from localevents.sources.files.hints import Hints
from localevents.sources.files.posts import FilePosts


@pytest.fixture
def read(tmp_path):
    """Saves each content as a file with no telling name, and gives the posts and what was noted about them."""

    def read(*contents, **hints):
        paths = [tmp_path / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with FilePosts(paths, Hints(**hints)) as posts:
            posts.read()
            return [post for batch in posts.batches(1000) for post in batch.to_pylist()], posts

    return read
