"""Windows and aggregates give DuckDB's values on random tables with nulls and ties."""

import json
import random
from decimal import Decimal

import duckdb
import pytest
from support import run_here

COLUMNS = {"id": "int", "k": "string", "o": "int", "n": "int", "d": "decimal", "f": "float", "s": "string"}
SQL_TYPES = {"int": "BIGINT", "string": "VARCHAR", "decimal": "DECIMAL(18, 2)", "float": "DOUBLE"}

# Ties are broken by the order of the input, which SQL has to be told.
WINDOWS = {
    "$window.row_number()": "row_number() over exact",
    "$window.rank()": "rank() over tied",
    "$window.dense_rank()": "dense_rank() over tied",
    "$window.count()": "count(*) over whole",
    "$window.lag(1).s": "lag(s) over exact",
    "$window.lag(0).n": "n",
    "$window.lead(3).d": "lead(d, 3) over exact",
    "$window.first().n": "first_value(n) over whole",
    "$window.first_value(s)": "first_value(s) over whole",
    "$window.last().d": "last_value(d) over whole",
    "$window.last_value(f)": "last_value(f) over whole",
    "$window.any(n > 3)": "coalesce(bool_or(n > 3) over whole, false)",
    "$window.every(n > -4)": "coalesce(bool_and(n > -4) over whole, true)",
    "$window.not_exists(n > 3)": "not coalesce(bool_or(n > 3) over whole, false)",
    "$window.collect(n).length()": "len(list(n) over whole)",
    "$window.distinct(n).length()": "count(distinct n) over whole",
    **{f"$window.cumulative_sum({x})": f"sum({x}) over running" for x in "ndf"},
    **{f"$window.{name}({x})": f"{name}({x}) over whole" for name in ("sum", "avg", "min", "max") for x in "ndf"},
    "$window.median(n)": "median(n) over whole",
}
AGGREGATES = {
    **{f"count_distinct({x})": f"count(distinct {x})" for x in "ndfs"},
    **{f"median({x})": f"median({x}::double)" for x in "ndf"},
    **{f"percentile({x}, {p})": f"quantile_cont({x}::double, {p})" for x in "ndf" for p in (0, 0.1, 0.95, 1)},
    **{f"stddev({x})": f"stddev({x})" for x in "ndf"},
    **{f"{name}({x})": f"{name}({x} order by id)" for name in ("first", "last") for x in "ds"},
    "min_by(s, n)": "min_by(s, [n, id]) filter (n is not null)",
    "max_by(d, o)": "max_by(d, [o, -id]) filter (o is not null)",
    "max_by(id, s)": "first(id order by s desc, id) filter (s is not null)",
}
WAYS = [{}, {"shard_bytes": 300, "hold_bytes": 0}, {"optimise": False}]


def make_table(rng, size):
    def maybe(value):
        return None if rng.random() < nulls else value

    nulls, keys = rng.choice([0, 0.2, 0.8]), rng.choice([1, 3, size // 2 + 1])
    return [
        (
            number,
            maybe(f"k{rng.randrange(keys)}"),
            maybe(rng.randrange(4)),
            maybe(rng.randint(-5, 5)),
            maybe(Decimal(rng.randint(-300, 900)).scaleb(-2)),
            maybe(rng.randint(-99, 99) / 8),
            maybe(rng.choice(["a", "B", "é", "ab"])),
        )
        for number in range(size)
    ]


def ours(folder, rows, node, way):
    schema = [{"name": name, "type": {"nullable": kind}} for name, kind in COLUMNS.items()]
    text = "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in [COLUMNS, *rows])
    nulled = "emit k = if k == '' then null else k\nemit s = if s == '' then null else s"
    output = {"type": "json", "path": "out.json", "preserve_nulls": True}
    nodes = [
        {"transform": "rows", "input": "in", "cxl": nulled},
        {"name": "computed", "input": "rows", **node},
        {"type": "output", "name": "out", "input": "computed", "config": output},
    ]
    pipeline = {"sources": [{"name": "in", "type": "csv", "path": "in.csv", "schema": schema}], "nodes": nodes}
    run_here(folder, pipeline, {"in.csv": text}, **way)
    return json.loads((folder / "out.json").read_text())


def duckdbs(rows, query):
    with duckdb.connect(config={"threads": 1}) as database:
        columns = ", ".join(f"unnest(?::{SQL_TYPES[kind]}[]) as {name}" for name, kind in COLUMNS.items())
        database.execute(f"create table t as select {columns}", [[row[at] for row in rows] for at in range(7)])
        return database.execute(query).fetchall()


def as_number(value):
    """JSON has a decimal as a string."""
    return float(value) if isinstance(value, str) and value[-1].isdigit() else value


def near(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-9) if isinstance(value, float | Decimal) else value


def check(found, wanted, expressions):
    assert len(found) == len(wanted)
    for at, expression in enumerate(expressions):
        assert [as_number(row[f"v{at}"]) for row in found] == [near(row[at]) for row in wanted], expression


def emits(expressions):
    return "\n".join(f"emit v{at} = {expression}" for at, expression in enumerate(expressions))


# The largest tables have groups that span batches.
@pytest.mark.parametrize(("seed", "size"), [*enumerate([0, 1, 2, *[60] * 15]), (20, 4500), (25, 4500), (22, 4500)])
def test_windows(seed, size, tmp_path):
    rng = random.Random(seed)
    rows, keys = make_table(rng, size), rng.choice([["k"], ["k"], ["k", "s"], []])
    orders = [
        (name, rng.choice(["asc", "desc"]), rng.choice(["first", "last"])) for name in rng.sample("osf", seed % 3)
    ]
    sort_by = [{"field": name, "order": order, "null_order": nulls} for name, order, nulls in orders]
    config = {"analytic_window": {"group_by": keys, "sort_by": sort_by}, "cxl": emits(WINDOWS)}
    by, order = f"partition by {', '.join(keys) or 1}", ["{} {} nulls {}".format(*each) for each in orders]
    exact = f"{by} order by {', '.join([*order, 'id'])}"
    query = f"""select {", ".join(WINDOWS.values())} from t
        window tied as ({by} order by {", ".join(order) or "id * 0"}), exact as ({exact}),
        running as ({exact} rows unbounded preceding),
        whole as ({exact} rows between unbounded preceding and unbounded following) order by id"""
    if size > 100:  # Each row would carry its whole group.
        config["cxl"] = config["cxl"].replace("$window.collect(n).length()", "$window.count()")
        query = query.replace("len(list(n) over whole)", "count(*) over whole")
    way = WAYS[seed // 3 % 3] if size < 100 else {"hold_bytes": 300_000} if seed % 2 else {}
    check(ours(tmp_path, rows, {"type": "transform", "config": config}, way), duckdbs(rows, query), WINDOWS)


@pytest.mark.parametrize("seed", range(24))
def test_aggregates(seed, tmp_path):
    rng = random.Random(seed)
    rows, keys = make_table(rng, rng.choice([0, 1, 2, 70, 70, 70])), rng.choice([["k"], ["k"], []])
    config = {"group_by": keys, "scope": ["run", "document"][seed % 2], "cxl": emits(AGGREGATES)}
    query = f"select {', '.join(AGGREGATES.values())} from t {'group by k' * bool(keys)} order by min(id)"
    found = ours(tmp_path, rows, {"type": "aggregate", "config": config}, WAYS[seed % 3])
    check(found, duckdbs(rows, query), AGGREGATES)
