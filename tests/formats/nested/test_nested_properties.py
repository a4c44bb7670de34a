"""Seeded random JSON and XML: whole and streamed reads agree, and damage gives a clean read or a coded error."""

import json
import random
import tracemalloc
from xml.sax.saxutils import escape, quoteattr

import pytest
from formats.nested.readings import Reading, reader_of, spelled

from clinker.values import JsonNumber

TEXTS = ["", "a", 'q"},{"id":', "back\\", "é😀", "],[", " pad ", "1" * 30, "line\nbreak", "x" * 90, "]]>", "&<xmlns"]
NUMBERS = ["0", "-7", "1.50", "1e5", "-0.0000001", "2E-3", "12345678901234567890123", "true", "false", "null"]
SIZES = (3, 17, 61, 400)


def json_value(rng, depth):
    comma = rng.choice([",", ",", ", ", ",\n "])
    match rng.randrange(5 if depth else 3):
        case 0:
            return rng.choice(NUMBERS)
        case 1 | 2:
            return json.dumps(rng.choice(TEXTS), ensure_ascii=rng.random() < 0.5)
        case 3:
            return "[" + comma.join(json_value(rng, depth - 1) for _ in range(rng.randrange(5))) + "]"
    return "{" + comma.join(f'"{key}":{json_value(rng, depth - 1)}' for key in rng.sample("abcd", 3)) + "}"


def json_record(rng):
    return f'{{"id":{json_value(rng, 0)},"list":[{json_value(rng, 2)}]}}'


def json_file(rng):
    parts = [
        f'"rows":[{",".join(json_record(rng) for _ in range(rng.randrange(25)))}]',
        f'"feet":[{",".join(json_record(rng) for _ in range(9))}]',
        f'"other":{json_value(rng, 4)}',
    ]
    return ("{" + ",".join(rng.sample(parts, 3)) + "}").encode()


def ndjson_file(rng):
    return "".join(json_record(rng).replace("\n", "") + rng.choice(["\n", "\r\n"]) for _ in range(9)).encode()


def xml_text(rng):
    text = rng.choice(TEXTS)
    return rng.choice([escape(text), f"<![CDATA[{text.replace(']]>', '')}]]>", f"&#32;{escape(text)}<!--c-->z"])


def xml_record(rng, depth):
    attribute = rng.choice(["", "", f" k={quoteattr(rng.choice(TEXTS))}", *[' xmlns:n="u" n:k="1"'] * depth])
    inner = [
        f"<{name}>{xml_record(rng, depth - 1) if depth and rng.random() < 0.2 else xml_text(rng)}</{name}>"
        for name in rng.sample("abcd", rng.randrange(4))
    ]
    return f"<row{attribute}>{''.join(inner)}</row>" + rng.choice(["", "\n "])


def xml_file(rng):
    depth = rng.randrange(3)
    parts = [f"<{name}>{''.join(xml_record(rng, depth) for _ in range(6))}</{name}>" for name in ("b", "b", "other")]
    parts += [f'<foot n="{n}"><id>{xml_text(rng)}</id>{xml_record(rng, 1) * 2}</foot>' for n in range(2)]
    return f'<?xml version="1.0"?>\n<doc>{"".join(rng.sample(parts, 5))}</doc>'.encode()


def source(path, extract, fields):
    sections = {"foot": {"extract": extract, "fields": fields}}
    project = {f"c{index}": f"$doc.foot.`{field}`" for index, field in enumerate(fields)}
    return {"project": project, "record_path": path, "envelope": {"sections": sections}}


KINDS = {
    "json": ("json", json_file, source("rows", {"json_pointer": "/feet/6"}, {"id": "any", "list": "array"})),
    "ndjson": ("json", ndjson_file, {}),
    "xml": (
        "xml",
        xml_file,
        source("doc/b/row", {"xml_path": "/doc/foot"}, {"@n": "int", "id": "any", "row": "array"}),
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_chunks_of_any_size_give_what_the_whole_file_does(name, tmp_path):
    kind, make, settings = KINDS[name]
    reader, rng = reader_of(tmp_path, kind, **settings), random.Random(1)
    for _ in range(10):
        data = make(rng)
        whole = Reading(reader, data)
        assert whole.error is None
        for size in SIZES:
            assert Reading(reader, data, size).outcome == whole.outcome, (size, data)


def test_json_values_are_those_of_the_standard_library(tmp_path):
    reader, rng = reader_of(tmp_path, "json", record_path="rows"), random.Random(2)
    for _ in range(40):
        data = json_file(rng)
        wanted = list(map(spelled, json.loads(data, parse_float=JsonNumber)["rows"]))
        assert Reading(reader, data, rng.choice(SIZES[1:])).rows == wanted


@pytest.mark.parametrize("name", ["json", "xml"])
def test_a_file_cut_anywhere_is_an_error(name, tmp_path):
    kind, make, settings = KINDS[name]
    reader, rng = reader_of(tmp_path, kind, record_path=settings["record_path"]), random.Random(3)
    data = min((make(rng) for _ in range(9)), key=len)
    for end in range(1, len(data), len(data) // 300 + 1):
        error = Reading(reader, data[:end], rng.choice([None, 400])).error
        assert error and error.code in ("E400", "E402"), data[:end]


@pytest.mark.parametrize("name", KINDS)
def test_damage_gives_a_coded_error_or_the_same_read_at_any_size(name, tmp_path):
    kind, make, settings = KINDS[name]
    reader, rng = reader_of(tmp_path, kind, **settings), random.Random(4)
    for _ in range(200):
        data = bytearray(make(rng))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(2)] = bytes([rng.choice([rng.randrange(256), *b'"\\,:[]{}<>&/e'])])
        whole, streamed = Reading(reader, bytes(data)), Reading(reader, bytes(data), rng.choice(SIZES[2:]))
        assert streamed.outcome == whole.outcome, bytes(data)
        assert whole.error is None or whole.error.code in ("E400", "E402", "E403", "E405")


@pytest.mark.parametrize("sibling", ['"' + "x" * 20_000_000 + '"', "[" + '{"a":[1]},' * 100_000 + "0]"], ids=len)
def test_a_large_json_sibling_is_not_kept(sibling, tmp_path):
    reader = reader_of(tmp_path, "json", options={"record_path": "rows", "max_record_bytes": 1_000_000})
    data = f'{{"other":{sibling},"rows":[{{"id":1}}]}}'.encode()
    Reading(reader, b"{}", 1)  # Imports are not what is measured.
    tracemalloc.start()
    try:
        reading, (_, peak) = Reading(reader, data, 1 << 16), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert reading.rows == [[("id", "1")]]
    assert peak < 8_000_000


def test_the_xml_shortcuts_agree_with_the_general_walk(tmp_path):
    # Splitting on a field that no record has changes no row, but turns the shortcuts off.
    plain, general = (reader_of(tmp_path, "xml", record_path="doc/b/row", split_to_rows=s) for s in ([], ["absent"]))
    rng = random.Random(5)
    for _ in range(60):
        data = xml_file(rng)
        assert Reading(plain, data).rows == Reading(general, data).rows != []
