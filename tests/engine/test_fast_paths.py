"""The fast paths, from the readers' to the writers', change neither bytes, counts nor errors."""

import random

import pytest
from formats.interchanges.samples import random_interchanges
from formats.messages.samples import hl7_message, lines, msh, records
from support import csv_rows, run_command, run_here, write_files, x12

from clinker import DataError
from clinker.cxl.methods.conversions import to_decimals

DEAD_LETTERS = {"strategy": "continue", "dlq": {"path": "dead.csv"}}
TAGS = {"x12": ("CLM", "NTE", "ST"), "edifact": ("MOA", "FTX", "UNH"), "hl7": ("OBX", "NTE", "MSH")}
LEVEL_COLUMNS = {"x12": ["set_ref", "set_type"], "edifact": ["msg_ref", "msg_type"], "hl7": ["set_ref", "set_type"]}
AMOUNTS = "1|12.50|0.50|007|-0.00|-3.10|+4|5.|.5|1e3|1_000||1.2.3|1,5|1 | 1|x|NaN|1\u0663|\u0663".split("|")  # noqa: SIM905
AMOUNTS += ["9" * 18 + "." + "1" * 18, "9" * 19, "9" * 39, "1." + "3" * 45]


def random_file(kind, rng):
    if kind == "hl7":  # Sorted, to give runs of messages with the same delimiters.
        texts = [hl7_message(rng, f"M{number}")[0] for number in range(40)]
        return "".join(sorted(texts, key=lambda text: text[:8])).encode()
    return b"".join(sample.data for sample in random_interchanges(kind, rng, 8))


def random_format(rng):
    if rng.random() < 0.6:
        return {"options": {"delimiter": rng.choice(",,;*~|{\t\xa6")}, "escape_formulas": rng.random() < 0.4}
    nested = rng.choice([{"type": "xml"}, {"type": "json"}, {"type": "json", "options": {"format": "ndjson"}}])
    return nested | {"preserve_nulls": rng.random() < 0.3}


def random_pipeline(kind, rng):
    letter, width = "f" if kind == "hl7" else "e", rng.choice([3, 12, 12])
    one, other, header = TAGS[kind]
    statements = [
        rng.choice(
            [
                "",
                f'filter seg_id == "{one}"',
                f'filter seg_id == "{one}" or seg_id == "{other}" or seg_id == "{header}"',
                f'filter seg_id == "{one}" and {letter}01 != null',
                f'filter seg_id == "{one}*A" or seg_id == ""',
            ]
        ),
        "emit file = $source.file",
        f"emit head = $doc.transaction_set.{letter}02",
        """emit fixed = 'a,"b'""",
        f"emit copy = {letter}02",
        "emit at = row_index",
        rng.choice(["", f"emit n = 10 // ({letter}02.length() - 3)"]),
    ]
    statements.insert(1, rng.choice(["", "", "", f'emit {letter}03 = "x"', f"emit {letter}01 = {letter}02"]))
    values = [f"{letter}{position:02d}" for position in range(1, width + 1)]
    parts = rng.choice([[["seg_id"], values], [["seg_id"], values], [values, ["seg_id"]], [values]])
    if rng.random() < 0.6:
        parts = [[name] for name in ["seg_id", *rng.sample(values, rng.choice([3, width - 1, width]))]]
    others = ["file", "head", "fixed", *LEVEL_COLUMNS[kind], *rng.choice([[], [], [], ["copy"], ["at"]])]
    for name in rng.sample(others, rng.randrange(len(others))):
        parts.insert(rng.randrange(len(parts) + 1), [name])
    output = {"type": "csv", "path": rng.choice(["out/all.csv", "out/{source_file}.csv"])}
    output |= random_format(rng)
    if rng.random() < 0.7:
        output |= {"mapping": [name for part in parts for name in part], "include_unmapped": False}
    else:
        del statements[-3:]
    options = {"max_fields" if kind == "hl7" else "max_elements": width}
    source = {"name": "in", "type": kind, "glob": "in/*", "options": options}
    source["dlq_granularity"] = rng.choice(["record", "record", "message", "grain"])
    nodes = [{"transform": "changed", "input": "in", "cxl": "\n".join(statements)}]
    return {
        "error_handling": DEAD_LETTERS,
        "sources": [source],
        "nodes": [*nodes, {"type": "output", "name": "o", "input": "changed", "config": output}],
    }


def outcome(folder, pipeline, files, **settings):
    try:
        result = run_here(folder, pipeline, files, **settings)
    except DataError as error:
        return str(error)
    letters = [row | {"_cxl_dlq_timestamp": ""} for name in result.dead_letter_files for row in csv_rows(folder / name)]
    outputs = {name: (folder / name).read_bytes() for name in result.outputs}
    return result.documents, result.nodes, result.warnings, outputs, letters


@pytest.mark.parametrize("kind", TAGS)
@pytest.mark.parametrize("seed", range(80))
def test_segments_are_written_alike_with_and_without_the_optimiser(tmp_path, kind, seed):
    rng = random.Random(seed)
    files, pipeline = {f"in/{name}": random_file(kind, rng) for name in ("a", "b,c")}, random_pipeline(kind, rng)
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str) or "XML cannot hold" in expected
    assert outcome(tmp_path / "optimised", pipeline, files, shard_bytes=rng.choice([None, 700])) == expected


@pytest.mark.parametrize("kind", TAGS)
@pytest.mark.parametrize("seed", range(8))
def test_changed_elements_are_written_back_alike_with_and_without_the_optimiser(tmp_path, kind, seed):
    rng, letter = random.Random(seed), "f" if kind == "hl7" else "e"
    first, second = (f"{letter}{position:02d}" for position in rng.sample(range(1, 9), 2))
    cxl = f'emit {first} = if seg_id == "{TAGS[kind][0]}" then {second} else {first}'
    config = {"type": kind, "path": "out/{source_file}", "exclude": [f"{letter}{rng.randrange(17, 30)}"]}
    nodes = [{"transform": "changed", "input": "in", "cxl": cxl}, to_csv("changed", **config)]
    pipeline = {"sources": [{"name": "in", "type": kind, "glob": "in/*"}], "nodes": nodes}
    files = {"in/a": random_file(kind, rng)}
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str)
    assert outcome(tmp_path / "optimised", pipeline, files) == expected


@pytest.mark.parametrize("kind", ["x12", "edifact"])
@pytest.mark.parametrize("seed", range(12))
def test_a_few_first_elements_are_read_alike_with_and_without_the_optimiser(tmp_path, kind, seed):
    rng = random.Random(seed)
    wanted = " or ".join(f'seg_id == "{tag}"' for tag in rng.sample(TAGS[kind], rng.randint(1, 3)))
    cxl = f"filter {wanted}\n" + rng.choice(["", "filter e01 != null\n"]) + "emit at = row_index"
    columns = rng.sample(["seg_id", "at", "e01", "e02", "e03", "e05", "e09"], rng.randint(2, 5))
    output = to_csv("chosen", mapping=columns, include_unmapped=False, **random_format(rng))
    nodes = [{"transform": "chosen", "input": "in", "cxl": cxl}, output]
    pipeline = {"sources": [{"name": "in", "type": kind, "glob": "in/*"}], "nodes": nodes}
    files = {"in/a": random_file(kind, rng)}
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str) or "XML cannot hold" in expected
    assert outcome(tmp_path / "optimised", pipeline, files) == expected


def test_first_elements_of_short_nested_and_released_segments(tmp_path):
    body = ["MOA", "MOA+1", "MOA++2+3", "MOA:1:2+4+5", "MOAX+no+no", "MOA+6+7+?+8"]
    sets = [
        f"UNH+{n}+X'" + "'".join(own) + f"'UNT+{len(own) + 2}+{n}'" for n, own in enumerate([body, ["MOA+a?+b+?'"]])
    ]
    output = to_csv("chosen", mapping=["seg_id", "e01", "e02"], include_unmapped=False)
    nodes = [{"transform": "chosen", "input": "in", "cxl": 'filter seg_id == "MOA"'}, output]
    pipeline = {"sources": [{"name": "in", "type": "edifact", "path": "in.edi"}], "nodes": nodes}
    result = run_here(tmp_path, pipeline, {"in.edi": f"UNB+UNOC:3+A+B+260105:0930+1'{''.join(sets)}UNZ+2+1'"})
    rows = (tmp_path / result.outputs[0]).read_text().splitlines()
    assert rows == ["seg_id,e01,e02", "MOA,,", "MOA,1,", "MOA,,2", "MOA,4,5", "MOA,6,7", "MOA,a+b,'"]


def test_whole_segments_go_to_csv_without_a_loop(tmp_path):
    pipeline = "sources: [{name: in, format: x12, path: in.x12, options: {max_elements: 3}}]"
    write_files(tmp_path, {"p.yaml": pipeline, "in.x12": x12(1, ['N3*1 MAIN ST, "B"*2', "LX*1"], ["UNS"])})
    assert b" for index" not in run_command(tmp_path, "run", "p.yaml", "--explain", "code").stdout
    assert run_command(tmp_path, "run", "p.yaml").stdout.decode().splitlines() == [
        "seg_id,set_ref,set_type,e01,e02,e03",
        "ST,0001,837,837,0001,",
        'N3,0001,837,"1 MAIN ST, ""B""",2,',
        "LX,0001,837,1,,",
        "ST,0002,837,837,0002,",
        "UNS,0002,837,,,",
    ]


@pytest.mark.parametrize("amount", AMOUNTS)
@pytest.mark.parametrize(("declared", "cxl"), [("string", "emit n = n.to_decimal()"), ("decimal", "emit k = k")])
def test_a_decimal_that_stays_text_is_written_or_refused_as_a_parsed_one_is(tmp_path, amount, declared, cxl):
    schema = [{"name": "k", "type": "string"}, {"name": "n", "type": {"nullable": declared}}]
    output = {"type": "output", "name": "out", "input": "changed", "config": {"type": "csv", "path": "out.csv"}}
    pipeline = {
        "sources": [{"name": "in", "type": "csv", "path": "in.csv", "schema": schema}],
        "nodes": [{"transform": "changed", "input": "in", "cxl": cxl}, output],
    }
    files = {"in.csv": f'k,n\na,"{amount}"\n'}
    assert outcome(tmp_path, pipeline, files) == outcome(tmp_path, pipeline, files, optimise=False)


CONVERSIONS = [
    "emit a = e02.to_decimal()",
    "emit a = e02.to_decimal() * 2\nemit b = e01.split(':')[1].to_decimal()",
    "let parts = e01.split(':')\nlet text = parts[1]\nemit a = text.to_decimal()\nfilter a > 1",
    "emit a = e02.to_decimal()\nemit b = e03.to_int()\nemit c = a.to_string().to_decimal()",
    "filter e03 == '1'\nemit a = e02.to_decimal()",
]


@pytest.mark.parametrize("cxl", CONVERSIONS)
@pytest.mark.parametrize(
    "amount", ["-12.50", "0", "-0.01", "-0.0", "", "01", "1.", "x", "1e3", "1_0", "0." + "0" * 17 + "1"]
)
def test_decimals_converted_by_column_are_those_of_the_loop(tmp_path, cxl, amount):
    transform = {"transform": "changed", "input": "in", "cxl": 'filter seg_id == "SV1"\n' + cxl.replace("'", '"')}
    output = {"type": "output", "name": "out", "input": "changed", "config": {"type": "csv", "path": "out.csv"}}
    source = {"name": "in", "type": "x12", "path": "in.x12", "options": {"max_elements": 3}}
    pipeline = {"error_handling": DEAD_LETTERS, "sources": [source], "nodes": [transform, output]}
    files = {"in.x12": x12(1, ["SV1*A:2.0*3.10*1", f"SV1*A:{amount}*{amount}*2", "SV1*A", "SV1*A:7*7*x"])}
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str)
    assert outcome(tmp_path / "optimised", pipeline, files) == expected


@pytest.mark.parametrize(
    "strings", [["1", ""], ["1\n2"], ["1\n"], ["\u0663"], ["9" * 39], ["-INF", None], ["nan"], [" 1"]]
)
@pytest.mark.parametrize("as_text", [False, True])
def test_an_unusual_column_of_decimals_is_left_to_the_loop(strings, as_text):
    assert to_decimals(strings, as_text) is None


@pytest.mark.parametrize("other", ["", 'filter seg_id == "LX"', 'filter seg_id == "SV1"\nemit seg_id = e01'])
@pytest.mark.parametrize("second", ["a", "b"])
def test_a_tag_filter_below_a_merge_stays_unless_every_input_passes_it(tmp_path, other, second):
    sources = [{"name": name, "type": "x12", "path": "in.x12"} for name in sorted({"a", second})]
    nodes = [
        {"transform": "other", "input": second, "cxl": other or "emit e01 = e01"},
        {"type": "merge", "name": "both", "inputs": ["a", "other"]},
        {"transform": "kept", "input": "both", "cxl": 'filter seg_id == "SV1"'},
        {"type": "output", "name": "out", "input": "kept", "config": {"type": "csv", "path": "out.csv"}},
    ]
    pipeline, files = {"sources": sources, "nodes": nodes}, {"in.x12": x12(1, ["LX*1", "SV1*A", "SV1*SV1"])}
    assert outcome(tmp_path, pipeline, files)[3] == outcome(tmp_path, pipeline, files, optimise=False)[3]


@pytest.mark.parametrize("seed", range(20))
def test_loop_columns_that_stay_text_are_written_or_refused_as_parsed_ones_are(tmp_path, seed):
    rng = random.Random(seed)
    amounts, days = [*AMOUNTS, "1.0", "1.00"], ["20310304", "203103040915", "20310230", ""]
    segments = []
    for _ in range(40):
        segments += [f"CLM*A*{rng.choice(amounts)}", "LX*1"]
        segments += [f"SV1*{rng.choice(['1', '1.0', *amounts[:6]])}" for _ in range(rng.randrange(3))]
        segments += [f"DTP*472*D8*{rng.choice(days)}" for _ in range(rng.randrange(3))]
    line = {"amount": f"SV101 decimal{rng.choice(['', ' last', '?'])}", "served": "DTP[472]03 date"}
    loops = {"ST[837] as sets": {"CLM as claims": {"charge": "CLM02 decimal", "LX as lines": line}}}
    nodes = [
        {"transform": "claims", "input": "in.claims", "cxl": rng.choice(["emit twice = charge * 2", "emit n = 1"])},
        {"type": "output", "name": "one", "input": "claims", "config": {"type": "csv", "path": "claims.csv"}},
        {"type": "output", "name": "two", "input": "in.lines", "config": {"type": "csv", "path": "lines.csv"}},
    ]
    source = {"name": "in", "type": "x12", "path": "in.x12", "loops": loops}
    pipeline, files = (
        {"error_handling": DEAD_LETTERS, "sources": [source], "nodes": nodes},
        {"in.x12": x12(1, segments)},
    )
    assert outcome(tmp_path, pipeline, files) == outcome(tmp_path, pipeline, files, optimise=False)


TABLES = {
    "ST[837] as sets": {
        "batch": "BHT03",
        "HL[22]? as members": {
            "member": "NM109",
            "CLM as claims": {
                "claim": "CLM01",
                "charge": "CLM02 decimal",
                "notes": "NTE02 list",
                "each CAS over 02-04 as adjustments": {"reason": "CAS02", "amount": "CAS03 decimal"},
                "SBR": {"payer": "SBR01 first"},
                "LX as lines outer": {
                    "line": "LX01 int",
                    "code": "SV101-2",
                    "modifier": "SV101-3",
                    "served": "DTP[472]03 date",
                    "each CAS over 02-04 as adjustments": {"reason": "CAS02", "amount": "CAS03 decimal"},
                },
            },
        },
    }
}


def random_claims(rng):
    def text():
        return rng.choice(["A", "A", "B7", "", "x,y", 'say "z"', "=1+2", "-", "\xe9\\", "\x00", "\x01"])

    def adjustments():
        return [f"CAS*CO*{text()}*{rng.choice(AMOUNTS[:9])}**B*2" for _ in range(rng.choice([0, 0, 2]))]

    segments = [f"BHT*0019*00*{text()}"]
    for member in range(1, rng.choice([2, 3, 60])):
        segments += [f"HL*{member}**22", f"NM1*IL*1*******{text()}"] * (member > 1 or rng.random() < 0.7)
        segments += [f"CLM*{text()}*{rng.choice(AMOUNTS[:12])}", *[f"NTE*ADD*{text()}"] * rng.randrange(3)]
        segments += [*adjustments(), *[f"SBR*{text()}"] * rng.randrange(2)]
        for line in range(rng.randrange(4)):
            segments += [f"LX*0{line}", f"SV1*HC:{text()}:{text()}", "DTP*472*D8*20310304", *adjustments()]
    return segments


@pytest.mark.parametrize("seed", range(30))
def test_tables_that_share_their_parents_are_written_as_separate_rows_are(tmp_path, monkeypatch, seed):
    rng, nodes = random.Random(seed), []
    monkeypatch.setattr("clinker.formats.edi.loops.entries.EntryStore.batch_rows", rng.choice([8, 100, 2048]))
    monkeypatch.setattr("clinker.formats.edi.windows.DENSE_WINDOW_BYTES", rng.choice([300, 50_000]))
    for number, table in enumerate(rng.choices(["sets", "members", "claims", "lines", "adjustments"], k=5)):
        cxl = rng.choice(["emit at = row_index", "emit n = 1", "filter row_index % 3 != 0"])
        config = {"type": "csv", "path": f"out/{number}"} | random_format(rng)
        config |= {"type": "json"} if config["type"] == "xml" else {}
        nodes += [{"transform": f"t{number}", "input": f"in.{table}", "cxl": cxl}]
        nodes += [{"type": "output", "name": f"o{number}", "input": f"t{number}", "config": config}]
    source = {"name": "in", "type": "x12", "glob": "in/*", "loops": TABLES}
    source["dlq_granularity"] = rng.choice(["record", "record", "message", "grain"])
    pipeline = {"error_handling": DEAD_LETTERS, "sources": [source], "nodes": nodes}
    files = {f"in/{number}": x12(number, *(random_claims(rng) for _ in range(3))) for number in range(4)}
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str)
    assert outcome(tmp_path / "optimised", pipeline, files) == expected


@pytest.mark.parametrize("kind", ["json", "fixed_width", "parquet"])
@pytest.mark.parametrize(("unwritable", "unreadable"), [(3, 5), (5, 3), (3, 2900), (2900, 3), (2900, 2950)])
def test_the_earliest_row_stops_the_run_however_rows_are_batched(tmp_path, kind, unwritable, unreadable):
    rows = [f"{number},1.5" for number in range(1, 3001)]
    rows[unwritable - 1], rows[unreadable - 1] = "1,1e300", "x,1.5"
    schema = [{"name": "id", "type": "int"}, {"name": "n", "type": "float"}]
    columns = [{"name": "id", "type": "int", "width": 20}, {"name": "n", "type": "float", "width": 4}]
    columns *= kind == "fixed_width"
    cxl = {"json": "emit n = n * n", "fixed_width": "emit n = n", "parquet": "emit id = n.to_int()"}[kind]
    nodes = [{"transform": "changed", "input": "in", "cxl": cxl}, to_csv("changed", type=kind, schema=columns)]
    pipeline = {"sources": [{"name": "in", "type": "csv", "path": "in.csv", "schema": schema}], "nodes": nodes}
    files = {"in.csv": "\n".join(["id,n", *rows, ""])}
    (error,) = {outcome(tmp_path, pipeline, files, optimise=optimise) for optimise in (True, False)}
    assert error.startswith("error[E420]" if unwritable < unreadable else "error[E126]")


def to_csv(node, **config):
    return {"type": "output", "name": "out", "input": node, "config": {"type": "csv", "path": "out.csv", **config}}


def test_an_array_beside_whole_segments_is_joined(tmp_path):
    sections = {"isa": {"extract": {"segment": "ISA"}, "fields": {"e13": "string"}}}
    source = {"name": "in", "type": "x12", "path": "in.x12", "options": {"max_elements": 2}}
    nodes = [{"transform": "changed", "input": "in", "cxl": 'emit parts = $source.file.split(".")'}]
    pipeline = {
        "sources": [source | {"envelope": {"sections": sections}}],
        "nodes": [*nodes, to_csv("changed", reconstruct_envelope=True)],
    }
    run_here(tmp_path, pipeline, {"in.x12": x12(1, ["LX*1"])})
    assert (tmp_path / "out.csv").read_text().splitlines()[-1] == "LX,0001,837,1,,in;x12"


def test_small_messages_keep_their_positions_after_a_large_one(tmp_path):
    loops = {"MSH[ORU] as messages": {"OBX as results": {"n": "OBX-1 int"}}}
    nodes = [{"transform": "placed", "input": "in.results", "project": [{"n": "n"}, {"at": "row_index"}]}]
    pipeline = {
        "sources": [{"name": "in", "type": "hl7", "path": "in.hl7", "loops": loops}],
        "nodes": [*nodes, to_csv("placed")],
    }
    text = lines(msh("L"), *["OBX|1"] * 300) + lines(msh("S"), "NTE|1", "NTE|2", "OBX|7") * 9
    run_here(tmp_path, pipeline, {"in.hl7": text})
    assert csv_rows(tmp_path / "out.csv")[300:] == [{"n": "7", "at": "4"}] * 9


@pytest.mark.parametrize("padding", ["\x00", "\x1a", "\x0c"])
def test_padding_after_an_msh_is_no_part_of_its_last_field(tmp_path, padding):
    found = records(tmp_path, "hl7", lines(msh("M", rest=padding), "OBX|1") * 9, 'filter seg_id == "MSH"')
    assert [record["f11"] for record in found] == ["2.5"] * 9


@pytest.mark.parametrize("shard_bytes", [None, 1000])
@pytest.mark.parametrize("reading", [{}, {"loops": {"MSH[ORU] as messages": {"id": "MSH-10"}}}])
@pytest.mark.parametrize("fault", [["BTS|1"], ["BHS|^~\\&", msh("B"), "BTS|2"], ["FHS|^~\\&"]])
def test_a_bad_batch_after_loose_messages_rejects_them_too(tmp_path, fault, reading, shard_bytes):
    source = {"name": "in", "type": "hl7", "path": "in.hl7", "dlq_granularity": "grain", **reading}
    pipeline = {"sources": [source], "nodes": [to_csv("in.messages" if reading else "in")]}
    loose = lines(msh("M"), "OBX|1") * 100
    result = run_here(tmp_path, pipeline, {"in.hl7": loose + lines(*fault) + loose}, shard_bytes=shard_bytes)
    assert csv_rows(tmp_path / "out.csv") == []
    assert len(csv_rows(tmp_path / result.dead_letter_files[0])) == 1
