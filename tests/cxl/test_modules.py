"""A module's function means what its body does, and no text in a module or a composition gives a traceback."""

import random
import re

import pytest
from support import run_here, write_files

import clinker

SCHEMA = [{"name": "n", "type": {"nullable": "int"}}, {"name": "d", "type": {"nullable": "decimal"}}]
SOURCE = {"name": "rows", "format": "csv", "path": "in.csv", "schema": SCHEMA}
ROWS = "n,d\n0,1.50\n3,\n,0.25\n7,2\n"
MODULE = """use other as o  # A comment.
let rate = 0.25
let codes = {a: [1, 2], "b": #2031-07-04#}
fn part(x, y) = if x > o.one then x * rate else [y].map(it => it + x)[0]
fn whole(x) = part(x + 1, part.call(x, 2)) ?? codes.a[0]
"""
COMPOSITION = """_compose:
  inputs: { rows: { schema: [ { name: n, type: { nullable: int } } ], required: true } }
  outputs: { out: { ref: by.low }, rest: step.out }
  config_schema: { most: { type: int, default: 3, range: [ 0, 9 ], enum: [ 3, 4 ] } }
  resources_schema: { more: { kind: file } }
sources: [ { name: own, format: csv, resource: more } ]
nodes:
  - { transform: step, input: rows, cxl: emit m = n + $config.most }
  - { type: route, name: by, input: step, config: { conditions: { low: m < 5 }, default: high } }
"""
BODIES = ["{0} + {1}", "{0} * 0.5", "{0} / 4", "12 // {0}", "{0} ?? {1}", "if {0} > 1 then {1} else {0}"]
BODIES += ["[{0}, {1}].map(it => it + {0})[1]", "match {0} {{ 0 => 1, _ => {1} }}"]


def transform(cxl, **more):
    output = {"type": "output", "name": "out", "input": "t", "config": {"format": "csv", "path": "out.csv"}}
    return {"sources": [SOURCE], "nodes": [{"transform": "t", "input": "rows", "cxl": cxl}, output], **more}


def damaged(rng, text):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words))
        words[at : at + rng.randint(0, 2)] = rng.choices([*words, "\0", "`a/b`", "é", "~"], k=rng.randint(0, 2))
    return "".join(words)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_runs_or_gets_a_diagnostic(seed, tmp_path):
    rng, outcomes = random.Random(seed), set()
    call = {"type": "composition", "name": "c", "input": "rows", "use": "c.yaml", "resources": {"more": "in.csv"}}
    composed = transform("emit k = 1")
    composed["nodes"] = [call, composed["nodes"][1] | {"input": "c.out"}]
    for _ in range(100):
        files = {"in.csv": ROWS, "rules/other.cxl": "let one = 1", "rules/m.cxl": damaged(rng, MODULE)}
        write_files(tmp_path, files | {"c.yaml": damaged(rng, COMPOSITION)})
        for pipeline in (transform("use m emit x = m.whole(n)"), composed):
            try:
                outcomes.add(run_here(tmp_path, pipeline).records_read and "ran")
            except clinker.ClinkerError as error:
                outcomes.add(str(error) and error.code)
    assert "E499" not in outcomes
    assert {"ran", "E202", "E203", "E005"} <= outcomes


@pytest.mark.parametrize("seed", range(60))
def test_a_call_gives_what_its_body_does_after_lets(seed, tmp_path):
    rng, lets = random.Random(seed), []

    def both(depth):
        """An expression as calls, and the name of a local that has the same value."""
        if not depth or rng.random() < 0.2:
            return (leaf := rng.choice(["n", "n", "d", "2", "1.5", "$source.row"])), leaf
        number, (calls, names) = rng.randrange(len(BODIES)), zip(both(depth - 1), both(depth - 1), strict=True)
        lets.append(f"let v{len(lets)} = {BODIES[number].format(*names)}\n")
        return f"m.f{number}({', '.join(calls)})", f"v{len(lets) - 1}"

    def outcome(cxl):
        module = "\n".join(f"fn f{number}(a, b) = {body.format('a', 'b')}" for number, body in enumerate(BODIES))
        try:
            pipeline = transform(cxl, error_handling={"strategy": "continue"})
            run_here(tmp_path, pipeline, {"in.csv": ROWS, "rules/m.cxl": module})
        except clinker.ConfigError as error:
            return error.code
        return (tmp_path / "out.csv").read_text()

    call, name = both(3)
    assert outcome(f"use m emit x = {call}") == outcome(f"{''.join(lets)}emit x = {name}")


@pytest.mark.parametrize(("body", "code"), [("f{0}(x) + f{0}(x)", "E390"), ("f{0}(x + 1)", "E202")])
def test_a_long_chain_of_calls_is_refused_in_time(body, code, tmp_path):
    count = 30 if code == "E390" else 900
    lines = [f"fn f{number}(x) = {body.format(number + 1)}" for number in range(count)]
    write_files(tmp_path, {"rules/m.cxl": "\n".join([*lines, f"fn f{count}(x) = x"])})
    with pytest.raises(clinker.ConfigError, match=code):
        clinker.load(transform("use m emit x = m.f0(n)"), base_dir=tmp_path)


def test_the_records_of_a_composition_and_the_hash_of_its_parameters(tmp_path):
    write_files(tmp_path, {"in.csv": ROWS, "c.yaml": COMPOSITION})
    call = {"type": "composition", "name": "c", "input": "rows", "use": "c.yaml", "resources": {"more": "in.csv"}}
    one, other = (
        clinker.load({"sources": [SOURCE], "nodes": [call | {"config": {"most": most}}]}, base_dir=tmp_path)
        for most in (3, 4)
    )
    assert [record["m"] for record in one.records("c.rest", workers=1)] == [3, 6, None, 10]
    assert one._checked().nodes_digest != other._checked().nodes_digest
