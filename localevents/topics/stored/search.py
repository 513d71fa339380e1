"""Ranked search of the stored posts and events. Only one of its queries reads every post's text."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from localevents.records import Event
from localevents.store.queries import EVERYTHING, POST_COLUMNS, Condition, Filter, decode_events
from localevents.store.reader import Reader
from localevents.topics import expansion
from localevents.topics.expansion import Hour, Sampled
from localevents.topics.query import Query, parse_query, pattern

SAMPLE_POSTS = 3000  # from which the rates of words are judged, in the query's hours and outside them
SAMPLE_RUN = 32  # posts that are stored together are read together
SHORTLIST = 400
LEAST_EVENT_SHARE = 0.02

_HOUR = "epoch_us(time) // 3600000000"


class Results(NamedTuple):
    posts: list[dict[str, Any]]  # best first, each with its `seq` and `score`
    events: list[Event]
    expansion: list[str]
    matches: int  # posts that match the query itself


class _Hits(NamedTuple):
    seqs: np.ndarray
    hours: np.ndarray
    happening: np.ndarray


def search(reader: Reader, text: str, where: Filter = EVERYTHING, limit: int = 20, expand: bool = True) -> Results:
    query = parse_query(text)
    hit, allowed = matching(query), where.on_posts()
    with reader.held_open():
        rows = reader.query(
            f"SELECT seq, {_HOUR}, coalesce(happening, 0) FROM posts WHERE {allowed.sql} AND {hit.sql}",
            allowed.params | hit.params,
        )
        hits = _Hits(*(column.to_numpy() for column in rows.columns))
        hours = expansion.busiest(_hours(reader, allowed, hits)) if len(rows) else []
        weights = _expansion(reader, query, allowed, hours) if expand and hours else {}
        posts = _ranked_posts(reader, query, allowed, hits, hours, weights, limit) if len(rows) else []
        return Results(posts, _ranked_events(reader, query, where, hits)[:limit], list(weights), len(rows))


def matching(query: Query, column: str = "text") -> Condition:
    params = {f"wanted{index}": pattern(*phrases) for index, phrases in enumerate(query.wanted)}
    tests = [f"regexp_matches({column}, ${name})" for name in params]
    if query.unwanted:
        params["unwanted"] = pattern(*query.unwanted)
        tests.append(f"NOT regexp_matches({column}, $unwanted)")
    return Condition(f"({' AND '.join(tests) or 'true'})", params)


def _hours(reader: Reader, allowed: Condition, hits: _Hits) -> list[Hour]:
    rows = reader.query(
        f"SELECT {_HOUR}, count(*) FROM posts WHERE {allowed.sql} GROUP BY 1 ORDER BY 1", allowed.params
    )
    counts = Counter(hits.hours.tolist())
    return [Hour(hour, posts, counts[hour]) for hour, posts in zip(*rows.to_pydict().values(), strict=True)]


def _during(hours: list[Hour]) -> str:
    starts = [3600 * hour.number for hour in hours]
    spans = [f"time >= to_timestamp({start}) AND time < to_timestamp({start + 3600})" for start in starts]
    return f"({' OR '.join(spans) or 'false'})"


def _expansion(reader: Reader, query: Query, allowed: Condition, hours: list[Hour]) -> dict[str, float]:
    hit = matching(query)
    hit_step = 1 + 4 * sum(hour.hits for hour in hours) // SAMPLE_POSTS
    step = 1 + sum(hour.posts for hour in hours) // SAMPLE_POSTS
    rows = reader.query(
        f"""WITH during AS MATERIALIZED (
            SELECT seq, text, author, time FROM posts WHERE {allowed.sql} AND {_during(hours)})
        SELECT text, author, {_HOUR}, {hit.sql} AS hit, if(hit, {hit_step}, {step}) AS weight
        FROM during WHERE hash(seq) % weight = 0
        UNION ALL
        SELECT text, NULL, NULL, NULL, NULL FROM posts
        WHERE seq // {SAMPLE_RUN} % (SELECT 1 + count(*) // {SAMPLE_POSTS} FROM posts) = 0 AND NOT {_during(hours)}""",
        allowed.params | hit.params,
    )
    posts = list(map(Sampled, *rows.to_pydict().values()))
    during, others = [post for post in posts if post.weight], [post.text for post in posts if not post.weight]
    return expansion.expand(query, hours, during, others)


def _ranked_posts(
    reader: Reader,
    query: Query,
    allowed: Condition,
    hits: _Hits,
    hours: list[Hour],
    weights: dict[str, float],
    limit: int,
) -> list[dict[str, Any]]:
    """Scores the likeliest matches, and posts of the query's hours with an expansion word. Copies show once."""
    most = SHORTLIST + 5 * limit
    merit = hits.happening + np.isin(hits.hours, [hour.number for hour in hours])
    shortlist = hits.seqs[np.lexsort((-hits.seqs, -merit))[:most]]
    related = matching(Query([list(weights)] if weights else [], query.unwanted))
    rows = reader.query(
        f"""WITH during AS MATERIALIZED (
            SELECT * FROM posts WHERE {allowed.sql} AND {_during(hours if weights else [])})
        SELECT seq, {POST_COLUMNS} FROM (
            FROM posts WHERE seq IN (SELECT unnest(string_split($shortlist, ','))::BIGINT)
            UNION (FROM during WHERE {related.sql} ORDER BY happening DESC, seq LIMIT {most}))
        ORDER BY time, seq""",
        allowed.params | related.params | {"shortlist": ",".join(map(str, shortlist.tolist()))},
    )
    firsts: dict[str, tuple[float, int]] = {}
    is_hit = np.isin(rows["seq"].to_numpy(), hits.seqs).tolist()
    for row, post in enumerate(rows.select(["text", "happening"]).to_pylist()):
        if score := expansion.relevance(post["text"], is_hit[row], post["happening"] or 0, weights):
            firsts.setdefault(expansion.wording(post["text"]), (score, row))
    best = sorted(firsts.values(), reverse=True)[:limit]
    posts = _taken(rows, [row for _, row in best]).to_pylist()
    return [post | {"score": score} for post, (score, _) in zip(posts, best, strict=True)]


def _ranked_events(reader: Reader, query: Query, where: Filter, hits: _Hits) -> list[Event]:
    """Those whose own description matches come first, then by how many of their posts do, and what share."""
    named = matching(query, "concat_ws(' ', title, place, category, array_to_string(keywords || actors, ' '))")
    allowed = where.on_events()
    rows = reader.query(
        f"""SELECT event, {named.sql} AS named, seqs FROM events
        JOIN (SELECT event_id AS id, list(seq) AS seqs FROM event_posts GROUP BY event_id) USING (id)
        WHERE {allowed.sql} ORDER BY detected_at DESC, id""",
        allowed.params | named.params,
    )
    members = rows["seqs"].combine_chunks()
    bounds = members.offsets.to_numpy()
    matches = np.diff(np.append(0, np.cumsum(np.isin(members.values.to_numpy(), hits.seqs)))[bounds])
    shares, is_named = matches / np.diff(bounds), rows["named"].to_numpy()
    order = np.lexsort((-shares * np.log1p(matches), ~is_named))
    return decode_events(_taken(rows, order[(is_named | (shares >= LEAST_EVENT_SHARE))[order]].tolist()))


def _taken(rows: pa.Table, which: list[int]) -> pa.Table:
    """`take` would first import Arrow's compute functions, which is slower than most searches."""
    return pa.concat_tables([rows.slice(0, 0), *(rows.slice(row, 1) for row in which)])
