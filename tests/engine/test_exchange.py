"""Grouping, sorting and joining over the whole run give what plain Python gives, however the rows are dealt out."""

import json
import logging
import math
import os
import random
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter

import duckdb
import pytest
from support import csv_rows, run_command, run_here, write_files, x12

import clinker

SEEDS = range(int(os.environ.get("EXCHANGE_SEEDS", "4")))
TYPES = {"id": "int", "k": "string", "n": "int", "d": "decimal", "f": "float"}
SCHEMA = [{"name": name, "type": {"nullable": kind}} for name, kind in TYPES.items()]
NULLS = {"null_values": [""]}
WAYS = {
    "whole": {},
    "tiny": {"shard_bytes": 1},
    "spilled": {"shard_bytes": 700, "hold_bytes": 0},
    "plain": {"shard_bytes": 700, "hold_bytes": 2000, "optimise": False},
}


def table(rng, size):
    """Half of its rows have one key. Its decimals tie although they are written differently."""

    def maybe(value):
        return None if rng.random() < 0.15 else value

    return [
        {
            "id": number,
            "k": maybe("hot" if rng.random() < 0.5 else rng.choice("aAbé") + str(rng.randrange(8))),
            "n": maybe(rng.randrange(-2, 4)),
            "d": maybe(Decimal(rng.choice(["1", "1.0", "2.50", "2.5", "-2", "3.00"]))),
            "f": maybe(rng.choice([0.25, 0.1, 1e15, -1e15])),
        }
        for number in range(size)
    ]


def cells(row):
    return ["" if value is None else str(value) for value in row]


def run(folder, tables, nodes, written=None, **settings):
    """The cells that the last node gives. Each table is a source, and `written` has more keys for the output."""
    files = {
        f"{name}.csv": "".join(",".join(cells(row)) + "\n" for row in [TYPES, *map(dict.values, rows)])
        for name, rows in tables.items()
    }
    sources = [
        {"name": name, "type": "csv", "path": f"{name}.csv", "schema": SCHEMA, "options": NULLS} for name in tables
    ]
    last = nodes[-1].get("name") or nodes[-1]["transform"]
    run_here(folder, {"sources": sources, "nodes": [*nodes, output(last, **written or {})]}, files, **settings)
    return [list(row.values()) for row in csv_rows(folder / f"{last}.out.csv")]


def output(stream, **more):
    config = {"type": "csv", "path": f"{stream}.out.csv", **more}
    return {"type": "output", "name": f"{stream}_out", "input": stream, "config": config}


def aggregate(name, stream, keys, cxl):
    return {
        "type": "aggregate",
        "name": name,
        "input": stream,
        "config": {"group_by": keys, "scope": "run", "cxl": cxl},
    }


def combine(driver, where, cxl, **more):
    config = {"where": where, "cxl": cxl, **more}
    return {"type": "combine", "name": "joined", "input": {"a": driver, "b": "right"}, "config": config}


def grouped(rows, keys):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def present(rows, name):
    return [row[name] for row in rows if row[name] is not None]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("seed", SEEDS)
class TestAgainstPlainPython:
    @pytest.fixture(autouse=True)
    def case(self, seed, way, tmp_path):
        self.rng = random.Random(seed)
        self.left, self.right = table(self.rng, 300), table(self.rng, 60)
        self.keys = [["k"], ["k", "n"], ["d"], ["d", "k"]][seed % 4]
        self.run = lambda nodes, written=None, **more: run(
            tmp_path, {"left": self.left, **more}, nodes, written, **WAYS[way]
        )

    @pytest.mark.parametrize("collects", [False, True])
    def test_aggregate(self, collects):
        cxl = "emit rows = count()\nemit known = count(n)\nemit total = sum(d)\nemit least = min(d)\n"
        cxl += "emit one = any(n)\nemit floats = sum(f)\nemit ids = " + (
            "collect(id).join(' ')" if collects else "max(id)"
        )
        found = self.run([aggregate("totals", "left", self.keys, cxl)])
        expected = []
        for key, rows in grouped(self.left, self.keys).items():
            ints, decimals, floats = (present(rows, name) for name in "ndf")
            of_decimals = (sum(decimals), min(decimals)) if decimals else (None, None)
            exact = float(sum(map(Fraction, floats))) if floats else math.inf
            expected.append([*cells([*key, len(rows), len(ints), *of_decimals, *(ints[:1] or [None])]), exact])
            expected[-1].append(" ".join(str(row["id"]) for row in (rows if collects else rows[-1:])))
        assert [[*row[:-2], float(row[-2] or math.inf), row[-1]] for row in found] == expected

    def test_distinct(self):
        key = self.keys[0]
        found = self.run([{"transform": "firsts", "input": "left", "cxl": f"distinct by {key}"}])
        assert [row[0] for row in found] == [str(rows[0]["id"]) for rows in grouped(self.left, [key]).values()]

    def test_distinct_below_an_aggregate(self):
        nodes = [aggregate("totals", "left", self.keys, "emit rows = count()")]
        found = self.run([*nodes, {"transform": "firsts", "input": "totals", "cxl": "distinct by rows"}])
        firsts = {}
        for key, rows in grouped(self.left, self.keys).items():
            firsts.setdefault(len(rows), cells([*key, len(rows)]))
        assert found == list(firsts.values())

    def test_sort(self):
        orders = [
            {"field": key, "order": self.rng.choice(["asc", "desc"]), "null_order": self.rng.choice(["first", "last"])}
            for key in self.keys
        ]
        found = self.run([{"transform": "all", "input": "left", "cxl": "emit id = id"}], {"sort_order": orders})
        rows = self.left
        for order in reversed(orders):
            name = order["field"]
            nulls, others = ([row for row in rows if (row[name] is None) is is_null] for is_null in (True, False))
            others.sort(key=itemgetter(name), reverse=order["order"] == "desc")
            rows = nulls + others if order["null_order"] == "first" else others + nulls
        assert [row[0] for row in found] == [str(row["id"]) for row in rows]

    @pytest.mark.parametrize("match", ["first", "all"])
    def test_join(self, match):
        pairs = [("n" if key == "d" else key, key) for key in self.keys]  # An int equals a decimal.
        where = " and ".join(f"a.{own} == b.{other}" for own, other in pairs)
        node = combine("left", where, "emit id = a.id\nemit other = b.id", match=match, on_miss="null_fields")
        expected = []
        for row in self.left:
            ids = [each["id"] for each in self.right if all(None is not row[a] == each[b] for a, b in pairs)]
            expected += (cells([row["id"], other]) for other in ids[: None if match == "all" else 1] or [None])
        assert self.run([node], right=self.right) == expected


def numbered(size):
    return [dict.fromkeys(TYPES) | {"id": number, "k": f"k{number}", "n": number} for number in range(size)]


def test_a_large_join_is_driven_by_a_file_and_a_database_together(tmp_path):
    with duckdb.connect(tmp_path / "rows.duckdb") as connection:
        connection.sql("CREATE TABLE rows AS SELECT 7 AS id, 'k2' AS k, 0 AS n, 1.5 AS d, 1::double AS f")
    nodes = [
        {"type": "source", "name": "stored", "config": {"type": "duckdb", "path": "rows.duckdb", "table": "rows"}},
        {"type": "merge", "name": "both", "inputs": ["left", "stored"]},
        combine("both", "a.k == b.k", "emit id = a.id\nemit n = b.n"),
    ]
    found = run(tmp_path, {"left": numbered(2), "right": numbered(3)}, nodes, hold_bytes=0)
    assert found == [["0", "0"], ["1", "1"], ["7", "2"]]


def test_the_driver_of_a_large_join_is_traced_once(tmp_path, caplog):
    nodes = [{"transform": "met", "input": "left", "cxl": "trace warn k"}, combine("met", "a.k == b.k", "emit n = b.n")]
    with caplog.at_level(logging.WARNING, "clinker"):
        run(tmp_path, {"left": numbered(2), "right": numbered(3)}, nodes, hold_bytes=0)
    assert caplog.messages == ["k0", "k1"]


@pytest.mark.parametrize("way", ["whole", "tiny"])
def test_the_earliest_failure_is_reported_from_two_branches_below_an_exchange(way, tmp_path):
    nodes = [
        {"transform": "copy", "input": "left", "cxl": "emit one = 1"},
        {"transform": "late", "input": "copy", "cxl": "distinct by k\nemit share = 1 // (n - 150)"},
        output("late"),
        {"transform": "early", "input": "left", "cxl": "distinct by n\nemit share = 1 // (n - 20)"},
    ]
    with pytest.raises(clinker.DataError, match="record 21: transform 'early'"):
        run(tmp_path, {"left": numbered(200)}, nodes, **WAYS[way])


def test_the_groups_of_collect_are_not_sent_back_to_one_shard(tmp_path):
    """That shard would hold the values of them all at once, whatever the memory limit."""
    source = {"name": "left", "type": "csv", "path": "left.csv", "schema": SCHEMA}
    for cxl, is_spread in (("emit ids = max(id)", True), ("emit ids = collect(id).length()", False)):
        pipeline = {"sources": [source], "nodes": [aggregate("totals", "left", ["k"], cxl), output("totals")]}
        write_files(tmp_path, {"pipeline.yaml": json.dumps(pipeline)})
        explained = run_command(tmp_path, "run", "pipeline.yaml", "--explain").stdout.decode()
        assert ("go back to the shards" in explained) == is_spread


def test_a_loop_s_inherited_cells_pass_through_an_exchange(tmp_path):
    loops = {"ST[837] as sets": {"CLM as claims": {"claim": "CLM01"}}}
    pipeline = {
        "sources": [{"name": "edi", "type": "x12", "path": "in.x12", "loops": loops}],
        "nodes": [{"transform": "firsts", "input": "edi.claims", "cxl": "distinct by claim"}, output("firsts")],
    }
    run_here(tmp_path, pipeline, {"in.x12": x12(1, [f"CLM*{claim}" for claim in "abacde"])})
    rows = csv_rows(tmp_path / "firsts.out.csv")
    assert [row["claim"] for row in rows] == list("abcde")
    assert len({row["sets_key"] for row in rows} - {""}) == 1
