import pytest

from localevents.records import UserError
from tests.store.streams import notes, open_pipeline


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sandbox")
    (folder / "private.csv").write_text("a\nhidden\n")
    with open_pipeline(folder / "city.duckdb") as pipeline:
        pipeline.append(notes(1))
    return folder


@pytest.fixture(scope="module")
def reader(folder):
    """On a database that is open for writing, as the daemon's is."""
    with open_pipeline(folder / "city.duckdb") as pipeline:
        yield pipeline.reader()


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM posts",
        "SELECT 1; DELETE FROM posts",
        "WITH gone AS (DELETE FROM posts RETURNING id) SELECT * FROM gone",
        "CREATE TEMP TABLE t AS SELECT 1",
        "COPY posts TO '{folder}/out.csv'",
        "ATTACH '{folder}/other.duckdb'",
        "SET memory_limit = '1MB'",
        "EXPLAIN ANALYZE DELETE FROM posts",
        "FROM '{folder}/private.csv'",
        "FROM private.csv",
        "DESCRIBE '{folder}/private.csv'",
        "SELECT (SELECT content FROM read_text('{folder}/private.csv'))",
        "FROM read_blob('{folder}/city.duckdb')",
        "FROM glob('{folder}/*')",
        "FROM query('FROM checkpoint()')",
        "FROM enable_logging()",
        "",
        "SELEC 1",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda sql: sql[:40],
)
def test_a_query_changes_nothing_and_reads_no_file(reader, folder, sql, monkeypatch):
    monkeypatch.chdir(folder)
    before = set(folder.iterdir())
    with pytest.raises(UserError) as refusal:
        reader.query(sql.format(folder=folder))
    assert "hidden" not in str(refusal.value)
    assert set(folder.iterdir()) == before
    assert reader.query("FROM posts").num_rows == 1


@pytest.mark.parametrize(
    "sql",
    [
        "SHOW TABLES",
        "DESCRIBE posts",
        "SUMMARIZE events",
        "FROM information_schema.tables",
        "FROM main.posts, range(2);",
    ],
)
def test_ordinary_queries_pass(reader, sql):
    assert reader.query(sql).num_rows
