"""The exact bytes of JSON and XML outputs."""

import pytest
from formats.nested.readings import pipeline
from support import run_here

from clinker.diagnostics import ClinkerError

NDJSON = {"type": "json", "options": {"format": "ndjson"}}
XML = {"type": "xml", "options": {"root_element": "d", "record_element": "r"}}


def written(folder, output, data="{}", project=None, source=None):
    run_here(folder, pipeline("json", source, output, project), {"in.dat": data})
    return (folder / "out.dat").read_bytes().decode()


def test_json_scalars(tmp_path):
    project = {
        "a": "3.0",
        "b": "[1.0 / 100000, 1.0 / 1000000, 100000000.0 * 100000000]",
        "c": '"0.00000010".to_decimal()',
        "d": '"2026-03-02T09:15:00.250".to_datetime()',
        "e": "null",
    }
    wanted = '{"a":3.0,"b":[0.00001,1e-6,1e+16],"c":"0.00000010","d":"2026-03-02T09:15:00.250"'
    assert written(tmp_path, NDJSON, project=project) == wanted + "}\n"
    assert written(tmp_path, NDJSON | {"preserve_nulls": True}, project=project) == wanted + ',"e":null}\n'


def test_names_nest_where_their_first_member_stands(tmp_path):
    project = {"a.x": "null", "b\\.c": "1", "a.y": "2", "n.n": "null", 'q"': "m"}
    got = written(tmp_path, NDJSON, '{"m":{"k.k":null,"\\\\@x":1}}', project)
    assert got == '{"a":{"y":2},"b.c":1,"q\\"":{"k.k":null,"@x":1}}\n'


def test_a_null_field_gives_way_to_a_group(tmp_path):
    source = {"schema": [{"name": "a.b", "type": {"nullable": "int"}}]}
    got = written(tmp_path, NDJSON | {"preserve_nulls": True}, '[{"a":null},{"a":{"b":1}}]', source=source)
    assert got == '{"a":{"b":null}}\n{"a":{"b":1}}\n'


def test_pretty(tmp_path):
    got = written(tmp_path, {"type": "json", "options": {"pretty": True}}, '[{"a":[1.50]},{}]')
    assert got == '[\n{\n  "a": [\n    1.50\n  ]\n},\n{}\n]\n'
    assert (
        written(tmp_path, {"type": "json", "options": {"pretty": True, "format": "ndjson"}}, '{"a":1}') == '{"a":1}\n'
    )


@pytest.mark.parametrize(
    ("output", "wanted"),
    [
        (
            {"type": "json"},
            '[\n{"header":{"a":{"b":1},"c":null},"body":[{"q":5},{"q":7}],"footer":{"t":12,"n":2}}\n]\n',
        ),
        (NDJSON, '{"header":{"a":{"b":1},"c":null},"body":[{"q":5},{"q":7}],"footer":{"t":12,"n":2}}\n'),
        (
            XML,
            "<d><Document><header><a><b>1</b></a></header><r><q>5</q></r><r><q>7</q></r>"
            "<footer><t>12</t><n>2</n></footer></Document></d>",
        ),
    ],
)
def test_frames(output, wanted, tmp_path):
    declared = {
        "top": {"extract": {"json_pointer": "/top"}, "fields": {"a.b": "int", "c": "int"}},
        "tail": {"extract": {"json_pointer": "/tail"}, "fields": {"t": "int"}},
    }
    source = {"record_path": "rows", "envelope": {"sections": declared}}
    framing = {"header_from_doc": "top", "footer_from_doc": "tail", "footer_record_count_field": "n"}
    output = output | {"reconstruct_envelope": True, "options": output.get("options", {}) | {"envelope": framing}}
    data = '{"top":{"a.b":1},"rows":[{"q":5},{"q":7}],"tail":{"t":12}}'
    assert written(tmp_path, output, data, source=source) == wanted
    framing["footer_record_count_field"] = "t"
    with pytest.raises(ClinkerError, match="twice"):
        written(tmp_path, output, data, source=source)


@pytest.mark.parametrize("project", [None, {name: name for name in "abcd"}], ids=["extras", "columns"])
def test_xml_text(project, tmp_path):
    source = project and {"schema": [{"name": name, "type": {"nullable": "string"}} for name in "abcd"]}
    data = '{"a":"<&\'\\">\\r\\n","b":"","c":null,"d":"x"}'
    start = "<d><r><a>&lt;&amp;&apos;&quot;&gt;&#13;\n</a><b/>"
    assert written(tmp_path, XML, data, project, source) == f"{start}<d>x</d></r></d>"
    assert written(tmp_path, XML | {"preserve_nulls": True}, data, project, source) == f"{start}<c/><d>x</d></r></d>"


def test_xml_structure(tmp_path):
    project = {"a": "1", "a.@u": '"\\t"', "g.@k": "2", "h.@k": "null", "l": "l", "w": "3", "e": "[]", "@id": "4"}
    output = XML | {"join_values": [{"field": "w", "repeat_as": "i", "wrap_in": "ws"}, {"field": "e", "wrap_in": "es"}]}
    got = written(tmp_path, output, '{"l":[{"@k":1,"#text":"t","c":[1,2]},null]}', project)
    assert got == '<d><r id="4"><a u="&#9;">1</a><g k="2"/><l k="1">t<c>1</c><c>2</c></l><l/><ws><i>3</i></ws></r></d>'
    assert written(tmp_path, XML) == "<d><r></r></d>"


def test_xml_reads_back_as_it_was_written(tmp_path):
    data = '<d><r id="1"><amt ccy="EUR">5.00</amt><to><name>é</name></to></r></d>'
    run_here(tmp_path, pipeline("xml", {"record_path": "d/r"}, XML), {"in.dat": data})
    assert (tmp_path / "out.dat").read_text(encoding="utf-8") == data


@pytest.mark.parametrize(
    ("output", "data", "words"),
    [
        (XML, '{"a b":1}', "not a valid XML name"),
        (XML, '{"a":"\\u0001"}', "U\\+0001"),
        (XML, '{"a":[[1]]}', "array directly inside"),
        (XML, '{"@a":[1]}', "cannot be an array"),
        (NDJSON, '{"a":1,"a.b":2}', "another field has taken"),
        (NDJSON, '{"a\\\\b":1}', "backslash"),
        (NDJSON, '{"' + "a." * 64 + 'a":1}', "64 levels"),
    ],
)
def test_values_that_cannot_be_written(output, data, words, tmp_path):
    with pytest.raises(ClinkerError, match=words) as caught:
        written(tmp_path, output, data)
    assert caught.value.code == "E420"


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ({"type": "xml", "options": {"root_element": "1"}}, "E005"),
        (XML | {"mapping": [{"a b": "a"}]}, "E005"),
        (NDJSON | {"mapping": ["a", {"a.b": "a"}]}, "E005"),
        (XML | {"join_values": [{"field": "a", "delimiter": "|"}]}, "E362"),
        (XML | {"join_values": [{"field": "a", "wrap_in": "<"}]}, "E362"),
        (NDJSON | {"join_values": ["a"]}, "E362"),
    ],
)
def test_bad_settings(output, code, tmp_path):
    with pytest.raises(ClinkerError) as caught:
        written(tmp_path, output)
    assert caught.value.code == code
