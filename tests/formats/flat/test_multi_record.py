import copy

import pytest
from formats.flat.pipelines import BATCHES_CSV, BATCHES_FIXED, BATCHES_FIXED_TEXT, Outcome, column, columns, refusal


def test_batches_are_counted_and_the_first_header_is_the_section(tmp_path):
    cxl = "emit batch = $doc.top.batch\nemit day = $doc.top.day\nemit rows = row_index"
    outcome = Outcome(tmp_path, BATCHES_FIXED_TEXT, **BATCHES_FIXED, cxl=cxl)
    assert [(record["record_type"], record["qty"], record["text"], record["rows"]) for record in outcome.records] == [
        ("item", 2, None, 1),
        ("note", None, "laté", 2),
        ("item", 30, None, 3),
        ("item", 400, None, 4),
    ]
    assert {(record["batch"], record["day"]) for record in outcome.records} == {("B1", "2026-03-04")}
    assert outcome.result.documents == 1
    assert "line 6: this `head` row has its own `batch`" in outcome.warnings


def test_later_headers_may_differ_in_what_is_not_read(tmp_path):
    data = BATCHES_FIXED_TEXT.replace("HB2", "HB1")
    assert not Outcome(tmp_path, data, **BATCHES_FIXED, cxl="emit batch = $doc.top.batch").warnings


def test_a_header_after_the_body_has_begun_is_no_section(tmp_path):
    outcome = Outcome(tmp_path, "Dnut 002\nHB1  040326\nT001\nZ01001", **BATCHES_FIXED, cxl="emit b = $doc.top.batch")
    assert [record["b"] for record in outcome.records] == [None]
    assert "line 2: this `head` row" in outcome.warnings


def test_a_file_without_batches_needs_only_its_last_trailer(tmp_path):
    assert Outcome(tmp_path, "HB1  040326\nZ00000\n", **BATCHES_FIXED).result.documents == 1


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        (
            "T002",
            "T003",
            "E401",
            "line 5: the trailer `close` (tag T) gives the count '003' in `items`, but it closes 2",
        ),
        ("T001", "T", "E401", "line 8"),
        ("T001", "T-01", "E401", "line 8"),
        ("T001", "T001\nT999", "E401", "skip_pattern"),
        ("\n", "", "E400", "line_separator"),
        ("Z02004", "Z02005", "E401", "4 body records"),
        ("Z02004", "", "E400", "without the trailer `end`"),
        ("Z02004", "Z02004\nNlate", "E400", "without the trailer `end`"),
        (BATCHES_FIXED_TEXT[12:], "", "E400", "truncated"),
        ("Nlaté", "Xlaté", "E345", "line 3: no record type has the tag 'X'"),
        ("040326", "310226", "E405", "field `day`"),
    ],
)
def test_a_fault_of_the_file(tmp_path, old, new, code, words):
    data = BATCHES_FIXED_TEXT.replace(old, new)
    error = refusal(tmp_path, data, **BATCHES_FIXED, keep_going=True, cxl="emit on = $doc.top.day")
    assert (error.code, error.exit_code) == (code, 3)
    assert words in str(error)


@pytest.mark.parametrize(("mode", "warns"), [("warn", True), ("off", False)])
def test_check_trailers_lets_a_wrong_count_pass_but_not_a_missing_trailer(tmp_path, mode, warns):
    source = BATCHES_CSV | {"options": {"check_trailers": mode}}
    outcome = Outcome(tmp_path, "D,nut,2\nT,5\n", **source)
    assert (len(outcome.records), "W401" in outcome.warnings) == (1, warns)
    assert refusal(tmp_path, "D,nut,2\n", **source).code == "E400"


def test_a_bad_row_is_dead_lettered_and_still_counted(tmp_path):
    outcome = Outcome(tmp_path, "D,nut,two\nD,,3\nB,1.5\nD,pin,4\nT,4\n", **BATCHES_CSV, keep_going=True)
    assert outcome.rows == [("bulk", "B", None, "1.5", None), ("item", "D", "pin", "4", None)]
    assert [(row["_cxl_dlq_triggering_field"], row["qty"]) for row in outcome.letters] == [("qty", "two"), ("sku", "3")]


def test_the_delimiter_is_the_one_that_shows_a_tag(tmp_path):
    assert Outcome(tmp_path, "D|a,b|2|\nT|1\n", **BATCHES_CSV).records[0]["sku"] == "a,b"


def test_only_the_first_row_may_lack_a_tag_and_only_with_has_header(tmp_path):
    assert refusal(tmp_path, "kind,sku\nX,1\nT,0\n", **BATCHES_CSV).code == "E345"
    assert refusal(tmp_path, "kind,sku\nT,0\n", **BATCHES_CSV, options={"has_header": False}).code == "E345"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda schema: schema["records"][1].update(id="item"), "two record types have the id"),
        (lambda schema: schema["records"][1].update(tag=" D"), "a tag of its own"),
        (lambda schema: schema["records"][1]["columns"].append(column("sku", "date")), "another record type"),
        (lambda schema: schema["records"][1]["columns"].append(column("record_type")), "is kept"),
        (lambda schema: schema["records"][1]["columns"].append(column("x", multiple=True)), "E361"),
        (lambda schema: schema["records"][1]["columns"].reverse(), "same position"),
        (lambda schema: schema["structure"][0].update(record="clos"), "did you mean `close`"),
        (lambda schema: schema["structure"][0].update(count="n"), "no column `n`"),
        (lambda schema: schema["structure"][0].update(of=["items"]), "did you mean `item`"),
        (lambda schema: schema.update(discriminator={"start": 0}), "field: NAME"),
        (lambda schema: schema.update(records=[]), "needs `records`"),
    ],
)
def test_a_bad_schema_is_refused(tmp_path, change, words):
    source = copy.deepcopy(BATCHES_CSV)
    change(source["schema"])
    error = refusal(tmp_path, **source)
    assert error.exit_code == 1
    assert words in str(error)


def test_an_extract_takes_the_tag_and_not_the_id(tmp_path):
    envelope = {"sections": {"top": {"extract": {"record_type": "head"}}}}
    assert "which is `H`" in str(refusal(tmp_path, **BATCHES_FIXED | {"envelope": envelope}))


def test_a_trailer_may_count_itself_as_in_bai2(tmp_path):
    source = copy.deepcopy(BATCHES_CSV)
    source["schema"]["structure"][0]["of"] = ["item", "close"]
    source["schema"]["records"][2]["columns"] = [*columns(kind="string"), column("rows", "int", pad="/")]
    assert len(Outcome(tmp_path, "D,nut,2\nD,pin,3\nT,3/\nD,nut,4\nT,2/\n", **source).records) == 3
    assert refusal(tmp_path, "D,nut,2\nT,1/\n", **source).code == "E401"


@pytest.mark.parametrize(
    ("rows", "warns"), [("D,a,2\nD,1,500,3", True), ("D,a,2,x\nD,b,3,y", False), ("D,a,2,,\nD,b,3", False)]
)
def test_cells_that_only_some_rows_of_a_type_have_get_a_warning(tmp_path, rows, warns):
    assert ("line 2: this `D` row has more" in Outcome(tmp_path, f"{rows}\nT,2\n", **BATCHES_CSV).warnings) == warns
