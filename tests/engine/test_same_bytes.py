"""Random graphs over random inputs give the same bytes, counts and errors however they are run."""

import os
import random

import pytest
from engine.observing import observed
from support import run_here, write_files, x12

import clinker

SEEDS = range(int(os.environ.get("SAME_BYTES_SEEDS", "120")))

# Every node takes and gives the columns k (string), n (int) and d (decimal), so any can follow any other.
PROGRAMS = [
    'filter k != "b"',
    "filter n > 2\nemit n = n * 2",
    "emit n = 12 // n",
    "emit n = row_index",
    "emit k = $source.file",
    "distinct by k",
    "let both = [k, n.to_string()].join('/')\ndistinct by both\nemit d = d + 1",
    "distinct",
    "emit each part in [n, n + 1] { emit n = part }",
    "use sums\nemit n = sums.share(n - 1, n + 1)",
    "emit n = third(n)",
]
SHARED_FILES = {
    "thirds.py": "def third(n): return [1, 1, 1, 2, 2, None][n]",
    "rules/sums.cxl": "let whole = 12\nfn share(parts, more) = whole // parts + more",
    "firsts.yaml": """
_compose:
  inputs: { rows: { schema: [{ name: n, type: { nullable: int } }] } }
  outputs: { out: first }
  config_schema: { least: { type: int } }
nodes:
  - { transform: large, input: rows, cxl: filter n >= $config.least }
  - { transform: first, input: large, cxl: distinct by n }
""",
}
JOINS = [
    "a.k == b.k",
    "a.k == b.k and a.n != b.n",
    "a.n < b.n",
    "a.k == b.k and a.d >= b.d",
    "b.n <= a.n and a.d < b.d",
]


def make_inputs(rng, is_dirty):
    def values():
        number = rng.choice(["x", "0"]) if is_dirty and rng.random() < 0.08 else rng.choice(["", *"123456"])
        return rng.choice(["a", "b", "c", "d,e", ""]), number, f"{rng.randrange(500) / 100:.2f}"

    files, control = dict(SHARED_FILES), 0
    for number in range(rng.randint(1, 3)):
        text = ""
        for _ in range(rng.randint(1, 4)):
            control += 1
            sets = [
                [segment for _ in range(rng.randrange(6)) for segment in ("REF*ISA", "CLM*" + "*".join(values()))]
                for _ in range(rng.randrange(3))
            ]
            document = x12(control, *sets)
            text += document.replace("GE*", "GE*9") if is_dirty and rng.random() < 0.05 else document
        files[f"edi/{number}.x12"] = text
    for number in range(rng.randint(1, 3)):
        rows = ['"{}",{},{}'.format(*values()) for _ in range(rng.randrange(12))]
        extra = rng.choice(["", ",more", ",other"])
        files[f"flat/{number}.csv"] = "".join(f"{line}{extra}\n" for line in ["k,n,d", *rows])
    return files


def make_node(rng, streams):
    one, other = rng.choice(streams[-3:]), rng.choice(streams)
    match rng.choice(["transform", "transform", "route", "merge", "merge", "combine", "aggregate", "envelope"]):
        case "transform" if rng.random() < 0.1:
            return {"type": "composition", "input": one, "use": "firsts.yaml", "config": {"least": rng.randrange(3)}}
        case "transform":
            return {"type": "transform", "input": one, "config": {"cxl": rng.choice(PROGRAMS)}}
        case "route":
            conditions = {"low": "n < 3", "even": "6 % n == 0"}
            mode = rng.choice(["exclusive", "inclusive"])
            return {
                "type": "route",
                "input": one,
                "config": {"conditions": conditions, "default": "rest", "mode": mode},
            }
        case "merge":
            return {"type": "merge", "inputs": [one, other], "config": {"mode": rng.choice(["concat", "interleave"])}}
        case "combine":
            config = {
                "where": rng.choice(JOINS),
                "cxl": "emit k = a.k\nemit n = b.n\nemit d = a.d",
                "match": rng.choice(["first", "first", "all"]),
                "on_miss": rng.choice(["null_fields", "skip"]),
                "scope": rng.choice(["run", "run", "document"]),
            }
            return {"type": "combine", "input": {"a": one, "b": other}, "config": config}
        case "aggregate":
            keys = rng.choice([["k"], []])
            cxl = f"emit k = {'k' if keys else 'any(k)'}\nemit n = {rng.choice(['count()', 'max(n)', 'sum(n)'])}\n"
            cxl += f"emit d = {rng.choice(['sum(d)', 'avg(d)', 'min(d)', 'collect(d)[1]'])}"
            scope = rng.choice(["document", "level", "file", "run"])
            return {"type": "aggregate", "input": one, "config": {"group_by": keys, "cxl": cxl, "scope": scope}}
    config = {"strategy": rng.choice(["preserve", "concat"])}
    if rng.random() < 0.8:
        config["header"] = {"head": {"file": "$source.file"}}
    if rng.random() < 0.6:
        config["footer"] = {"foot": {"rows": "count()", "total": "sum(d)", "mean": "avg(n)"}}
    return {"type": "envelope", "body": one, "config": config} | ({"header": other} if rng.random() < 0.15 else {})


def make_variables(rng, name, streams):
    """A writer, and a reader that is below it unless the writer runs first."""
    scope, is_init = rng.choice(["record", "source", "pipeline"]), rng.random() < 0.4
    variable, is_init = f"${scope}.{name}", is_init and scope != "record"
    writer = {
        "transform": f"{name}_writer",
        "input": streams[-1],
        "phase": "init" if is_init else "runtime",
        "declares": [{"name": name, "scope": scope, "type": "int", "default": 9}],
        "log": [{"when": "per_record", "every": 2, "condition": "6 // n > 1", "message": "met", "fields": ["k"]}],
        "cxl": f"{rng.choice(PROGRAMS)}\nemit {variable} = {rng.choice(['n', '6 // n', 'row_index'])}",
    }
    cxl = rng.choice([f"emit n = {variable}", f"filter n != {variable}", f"emit d = d / {variable}\ndistinct by k"])
    return [writer, {"transform": name, "input": rng.choice(streams) if is_init else f"{name}_writer", "cxl": cxl}]


WINDOWED = [
    "emit d = $window.cumulative_sum(d)\nemit n = $window.rank()",
    "filter $window.row_number() == 1",
    "emit n = $window.lag(1).n\nemit d = $window.lead(2).d ?? $window.avg(d)",
    "emit n = $window.sum(12 // n)\nemit k = $window.last().k",
    "emit d = $window.median(d)\nemit n = $window.count_distinct(k)",
]
STATISTICS = [
    "emit n = count_distinct(n)\nemit d = median(d)",
    "emit n = max_by(n, d)\nemit d = percentile(d, 0.9)",
    "emit n = first(n)\nemit d = last(d)",
    "emit n = stddev(n).round().to_int()\nemit d = min_by(d, n)",
]
TIME_WINDOWS = [{"tumbling": {"size": "2d"}}, {"hopping": {"size": "3d", "slide": "1d"}}, {"session": {"gap": "1d"}}]


def make_grouping_node(rng, streams):
    one, keys = rng.choice(streams[-3:]), rng.choice([["k"], ["k"], []])
    order = rng.choice([[], ["d"], [{"field": "n", "order": "desc", "null_order": "first"}]])
    match rng.choice(["window", "window", "cull", "reshape", "statistics", "other", "other"]):
        case "window":
            config = {"analytic_window": {"group_by": keys, "sort_by": order}, "cxl": rng.choice(WINDOWED)}
            return {"type": "transform", "input": one, "config": config}
        case "cull":
            rule = {"name": "large", "drop_group_when": rng.choice(["count(*) > 4", "sum(6 // n) > 9"])}
            config = {"partition_by": keys, "order_by": order, "rules": [rule], "removed_to": "removed"}
            return {"type": "cull", "input": one, "config": config}
        case "reshape":
            rules = [
                {
                    "name": "a",
                    "when": "n > 4",
                    "mutate": {"set": {"n": "1"}},
                    "synthesize": {"overrides": {"n": "n - 1"}},
                },
                {"name": "b", "when": "d < 0.5", "mutate": {"set": {rng.choice("nd"): "6 // n"}}},
            ]
            return {
                "type": "reshape",
                "input": one,
                "config": {"partition_by": keys, "order_by": order, "rules": rules},
            }
        case "statistics":
            config = {"group_by": keys, "cxl": f"emit k = {'k' if keys else 'any(k)'}\n{rng.choice(STATISTICS)}"}
            if rng.random() < 0.4:
                config |= {"time_window": rng.choice(TIME_WINDOWS)} | rng.choice([{}, {"allowed_lateness": "1d"}])
                return {"type": "aggregate", "input": "timed", "config": config}
            return {"type": "aggregate", "input": one, "config": config | {"scope": rng.choice(["document", "run"])}}
    return make_node(rng, streams)


def add_timed_source(rng, files, pipeline):
    rows = [f"{rng.choice('abc')},{rng.randrange(7)},1.{row}0,2031-01-{rng.randint(1, 9):02}\n" for row in range(20)]
    files |= {"timed/0.csv": "".join(["k,n,d,t\n", *rows[:12]]), "timed/1.csv": "".join(["k,n,d,t\n", *rows[12:]])}
    schema = [*pipeline["sources"][1]["schema"], {"name": "t", "type": "date"}]
    pipeline["sources"].append({"name": "timed", "type": "csv", "glob": "timed/*", "schema": schema, "watermark": "t"})
    if rng.random() < 0.5:
        for source, key in zip(pipeline["sources"], ["e01", rng.choice(["k", ["k", "n"]]), "k"], strict=True):
            source |= {"dlq_granularity": "record"} | ({"correlation_key": key} if rng.random() < 0.8 else {})


def make_output(rng, name):
    kind = rng.choice(["csv", "csv", "json"])
    config = {"type": kind, "path": f"out/{name}.{kind}{rng.choice(['', '', '.gz'])}"}
    if rng.random() < 0.3:
        config["sort_order"] = [{"field": rng.choice("knd"), "order": rng.choice(["asc", "desc"])}]
    if kind == "csv" and rng.random() < 0.3:
        config["options"] = {"line_end": rng.choice(["crlf", "cr"]), "encoding": rng.choice(["utf-16", "cp037"])}
    shape = rng.random()
    if shape < 0.45:
        config["reconstruct_envelope"] = True
    elif shape < 0.6:
        config["split"] = rng.choice([{"max_records": 4}, {"max_bytes": 60}])
    elif shape < 0.7:
        config["path"] = f"out/{name}/{{source_path}}.{{document}}.{kind}"
    return config


def make_pipeline(rng, is_dirty, make_node=make_node):
    def granularity():
        return rng.choice(["record", "grain", "grain", "document"]) if is_dirty and keeps_going else "record"

    keeps_going = rng.random() < 0.8
    section = {"sections": {"isa": {"extract": {"segment": "ISA"}, "fields": {"e06": "string"}}}}
    kinds = {"k": "string", "n": "int", "d": "decimal"}
    schema = [{"name": name, "type": {"nullable": kind}} for name, kind in kinds.items()]
    sources = [
        {"name": "edi", "type": "x12", "glob": "edi/*", "envelope": section, "dlq_granularity": granularity()},
        {"name": "flat", "type": "csv", "glob": "flat/*", "schema": schema, "dlq_granularity": granularity()},
    ]
    nodes = [
        {"transform": "only", "input": "edi", "cxl": 'filter seg_id == "CLM"'},
        {
            "transform": "claims",
            "input": "only",
            "project": [{"k": "e01"}, {"n": "e02.to_int()"}, {"d": "e03.to_decimal()"}],
        },
    ]
    streams = rng.sample(["flat", "claims"], 2)
    for number in range(rng.randint(1, 6)):
        nodes.append(make_node(rng, streams) | {"name": f"n{number}"})
        ports = {"route": [".low", ".even", ".rest"], "cull": [".removed", ""]}.get(nodes[-1]["type"], [""])
        streams += [f"n{number}{port}" for port in ports]
        if not ports[0] and rng.random() < 0.15:
            nodes += make_variables(rng, f"v{number}", streams)
            streams.append(f"v{number}")
    for number, stream in enumerate([streams[-1], *rng.sample(streams, rng.randint(0, 2))]):
        nodes.append(
            {"type": "output", "name": f"o{number}", "input": stream, "config": make_output(rng, f"o{number}")}
        )
    errors = {"strategy": "continue", "dlq": {"path": "out/dead.csv"}} if keeps_going else {}
    functions = {"third": {"call": "thirds:third", "takes": ["int"], "gives": {"nullable": "int"}}}
    return {"pipeline": {"functions": functions}, "error_handling": errors, "sources": sources, "nodes": nodes}


def check_counts_add_up(result):
    for counts in result.get("nodes", {}).values():
        assert min(counts.values()) >= 0, result["nodes"]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_running_agrees(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    is_dirty = rng.random() < 0.6
    check_agreement(seed, make_inputs(rng, is_dirty), make_pipeline(rng, is_dirty), tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_windows_and_groups_agree(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    is_dirty = rng.random() < 0.6
    files, pipeline = make_inputs(rng, is_dirty), make_pipeline(rng, is_dirty, make_grouping_node)
    add_timed_source(rng, files, pipeline)
    check_agreement(seed, files, pipeline, tmp_path, monkeypatch)


def check_agreement(seed, files, pipeline, tmp_path, monkeypatch):
    def here(name, **settings):
        return observed(tmp_path / name, lambda: run_here(tmp_path / name, pipeline, files, **settings))

    plain = here("plain")
    check_counts_add_up(plain)
    assert here("shards", shard_bytes=1) == plain
    assert here("spilled", shard_bytes=9000, hold_bytes=0) == plain
    unoptimised = here("unoptimised", shard_bytes=1, optimise=False)
    # Of errors in different stages the earlier stage's is reported, and the optimiser decides the stages.
    assert unoptimised == plain or ("error" in plain and unoptimised.get("error") == plain["error"])
    if seed % 10 == 0:
        write_files(tmp_path / "workers", files)
        monkeypatch.setenv("CLINKER_SHARD_BYTES", "1")
        monkeypatch.setenv("CLINKER_HOLD_BYTES", "2000")
        assert (
            observed(tmp_path / "workers", lambda: clinker.run(pipeline, base_dir=tmp_path / "workers", workers=3))
            == plain
        )


@pytest.mark.parametrize("maker", [make_node, make_grouping_node])
def test_the_random_pipelines_mostly_run(maker, tmp_path):
    """Or the property above would hold for nothing."""
    outcomes = []
    for seed in range(40):
        rng = random.Random(seed)
        is_dirty = rng.random() < 0.6
        files, pipeline = make_inputs(rng, is_dirty), make_pipeline(rng, is_dirty, maker)
        add_timed_source(rng, files, pipeline)
        folder = tmp_path / str(seed)
        outcomes.append(observed(folder, lambda: run_here(folder, pipeline, files)))  # noqa: B023
    assert sum(outcome.get("records_written", 0) > 0 for outcome in outcomes) >= 20
    assert sum(outcome.get("dead_letters", 0) > 0 for outcome in outcomes) >= 5
