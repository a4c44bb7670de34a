"""Python functions that are passed to the library, or imported from beside the pipeline."""

import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum

import pytest
from support import csv_rows, run_command, run_here, write_files

import clinker

FILES = {"in.csv": "n,k\n1,a\n,b\n3,c\n"}


def pipeline(cxl, **settings):
    source = {"name": "rows", "format": "csv", "path": "in.csv", "schema": [{"name": "n", "type": {"nullable": "int"}}]}
    output = {"type": "output", "name": "out", "input": "t", "config": {"format": "csv", "path": "out.csv"}}
    return {
        "pipeline": settings,
        "sources": [source],
        "nodes": [{"transform": "t", "input": "rows", "cxl": cxl}, output],
    }


def results(folder, function, call="f(n)"):
    run_here(folder, pipeline(f"emit x = {call}"), FILES, functions={"f": function})
    return [row["x"] for row in csv_rows(folder / "out.csv")]


def test_annotations_give_the_types(tmp_path):
    def nullable(n: "int | None", more: Decimal = Decimal(1)) -> Decimal:
        return (n or 0) + more

    def total(*parts: float) -> float:
        return len([part for part in parts if type(part) is float])

    def days(n: int) -> list[date]:
        return [date(2031, 7, n)]

    assert results(tmp_path, nullable) == ["2", "1", "4"]
    assert results(tmp_path, nullable, "f(n, 0.10)") == ["1.10", "0.10", "3.10"]
    assert results(tmp_path, total, "f(n, 2, 0.5)") == ["3", "", "3"]
    assert results(tmp_path, days, "f(n)[0].day()") == ["1", "", "3"]
    assert results(tmp_path, lambda n: n * 2) == ["2", "", "6"]
    assert results(tmp_path, min, "f(n, 2)") == ["1", "", "2"]


def giving(value, annotation):
    def function(n):
        return value

    function.__annotations__["return"] = annotation
    return function


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (None, str),
        (True, int),
        (1.0, Decimal),
        (datetime(2031, 1, 1), date),
        (datetime(2031, 1, 1, tzinfo=UTC), datetime),
        (Decimal("NaN"), Decimal),
        (StrEnum("Code", "a").a, str),
        ((1,), object),
        ([b""], list),
        ({1: 2}, dict),
        (LOOP, list),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_result_fails_its_record(value, annotation, tmp_path):
    with pytest.raises(clinker.DataError, match=r"record 1: .*the function `f` gave"):
        results(tmp_path, giving(value, annotation))


def test_a_function_cannot_end_the_process_or_change_another_value(tmp_path):
    with pytest.raises(clinker.DataError, match="raised SystemExit"):
        results(tmp_path, lambda n: sys.exit(n))
    assert results(tmp_path, lambda items: items.append(0) or len(items), "f([1, 2])") == ["3", "3", "3"]


def test_a_call_with_constants_waits_for_its_records(tmp_path):
    calls = []
    clinker.load(pipeline("emit x = f(1) + 1"), functions={"f": calls.append})
    assert calls == []
    results(tmp_path, calls.append, "if n == 3 then f(1) else null")
    assert calls == [1]


@pytest.mark.parametrize("function", [5, giving(1, set), giving(1, "Missing"), lambda *, key: key])
def test_a_function_that_cxl_cannot_call_is_refused(function):
    with pytest.raises(clinker.ConfigError, match="E389"):
        clinker.load(pipeline("emit x = f(n)"), functions={"f": function})


def test_workers_get_a_closure_as_it_is_when_each_run_starts(tmp_path):
    write_files(tmp_path, FILES)
    table = {1: "one"}
    loaded = clinker.load(pipeline("emit x = f(n)"), base_dir=tmp_path, functions={"f": lambda n: table.get(n, "?")})
    assert [row["x"] for row in loaded.records("t", workers=2)] == ["one", None, "?"]
    table[3] = "three"
    assert [row["x"] for row in loaded.records("t", workers=2)] == ["one", None, "three"]
    assert [row["x"] for row in loaded.records("t", functions={"f": abs})] == [1, None, 3]
    table[4] = (each for each in ())
    with pytest.raises(clinker.ConfigError, match="cannot be sent"):
        loaded.run()


def test_functions_of_a_script_without_a_guard(tmp_path):
    script = f"""
import functools, re, dataclasses
from decimal import Decimal
import clinker

@dataclasses.dataclass
class Rate:
    value: Decimal

RATES = {{1: Rate(Decimal("0.5"))}}

@functools.cache
def rate(n):
    return RATES[n].value if n == 1 else rate(n - 1) * 2

def priced(n: int) -> str:
    return re.sub("[.]", ",", str(rate(n)))

print([row["x"] for row in clinker.records({pipeline("emit x = f(n)")!r}, "t", functions={{"f": priced}})])
"""
    write_files(tmp_path, FILES | {"script.py": script})
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "['0,5', None, '2,0']\n", done.stderr


def test_each_run_imports_its_own_modules_and_leaves_the_path_alone(tmp_path):
    path, declared = list(sys.path), {"f": {"call": "own.codes:Table.name", "takes": ["int"], "gives": "string"}}
    module = "from own_words import WORD\nclass Table:\n    name = staticmethod(lambda n: WORD)\n"
    for folder, word in (("a", "one"), ("b", "two"), ("b", "six")):
        files = FILES | {"own/codes.py": module, "own_words.py": f"WORD = {word!r}"}
        run_here(tmp_path / folder, pipeline("emit x = f(n)", functions=declared), files)
        assert csv_rows(tmp_path / folder / "out.csv")[0]["x"] == word
    assert sys.path == path


def test_a_module_named_like_a_loaded_one_is_refused(tmp_path):
    declared = {"f": {"call": "decimal:getcontext", "takes": [], "gives": "any"}}
    with pytest.raises(clinker.ConfigError, match="another module is called decimal"):
        run_here(tmp_path, pipeline("emit x = f()", functions=declared), FILES | {"decimal.py": ""})


def test_check_imports_nothing(tmp_path):
    declared = {"f": {"call": "own:f", "takes": ["int"], "gives": "int"}}
    text = str(pipeline("emit x = f(1)", functions=declared))
    write_files(tmp_path, {"pipeline.yaml": text, "own.py": "open('imported', 'w')"})
    assert run_command(tmp_path, "check", "pipeline.yaml").returncode == 0
    assert not (tmp_path / "imported").exists()
