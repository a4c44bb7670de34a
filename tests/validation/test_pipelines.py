"""`validate` on a source, and the command."""

import gzip
import json
import random
import re
import shutil
from pathlib import Path
from unittest import mock

import duckdb
import pytest
import yaml
from support import csv_rows, leftovers, run_command, run_here, write_files
from validation.messages import CLAIM, GUIDES, INVOIC, ORDER, RESULT, findings, pipeline, x12

import clinker
from clinker.storage.state.counters import Counters

BAD = CLAIM.replace("CLM*A1*30.50", "CLM*SECRET*3O.50")
EXAMPLE = Path(__file__).parents[2] / "docs/examples/acknowledge"


def loading(kind="x12", **config):
    plan = pipeline(kind, "violations", **config)
    plan["nodes"] += [
        {"type": "output", "name": "rows", "input": "edi", "config": {"type": "csv", "path": "rows.csv"}},
        {
            "type": "output",
            "name": "acks",
            "input": "edi.acknowledgements",
            "config": {"type": kind, "path": "acks/{source_file}"},
        },
    ]
    return plan


@pytest.mark.parametrize(("unit", "sets", "letters"), [("message", 4, 1), ("grain", 3, 1), ("file", 1, 1)])
def test_an_invalid_set_costs_its_unit(unit, sets, letters, tmp_path):
    files = {"in1": x12(CLAIM, BAD) + x12(CLAIM, CLAIM, control=2), "in2": x12(CLAIM, control=3)}
    result = run_here(tmp_path, loading(dlq_granularity=unit), files)
    assert sum(row["seg_id"] == "ST" for row in csv_rows(tmp_path / "rows.csv")) == sets
    (letter,) = csv_rows(tmp_path / "pipeline.dlq.csv")
    assert (
        "[E412] in1, ST '0002', segment 18: CLM02 (Total Claim Charge Amount) must be a number"
        in letter["_cxl_dlq_error_detail"]
    )
    assert result.records_read == 5 * 26
    assert re.findall(r"AK9\*(.)", (tmp_path / "acks/in1").read_text()) == ["P", "A"]
    assert any("W449" in warning for warning in result.warnings) == (unit != "message")


def test_without_a_unit_it_stops_the_run_unless_an_earlier_row_does(tmp_path):
    plan = loading()
    with pytest.raises(clinker.DataError, match="E412"):
        run_here(tmp_path, plan, {"in": x12(CLAIM, BAD)})
    plan["nodes"].append(
        {"type": "transform", "name": "t", "input": "edi", "config": {"cxl": "emit n = seg_id.to_int()"}}
    )
    plan["nodes"][2]["input"] = "t"
    with pytest.raises(clinker.DataError, match="E410"):
        run_here(tmp_path, plan)


SECOND_GROUP = (
    x12(CLAIM, control=2).partition("\n")[2].replace("GE*1", "GE*9").replace("IEA*1*000000002", "IEA*2*000000001")
)


@pytest.mark.parametrize(
    ("kind", "name", "data"),
    [
        ("x12", "in", x12(CLAIM).partition("IEA")[0] + SECOND_GROUP),
        ("x12", "in", x12(CLAIM).removesuffix("~\n") + x12(BAD, control=2)),
        ("x12", "in.gz", gzip.compress(x12(CLAIM).encode() + b" " * (1 << 21))[:-4]),
        ("hl7", "in", f"BHS|^~\\&\r{RESULT}BTS|2\r"),
    ],
    ids=["a later group", "a trailer that runs on", "a cut archive", "a batch's count"],
)
@pytest.mark.parametrize("duplicates", [{}, {"duplicates": "skip"}])
def test_what_a_fault_beside_it_costs_is_neither_loaded_nor_accepted(kind, name, data, duplicates, tmp_path):
    run_here(tmp_path, loading(kind, dlq_granularity="message", **duplicates), {name: data})
    assert csv_rows(tmp_path / "rows.csv") == []
    assert re.search(r"\*R\*02.~IEA\*0|MSA\|AR|\*R\*001~IEA\*0", (tmp_path / "acks/in").read_text())


def random_archive(kind, rng):
    def spoiled(text):
        at = rng.randrange(110, len(text))
        return (
            text
            if rng.random() < 0.5
            else text[:at] + rng.choice(["", "Q", "*", "+", "|"]) + text[at + rng.choice([1, 30]) :]
        )

    if kind == "x12":
        sets = ([rng.choice([CLAIM, CLAIM, BAD]) for _ in range(rng.randint(1, 8))] for _ in range(3))
        return "".join(spoiled(x12(*own, control=number)) for number, own in enumerate(sets, 1))
    if kind == "hl7":
        return "".join(spoiled(RESULT.replace("C1", f"C{number}")) for number in range(12))
    start, message, end = re.split("(?=UNH|UNZ)", INVOIC)
    body = "".join(
        message.replace("M1", f"M{rng.randrange(30)}").replace("380", rng.choice(["380", "9"])) for _ in range(9)
    )
    return "".join(spoiled(start + body + end.replace("+1+", "+9+")) for _ in range(3))


@pytest.mark.parametrize("seed", range(18))
def test_results_do_not_depend_on_how_the_input_is_cut(seed, tmp_path):
    rng, kind = random.Random(seed), ("x12", "edifact", "hl7")[seed % 3]
    unit = ("message", "grain", "file", "record", "message", "report")[seed // 3 % 6]
    plan = loading(kind, guides=GUIDES, dlq_granularity=unit.replace("report", "record"))
    plan["nodes"] = [node for node in plan["nodes"] if unit != "report" or node["name"] != "rows"]
    files, results = {f"in{number}": random_archive(kind, rng) for number in range(2)}, []
    for options in ({"optimise": False}, {"shard_bytes": 1}, {"shard_bytes": 900, "hold_bytes": 0}):
        try:
            result = run_here(tmp_path, plan, files, **options)
        except clinker.DataError as error:
            results.append(str(error))
            continue
        written = {name: (tmp_path / name).read_bytes() for name in result.outputs}
        letters = [
            row["_cxl_dlq_error_detail"] for name in result.dead_letter_files for row in csv_rows(tmp_path / name)
        ]
        results.append((written, letters, result.records_read))
    assert results[1:] == results[:1] * 2


def test_the_example_loads_valid_sets_and_acknowledges_each_file_once(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, ignore=shutil.ignore_patterns("out"), dirs_exist_ok=True)

    def night(code):
        assert run_command(tmp_path, "run", "pipeline.yaml", "--workers=2", CLINKER_SHARD_BYTES="1").returncode == code
        with duckdb.connect(tmp_path / "out/warehouse.duckdb") as database:
            counts = database.sql("SELECT (SELECT count(*) FROM claims), count(*) FROM violations").fetchall()[0]
        return counts, {path.name: path.read_text() for path in (tmp_path / "out/acks").glob("[!.]*")}

    counts, acks = night(2)
    assert (counts, {name: re.findall(r"AK9\*(.)", text) for name, text in acks.items()}) == (
        (2, 2),
        {"monday.999": ["A"], "tuesday.999": ["P"]},
    )
    assert night(0) == (counts, acks)
    write_files(tmp_path, {"in/wednesday.x12": x12(CLAIM, control=3)})
    counts, later = night(0)
    assert (counts, later.keys() - acks.keys()) == ((3, 2), {"wednesday.999"})
    assert later["wednesday.999"].endswith("IEA*1*000000003~")


def test_a_source_of_any_format_gives_all_their_findings(tmp_path):
    plan = pipeline("auto", "violations", loops="auto", guides=GUIDES)
    plan["nodes"].append(loading()["nodes"][-1])
    run_here(tmp_path, plan, {"in1": x12(BAD), "in2": INVOIC.replace("UNT+11", "UNT+1"), "in3": RESULT})
    assert {each["file"] for each in json.loads((tmp_path / "violations.json").read_text())} == {"in1", "in2"}
    assert [(tmp_path / f"acks/in{number}").read_text()[:3] for number in (1, 2, 3)] == ["ISA", "UNA", "MSH"]


def test_a_preview_uses_up_no_numbers(tmp_path):
    write_files(tmp_path, {"in": x12(CLAIM), "pipeline.yaml": yaml.safe_dump(pipeline("x12", "acknowledgements"))})
    assert b"CLINIC" in run_command(tmp_path, "run", "pipeline.yaml", "--dry-run", "-n", "1").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "pipeline.yaml"]


def test_the_command_gives_every_file_a_verdict_and_replies_the_same_twice(tmp_path):
    order = x12(ORDER, kind="850", group="PO", version="004010")
    files = {
        "a/good": x12(CLAIM),
        "b/good": x12(BAD),
        "order": order,
        "cut": order[:300],
        "empty": "",
        "noise": b"\0\1\xff",
    }
    write_files(tmp_path / "in", files | {"lab": RESULT, "bill": INVOIC})
    runs = []
    for workers in ("1", "2"):
        done = run_command(
            tmp_path, "validate", "in", "--json", "--ack", "acks", "-w", workers, CLINKER_SHARD_BYTES="1"
        )
        acks = {
            str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.glob("acks/**/*") if path.is_file()
        }
        runs.append((done.returncode, json.loads(done.stdout), acks))
    assert runs[0] == runs[1]
    code, report, acks = runs[0]
    verdicts = {each["file"][3:]: each["valid"] and each["level"] for each in report["files"]}
    assert (code, [name for name, level in verdicts.items() if not level]) == (3, ["b/good", "cut", "empty", "noise"])
    assert (verdicts["a/good"], verdicts["order"], verdicts["lab"]) == ("guide", "syntax", "syntax")
    assert sorted(acks) == [
        f"acks/{name}" for name in ("bill.contrl", "cut.ta1", "in/a/good.999", "in/b/good.999", "lab.ack", "order.997")
    ]
    assert leftovers(tmp_path / "acks") == []


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_redacting_hides_every_value(form, tmp_path):
    write_files(tmp_path, {"in": x12(BAD.replace("DOE", "SECRET\t") + "\nSECRET*1")})
    plain, redacted = (
        run_command(tmp_path, "validate", "in", "-w", "1", *form, *more).stdout for more in ([], ["--redact"])
    )
    assert (b"SECRET" in plain, b"3O.50" in plain, b"SEC" in redacted, b"3O.50" in redacted) == (
        True,
        True,
        False,
        False,
    )


def test_many_violations_are_summed_up_by_rule(tmp_path):
    write_files(tmp_path, {"in": x12(CLAIM + "\nZZZ*1" * 5000)})
    lines = run_command(tmp_path, "validate", "in", "-w", "1", "--ack", ".").stdout.decode().splitlines()
    assert len(lines) < 40
    assert ["error", "unexpected_segment", "ZZZ", "5,000"] in map(str.split, lines)
    assert (tmp_path / "in.999").read_text().count("IK3") == 1000


def test_the_command_takes_an_encoding(tmp_path):
    write_files(tmp_path, {"in": RESULT.replace("DOE", "MÜLLER").encode("latin-1")})
    assert b"`--encoding`" in run_command(tmp_path, "validate", "in", "-w", "1").stdout
    assert run_command(tmp_path, "validate", "in", "-w", "1", "--encoding", "latin-1").returncode == 0


def test_errors_are_not_held_for_every_invalid_message(tmp_path, monkeypatch):
    monkeypatch.setattr("clinker.formats.edi.validation.checking.Invalid", None)
    monkeypatch.setattr("clinker.formats.edi.validation.replies.answering._HELD_AT_ONCE", 4)
    with mock.patch.object(Counters, "draw", autospec=True, side_effect=Counters.draw) as draw:
        replies = findings(tmp_path, "hl7", (RESULT + "ZZZ|1\r" * 3) * 3, guides=GUIDES)[1]
    assert ([each["control"] for each in replies], draw.call_count) == ([1, 2, 3], 3)


def test_a_hipaa_guide_that_is_not_installed_is_an_error(tmp_path, monkeypatch):
    from clinker.formats.edi.validation.guides import hipaa

    for name in ("_folder", "hipaa_guides"):
        getattr(hipaa, name).cache_clear()
    monkeypatch.setattr(hipaa, "find_spec", lambda _: None)
    with pytest.raises(clinker.ConfigError, match=r"clinker-etl\[hipaa\]"):
        findings(tmp_path, "x12", x12(CLAIM))
    assert findings(tmp_path, "x12", x12(CLAIM), validate="syntax")[0] == []


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        ("BEG: {}", "a guide starts with the header"),
        ("ST[850]:", "lists no segments"),
        ("ST[850]: {BEG mandatory: }", "is neither a segment nor an element"),
        ("ST[850]: {BEG: required}", "its own words go before the colon"),
        ("ST[850]: {BEG: {BEG01: requird}}", "did you mean `required`"),
        ("ST[850]: {BEG: {BEG01: 9-2}}", "is no rule for an element"),
        ("ST[850]: {BEG: {REF01: required}}", "is neither a segment nor an element"),
        ("ST[850]: {BEG: {rules: paired BEG01 REF02}}", "is no rule on whole elements"),
        ("ST[850]: {BEG: , SE: }", "belongs to the envelope"),
        ("ST[850] changes: {BEG: }", "no such guide"),
        ("ST[837] changes: {}", "several guides fit"),
        ("ST[837][guide=X222] changes: {2010XX: }", "has no `2010XX`"),
    ],
)
def test_a_wrong_guide_is_refused_with_its_place(guide, message, tmp_path):
    write_files(tmp_path, {"guide.yaml": guide})
    with pytest.raises(clinker.ConfigError, match=rf"(?s)E387(?=.*guide.yaml:1).*{message}"):
        clinker.load(pipeline("x12", "violations", guides="guide.yaml"), base_dir=tmp_path)


def test_any_guide_is_taken_or_refused_with_a_code(tmp_path):
    rng, text, taken = random.Random(1), Path(GUIDES).read_text().partition("ST[837]")[0], 0
    for _ in range(60):
        at = rng.randrange(len(text))
        write_files(
            tmp_path,
            {
                "guide.yaml": text[:at]
                + rng.choice(["", "[", "]", " 0", "|", "-", ".", " ", "9" * 30, "(", ": "])
                + text[at + rng.randrange(4) :]
            },
        )
        kind, message = rng.choice([("x12", x12(*[ORDER] * 22, kind="850", version="004010")), ("hl7", RESULT * 22)])
        try:
            findings(tmp_path, kind, message, guides="guide.yaml")
            taken += 1
        except clinker.ConfigError:
            pass
    assert 10 < taken < 55
