"""Which queries may run in the daemon's own process. All others get one of their own, which is only slower.

DuckDB's memory limit does not cover what a function builds within a row, and some casts can overflow its stack.
"""

from collections import Counter

from localevents.store.database import Connection
from localevents.store.sandbox import Node, syntax

LONGEST, LONGEST_PLAIN = 50_000, 1000  # characters
MOST_NODES, MOST_ALIASES = 100, 4  # an alias is copied wherever it is used, so a chain of them multiplies

# No result of these is much larger than their arguments.
PLAIN = frozenset(
    [
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "abs",
        "any_value",
        "arg_max",
        "arg_min",
        "avg",
        "bool_and",
        "bool_or",
        "contains",
        "count",
        "count_star",
        "date_trunc",
        "epoch",
        "epoch_us",
        "greatest",
        "least",
        "len",
        "length",
        "lower",
        "max",
        "min",
        "now",
        "round",
        "starts_with",
        "sum",
        "to_timestamp",
        "upper",
    ]
)
# What else the commands and the UI use. A query of theirs that uses more is logged.
OWN = PLAIN | frozenset(
    [
        "||",
        "->>",
        "~~",
        "approx_quantile",
        "array_to_string",
        "asin",
        "bit_or",
        "ceil",
        "concat",
        "concat_ws",
        "cos",
        "count_if",
        "decode",
        "epoch_ms",
        "first",
        "flatten",
        "floor",
        "hash",
        "histogram",
        "if",
        "isnan",
        "json_extract",
        "json_extract_string",
        "lag",
        "last",
        "lead",
        "left",
        "list",
        "list_contains",
        "list_value",
        "ln",
        "ltrim",
        "make_timestamp",
        "make_timestamptz",
        "median",
        "mode",
        "nullif",
        "pow",
        "printf",
        "quantile",
        "quantile_cont",
        "quantile_disc",
        "radians",
        "rank",
        "regexp_matches",
        "replace",
        "row",
        "row_number",
        "sin",
        "sqrt",
        "strftime",
        "string_split",
        "struct_pack",
        "time_bucket",
        "to_days",
        "to_hours",
        "to_json",
        "to_microseconds",
        "to_minutes",
        "to_seconds",
        "trim",
        "trunc",
        "unnest",
    ]
)
TYPES = frozenset(
    [
        "bigint",
        "boolean",
        "date",
        "double",
        "float",
        "int",
        "integer",
        "interval",
        "json",
        "list",
        "text",
        "timestamp",
        "timestamptz",
        "ubigint",
        "varchar",
    ]
) | {"timestamp with time zone"}


def is_harmless(connection: Connection, sql: str, *, own: bool) -> bool:
    """`own` is for the queries that the commands and the UI are made of. Anyone else's must be one plain scan."""
    if not own and len(sql) > LONGEST_PLAIN:
        return False
    nodes = syntax(connection, sql)
    kinds = Counter(node["type"] for node in nodes if isinstance(node.get("type"), str))
    if _named(nodes, "function_name") - (OWN if own else PLAIN) or _named(nodes, "type_name") - TYPES:
        return False
    if own:
        return not (kinds["RECURSIVE_CTE_NODE"] or kinds["PIVOT"])
    return (
        kinds["SELECT_NODE"] == 1
        and not any(kinds[kind] for kind in ("JOIN", "PIVOT", "SHOW_REF", "GROUPING_FUNCTION"))
        and not any(node.get("class") == "WINDOW" or len(node.get("group_sets", ())) > 1 for node in nodes)
        and kinds.total() <= MOST_NODES
        and sum(bool(node.get("alias")) for node in nodes) <= MOST_ALIASES
    )


def _named(nodes: list[Node], field: str) -> set[str]:
    return {node[field].lower() for node in nodes if field in node}
