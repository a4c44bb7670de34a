import pytest
from formats.flat.pipelines import BATCHES_FIXED, BATCHES_FIXED_TEXT, Outcome, at, column, columns, pipeline, refusal
from support import run_here

from clinker.diagnostics import ClinkerError

LAYOUT = {"type": "fixed_width", "schema": [at("name", "string", 0, 4), at("qty", "int", 4, 3, justify="right")]}


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("Zoë 12\r\n\r\nBo  340 filler\r\n\x1a", {}),
        ("\ufeffZoë 12\rBo  340", {}),
        ("Zoë 12\rBo  340\n", {}),
        ("Zoë 12\n\rBo  340\n\r", {}),
        ("\fZoë 12\n\x1a\ufeffBo  340\n", {}),
        ("Zoë  12\r\x85Bo  340\r\x85".encode("cp037"), {"encoding": "cp037"}),
        ("Zoë 12\n-------\nBo  340\n", {"skip_pattern": "^-+$"}),
        ("Zoë 12       Bo  340\r\n", {"line_separator": "none"}),
        ("Zoë  12\nBo  340\n", {"offsets": "characters"}),
        ("Zoë  12\nBo  340\n".encode("utf-16"), {}),
        ("Zoë  12Bo  340".encode("cp037"), {"encoding": "cp037", "line_separator": "none"}),
        ("Zoë  12\x85Bo  340".encode("cp037"), {"encoding": "cp037"}),
    ],
)
def test_a_file_saved_another_way_reads_like_the_clean_one(tmp_path, data, options):
    outcome = Outcome(tmp_path, data, **LAYOUT, options=options)
    assert outcome.rows == [("Zoë", 12), ("Bo", 340)]
    assert not outcome.warnings


@pytest.mark.parametrize(
    ("kind", "keys", "text", "wanted"),
    [
        ("string", {"pad": "*"}, "*a b**", "*a b"),
        ("string", {"pad": "0", "justify": "right"}, "000120", "120"),
        ("string", {"trim": False}, " a", " a    "),
        ("string?", {"trim": False}, "", None),
        ("int", {"pad": "*"}, "***120", 120),
        ("int", {"pad": "0"}, "0000-5", -5),
        ("int?", {"pad": "0"}, "      ", None),
        ("decimal", {"pad": "0"}, "000.50", "0.50"),
        ("date?", {"pad": "0", "format": "%d%m%y"}, "000000", None),
        ("date", {"pad": "0", "format": "%d%m%y"}, "010220", "2020-02-01"),
        ("bool", {"pad": "0"}, "0", False),
    ],
)
def test_padding(tmp_path, kind, keys, text, wanted):
    schema = [column("key", width=1), column("value", kind, width=6, **keys)]
    assert Outcome(tmp_path, f"k{text}\n", type="fixed_width", schema=schema).rows == [("k", wanted)]


def test_split_values_reads_a_blank_field_as_no_items(tmp_path):
    schema = [at("key", "string", 0, 1), at("sizes", "int", 1, 5, multiple=True)]
    outcome = Outcome(tmp_path, "a1;2\nb\n", type="fixed_width", schema=schema, split_values=["sizes"])
    assert outcome.rows == [("a", [1, 2]), ("b", [])]


def test_rows_that_would_be_misread_are_dead_lettered(tmp_path):
    outcome = Outcome(tmp_path, "nut 12\nZooë123\nbolt  x\npin   4\n", **LAYOUT, keep_going=True)
    assert outcome.rows == [("pin", 4)]
    assert outcome.rejected == [(1, "malformed_record"), (2, "malformed_record"), (3, "type_coercion_failure")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("nut   1bolt  2", "line_separator"),
        ("nut   1 bolt  2 ", "line_separator"),
        ("Zoë  12\n", "offsets"),
        ("nut   1 x\nZoë  12 x\npin   3 x\n", "line 2: the line has its full length in characters"),
        ("nut 100\nbolt200\npin 3", "line 3: the last line is shorter"),
    ],
)
def test_a_layout_that_looks_wrong_gets_a_warning(tmp_path, data, words):
    schema = [at("name", "string", 0, 4), at("qty", "int", 4, 3)]
    assert words in Outcome(tmp_path, data, type="fixed_width", schema=schema).warnings


@pytest.mark.parametrize(("keys", "warns"), [({}, True), ({"justify": "left"}, False)])
def test_a_string_padded_with_zeros_should_say_on_which_side(tmp_path, keys, warns):
    outcome = Outcome(tmp_path, "0120\n", type="fixed_width", schema=[column("account", width=4, pad="0", **keys)])
    assert (outcome.rows, "justify" in outcome.warnings) == ([("012",)], warns)


@pytest.mark.parametrize(
    ("data", "changes", "code", "words"),
    [
        ("nut   1bolt", {"options": {"line_separator": "none"}}, "E400", "last record"),
        ("nut   1\nbolt  2\n", {"options": {"line_separator": "none"}}, "E400", "line break"),
        ("nut   1\n" + "x" * 200, {"options": {"max_record_bytes": 100}}, "E403", "line 2"),
        (b"nut   1\n\xff", {}, "E402", "byte 8"),
        ("", {"schema": None}, "E005", "needs a `schema`"),
        ("", {"schema": [column("a", start=0)]}, "E005", "`width`"),
        ("", {"schema": [column("a", start=3, end=3)]}, "E005", "end after"),
        ("", {"schema": [at("a", "int", 0, 3, pad="0", justify="left")]}, "E005", "padding"),
    ],
)
def test_a_bad_file_or_layout_is_named(tmp_path, data, changes, code, words):
    error = refusal(tmp_path, data, **LAYOUT | changes)
    assert error.code == code
    assert words in str(error)


def written(folder, data, source, schema, **output):
    result = run_here(folder, pipeline(source, {"type": "fixed_width", "schema": schema, **output}), {"in": data})
    return (folder / "out").read_bytes().decode(), "\n".join(result.warnings)


def test_what_is_written_reads_back(tmp_path):
    kinds = {"name": "string?", "price": "decimal", "day": "date", "seen": "date_time?", "ok": "bool"}
    layout = [column(name, kind, width=14) for name, kind in kinds.items()]
    layout[1] |= {"pad": "0", "scale": 2}
    data = "name,price,day,seen,ok\nZoë,-1.5,2026-03-04,2026-03-04T09:15:00,yes\nBo,0,0999-12-31,,no\n"
    text, _ = written(tmp_path, data, {"schema": columns(**kinds)}, layout, options={"line_separator": "none"})
    outcome = Outcome(tmp_path, text, type="fixed_width", schema=layout, options={"line_separator": "none"})
    assert outcome.rows == [
        ("Zoë", "-1.50", "2026-03-04", "2026-03-04T09:15:00", True),
        ("Bo", "0.00", "0999-12-31", None, False),
    ]


def test_fields_go_in_start_order_and_come_from_extras_too(tmp_path):
    schema = [at("day", "date", 8, 4, format="%d%m"), at("qty", "int", 0, 3), at("none", "string", 4, 2, pad=".")]
    text, _ = written(tmp_path, "day,qty\n2026-03-04,7\n", {}, schema, options={"line_separator": "crlf"})
    assert text == "  7 ..  0403\r\n"


@pytest.mark.parametrize(("truncation", "warns"), [("warn", True), ("silent", False)])
def test_truncation_cuts_at_a_character(tmp_path, truncation, warns):
    text, warnings = written(tmp_path, "a\nZoë\n", {}, [column("a", width=3, truncation=truncation)])
    assert (text, "W420" in warnings) == ("Zo \n", warns)


@pytest.mark.parametrize(
    ("data", "source", "schema", "words"),
    [
        ("a\n1234\n", {}, [column("a", "int", width=3)], "E420.*takes 4 bytes"),
        ('a\n"x\ny"\n', {}, [column("a", width=3)], "E420.*line break"),
        ("a,b\n1,2\n", {}, [column("a", width=3)], "E420.*'b' has no place"),
        ("", {"schema": columns(a="int", b="int")}, [column("a", width=3)], "E005.*`b` has no place"),
        ("", {}, [at("a", "int", 0, 3), at("b", "int", 2, 3)], "E005.*overlap"),
        ("", {}, [column("a", width=3, multiple=True)], "E359"),
        ("", {}, [], "E005.*needs a `schema`"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, data, source, schema, words):
    with pytest.raises(ClinkerError, match=words):
        written(tmp_path, data, source, schema)


FRAMED = {"reconstruct_envelope": True, "include_unmapped": False, "mapping": ["qty"]}


def test_a_section_field_keeps_its_source_width(tmp_path):
    sections = {"top": {"extract": {"record_type": "H"}, "fields": {"batch": "string", "day": "int"}}}
    source = BATCHES_FIXED | {"envelope": {"sections": sections}}
    text, _ = written(tmp_path, BATCHES_FIXED_TEXT, source, [column("qty", "int", width=3)], **FRAMED)
    assert text == "B1   40326\n  2\n   \n 30\n400\n"


def test_a_footer_count_has_no_place(tmp_path):
    options = {"envelope": {"footer_from_doc": "top", "footer_record_count_field": "n"}}
    with pytest.raises(ClinkerError, match="E346"):
        written(tmp_path, "", BATCHES_FIXED, [column("qty", "int", width=3)], options=options, **FRAMED)
