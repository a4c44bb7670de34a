"""Files that are cut inside their documents give the same bytes, counts and errors as files that are read whole."""

import json
import os
import random

import pytest
from engine.observing import observed
from support import csv_rows, run_command, run_here, write_files, x12

import clinker
from clinker.exec.coordinator import TaskAttempt

SEEDS = range(int(os.environ.get("SPLIT_SEEDS", "40")))
TYPES = {"k": "string", "n": "int"}
SCHEMA = [{"name": name, "type": {"nullable": kind}} for name, kind in TYPES.items()]
LEVELS = {
    "ST[837] as sets": {
        "batch": "BHT03",
        "HL[20] as billers": {
            "biller": "NM1[85]03",
            "each REF as references": {"reference": "REF02"},
            "HL[22] as members": {
                "member": "NM1[IL]03",
                "HL[23]? as patients": {"patient": "NM1[QC]03", "CLM as rows outer": {"k": "CLM01", "n": "CLM02 int"}},
            },
        },
    }
}
TAGS = {
    "ST[835] as sets": {
        "N1[PR]": {"payer": "N102"},
        "LX? as headers": {"number": "LX01", "CLP as rows": {"k": "CLP01", "n": "CLP02 int", "SVC as lines": {}}},
        "PLB": {"adjustment": "PLB01 last"},
    }
}
LINES = {"UNH[ORDERS] as sets": {"order": "BGM02", "LIN as rows": {"k": "LIN01", "n": "LIN02 int"}}}


class Maker:
    """Makes one random file, and the source that reads it as the columns `k` and `n`."""

    def __init__(self, rng):
        self.rng, self.dirt = rng, rng.choice([0, 0, 0.004, 0.03])
        self.control = 0

    def is_odd(self):
        return self.rng.random() < self.dirt

    def some(self, most):
        return range(self.rng.randint(1, most))

    def number(self):
        return self.rng.choice(["x", "0"]) if self.is_odd() else str(self.rng.randint(1, 6))

    def word(self, *lookalikes):
        return self.rng.choice(["a", "b", "c", "é", *lookalikes])

    def row(self, tag):
        return f"{tag}*{self.word('ST', 'SE', 'GE', 'HL', 'IEA')}*{self.number()}"

    def levels(self):
        body, count = ["BHT*0019*00*B1"], 0
        for _ in self.some(2):
            biller = count = count + 1
            body += [f"HL*{biller}**20", f"NM1*85*2*B{biller}", "REF*EI*1", "REF*SY*2"]
            for _ in self.some(9):
                member = count = count + 1
                body += [f"HL*{member}*{biller + 99 * self.is_odd()}*22", f"NM1*IL*1*M{member}", "DMG*D8"]
                body += [self.row("CLM") for _ in range(self.rng.randrange(3))]
                for _ in range(self.rng.randrange(3)):
                    count += 1
                    body += [f"HL*{count}*{member}*23", f"NM1*QC*1*P{count}", self.row("CLM")]
        return body

    def tags(self):
        body = ["N1*PR*PAYER", "N1*PE*PAYEE"]
        for number in self.some(3):
            body += [f"LX*{number}"] * (number > 0 or self.rng.random() < 0.7)
            body += [segment for _ in self.some(14) for segment in (self.row("CLP"), "SVC*1", "SVC*2")]
        return [*body, "PLB*1", "PLB*2"]

    def interchange(self, kind, body):
        self.control += 1
        isa = x12(self.control).split("~")[0]
        segments, groups = [isa, *["TA1*000000001*310304*0915*A*000"] * self.rng.randrange(2)], self.some(2)
        for group in groups:
            segments.append(f"GS*HC*CLINIC*PLAN*20310304*0915*{group}*X*005010X222A1")
            sets = self.some(self.rng.choice([1, 5]))
            for number in sets:
                own = body()
                count = len(own) + 2 + 9 * self.is_odd()
                copies = [f"ST*{kind}*{number % 4:04d}", *own, f"SE*{count}*{number % 4:04d}"]
                segments += copies[:-1] if self.is_odd() else copies
            segments.append(f"GE*{len(sets) + self.is_odd()}*{group}")
        return [*segments, f"IEA*{len(groups)}*{self.control:09d}"]

    def x12(self, kind="837", body=None):
        segments = [segment for _ in self.some(2) for segment in self.interchange(kind, body or self.levels)]
        end = self.rng.choice(["~", "~\n", "~\r\n", "\n"])
        text = "".join(segment + end + "\n" * self.is_odd() for segment in segments)
        if end == "~" and self.rng.random() < 0.3:
            text = "\n".join(text[start : start + 80] for start in range(0, len(text), 80))
        return text[: -40 if self.is_odd() else None]

    def segments(self):
        section = {"sections": {"isa": {"extract": {"segment": "ISA"}, "fields": {"e13": "string"}}}}
        return self.x12(), {"type": "x12", "envelope": section}, ("CLM", "e01", "e02")

    def hl_loops(self):
        return self.x12(), {"type": "x12", "loops": LEVELS}, None

    def tag_loops(self):
        return self.x12("835", self.tags), {"type": "x12", "loops": TAGS}, None

    def edifact(self):
        has_groups, segments, messages = self.rng.random() < 0.4, ["UNB+UNOC:3+A+B+310304:0915+7"], self.some(6)
        segments += ["UNG+ORDERS+A+B+310304:0915+3"] * has_groups
        for number in messages:
            lines = ["+".join(["LIN", self.word("?'UNT?+1", "??", "?'LIN?+"), self.number()]) for _ in self.some(30)]
            segments += [f"UNH+{number}+ORDERS:D:96A:UN", f"BGM+220+O{number}", *lines]
            segments.append(f"UNT+{len(lines) + 3 + self.is_odd()}+{number}")
        segments += [f"UNE+{len(messages)}+3"] * has_groups + [f"UNZ+{1 if has_groups else len(messages)}+7"]
        data = "".join(segment + self.rng.choice(["'\n"] * 50 + ["'"]) for segment in segments).encode("latin-1")
        if self.rng.random() < 0.5:
            return data, {"type": "edifact", "loops": LINES}, None
        return data, {"type": "edifact"}, ("LIN", "e01", "e02")

    def hl7(self):
        has_file, batches = self.rng.random() < 0.6, self.some(3)
        lines = ["FHS|^~\\&|LAB"] * has_file
        for batch in batches:
            messages = self.some(12)
            lines.append(f"BHS|^~\\&|B{batch}")
            for number in messages:
                lines.append(f"MSH|^~\\&|LAB|A|EHR|B|20310304||ORU^R01|{batch}-{number}|P|2.5")
                lines += [f"OBX|{self.word('MSH', 'BTS')}|{self.number()}" for _ in self.some(3)]
            lines.append(f"BTS|{len(messages) + 9 * self.is_odd()}")
        text = "".join(f"{line}\r" for line in [*lines, *[f"FTS|{len(batches)}"] * has_file])
        return text, {"type": "hl7"}, ("OBX", "f01", "f02")

    def csv(self):
        def line():
            odd = self.rng.choice(["", ",", "k,n", "a,1,2", 'a 5" pipe,1', '"open,1'])
            return odd if self.is_odd() else self.word('"a,b"', '"k,n\nb,2"', '"say ""x""\n"') + "," + self.number()

        end = self.rng.choice(["\n", "\r\n"])
        lines = [*["A title"] * self.rng.randrange(2), "k,n", *(line() for _ in self.some(200))]
        return (
            self.rng.choice(["", "\ufeff"]) + end.join(lines) + end * self.rng.randrange(2),
            {"type": "csv", "schema": SCHEMA},
            (),
        )

    def ndjson(self):
        rows = (json.dumps({"k": self.word("}\n{"), "n": self.number()}) for _ in self.some(120))
        lines = [
            self.rng.choice(["", "{", "[1]"]) if number > 2 and self.is_odd() else row
            for number, row in enumerate(rows)
        ]
        return "\n".join(lines), {"type": "json", "schema": SCHEMA}, ()

    def fixed_width(self):
        separator = self.rng.choice(["lf", "none"])
        records = [
            b" " * 6 if self.is_odd() else self.word().encode().ljust(4) + self.number().encode().rjust(2)
            for _ in self.some(200)
        ]
        schema = [
            column | place
            for column, place in zip(SCHEMA, [{"start": 0, "width": 4}, {"start": 4, "width": 2}], strict=True)
        ]
        source = {"type": "fixed_width", "schema": schema, "options": {"line_separator": separator}}
        return (b"\n" if separator == "lf" else b"").join(records), source, ()


KINDS = ["segments", "hl_loops", "tag_loops", "edifact", "hl7", "csv", "ndjson", "fixed_width"]


def output(name, stream):
    return {"type": "output", "name": name, "input": stream, "config": {"type": "csv", "path": f"out/{name}.csv"}}


def make_case(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    data, source, positional = getattr(Maker(rng), kind)()
    keeps_going = rng.random() < 0.75
    source |= {"name": "in", "glob": "in/*"}
    if keeps_going:
        source["dlq_granularity"] = rng.choice(["record", "record", "message", "message", "grain", "document"])
    if rng.random() < 0.2:
        source["duplicates"] = "skip"
    nodes, rows = [], "in.rows" if positional is None else "in"
    if positional:
        tag, k, n = positional
        nodes.append({"transform": "only", "input": rows, "cxl": f'filter seg_id == "{tag}"'})
        nodes.append({"transform": (rows := "rows"), "input": "only", "project": [{"k": k}, {"n": f"{n}.to_int()"}]})
    more = rng.choice(["", "\nemit row = $source.row"])
    nodes.append({"transform": "work", "input": rows, "cxl": f"emit share = 12 // n\nemit at = row_index{more}"})
    nodes.append(output("rows_out", "work"))
    if rng.random() < 0.4:
        config = {
            "group_by": rng.choice([["k"], []]),
            "scope": rng.choice(["document", "document", "level", "file", "run"]),
        }
        config["cxl"] = "emit total = sum(n)\nemit all = collect(at).length()\nemit odd = 1 // (count() - 7)"
        nodes += [{"type": "aggregate", "name": "totals", "input": "work", "config": config}, output("sums", "totals")]
    tables = {
        "hl_loops": ["sets", "billers", "references", "members", "patients", "unmapped"],
        "tag_loops": ["sets", "headers", "lines"],
    }
    tables["segments"] = ["isa"]
    nodes += [output(f"{name}_out", f"in.{name}") for name in tables.get(kind, []) if rng.random() < 0.5]
    errors = {"strategy": "continue", "dlq": {"path": "out/dead.csv"}} if keeps_going else {}
    files = {"in/1": data} | ({"in/2": data} if rng.random() < 0.3 else {})
    return {"error_handling": errors, "sources": [source], "nodes": nodes}, files


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_tiny_splits_change_nothing(kind, seed, tmp_path, monkeypatch):
    pipeline, files = make_case(kind, seed)

    def here(name, **settings):
        return observed(tmp_path / name, lambda: run_here(tmp_path / name, pipeline, files, **settings))

    whole = here("whole")
    assert whole.get("error") is not clinker.ConfigError, whole
    assert here("tiny", shard_bytes=1) == whole
    assert here("small", shard_bytes=300 + seed, hold_bytes=500) == whole
    if seed % 10 == 0:  # Only here does a task start from a forecast, before the one ahead of it has ended.
        write_files(folder := tmp_path / "workers", files)
        monkeypatch.setenv("CLINKER_SHARD_BYTES", "100")
        assert observed(folder, lambda: clinker.run(pipeline, base_dir=folder, workers=3)) == whole


@pytest.fixture
def cuts(monkeypatch):
    """For each task that stopped before its file's end: its forecast, and where it really stopped."""
    found, forecasts, done = [], {}, TaskAttempt.done

    def on_done(attempt, outcome):
        if attempt in forecasts:
            found.append((forecasts[attempt], outcome.end))
        done(attempt, outcome)

    monkeypatch.setattr(TaskAttempt, "forecast", lambda attempt, end: forecasts.update({attempt: end}))
    monkeypatch.setattr(TaskAttempt, "done", on_done)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_scouts_are_mostly_right(kind, tmp_path, cuts):
    """Or the property above would hold for files that are never cut, and more workers would not help."""
    for seed in range(15):
        pipeline, files = make_case(kind, seed)
        observed(tmp_path / str(seed), lambda: run_here(tmp_path / str(seed), pipeline, files, shard_bytes=150))  # noqa: B023
    right = [end for forecast, end in cuts if forecast == end and (end.document or end.state)]
    assert len(right) > max(30, len(cuts) // 2)
    assert any(end.in_set for end in right) == (kind in ("segments", "hl_loops", "tag_loops", "edifact"))


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        (
            {"type": "envelope", "body": "in", "config": {"footer": {"foot": {"rows": "count()"}}}},
            "whole documents, since 'it' works on a document at a time",
        ),
        (
            {"type": "aggregate", "input": "in", "config": {"cxl": "emit rows = count()", "scope": "level"}},
            "whole sets, since 'it' rolls up each",
        ),
    ],
)
def test_explain_says_what_is_not_cut_and_why(node, reason, tmp_path):
    pipeline = {
        "sources": [{"name": "in", "type": "x12", "glob": "in/*"}],
        "nodes": [node | {"name": "it"}, output("out", "it")],
    }
    write_files(tmp_path, {"pipeline.yaml": json.dumps(pipeline)})
    assert reason in run_command(tmp_path, "run", "pipeline.yaml", "--explain").stdout.decode()


def test_a_file_of_messages_that_is_needed_whole_is_not_cut(tmp_path):
    messages = (f"MSH|^~\\&|LAB|A|EHR|B|20310304||ORU^R01|{number}|P|2.5\rOBX|a|1\r" for number in range(30))
    config = {"scope": "file", "cxl": "emit rows = count()"}
    pipeline = {
        "error_handling": {"strategy": "continue"},
        "sources": [{"name": "in", "type": "hl7", "glob": "in/*", "dlq_granularity": "grain"}],
        "nodes": [{"type": "aggregate", "name": "totals", "input": "in", "config": config}, output("sums", "totals")],
    }
    run_here(tmp_path, pipeline, {"in/1": "".join(messages)}, shard_bytes=100)
    assert csv_rows(tmp_path / "out/sums.csv") == [{"rows": "60"}]


def test_a_fatal_failure_does_not_count_in_a_file_that_a_later_range_rejects(tmp_path):
    claims = ["CLM*a*1", "CLM*unknown*1", *["CLM*a*1"] * 6, "CLM*a*x"]
    files = {"in/1": "".join(x12(number, [claim]) for number, claim in enumerate(claims, 1)), "fees.csv": "k,n\na,1\n"}
    config = {"where": "a.e01 == b.k", "on_miss": "error", "cxl": "emit n = b.n"}
    pipeline = {
        "error_handling": {"strategy": "continue"},
        "sources": [
            {"name": "in", "type": "x12", "glob": "in/*", "dlq_granularity": "document"},
            {"name": "fees", "type": "csv", "path": "fees.csv", "schema": SCHEMA},
        ],
        "nodes": [
            {"transform": "claims", "input": "in", "cxl": 'filter seg_id == "CLM"\nemit n = e02.to_int()'},
            {"type": "combine", "name": "priced", "input": {"a": "claims", "b": "fees"}, "config": config},
            output("out", "priced"),
        ],
    }
    result = run_here(tmp_path / "rejected", pipeline, files, shard_bytes=100)
    assert (result.dead_letters, result.records_written) == (1, 0)
    with pytest.raises(clinker.DataError, match=r"record 2 of the document at byte 2\d\d: .* no match"):
        run_here(tmp_path / "sound", pipeline, files | {"in/1": files["in/1"].replace("*x", "*2")}, shard_bytes=100)


@pytest.mark.parametrize("shard_bytes", [None, 100])
def test_a_parent_loop_s_failure_comes_first_below_an_exchange(shard_bytes, tmp_path):
    data = x12(1, ["LX*7", *(f"CLP*a*{number}" for number in range(200))]).replace("ST*837", "ST*835")
    nodes = [
        {"transform": "outer", "input": "in.headers", "cxl": "distinct\nemit share = 1 // (number.to_int() - 7)"},
        {"transform": "inner", "input": "in.rows", "cxl": "distinct\nemit share = 1 // (n - 20)"},
        output("inner_out", "inner"),
        output("outer_out", "outer"),
    ]
    pipeline = {"sources": [{"name": "in", "type": "x12", "glob": "in/*", "loops": TAGS}], "nodes": nodes}
    with pytest.raises(clinker.DataError, match="record 2: transform 'outer'"):
        run_here(tmp_path, pipeline, {"in/1": data}, shard_bytes=shard_bytes)


def test_a_fixed_width_file_of_one_long_line_is_warned_of_though_it_is_large_enough_to_cut(tmp_path):
    schema = [{"name": "k", "type": "string", "start": 0, "width": 4}]
    source = {"name": "in", "type": "fixed_width", "glob": "in/*", "schema": schema}
    pipeline = {"sources": [source], "nodes": [output("out", "in")]}
    (warning,) = run_here(tmp_path, pipeline, {"in/1": "abcd" * 100 + "\n"}, shard_bytes=1).warnings
    assert "the file is one long line" in str(warning)


@pytest.mark.parametrize("shard_bytes", [None, 1])
def test_a_csv_file_s_warnings_come_in_the_order_of_their_lines(shard_bytes, tmp_path):
    rows = "a,1\n" * 50
    pipeline = {"sources": [{"name": "in", "type": "csv", "glob": "in/*"}], "nodes": [output("out", "in")]}
    result = run_here(tmp_path, pipeline, {"in/1": f"k,n\n{rows}k,n\n{rows},\n{rows}"}, shard_bytes=shard_bytes)
    assert [str(warning).split(": ")[1] for warning in result.warnings] == ["in/1, line 52", "in/1, line 103"]
