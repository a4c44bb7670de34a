"""Reading JSON and NDJSON. Every file is read both whole and streamed."""

import pytest
from formats.nested.readings import Reading, failure, pipeline, reader_of, records
from support import csv_rows, run_here

from clinker.diagnostics import ConfigError


def section(pointer, **fields):
    return {"sections": {"s": {"extract": {"json_pointer": pointer}, "fields": fields}}}


@pytest.mark.parametrize(
    "data",
    [
        '[{"a":"é"},{"a":2}]',
        '{"a":"é"}\r{"a":2}',
        '{"a":"é"}\n\ufeff{"a":2}\n\x1a',
        '{\n "a": "é"\n}\n{\n "a": 2\n}\n',
        '{"a":"é"}{"a":2}',
        *('\ufeff[{"a":"é"},{"a":2}]'.encode(codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
        '[{"a":"é"},{"a":2}]'.encode("utf-16-be"),
    ],
)
def test_shapes_and_encodings(data, tmp_path):
    assert records(tmp_path, "json", data) == [{"a": "é"}, {"a": 2}]


def test_an_object_with_a_record_on_its_second_line_is_not_ndjson(tmp_path):
    assert records(tmp_path, "json", '{"rows":[\n{"a":1}\n]}') == [{"rows": [{"a": 1}]}]


def test_the_encoding_option(tmp_path):
    data = '[{"a":"é"}]'.encode("cp1252")
    assert "E402]: in.dat, byte 7" in failure(tmp_path, "json", data)
    assert records(tmp_path, "json", data, options={"encoding": "cp1252"}) == [{"a": "é"}]


def test_a_blank_file_has_no_documents(tmp_path):
    result = run_here(tmp_path, pipeline("json", {"record_path": "rows"}), {"in.dat": "\ufeff \r\n"})
    assert result.documents == 0


def test_numbers_keep_their_digits(tmp_path):
    line = '{"a":1.50,"b":[1e5,0.0000001,-0.0],"c":123456789012345678901234567890}\n'
    records(tmp_path, "json", f"[{line}]")
    assert (tmp_path / "out.dat").read_text() == line


def test_the_path_is_exact(tmp_path):
    data = '{"a.b":[{"x":1}],"c":{"a":{"b":[{"x":2}]}},"a":{"b":[{"x":3,"b":0}]}}'
    assert records(tmp_path, "json", data, record_path="a.b") == [{"x": 3, "b": 0}]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ('{"rows":[{"a":1},\n {"a":NaN}]}', "E400]: in.dat, line 2, column 7: not valid JSON"),
        ('{"rows":[{"a":1},]}', "line 1, column 18"),
        ('{"rows":[{"a":1}]', "ends in the middle"),
        ('{"rows":[{"a":"x', "ends inside a string"),
        ('{"rows":[]} {}', "more text follows"),
        ('{"rows":[{"a":1}],"rows":[]}', "twice"),
        (r'{"rows":[{"a":1}],"r\u006fws":[]}', "twice"),
        ('{"row":[]}', "has no key `rows`"),
        ('{"rows":{}}', "`rows` is not an array"),
        ("[]", "not an object"),
        ('{"rows":[{"a.b":1,"a":{"b":2}}]}', "record 1: the field 'a.b' occurs more than once"),
        ('{"rows":[{"a":1e999}]}', "E403]: in.dat, line 1, column 15: a number is out of range"),
        ('{"rows":[{"a":1e-99999999999999999999999}]}', "out of range"),
        pytest.param('{"rows":[{"a":' + "7" * 5000 + "}]}", "more than 1000 digits", id="digits"),
        pytest.param('{"rows":[],"x":' + "[" * 127 + "]" * 127 + "}", "deeper than 127", id="depth"),
        pytest.param('{"rows":' + "[" * 50_000, "deeper than 127", id="unclosed"),
    ],
)
def test_malformed_files(data, words, tmp_path):
    assert words in failure(tmp_path, "json", data, record_path="rows")


@pytest.mark.parametrize("escape", [r"\ud800", r"\udc00", r"\ud800\u0041"])
@pytest.mark.parametrize("size", [None, 5])
def test_half_a_surrogate_pair_is_an_error(escape, size, tmp_path):
    assert Reading(reader_of(tmp_path, "json"), f'[{{"a":"x{escape}"}}]'.encode(), size).error.code == "E400"


def test_limits_leave_strings_alone(tmp_path):
    text = "7" * 2000 + "[" * 200 + "]" * 200
    assert records(tmp_path, "json", f'[{{"a":"{text}"}}]') == [{"a": text}]


@pytest.mark.parametrize("data", ['[{"a":[%s]}]', '{"a":1}\n{"a":[%s]}\n'])
def test_a_record_past_its_limit(data, tmp_path):
    message = failure(tmp_path, "json", data % ("1," * 200 + "1"), options={"max_record_bytes": 300})
    assert "E403" in message
    assert "max_record_bytes" in message


def test_bad_lines_cost_only_themselves(tmp_path):
    data = '{"a":1\n{"a":2}\n\n[3]\n{"a":"4}\n{"a":' + "5" * 1001 + '}\n{"a":6} x\n{"a":7}'
    errors = {"strategy": "continue", "dlq": {"path": "dlq.csv"}}
    run_here(tmp_path, pipeline("json", error_handling=errors), {"in.dat": data})
    assert (tmp_path / "out.dat").read_text() == '{"a":2}\n{"a":7}\n'
    letters = csv_rows(tmp_path / "dlq.csv")
    assert [row["_cxl_dlq_source_row"] for row in letters] == ["1", "3", "4", "5", "6"]
    assert {row["_cxl_dlq_error_category"] for row in letters} == {"malformed_record"}
    assert letters[1]["line"] == "[3]"


def test_an_item_that_is_no_object_is_a_record_error(tmp_path):
    assert "must be an object, not int" in failure(tmp_path, "json", '[{"a":1},2]')


def test_naming_an_object_gives_a_map(tmp_path):
    project = {"whole": "a", "inner": "`a.b`", "other": "`c.d`"}
    got = records(tmp_path, "json", '[{"a":{"b":1},"c":{"d":2}}]', project)
    assert got == [{"whole": {"b": 1}, "inner": 1, "other": 2}]


def test_columns_inside_a_map_and_gathered_columns(tmp_path):
    schema = [
        {"name": "a", "type": "map"},
        {"name": "deep", "type": "int", "source_name": "a.b.c"},
        {"name": "all", "type": "int", "source_name": "x.y", "multiple": True},
    ]
    data = '[{"a":{"b":{"c":1}},"x.y":2,"x":{"y":[3,4]},"e":{},"f":{"g":5}}]'
    wanted = {"a": {"b": {"c": 1}}, "deep": 1, "all": [2, 3, 4], "f": {"g": 5}}
    assert records(tmp_path, "json", data, schema=schema) == [wanted]


def test_a_field_that_a_renamed_column_would_hide(tmp_path):
    schema = [{"name": "a", "type": "int", "source_name": "b"}]
    assert "E236" in failure(tmp_path, "json", '[{"b":1},{"a":1,"b":2}]', schema=schema)


def test_splits_multiply_and_nest(tmp_path):
    splits = [{"field": "o", "mode": "split"}, {"field": "o.i", "position_column": "n"}, "t"]
    data = '[{"o":[{"i":[{"k":1},{"k":2}]},{"z":0}],"t":["x","y"],"k":9}]'
    got = [(row["k"], row.get("n"), row["t"]) for row in records(tmp_path, "json", data, split_to_rows=splits)]
    assert got == [(1, 1, "x"), (1, 1, "y"), (2, 2, "x"), (2, 2, "y"), (9, None, "x"), (9, None, "y")]


def test_a_section_may_hold_the_records_and_is_charged_only_for_what_is_read(tmp_path):
    data = '{"rows":[{"a":1}],"big":"' + "x" * 500 + '","n":"7"}'
    source = {"envelope": section("", n="int", big="int"), "options": {"record_path": "rows", "max_index_bytes": 50}}
    assert records(tmp_path, "json", data, {"n": "$doc.s.n"}, **source) == [{"n": 7}]
    assert "section `s`" in failure(tmp_path, "json", data, {"n": "$doc.s.big"}, **source)


def test_a_pointer_must_reach_an_object(tmp_path):
    source = {"envelope": section("/rows", n="int"), "record_path": "rows"}
    assert "not an object" in failure(tmp_path, "json", '{"rows":[]}', {"n": "$doc.s.n"}, **source)


def test_sections_of_ndjson_are_in_its_first_line(tmp_path):
    got = records(tmp_path, "json", '{"n":1}\n{"n":2}\n', {"first": "$doc.s.n"}, envelope=section("", n="int"))
    assert got == [{"first": 1}, {"first": 1}]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        *(({"record_path": path}, "E363") for path in ("", "a..b", "$.a", "/a")),
        *(({"envelope": section(pointer)}, "E222") for pointer in ("Head", "/a~2")),
        ({"envelope": {"sections": {"s": {"extract": {"segment": "ISA"}}}}}, "E357"),
        ({"loops": {"a": {}}}, "E380"),
        ({"split_to_rows": ["a", "a"]}, "E358"),
        ({"split_to_rows": ["a", "a.b"]}, "E358"),
        ({"split_to_rows": ["a.b", {"field": "a", "mode": "split"}]}, "E358"),
        ({"split_to_rows": ["a"], "schema": [{"name": "a", "type": "int", "multiple": True}]}, "E358"),
    ],
)
def test_bad_settings(source, code, tmp_path):
    with pytest.raises(ConfigError) as caught:
        reader_of(tmp_path, "json", **source)
    assert caught.value.code == code
