"""Documents by value, their paths and control numbers, and the examples that use them."""

import csv
import io
import random
import re
import shutil
import signal
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from pyx12.params import params
from pyx12.x12n_document import x12n_document
from support import csv_rows, run_command, run_here, write_files, x12

import clinker
from clinker.exec import options as run_options

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
NAMES = ["invoices-810", "invoices-invoic", "claims-837p", "payments-nacha", "payments-pain001"]


def grouped(by, output, header=None, **source):
    envelope = {"strategy": "group", "by": by, "header": header or {}}
    return {
        "sources": [{"name": "rows", "type": "csv", "path": "in*.csv", **source}],
        "nodes": [
            {"type": "envelope", "name": "by", "body": "rows", "config": envelope},
            {"type": "output", "name": "out", "input": "by", "config": {"type": "csv", **output}},
        ],
    }


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def copy_of(name, folder):
    shutil.copytree(EXAMPLES / name, folder, ignore=shutil.ignore_patterns("out", "*-state"), dirs_exist_ok=True)
    return folder


@pytest.mark.parametrize("seed", range(12))
def test_each_key_gets_its_rows_and_its_number_in_first_seen_order(seed, tmp_path):
    rng = random.Random(seed)
    rows = [
        (rng.choice("abc"), str(rng.randrange(rng.choice([2, 60]))), str(n)) for n in range(rng.choice([0, 1, 400]))
    ]
    files = {
        f"in{at}.csv": "".join(f"{','.join(row)}\n" for row in [("a", "b", "n"), *own])
        for at, own in enumerate((rows[:90], rows[90:]))
    }
    pipeline = grouped(["a", "b"], {"path": "out.csv"}, {"head": {"all": 'next("all")', "own": 'next("own", a, 10)'}})
    cxl = "emit all = $doc.head.all\nemit own = $doc.head.own\nemit file = $source.file\nemit at = row_index"
    pipeline["nodes"].append({"transform": "shown", "input": "by", "cxl": cxl})
    pipeline["nodes"][1]["input"] = "shown"
    run_here(tmp_path, pipeline, files, shard_bytes=rng.choice([1, 500, None]), hold_bytes=rng.choice([0, None]))
    keys, own = list(dict.fromkeys(row[:2] for row in rows)), {letter: count(10) for letter in "abc"}
    wanted = [
        [
            *row,
            str(number),
            str(mine),
            f"in{int(int(row[2]) >= 90)}.csv",
            str(int(row[2]) + (1 if int(row[2]) < 90 else -89)),
        ]
        for number, (key, mine) in enumerate(((key, next(own[key[0]])) for key in keys), 1)
        for row in rows
        if row[:2] == key
    ]
    assert [
        [row[name] for name in ("a", "b", "n", "all", "own", "file", "at")] for row in csv_rows(tmp_path / "out.csv")
    ] == wanted


def test_a_value_never_leaves_its_folder(tmp_path):
    run_here(
        tmp_path,
        grouped(["key"], {"path": "out/{key}.csv", "sort_order": ["n"]}),
        {"in.csv": "key,n\na/../../b,2\n/etc,1\nx\\y,3\na/../../b,1\n"},
    )
    assert files_in(tmp_path / "out") == {
        "a_______b.csv": b"key,n\na/../../b,1\na/../../b,2\n",
        "etc.csv": b"key,n\n/etc,1\n",
        "x_y.csv": b"key,n\nx\\y,3\n",
    }


@pytest.mark.parametrize(
    ("rows", "error"),
    [("..,1", "cannot stand in a path"), (",1", "cannot stand in a path"), ("a/b,1\na_b,2", "give the same path")],
)
def test_a_key_that_gives_no_path_of_its_own_stops_the_run(rows, error, tmp_path):
    with pytest.raises(clinker.DataError, match=error):
        run_here(tmp_path, grouped(["key"], {"path": "out/{key}"}), {"in.csv": f"key,n\n{rows}\n"})
    assert files_in(tmp_path / "out") == {}


def test_named_options_frame_plain_segments_with_numbers_that_go_on(tmp_path):
    options = {
        "sender": "US",
        "receiver": "TO{$doc.isa.e13}",
        "version": "005010X222A1",
        "set_type": "837",
        "test": True,
    }
    source = {
        "name": "edi",
        "type": "x12",
        "path": "in",
        "envelope": {"sections": {"isa": {"extract": {"segment": "ISA"}, "fields": {"e13": "int"}}}},
    }
    output = {
        "type": "output",
        "name": "out",
        "input": "edi",
        "config": {"type": "x12", "path": "out", "options": options, "validate": "syntax"},
    }
    for night in (1, 2):
        run_here(
            tmp_path, {"sources": [source], "nodes": [output]}, {"in": x12(7, ["CLM*1"]) + x12(8, ["CLM*2"], ["CLM*3"])}
        )
        found = re.findall(
            r"ISA.{50}\*(\w+) +\*\d{6}\*\d{4}\*\^\*00501\*0*(\d+)\*0\*T.*\nGS\*HC\*US\*\1\*\d{8}\*\d{4}\*(\d+)\*X",
            (tmp_path / "out").read_text(),
        )
        assert found == [(partner, str(night), str(night)) for partner in ("TO7", "TO8")]


@pytest.mark.parametrize("strategy", ["preserve", "concat"])
def test_nodes_that_share_a_counter_draw_in_turn(strategy, tmp_path):
    names, config = "abcd", {"strategy": strategy, "header": {"head": {"n": 'next("n")'}}}
    nodes = [
        node
        for name in names
        for node in (
            {"type": "envelope", "name": f"{name}1", "body": "rows", "config": config},
            {"transform": f"{name}2", "input": f"{name}1", "cxl": "emit n = $doc.head.n"},
            {"type": "output", "name": name, "input": f"{name}2", "config": {"type": "csv", "path": name}},
        )
    ]
    pipeline = {"sources": [{"name": "rows", "type": "csv", "path": "in.csv"}], "nodes": nodes}
    write_files(tmp_path, {"in.csv": "key\na\n"})
    for first in range(1, 13, 4):
        clinker.run(pipeline, base_dir=tmp_path, workers=4)
        assert [int(csv_rows(tmp_path / name)[0]["n"]) for name in names] == list(range(first, first + 4))


def shuffled_copies(folder, times):
    """The example's rows many times over, each time with other invoices, claims or payments."""
    rows = csv_rows(folder / "rows.csv")
    many = [
        row | {key: f"{row[key]}{n}" for key in row.keys() & {"invoice", "claim", "id"}}
        for n in range(times)
        for row in rows
    ]
    random.Random(1).shuffle(many)
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(many[0]), *(row.values() for row in many)])


@pytest.mark.parametrize("name", NAMES)
def test_any_number_of_workers_writes_the_same_bytes(name, tmp_path, monkeypatch):
    class Frozen(datetime):
        now = classmethod(lambda _, zone: datetime(2031, 3, 4, 9, 15, tzinfo=zone))

    monkeypatch.setattr(run_options, "datetime", Frozen)
    results = []
    for number, way in enumerate([{"optimise": False}, {"shard_bytes": 1, "hold_bytes": 0}, None]):
        shuffled_copies(folder := copy_of(name, tmp_path / str(number)), 40)
        if way:
            run_here(folder, folder / "pipeline.yaml", **way)
        else:
            with mock.patch.dict("os.environ", CLINKER_SHARD_BYTES="700"):
                clinker.run(folder / "pipeline.yaml", workers=3)
        results.append(files_in(folder / "out"))
    assert results[0]
    assert results[1:] == results[:1] * 2


@pytest.mark.parametrize("name", NAMES[:4])
def test_the_ready_map_gives_back_each_value(name, tmp_path):
    assert run_command(copy_of(name, tmp_path), "run", "pipeline.yaml").returncode == 0
    tables = clinker.read(tmp_path / "out")
    assert [table.num_rows for own, table in tables.items() if own.endswith("unmapped")] in ([], [0])
    found = [row for table in tables.values() for row in table.to_pylist()]
    for row in csv_rows(tmp_path / "rows.csv"):
        # Some row of a line has what is the line's own, and the rest stands in that or in another table.
        assert [key for key, text in row.items() if not any(holds(each, text) for each in found)] == []
        own = [
            row[key]
            for key in row.keys() & {"invoice", "claim", "item", "price", "quantity", "charge", "account", "amount"}
        ]
        assert any(all(holds(each, text) for text in own) for each in found)


def holds(row, text):
    values = [item for value in row.values() for item in (value if isinstance(value, list) else [value])]
    number = Decimal(text) if re.fullmatch(r"[0-9.]+", text) else None
    return any(
        text == (value.isoformat() if isinstance(value, date) else value) or (number is not None and value == number)
        for value in values
    )


def test_the_payments_in_xml_read_back(tmp_path):
    assert run_command(copy_of("payments-pain001", tmp_path), "run", "pipeline.yaml").returncode == 0
    source = {
        "name": "xml",
        "type": "xml",
        "path": "out/payments.xml",
        "options": {"record_path": "Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf"},
    }
    paths = {"id": "PmtId.EndToEndId", "name": "Cdtr.Nm", "iban": "CdtrAcct.Id.IBAN", "text": "RmtInf.Ustrd"}
    found = [
        {key: row.get(path) or "" for key, path in paths.items()}
        for row in clinker.records({"sources": [source]}, "xml", base_dir=tmp_path)
    ]
    assert sorted(found, key=str) == [{key: row[key] for key in paths} for row in csv_rows(tmp_path / "rows.csv")]


def test_pyx12_accepts_the_claims(tmp_path):
    assert run_command(copy_of("claims-837p", tmp_path), "run", "pipeline.yaml").returncode == 0
    assert [
        x12n_document(params(), io.StringIO(data.decode()), None, None) for data in files_in(tmp_path / "out").values()
    ] == [True] * 2


def test_a_kill_at_any_step_never_reuses_a_number(tmp_path):
    seen, command = [], [sys.executable, Path(__file__).parents[1] / "killing.py", "kill"]
    copy_of("invoices-810", tmp_path)
    for step in count(1):
        done = subprocess.run(
            [*command, str(step), "run", "pipeline.yaml"], cwd=tmp_path, capture_output=True, check=False
        )
        for name, data in files_in(tmp_path / "out").items():
            seen.append((name, data.split(b"*")[13]))
            (tmp_path / "out" / name).unlink()
        if done.returncode != -signal.SIGKILL:
            break
    assert (done.returncode, step > 3, len(seen) > 3) == (0, True, True)
    assert len(set(seen)) == len(seen)


def test_counters_live_in_the_warehouse_if_there_is_one(tmp_path):
    pipeline = grouped(
        ["key"],
        {"type": "duckdb", "path": "w.duckdb", "table": "t"},
        {"head": {"n": 'next("n")'}},
        schema=[{"name": "key", "type": "string"}],
    )
    write_files(tmp_path, {"in.csv": "key\na\nb\n"})
    run_here(tmp_path, pipeline)
    pipeline["nodes"].append({"transform": "shown", "input": "by", "cxl": "emit n = $doc.head.n"})
    assert [row["n"] for row in clinker.records(pipeline, "shown", base_dir=tmp_path)] == [3, 4]
    assert not list(tmp_path.glob("*-state"))


def test_a_new_database_output_does_not_start_the_counters_again(tmp_path):
    def numbering(output):
        pipeline = grouped(["key"], output, {"head": {"n": 'next("n")'}}, schema=[{"name": "key", "type": "string"}])
        return pipeline | {"pipeline": {"name": "job"}}

    run_here(tmp_path, numbering({"type": "csv", "path": "out.csv"}), {"in.csv": "key\na\nb\n"})
    (folder,), pipeline = tmp_path.glob("*-state"), numbering({"type": "duckdb", "path": "w.duckdb", "table": "t"})
    with pytest.raises(clinker.ConfigError, match=f"(?s)E442.*state: {folder.name}"):
        run_here(tmp_path, pipeline)
    pipeline["pipeline"]["state"] = folder.name
    assert "W441" not in str(run_here(tmp_path, pipeline).warnings)
    pipeline["nodes"].append({"transform": "shown", "input": "by", "cxl": "emit n = $doc.head.n"})
    assert [row["n"] for row in clinker.records(pipeline, "shown", base_dir=tmp_path)] == [5, 6]
