"""DuckDB and PostgreSQL outputs."""

import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest
from support import csv_rows, run_command, run_here, write_files, x12
from warehouses import LOOPS, interchange

import clinker
from clinker.storage.databases import database_at
from clinker.storage.databases.base import Address, TableName
from clinker.storage.locks import Patience
from clinker.storage.state.counters import Counters, Draw
from clinker.storage.state.ledger import Ledger

HOSTILE = ["'); DROP TABLE t; --", '"', "\\.", "\\N", "a,b\r\nc\t", "{x}", "NULL", " ", "", "%s $1", "é😀", None]


def load(database, rows, fields, *, errors=None, **output):
    """`fields` has the type of each field, or its keys."""
    columns = [{"name": name, **({"type": {"nullable": of}} if type(of) is str else of)} for name, of in fields.items()]
    source = {"name": "rows", "type": "json", "path": "rows.json", "schema": columns}
    node = {"type": "output", "name": "t", "input": "rows", "config": database.output | output}
    pipeline = {"sources": [source], "nodes": [node], "error_handling": errors or {}}
    return run_here(database.folder, pipeline, {"rows.json": json.dumps(rows)})


def test_each_type_arrives_exactly(database):
    schema = {"s": "string", "i": "int", "f": "float", "n": "decimal", "b": "bool", "d": "date", "t": "date_time"}
    row = {"s": "x", "i": -(2**63), "f": 0.1, "n": "12345678901234567890.123456789", "b": True, "d": "0001-01-01"}
    row |= {"t": "2031-03-04T05:06:07.000008", "l": ["1.5", "2.25"]}
    result = load(database, [row, {}], schema | {"l": {"type": {"nullable": "decimal"}, "multiple": True}})
    typed = {"n": Decimal(row["n"]), "d": date.min, "t": datetime(2031, 3, 4, 5, 6, 7, 8), "l": [1.5, 2.25]}
    first, second = database.rows("t")
    assert (first, [type(item) for item in first["l"]]) == (row | typed, [Decimal] * 2)
    assert not any(second.values())
    assert result.outputs[0].endswith("#t")


def test_hostile_text_stays_text(database):
    table, column, schema = 'a"; DROP TABLE b; --%s', 'x\' "y".$1', 'my "schema"'
    described = {"type": {"nullable": "string"}, "description": "it's \\ $1 %s"}
    source = {"name": "rows", "type": "json", "path": "rows.json"}
    source["schema"] = [{"name": "s", "type": "any"}, {"name": "l", "type": "array"}]
    keys = {"table": table, "schema_name": schema, "mapping": [{column: "s"}], "mode": "append"}
    keys["schema"] = [{"name": column, **described}]
    pipeline = {
        "sources": [source],
        "nodes": [{"type": "output", "name": "t", "input": "rows", "config": database.output | keys}],
    }
    run_here(database.folder, pipeline, {"rows.json": json.dumps([{"s": text, "l": [text, "b"]} for text in HOSTILE])})
    found = database.sql('SELECT * FROM "my ""schema"""."a""; DROP TABLE b; --%s"')
    assert found == [{column: text, "l": [text, "b"]} for text in HOSTILE]


def test_a_lone_column_keeps_its_nulls_and_cannot_end_the_data(database):
    load(database, [{"s": text} for text in ("\\.", None, "x")], {"s": "string"})
    assert [row["s"] for row in database.rows("t")] == ["\\.", None, "x"]


@pytest.mark.parametrize("seed", range(4))
def test_a_maps_cells_arrive_as_records_has_them(database, seed):
    rng = random.Random(seed)
    texts = ["a", "b c", "", "é", "\ufeff", *(['"', ",", "\\", "\\.", "\x01", "\x1f", "{}"] if seed % 2 else [])]
    numbers = ["1", "-0.50", "", "007", ".5", "1234567890123456789012345678.5"]

    def claim():
        lines = [f"LX*{rng.choice(['1', '-2', '', str(2**63 - 1)])}"] * rng.randint(0, 3)
        return [f"CLM*{rng.choice(texts)}*{rng.choice(numbers)}", *["DTP*472*D8*20310304"] * rng.randint(0, 1), *lines]

    database.arrive(a=x12(1, *([each for _ in range(30) for each in claim()] for _ in range(3))))
    pipeline = database.pipeline(incremental=None, on_change=None)
    assert not database.run(pipeline).dead_letters
    for table in ("claims", "lines"):
        assert database.rows(table) == list(clinker.records(pipeline, f"edi.{table}", base_dir=database.folder))


MISFITS = [("int", 2**63, {}), ("decimal", "1.005", {"precision": 9, "scale": 2}), ("decimal", "1e7", {"precision": 7})]


@pytest.mark.parametrize(("kind", "value", "declared"), MISFITS)
def test_a_value_that_does_not_fit_is_an_error_or_a_dead_letter(database, kind, value, declared):
    rows, keys = [{"n": 1}, {"n": value}, {"n": 3}], {"schema": [{"name": "n", "type": kind, **declared}]}
    source = {"n": "any" if kind == "int" else kind}
    with pytest.raises(clinker.DataError, match=r"E420.*record 2.*column `n`"):
        load(database, rows, source, **keys)
    assert "t" not in database.tables()
    result = load(database, rows, source, errors={"strategy": "continue"}, **keys)
    assert ([row["n"] for row in database.rows("t")], result.dead_letter_causes) == ([1, 3], {"value_does_not_fit": 1})


def test_what_only_one_database_cannot_hold_rejects_its_message(database):
    is_duck = database.output["type"] == "duckdb"
    database.arrive(a=x12(1, ["CLM*a*1.25", "LX*1"], ["CLM*b*0.0000000001", "LX*1"], ["CLM*c\0*1.25", "LX*1"]))
    assert database.run().dead_letters == 1
    kept = [("a", Decimal("1.25")), ("c\0", Decimal("1.25")) if is_duck else ("b", Decimal("1e-10"))]
    for table in ("claims", "lines"):
        assert [(row["claim"], row["charge"]) for row in database.rows(table)] == kept
    assert csv_rows(database.folder / "nightly.dlq.csv")[0]["_cxl_dlq_triggering_field"] == (
        "charge" if is_duck else "claim"
    )


def test_the_modes(database):
    def pairs(rows, **keys):
        load(database, [{"id": key, "v": value} for key, value in rows], {"id": "int", "v": "string"}, **keys)
        return sorted((row["id"], row["v"]) for row in database.rows("t"))

    assert pairs([(1, "a"), (9, "z")]) == [(1, "a"), (9, "z")]
    assert pairs([(1, "b")]) == [(1, "b")]
    assert pairs([(2, "c")], mode="append") == [(1, "b"), (2, "c")]
    assert pairs([(3, "x"), (1, "d"), (3, "e"), (1, None)], mode="merge", key="id") == [(1, None), (2, "c"), (3, "e")]
    with pytest.raises(clinker.DataError, match="null"):
        pairs([(None, "f")], mode="merge", key=["id"])
    assert pairs([]) == []


def test_the_last_row_in_stream_order_wins_across_workers(database):
    files = {
        f"in/{at:02}": "id,v\n" + "".join(f"{row % 7},{at * 9000 + row}\n" for row in range(9000)) for at in range(20)
    }
    schema = [{"name": name, "type": "int"} for name in ("id", "v")]
    output = {
        "type": "output",
        "name": "t",
        "input": "rows",
        "config": database.output | {"mode": "merge", "key": "id"},
    }
    write_files(database.folder, files)
    source = {"name": "rows", "type": "csv", "glob": "in/*", "schema": schema}
    clinker.run({"sources": [source], "nodes": [output]}, base_dir=database.folder, workers=2)
    assert sorted(row["v"] for row in database.rows("t")) == list(range(179_993, 180_000))


def test_a_new_column_is_added_and_a_changed_type_is_refused_before_any_work(database):
    load(database, [{"a": 1}], {"a": "int"})
    database.sql("CREATE VIEW v AS SELECT a FROM t")
    load(database, [{"a": 2, "b": "x"}], {"b": "string", "a": "int"}, mode="append")
    assert database.rows("t") == [{"a": 1, "b": None}, {"a": 2, "b": "x"}]
    with pytest.raises(clinker.ConfigError, match=r"E451.*`b`"):
        load(database, "no rows at all", {"a": "int", "b": "date"}, mode="append")
    load(database, [{"a": 3, "b": "y"}], {"a": "int", "b": "string"})
    assert database.sql("SELECT * FROM v") == [{"a": 3}]
    database.sql("DROP VIEW v")
    load(database, [{"a": "text"}], {"a": "string"})
    assert database.rows("t") == [{"a": "text"}]


@pytest.mark.parametrize(
    ("made", "kind", "fits", "misfit"),
    [
        ("decimal(18,3)", "decimal", "1.125", "1.0005"),
        ("smallint", "int", 7, 70_000),
        ("real", "float", 0.5, 0.1),
        ("timestamp(0)", "date_time", "2031-03-04T05:06:07", "2031-03-04T05:06:07.5"),
    ],
)
def test_a_narrower_column_takes_only_what_it_holds_exactly(database, made, kind, fits, misfit):
    database.sql(f"CREATE TABLE t (n {made})")
    load(database, [{"n": fits}, {}], {"n": kind}, mode="append")
    with pytest.raises(clinker.DataError, match=r"E452.*`n`"):
        load(database, [{"n": fits}, {"n": misfit}], {"n": kind}, mode="append")
    assert [str(row["n"]).replace(" ", "T") for row in database.rows("t")] == [str(fits), "None"]


def test_all_tables_commit_together(database):
    database.sql("CREATE TABLE lines (line bigint CHECK (line > 1))")
    database.arrive(a=interchange(1, "a"))
    with pytest.raises(clinker.DataError, match="E452") as raised:
        database.run(redact=True)
    assert ("<redacted>" in str(raised.value), database.tables()) == (True, {"lines"})


def test_descriptions_become_comments(database):
    database.arrive(a=interchange(1, "a"))
    database.run(database.pipeline(loops="837p"))
    statement = {
        "duckdb": "SELECT comment FROM duckdb_columns() WHERE table_name = 'claims'",
        "postgres": "SELECT col_description(attrelid, attnum) AS comment FROM pg_attribute"
        " WHERE attrelid = 'claims'::regclass AND attnum > 0",
    }
    comments = [row["comment"] for row in database.sql(statement[database.output["type"]])]
    assert all(comments)
    assert "The key of a row of claims" in comments


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"table": "é" * 32}, "over 63 bytes"),
        ({"table": "_clinker_files"}, "clinker's own"),
        ({"mode": "merge"}, "go together"),
        ({"mode": "merge", "key": "nothing"}, "not one of its columns"),
        ({"if_exists": "error"}, "has no `if_exists`"),
        ({"path": "a.db"}, "by one key alone"),
        ({"split": {"max_records": 1}}, "cannot be split"),
        ({"partition_by": ["claim"]}, "partition_by"),
    ],
)
def test_faults_of_an_output_never_show_the_password(keys, words, tmp_path):
    config = {"type": "postgres", "url": "postgresql://me:s3cr@t@127.0.0.1:1/db?password=s3cr", **keys}
    pipeline = {"nodes": [{"type": "output", "name": "t", "input": "edi.claims", "config": config}]}
    pipeline["sources"] = [{"name": "edi", "type": "x12", "path": "a", "loops": LOOPS}]
    (tmp_path / "pipeline.yaml").write_text(json.dumps(pipeline))
    with pytest.raises(clinker.ConfigError, match=words) as raised:
        clinker.load(tmp_path / "pipeline.yaml")
    assert "s3cr" not in str(raised.value)


@pytest.mark.parametrize("password", ["s3cret", "s3c@ret", "s3c/ret", "s3c%ret", "s3c ret"])
def test_a_failed_login_never_shows_the_password(new_warehouse, postgres, password):
    warehouse = new_warehouse("postgres")
    warehouse.arrive(a=interchange(1, "a"))
    warehouse.save(warehouse.pipeline({"url": None, "url_env": "WAREHOUSE"}))
    done = run_command(
        warehouse.folder, "run", "pipeline.yaml", WAREHOUSE=warehouse.url.replace(postgres.PASSWORD, password)
    )
    assert done.returncode in (1, 4)
    assert not [part for part in ("s3c", "ret@", 'ret"') if part in done.stderr]


def test_a_duckdb_file_is_free_while_the_input_is_read_and_its_holder_is_named(duck, monkeypatch):
    monkeypatch.setattr("clinker.storage.databases.duckdb._SECONDS_TO_WRITE", 0.2)
    duck.arrive(a=interchange(1, "a"))
    duck.run()
    duck.arrive(b=interchange(2, "b"))
    script = "import duckdb; input(); held = duckdb.connect('warehouse.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", script], cwd=duck.folder, **pipes) as holder:
        taken = []

        def take(_):
            if not taken:
                holder.stdin.write(b"\n")
                taken.append(holder.stdout.readline())

        with pytest.raises(clinker.ResourceError, match=rf"E453.*PID {holder.pid}"):
            duck.run(on_progress=take)
    assert (taken, duck.run().files, duck.claims()) == ([b"\n"], 1, "a b")


def test_the_caller_may_have_the_duckdb_file_open(duck):
    duck.arrive(a=interchange(1, "a"))
    with duckdb.connect(duck.folder / "warehouse.duckdb") as own:
        duck.run()
        assert own.execute("SELECT claim FROM claims").fetchall() == [("a",)]


def test_a_file_that_is_no_database_is_left_alone(duck):
    duck.arrive(a=interchange(1, "a"))
    write_files(duck.folder, {"notes.csv": "a\n1\n", "notes.txt": "mine"})
    for name in ("notes.csv", "notes.txt"):
        with pytest.raises(clinker.ClinkerError, match=name):
            duck.run(duck.pipeline({"path": name}))
    assert [(duck.folder / name).read_text() for name in ("notes.csv", "notes.txt")] == ["a\n1\n", "mine"]


def test_a_tables_types_survive_a_projection(database):
    database.sql("CREATE TABLE paid AS SELECT 1 AS id, 1.50::decimal(9, 2) AS amount, DATE '2031-03-04' AS day")
    nodes = [
        {"transform": "doubled", "input": "paid", "project": [{"twice": "amount * 2"}, {"day": "day"}]},
        {"type": "output", "name": "t", "input": "doubled", "config": database.output},
    ]
    run_here(database.folder, {"sources": [{"name": "paid", "table": "paid", **database.output}], "nodes": nodes})
    assert database.rows("t") == [{"twice": Decimal(3), "day": date(2031, 3, 4)}]


@pytest.mark.parametrize("first", ["table", "counters", "ledger"])
@pytest.mark.parametrize("schema", ["public", "fresh"])
def test_pipelines_can_make_their_first_runs_at_once(first, schema, new_warehouse):
    """One holds what it has created uncommitted, until the other waits for it."""
    served = new_warehouse("postgres")

    def create(database):
        if first == "counters":
            Counters(database, schema).draw([Draw("n", "")])
        elif first == "ledger":
            with Ledger(database, schema, "other").changing():
                pass
        elif database.may_create(TableName(schema, "t")):
            database.query(f"CREATE TABLE {schema}.t (n text)")

    source = {"name": "rows", "type": "csv", "glob": "in/*", "schema": [{"name": "n", "type": "string"}]}
    source["incremental"] = first == "ledger"
    header = {"head": {"n": 'next("n")'}} if first == "counters" else {}
    nodes = [
        {"type": "envelope", "name": "framed", "body": "rows", "config": {"header": header}},
        {"type": "output", "name": "t", "input": "framed", "config": served.output | {"schema_name": schema}},
    ]
    served.arrive(a="n\n1\n")
    served.save({"sources": [source], "nodes": nodes})
    other = database_at(Address("postgres", served.url), served.folder, Patience(lambda: None, True))
    with ThreadPoolExecutor() as pool, closing(other), served.connect() as watcher:
        with other.transaction():
            create(other)
            run = pool.submit(run_command, served.folder, "run", "pipeline.yaml")
            while not (run.done() or watcher.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall()):
                time.sleep(0.02)
        assert run.result().returncode == 0, run.result().stderr
        assert watcher.execute(f"SELECT n FROM {schema}.t").fetchall() == [("1",)]
