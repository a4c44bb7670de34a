"""What the planner saves on the way from segments to CSV changes neither bytes, counts nor errors."""

import random

import pytest
from formats.interchanges.samples import random_interchanges
from formats.messages.samples import hl7_message, lines, msh, records
from support import csv_rows, run_command, run_here, write_files, x12

from clinker import DataError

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
    output["options"] = {"delimiter": rng.choice(",,;*~|{\t\xa6")}
    if rng.random() < 0.7:
        output |= {"mapping": [name for part in parts for name in part], "include_unmapped": False}
    else:
        del statements[-3:]
    options = {"max_fields" if kind == "hl7" else "max_elements": width}
    source = {"name": "in", "type": kind, "glob": "in/*", "options": options}
    source["dlq_granularity"] = rng.choice(["record", "record", "grain"])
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
@pytest.mark.parametrize("seed", range(60))
def test_segments_are_written_alike_with_and_without_the_optimiser(tmp_path, kind, seed):
    rng = random.Random(seed)
    files, pipeline = {f"in/{name}": random_file(kind, rng) for name in ("a", "b,c")}, random_pipeline(kind, rng)
    expected = outcome(tmp_path / "plain", pipeline, files, optimise=False)
    assert not isinstance(expected, str)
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


def test_whole_segments_go_to_csv_unsplit(tmp_path):
    pipeline = "sources: [{name: in, format: x12, path: in.x12, options: {max_elements: 3}}]"
    write_files(tmp_path, {"p.yaml": pipeline, "in.x12": x12(1, ['N3*1 MAIN ST, "B"*2', "LX*1"], ["UNS"])})
    assert b"on unsplit segments" in run_command(tmp_path, "run", "p.yaml", "--explain").stdout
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
def test_a_bad_batch_after_loose_messages_condemns_them_too(tmp_path, fault, reading, shard_bytes):
    source = {"name": "in", "type": "hl7", "path": "in.hl7", "dlq_granularity": "grain", **reading}
    pipeline = {"sources": [source], "nodes": [to_csv("in.messages" if reading else "in")]}
    loose = lines(msh("M"), "OBX|1") * 100
    result = run_here(tmp_path, pipeline, {"in.hl7": loose + lines(*fault) + loose}, shard_bytes=shard_bytes)
    assert csv_rows(tmp_path / "out.csv") == []
    assert len(csv_rows(tmp_path / result.dead_letter_files[0])) == 1
