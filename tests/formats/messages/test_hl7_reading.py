import gzip
import re
import tracemalloc

import pytest
from formats.messages.samples import lines, msh, records, run_chain, source, transform
from support import csv_rows, run_here

from clinker import ConfigError, DataError

MESSAGES = [[msh(f"M{n}"), f"PID|{n}||Zoë", "OBX|1|TX|||last "] for n in range(1, 6)]
CLEAN = "".join(lines(*message) for message in MESSAGES)

SAVED_OTHERWISE = {
    "lf": CLEAN.replace("\r", "\n"),
    "crlf": CLEAN.replace("\r", "\r\n"),
    "cr cr lf": CLEAN.replace("\r", "\r\r\n"),
    "mixed": CLEAN.replace("\rOBX", "\nOBX"),
    "blank lines": CLEAN.replace("\r", "\r \r"),
    "indented": CLEAN.replace("\r", "\r  "),
    "unterminated": CLEAN[:-1],
    "padded": f"\r\n{CLEAN}\x00\x00\x1a",
    "mllp": "".join(f"\x0b{lines(*message)}\x1c\r" for message in MESSAGES),
    "mllp without line ends": "".join(f"\x0b{lines(*message)[:-1]}\x1c" for message in MESSAGES),
    "joined files with marks": "".join(f"\ufeff{lines(*message)[:-1]}" for message in MESSAGES),
    "after a mime header": f"MIME-Version: 1.0\r\nContent-Type: x-application/hl7-v2+er7\r\n\r\n{CLEAN}",
    "continued": CLEAN.replace("|||last ", "|\rADD|||la\rADD|st "),
    "continued on indented lines": CLEAN.replace("Zoë", "Z\r\r  ADD|oë").replace("\r", "\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "batch": f"FHS|^~\\&\rBHS|^~\\&\r{CLEAN}BTS|005\rFTS|1",
    "batch without counts": f"BHS|^~\\&\r{CLEAN}BTS\rFTS|",
    "joined batch files": "".join(lines("FHS|^~\\&", "BHS|^~\\&", *each, "BTS|1", "FTS|1") for each in MESSAGES),
    "a batch after loose messages": lines(*MESSAGES[0], "BHS|^~\\&", *sum(MESSAGES[1:], []), "BTS|4"),  # noqa: RUF017
}


@pytest.mark.parametrize("shard_bytes", [None, 40])
@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_saved_another_way_reads_like_the_clean_one(tmp_path, form, shard_bytes):
    cxl = "emit at = $source.row" if shard_bytes is None else "emit at = row_index"
    assert records(tmp_path, "hl7", SAVED_OTHERWISE[form], cxl, shard_bytes) == records(tmp_path, "hl7", CLEAN, cxl)


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        ("ISA*00*", "E400", "type: x12"),
        ("PID|1\r", "E400", "expected an MSH"),
        (CLEAN.encode("cp037"), "E402", "EBCDIC"),
        (CLEAN.encode("utf-16-le"), "E402", "UTF-16"),
        (CLEAN.encode("utf-16-be"), "E402", "UTF-16"),
        ("Content-Transfer-Encoding: base64\n\nTVNIfF5+XCY=", "E400", "base64"),
        (lines(msh(1), "PID|1", "ADD|2", "|x"), "E400", "segment 3 of the message"),
        ("MSH|^^\\&|A\r", "E400", "distinct delimiters"),
        (CLEAN + "MSH|^", "E400", "distinct delimiters"),
        (lines(msh(1), "PID|1", "|x"), "E400", "segment 3 of the message at byte 0: the line"),
        (lines(msh(1), "NTE|1||one", "two", end="\n"), "E400", "'two'"),
        (CLEAN[:-4] + CLEAN, "E400", "middle of a segment"),
        (f"\x0b{lines(msh(1), 'OBX|1|NM|||14')}", "E400", "MLLP frame"),
        (f"BHS|^~\\&\r{CLEAN}", "E400", "before the BTS"),
        (f"FHS|^~\\&\r{CLEAN}", "E400", "before the FTS"),
        (f"{CLEAN}BTS|5", "E400", "closes no batch"),
        (f"BHS|^~\\&\r{CLEAN}BHS|^~\\&", "E400", "has no BTS"),
        (f"BHS|^~\\&\r{CLEAN}BTS|5\rPID|1", "E400", "expected an MSH"),
        (f"BHS|^~\\&\r{CLEAN}BTS|4", "E401", "BTS gives the count '4', but the batch holds 5"),
        (CLEAN.encode("latin-1"), "E402", f"byte {CLEAN.index('ë')} is not valid utf-8"),
        (lines(msh(1), "OBX|" + "x" * 5000, "NTE|1"), "E403", "max_segment_bytes"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, data, code, words):
    with pytest.raises(DataError) as caught:
        records(tmp_path, "hl7", data, options={"max_segment_bytes": 2000})
    assert caught.value.code == code
    assert words in str(caught.value)


def test_a_wrong_count_can_be_a_warning(tmp_path):
    assert len(records(tmp_path, "hl7", f"BHS|^~\\&\r{CLEAN}BTS|4", options={"check_trailers": "warn"})) == 15


@pytest.mark.parametrize(
    ("wire", "value"),
    [
        (r"a\F\b\S\c\T\d\R\e\E\f", "a|b^c&d~e\\f"),
        (r"\XC3A9\ \XC3\\XA9\ \XFF\ \X4\ ", "é é \ufffd \\X4\\ "),
        (r"\H\S\N\ \.br\T\.br\ ", r"\H\S\N\ \.br\T\.br\ "),
        (r"2\3 \F\ ", "2\\3 | "),
        ("one\ntwo", "one\ntwo"),
    ],
)
def test_escapes(tmp_path, wire, value):
    assert records(tmp_path, "hl7", lines(msh(1), f"NTE|{wire}"))[1]["f01"] == value


def test_each_message_has_its_own_delimiters_and_character_set(tmp_path):
    latin = lines(msh(1, rest="||||||8859/1"), "PID|Zoë\\XE9\\").encode("latin-1")
    others = lines(msh(2), "PID|Zoë", msh(3, "^~`&").replace("|", "#"), "PID#a|b`F`\\", msh(4, "^\\&"), "PID|~\\T\\")
    found = records(tmp_path, "hl7", (latin + others.encode()) * 3, 'filter seg_id == "PID"')
    assert [record["f01"] for record in found] == ["Zoëé", "Zoë", "a|b#\\", "~&"] * 3


def test_a_split_can_be_kept_to_one_segment(tmp_path):
    data = lines(msh(1), "PID|1||a&b^c\\S\\d^^", "OBX|1|NM|x^y^z^w")
    splits = [{"field": "f03", "components": 2, "subcomponents": 2, "segment": "PID"}]
    _, patient, result = records(tmp_path, "hl7", data, options={"split_fields": splits})
    assert {name: value for name, value in patient.items() if name.startswith("f03")} == {
        "f03_c1_s1": "a",
        "f03_c1_s2": "b",
        "f03_c2_s1": "c^d",
    }
    assert result["f03"] == "x^y^z^w"


def test_a_value_that_a_split_has_no_column_for_is_an_error_even_if_filtered_out(tmp_path):
    options = {"split_fields": [{"field": "f03", "components": 2}]}
    with pytest.raises(DataError, match="component 3"):
        records(tmp_path, "hl7", lines(msh(1), "OBX|1|NM|x^y^z"), 'filter seg_id == "PID"', options=options)


@pytest.mark.parametrize("fields", [["g1"], ["f65"], ["f03", "f3"]])
def test_a_bad_split_does_not_compile(tmp_path, fields):
    with pytest.raises(ConfigError, match="split_fields"):
        records(tmp_path, "hl7", CLEAN, options={"split_fields": [{"field": name, "components": 2} for name in fields]})


def test_fields_past_the_last_column_ride_along(tmp_path):
    assert records(tmp_path, "hl7", lines(msh(1), "PID|1|2|3"), options={"max_fields": 2})[1]["f03"] == "3"


def test_a_segment_can_hold_a_whole_document(tmp_path):
    data = gzip.compress(lines(msh(1), f"OBX|1|ED|||{'Q' * 20_000_000}", msh(2), "OBX|1|ST|||Q").encode(), 1)
    nodes = [source("hl7", path="in.gz"), transform('filter seg_id == "OBX"\nemit size = f05.length()')]
    output = run_chain(
        tmp_path, {"in.gz": data}, nodes, {"type": "csv", "mapping": ["size"], "include_unmapped": False}
    )
    assert output == b"size\n20000000\n1\n"


def test_one_huge_message_is_not_held(tmp_path):
    (tmp_path / "input").write_text(lines(msh(1)) + lines(f"OBX|1|TX|||{'x' * 200}") * 100_000 + "NTE|1", newline="")
    tracemalloc.start()
    try:
        found = records(tmp_path, "hl7", {}, 'filter seg_id == "NTE"\nemit at = row_index')
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found[0]["at"] == 100_002
    assert peak < 12_000_000


@pytest.mark.parametrize("bad", [lines(msh(0), "|no tag"), lines(msh(0).replace("MSH", "MXH"), "OBX|1")])
def test_grain_copies_a_bad_message_but_a_wrong_count_condemns_the_file(tmp_path, bad):
    files = {"a.hl7": f"BHS|^~\\&\r{CLEAN}{bad}{CLEAN}BTS|11", "b.hl7": f"BHS|^~\\&\r{CLEAN}BTS|6"}
    feed = {"type": "source", "name": "feed", "config": {"type": "hl7", "glob": "*.hl7", "dlq_granularity": "grain"}}
    out = {"type": "output", "name": "out", "input": "feed", "config": {"type": "csv", "path": "out.csv"}}
    run_here(tmp_path, {"pipeline": {"name": "test"}, "nodes": [feed, out]}, files)
    assert len(csv_rows(tmp_path / "out.csv")) == 30
    copies = [(tmp_path / row["_cxl_dlq_copy"]).read_bytes().decode() for row in csv_rows(tmp_path / "test.dlq.csv")]
    assert copies == [bad, files["b.hl7"]]


@pytest.mark.parametrize(("sent", "warns"), [("utf-8", True), ("latin-1", False)])
def test_utf8_under_a_latin_label_is_not_garbled_in_silence(tmp_path, sent, warns):
    names = ["Ng"] * 9 + ["Müller"] + ["Ng"] * 9
    data = "".join(lines(msh(1, rest="||||||8859/1"), f"PID|1||{name}") for name in names).encode(sent)
    output = {"type": "output", "name": "out", "input": "feed", "config": {"type": "csv", "path": "out.csv"}}
    result = run_here(tmp_path, {"nodes": [source("hl7"), output]}, {"input": data})
    assert ["looks like UTF-8" in warning for warning in result.warnings] == [True] * warns


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize("chunk_bytes", [1, 23, 64, 1 << 20])
def test_an_addendum_joins_its_segment_wherever_a_window_ends(tmp_path, monkeypatch, chunk_bytes, end):
    monkeypatch.setattr("clinker.formats.searching.CHUNK_BYTES", chunk_bytes)
    segments = [line for n in range(20) for line in ("NTE|1", *["ADD|23"] * n)]
    found = records(tmp_path, "hl7", lines(msh(1), *segments, end=end) * 3)
    assert [record["f01"] for record in found] == ["^~\\&", *("1" + "23" * n for n in range(20))] * 3


def test_a_segment_divided_between_messages_is_kept_in_parts_with_a_warning(tmp_path):
    data = lines(msh(1), "OBX|1|NM|||1", "ADD", "DSC|7", msh(2), "ADD|45")
    assert [record["seg_id"] for record in records(tmp_path, "hl7", data)] == ["MSH", "OBX", "ADD", "DSC", "MSH", "ADD"]
    out = {"type": "output", "name": "out", "input": "feed", "config": {"type": "csv", "path": "out.csv"}}
    assert [
        re.search(r"W\d+", warning)[0] for warning in run_here(tmp_path, {"nodes": [source("hl7"), out]}).warnings
    ] == ["W406"]


def test_a_schemas_times_take_the_offset_of_their_msh(tmp_path):
    data = "".join(
        lines(msh(1).replace("20310304", f"203103040915{zone}"), "EVN||203103040800")
        for zone in ("-0500", "-0500", "-0500", "", "+0100")
    )
    split = {"split_fields": [{"segment": "EVN", "field": "f02", "components": 1}]}
    schema = [{"name": "at", "source_name": "f02_c1", "type": {"nullable": "date_time"}}]
    found = records(tmp_path, "hl7", data, "filter at != null", schema=schema, options=split)
    assert [record["at"][11:13] for record in found] == ["13", "13", "13", "08", "07"]


@pytest.mark.parametrize("kind", ["hl7", "x12"])
def test_a_source_of_segments_cannot_be_sorted(tmp_path, kind):
    with pytest.raises(ConfigError, match=f"a {kind} source cannot be sorted") as caught:
        records(tmp_path, kind, "", sort_order=["seg_id"])
    assert caught.value.code == "E366"
