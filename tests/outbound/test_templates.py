"""Templates: what each writes or refuses, and that no value or template can break the output's structure."""

import csv
import io
import random
import re
from contextlib import nullcontext
from pathlib import Path
from xml.etree import ElementTree

import hl7
import pytest
import yaml
from pydifact.segmentcollection import Interchange
from support import csv_rows, run_here, write_files

import clinker

CASES = yaml.safe_load(Path(__file__).with_name("templates.yaml").read_text(encoding="utf-8"))["cases"]
TYPES = {"key": "string", "n": "int", "amount": "decimal", "day": "date", "text": {"nullable": "string"}}
ROWS = ["a,3,10.50,2031-03-04,x", "b,2,-0.05,2031-03-05,y", "a,1,100,2031-03-04,"]
X12 = {"type": "x12", "options": {"sender": "US", "receiver": "THEM", "version": "005010", "set_type": "810"}}
EDIFACT = {"type": "edifact", "options": {"sender": "US", "receiver": "THEM", "message_type": "ORDERS:D:96A:UN"}}


def written(folder, config, rows=ROWS, errors=None, **options):
    source = {
        "name": "rows",
        "type": "csv",
        "path": "rows.csv",
        "schema": [{"name": n, "type": t} for n, t in TYPES.items()],
    }
    output = {"type": "output", "name": "out", "input": "rows", "config": {"path": "out.txt", **config}}
    pipeline = {"sources": [source], "nodes": [output], "error_handling": errors or {}}
    result = run_here(folder, pipeline, {"rows.csv": "\n".join([",".join(TYPES), *rows, ""])}, **options)
    return result, (folder / "out.txt").read_bytes().decode("latin-1" if config["type"] == "edifact" else "utf-8")


@pytest.mark.parametrize("hold_bytes", [None, 0])
@pytest.mark.parametrize("name", CASES)
def test_a_template(name, hold_bytes, tmp_path):
    config = dict(CASES[name])
    rows, wanted, error = config.pop("rows", ROWS), config.pop("writes", None), config.pop("error", None)
    if error:
        with pytest.raises(clinker.ClinkerError, match=f"(?s){error}"):
            written(tmp_path, config, rows, hold_bytes=hold_bytes)
        assert not (tmp_path / "out.txt").exists()
        return
    lines = written(tmp_path, config, rows, hold_bytes=hold_bytes)[1].splitlines()
    end = {"x12": "~", "edifact": "'"}.get(config["type"], "")
    inner = [line.removesuffix(end) for line in lines if not re.match("ISA|IEA|G[SE]|UN[ABZ]", line)]
    assert (inner if isinstance(wanted, list) else " ".join(map(str.strip, inner))) == wanted


@pytest.mark.parametrize("hold_bytes", [None, 0])
def test_a_message_that_is_set_aside_is_in_no_count_and_loses_no_row(hold_bytes, tmp_path):
    template = [{"for each key": [{"for each row": "IT1*{n}*{text}"}, "TDS*{sum(amount):n2}"]}]
    rows = [*ROWS, "a,4,1,2031-03-04,5*3", "c,5,1,2031-03-04,z"]
    result, text = written(
        tmp_path, X12 | {"template": template}, rows, {"strategy": "continue"}, hold_bytes=hold_bytes
    )
    assert re.findall(r"(?m)^(?:ST|TDS|GE)\*.*", text) == [
        "ST*810*0001~",
        "TDS*-5~",
        "ST*810*0002~",
        "TDS*100~",
        "GE*2*1~",
    ]
    letters = [(row["n"], row["_cxl_dlq_error_category"]) for row in csv_rows(tmp_path / "pipeline.dlq.csv")]
    assert letters == [("3", "correlated"), ("1", "correlated"), ("4", "value_does_not_fit")]
    assert (result.records_read, result.records_written, result.dead_letters) == (5, 2, 3)


def test_totals_before_and_after_a_payment_that_is_set_aside_leave_it_out(tmp_path):
    batch = ["B{count():1}", {"for each row as message": "D{serial():1}{text:1}"}]
    template = ["H{count():1}{sum(6 % (n - 2)):3}", {"for each key": batch}, "T{lines():1}"]
    rows = [*ROWS, "a,4,1,2031-03-04,long", "c,8,1,2031-03-04,z"]
    result, text = written(tmp_path, {"type": "fixed_width", "template": template}, rows, {"strategy": "continue"})
    assert (text.split("\n"), result.dead_letters) == (["H3000", "B2", "D1x", "D2 ", "B1", "D3z", "T7", ""], 2)


@pytest.mark.parametrize("hold_bytes", [None, 0])
@pytest.mark.parametrize(
    "inner", ["for each row sorted by 6 % (n - 1)", "for each 6 % (n - 1)", "for each n sorted by 6 / (n - 1) desc"]
)
def test_a_key_that_fails_sets_its_whole_message_aside(inner, hold_bytes, tmp_path):
    config = X12 | {"template": [{"for each key": [{inner: "IT1*{key}"}, "TDS*{sum(amount):n2}"]}]}
    result, text = written(tmp_path, config, errors={"strategy": "continue"}, hold_bytes=hold_bytes)
    assert (re.findall(r"(?:IT1|TDS)\*.*", text), result.dead_letters) == (["IT1*b~", "TDS*-5~"], 2)


def test_a_total_that_fails_because_of_one_payment_sets_that_aside(tmp_path):
    batch = ["B{sum(amount):3n2}", {"for each row as message": "D{amount:3n2}"}]
    config = {"type": "fixed_width", "template": ["H{sum(amount):3n2}", {"for each key": batch}]}
    rows = [f"{key},1,{amount},2031-03-04," for key, amount in [("a", 1), ("a", 1.005), ("b", 2), ("b", 99)]]
    result, text = written(tmp_path, config, rows, {"strategy": "continue"})
    assert (text.split(), result.dead_letters) == (["H300", "B100", "D100", "B200", "D200"], 2)


@pytest.mark.parametrize(("line", "is_cut"), [("N3*A #{n}", True), ("N3*A # why", False), ("'N3*A' #why", False)])
def test_a_line_that_yaml_cuts_at_a_hash_is_refused(line, is_cut, tmp_path):
    pipeline = f"""
sources: [{{ name: rows, format: csv, path: rows.csv }}]
nodes:
  - type: output
    name: out
    input: rows
    config:
      format: x12
      path: out.txt
      options: {X12["options"]}
      template:
        - {line}
"""
    write_files(tmp_path, {"pipeline.yaml": pipeline, "rows.csv": "n\n1\n"})
    with pytest.raises(clinker.ConfigError, match="as a comment") if is_cut else nullcontext():
        run_here(tmp_path, tmp_path / "pipeline.yaml")


def test_a_bad_value_outside_any_message_stops_the_run(tmp_path):
    config = {"type": "fixed_width", "template": ["H{sum(amount):2n2}", {"for each row": "D{n:1}"}]}
    with pytest.raises(clinker.DataError, match="does not fit in 2"):
        written(tmp_path, config, errors={"strategy": "continue"})


def read_edifact(text):
    return [each[0][1] for each in Interchange.from_str(text).segments if each.tag == "FTX"]


def read_hl7(text):
    message = hl7.parse(text)
    return [message.unescape(str(each[1][0][1])) for each in message.segments("NTE")]


READERS = {
    "x12": (
        X12 | {"template": [{"for each row": "NTE*A:{text}*Z"}]},
        lambda text: re.findall(r"NTE\*A:([^*~:^]*)\*Z~\n", text),
    ),
    "edifact": (EDIFACT | {"template": [{"for each row": "FTX+A:{text}+Z"}]}, read_edifact),
    "hl7": ({"type": "hl7", "template": ["MSH|^~\\&|A", {"for each row": "NTE|A^{text}|Z"}]}, read_hl7),
    "xml": (
        {"type": "xml", "template": [{"A": {"for each row": {'B x="{text}"': "{text}"}}}]},
        lambda text: [each.text for each in ElementTree.fromstring(text) if each.text == each.get("x")],
    ),
    "fixed_width": (
        {"type": "fixed_width", "options": {"encoding": "ascii"}, "template": [{"for each row": "{text:7}|"}]},
        lambda text: [line[:7].rstrip() for line in text.splitlines()],
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", READERS)
def test_a_value_is_read_back_as_it_was_or_is_set_aside(name, tmp_path):
    rng, (config, read) = random.Random(name), READERS[name]
    texts = ["v" + "".join(rng.choices("ab*~:^+'?|&\\<>\"{}\n\r\té€", k=rng.randint(0, 3))) + "w" for _ in range(300)]
    csv.writer(rows := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
        ["a", n, 1, "2031-03-04", text] for n, text in enumerate(texts)
    )
    result, text = written(tmp_path, config, [rows.getvalue()[:-1]], {"strategy": "continue"})
    aside = {int(row["n"]) for row in csv_rows(tmp_path / "pipeline.dlq.csv")} if result.dead_letters else set()
    assert read(text) == [text for n, text in enumerate(texts) if n not in aside]
    assert len(aside) < 220


def test_any_template_is_taken_or_refused_with_a_code(tmp_path):
    rng, taken = random.Random(1), 0
    cases = [case for case in CASES.values() if "writes" in case]

    def spoiled(tree):
        if tree is None:
            return None
        if isinstance(tree, str):
            at = rng.randrange(len(tree) + 1)
            return (
                tree
                if rng.random() < 0.85
                else tree[:at] + rng.choice([*"{}:*+?'\"\\/, (~|^0n.", ""]) + tree[at + rng.randrange(3) :]
            )
        return (
            {spoiled(key): spoiled(value) for key, value in tree.items()}
            if isinstance(tree, dict)
            else list(map(spoiled, tree))
        )

    for _ in range(400):
        case = rng.choice(cases)
        config = {"type": case["type"], "options": case.get("options", {}), "template": spoiled(case["template"])}
        try:
            written(tmp_path, config, case.get("rows", ROWS))
            taken += 1
        except clinker.ClinkerError as error:
            assert error.code != "E499", config
    assert 100 < taken < 380
