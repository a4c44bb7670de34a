"""Statements and validations, in real pipelines."""

import pytest
from cxl.pipelines import emitted, input_file, pipeline_text, run_program
from support import csv_rows, run_command, run_here, write_files

from clinker import ConfigError, DataError

KEEP_GOING = {"strategy": "continue", "dlq": {"path": "dead.csv"}}

# A program, the changes that make its input records, and what it emits.
PROGRAMS = {
    "let shadows": ("let n = n + 1 let n = n * 10 emit a = n", [{}], [{"a": 20}]),
    "last emit wins": ("emit a = 1 emit b = a emit a = a + 1", [{}], [{"a": 2, "b": 1}]),
    "let stays exact": (
        'let rate = if n > 0 then 0.1 else 0.2\nlet half = n / 2\nemit a = "3".to_decimal() * rate * half',
        [{}],
        [{"a": "0.15"}],
    ),
    "null filters out": ("filter maybe > 1 emit a = maybe", [{}, {"maybe": 2}], [{"a": 2}]),
    "filter stops": ("filter n != 0 emit a = 4 // n", [{"n": 0}, {"n": 2}], [{"a": 2}]),
    "line breaks": ("emit a = (n +\n 1) # why\n * 2\nemit b = s\n .upper()", [{}], [{"a": 4, "b": "A"}]),
    "negative pattern": ("emit a = match n {\n 1 => 5\n -1 => 6\n _ => 7 }", [{"n": -1}], [{"a": 6}]),
    "each": ("emit a = n emit each x in items { emit b = x + a }", [{}], [{"a": 1, "b": 2}, {"a": 1, "b": 3}]),
    "each of nothing": ("emit each x in items { emit b = x }", [{"items": []}, {"items": None}], []),
    "outer": ("emit each it in items outer { emit b = it }", [{"items": []}, {"items": None}], [{"b": None}] * 2),
    "nested each": (
        "emit each x in items { emit a = x emit each y in [10, 20] { emit b = x + y } }",
        [{"items": [1]}],
        [{"a": 1, "b": 11}, {"a": 1, "b": 21}],
    ),
    "sibling each": (
        "emit each x in [1] { emit a = x } emit each x in [2] { emit b = x } emit c = 3",
        [{}],
        [{"a": 1, "b": None, "c": None}, {"a": None, "b": 2, "c": None}],
    ),
    "filter in each": ("emit each x in items { filter x > 1 emit a = x }", [{}], [{"a": 2}]),
    "filter after each": ("emit each x in [n] { emit a = x } filter n > 1", [{}, {"n": 2}], [{"a": 2}]),
    "distinct": ("distinct emit a = n", [{"s": s, "items": None} for s in "aba"], [{"a": 1}, {"a": 1}]),
    "distinct then filter": ("distinct by s filter n > 1 emit a = n", [{}, {"n": 2}], []),
    "filter then distinct": ("filter n > 1 distinct by s emit a = n", [{}, {"n": 2}, {"n": 3}], [{"a": 2}]),
    "distinct spares what follows": ("distinct by s emit a = 1 // n", [{}, {"n": 0}], [{"a": 1}]),
    "distinct by local": ("let k = n % 2 distinct by k emit a = k", [{}, {"n": 3}, {"n": 2}], [{"a": 1}, {"a": 0}]),
    "distinct by emitted": ("emit a = s.upper() distinct by a", [{}, {"s": "A"}], [{"a": "A"}]),
    "distinct nulls": ("distinct by maybe emit a = n", [{}, {"n": 2}], [{"a": 1}]),
    "a set each": ("distinct by n distinct by maybe emit a = n", [{"maybe": 1}, {"n": 2, "maybe": 1}], [{"a": 1}]),
    "distinct then each": ("distinct by s emit each x in items { emit a = x }", [{}, {}], [{"a": 1}, {"a": 2}]),
    "each then distinct": (
        "emit each x in items { emit a = x.to_decimal() } distinct by s",
        [{}, {}],
        [{"a": "1"}, {"a": "2"}],
    ),
}


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize(("program", "changes", "wanted"), PROGRAMS.values(), ids=PROGRAMS)
def test_program(tmp_path, program, changes, wanted, optimise):
    assert run_program(tmp_path, program, *changes, optimise=optimise) == wanted


def test_distinct_cannot_stand_in_a_block(tmp_path):
    with pytest.raises(ConfigError, match="E210"):
        run_program(tmp_path, "emit each x in items { distinct by x }")


@pytest.mark.parametrize("statement", ["let unread = 1 / n", "1 / n", "trace 1 / n"])
def test_a_value_that_nothing_reads_can_still_fail(tmp_path, statement):
    with pytest.raises(DataError, match="division by zero"):
        run_program(tmp_path, f"{statement}\nemit a = 1", {"n": 0})


def test_a_failure_in_a_block_abandons_the_whole_record(tmp_path):
    text = pipeline_text("emit each x in items { emit a = 6 // x }", {"max_expansion": 2}, error_handling=KEEP_GOING)
    run_here(tmp_path, text, input_file({"items": [1, 0]}, {"items": [1, 2, 3]}, {"items": [2, 3]}))
    assert emitted(tmp_path) == [{"a": 3}, {"a": 2}]
    categories = [row["_cxl_dlq_error_category"] for row in csv_rows(tmp_path / "dead.csv")]
    assert categories == ["evaluation_error", "expansion_limit_exceeded"]


def test_validations_see_the_input_and_let_null_pass(tmp_path):
    validations = [
        {"field": "s", "check": "not_empty"},
        {"name": "small", "check": "maybe < 10", "message": "too many"},
        {"check": "n > 0", "severity": "warn"},
    ]
    text = pipeline_text('emit s = "set"', {"validations": validations}, error_handling=KEEP_GOING)
    result = run_here(tmp_path, text, input_file({}, {"s": ""}, {"maybe": 10}, {"n": 0}, {"n": -1}))
    assert len(emitted(tmp_path)) == 3
    dead = csv_rows(tmp_path / "dead.csv")
    assert [(row["_cxl_dlq_source_row"], row["_cxl_dlq_error_category"]) for row in dead] == [
        ("2", "validation_failure"),
        ("3", "validation_failure"),
    ]
    assert "`small` failed: too many" in dead[1]["_cxl_dlq_error_detail"]
    assert sum("W411" in str(warning) for warning in result.warnings) == 1


@pytest.mark.parametrize(
    ("validation", "message"),
    [({"check": "n + 1"}, "a check needs bool"), ({"field": "t", "check": "not_empty"}, "unknown column `t`")],
)
def test_a_bad_validation_is_a_compile_error(tmp_path, validation, message):
    with pytest.raises(ConfigError, match=message):
        run_here(tmp_path, pipeline_text("emit a = 1", {"validations": [validation]}), input_file())


@pytest.mark.parametrize(("level", "counts"), [("warn", [1, 0, 0]), ("trace", [1, 2, 2])])
def test_trace_and_debug_log_at_their_levels(tmp_path, level, counts):
    program = """
        trace warn if n > 1 "large " + n.to_string()
        trace "plain"
        let unread = "constant".debug("label")
        emit a = n
    """
    write_files(tmp_path, {"pipeline.yaml": pipeline_text(program), **input_file({}, {"n": 2})})
    done = run_command(tmp_path, "run", "pipeline.yaml", "--log-level", level)
    assert [done.stderr.count(text) for text in ("large 2", "plain", "label: constant")] == counts
