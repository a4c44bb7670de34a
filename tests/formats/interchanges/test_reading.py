"""Odd but readable interchanges, and what is said of those that are not."""

import codecs

import pytest
from formats.interchanges.samples import edifact, pipeline, read_records, read_rows, transform
from support import run_here, x12

from clinker.diagnostics import DataError

PLAIN = edifact("NAD+BY+Jo?'s")
CLAIMS = x12(1, ["CLM*A1*10"], ["CLM*A2*20"], ["CLM*A3*30"])


@pytest.mark.parametrize(
    "data",
    [
        "UNA:+.? '" + PLAIN,
        "UNA:+.?'\r\n" + PLAIN,
        "\n\n \ufeff" + PLAIN + "\x00\x00\x1a",
        PLAIN.replace("\n", "  \r\n\r\n\t"),
        PLAIN.rstrip("'\n"),
        PLAIN.replace("310304:0915", "310304+0915"),
        PLAIN.replace("UNT+3+1", "UNT+0003+01"),
        "UNA:+.? \n" + PLAIN.replace("?'", "'").replace("'\n", "\r\n"),
        PLAIN.encode("utf-16"),
    ],
)
def test_edifact_saved_another_way(data, tmp_path):
    assert read_records(tmp_path, "edifact", data) == [["UNH", "1", "ORDERS:D:96A:UN"], ["NAD", "BY", "Jo's"]]


def test_a_blank_release_character_releases_nothing(tmp_path):
    assert read_records(tmp_path, "edifact", edifact("FTX+a b?+c", una="UNA:+.  '"))[1] == ["FTX", "a b?", "c"]


def test_level_b_separators_need_no_una(tmp_path):
    data = edifact("FTX+a?+b", syntax="UNOB:1").translate(str.maketrans(":+'", "\x1f\x1d\x1c"))
    assert read_records(tmp_path, "edifact", data)[1] == ["FTX", "a?", "b"]


@pytest.mark.parametrize(
    ("syntax", "encoding", "name"),
    [
        ("UNOA", "utf-8", "Zoë"),
        ("unoc", "latin-1", "Zoë"),
        ("UNOC", "utf-8-sig", "Zoë"),
        ("UNOD", "iso8859-2", "Łódź"),
        ("UNOE", "iso8859-5", "Київ"),
        ("UNOF", "iso8859-7", "Αθήνα"),
        ("UNOW", "utf-8", "東京"),
        # In this encoding, these characters hold the bytes of `'`, `+` and `?`.
        ("UNOX", "iso2022_jp", "かЖたぇ"),
    ],
)
def test_character_sets(syntax, encoding, name, tmp_path, monkeypatch):
    monkeypatch.setattr("clinker.formats.edi.windows.DENSE_WINDOW_BYTES", 3)
    data = edifact(f"NAD+{name}", syntax=f"{syntax}:3").encode(encoding)
    assert read_records(tmp_path, "edifact", data)[1] == ["NAD", name]


def test_the_encoding_option_overrules_the_unb(tmp_path):
    data = edifact("NAD+Zoë").encode()
    assert read_records(tmp_path, "edifact", data, source={"options": {"encoding": "utf8"}})[1] == ["NAD", "Zoë"]


def test_edifact_groups_and_messages_are_sections(tmp_path):
    data = PLAIN.replace("UNH", "UNG+ORDERS+A+B+310304:0915+G?+1'UNH").replace("UNZ", "UNE+1+G?+1'UNZ")
    shown = transform("emit group = $doc.functional_group.e05\nemit kind = $doc.transaction_set.e02")
    rows = read_rows(tmp_path, "edifact", data, shown)
    assert [(row["group"], row["kind"]) for row in rows] == [("G+1", "ORDERS:D:96A:UN")] * 2


def test_elements_past_the_last_column_ride_along(tmp_path):
    rows = read_rows(tmp_path, "edifact", edifact("FTX+a+b++d?+"), source={"options": {"max_elements": 2}})
    assert rows[1]["e04"] == "d+"


def test_binary_payloads_keep_delimiters_and_line_breaks(tmp_path):
    data = x12(1, ["BIN*12*a*b~SE*1~\r\nc", "NTE*BIN", "BDS*B64*2*~~"]) * 2
    body = [["BIN", "12", "a*b~SE*1~\r\nc"], ["NTE", "BIN"], ["BDS", "B64", "2", "~~"]]
    assert read_records(tmp_path, "x12", data) == [["ST", "837", "0001"], *body] * 2


@pytest.mark.parametrize(
    ("kind", "data", "code", "words"),
    [
        ("edifact", PLAIN.replace("UNT+3", "UNT+4"), "E401", "segment 4: UNT gives the count '4'"),
        ("edifact", PLAIN.replace("UNZ+1+7", "UNZ+1+8"), "E401", "'8', but UNB has '7'"),
        ("edifact", PLAIN.replace("UNZ+1+7'", ""), "E400", "ends before the UNZ"),
        ("edifact", PLAIN.replace("UNH", "BGM+1'UNH"), "E400", "'BGM' stands outside any message"),
        ("edifact", "UNA:+.+ '" + PLAIN, "E400", "not distinct"),
        ("edifact", "UNA:+.", "E400", "whole UNB"),
        ("edifact", PLAIN.replace("+", "*"), "E400", "need a UNA"),
        ("edifact", CLAIMS, "E400", "type: x12"),
        ("edifact", edifact("NAD+Zoë", syntax="UNOA:3").encode("latin-1"), "E402", "byte 65 is not valid"),
        ("edifact", edifact(sender="Zoë", syntax="UNOY:3").encode("latin-1"), "E402", "byte 13 is not valid"),
        ("x12", CLAIMS.replace("SE*3*0003", "SE*9*0003"), "E401", "segment 11: SE gives the count '9'"),
        ("x12", CLAIMS.replace("GE*3", "GE*2"), "E401", "the functional group holds 3"),
        ("x12", CLAIMS.replace("ST*837*0003", "NTE~ST*837*0003"), "E400", "segment 9: the segment 'NTE'"),
        ("x12", CLAIMS[:-5], "E400", "ends before the IEA"),
        ("x12", x12(1, ["BIN*99*short"]), "E400", "after its 99 bytes"),
        ("x12", codecs.BOM_UTF8 + PLAIN.encode(), "E400", "type: edifact"),
    ],
)
def test_malformed_files_are_explained(kind, data, code, words, tmp_path):
    with pytest.raises(DataError) as caught:
        read_records(tmp_path, kind, data)
    assert caught.value.code == code
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("x12", x12(1, ["NTE*" + "a" * 5000])),
        ("x12", x12(1, ["BIN*5000*" + "~" * 5000])),
        ("edifact", edifact("FTX+" + "?'" * 2500)),
    ],
)
def test_the_segment_limit_refuses_and_can_be_raised(kind, data, tmp_path):
    with pytest.raises(DataError, match="max_segment_bytes") as caught:
        read_records(tmp_path, kind, data, source={"options": {"max_segment_bytes": 4000}})
    assert caught.value.code == "E403"
    assert len(read_records(tmp_path, kind, data, source={"options": {"max_segment_bytes": 6000}})) == 2


def test_x12_lines_filled_out_with_blanks(tmp_path):
    data = "".join(f"{segment:120}\r\n" for segment in CLAIMS.split("~\n"))
    assert read_records(tmp_path, "x12", data) == read_records(tmp_path, "x12", CLAIMS)


@pytest.mark.parametrize(
    ("sent", "option", "warns"), [("utf-8", None, True), ("latin-1", None, False), ("utf-8", "latin-1", False)]
)
def test_utf8_under_a_latin_label_is_not_garbled_in_silence(tmp_path, sent, option, warns):
    # The second interchange is honest UTF-8, and must not be held against the first.
    data = edifact("NAD+BY+Müller").encode(sent) + edifact("NAD+BY+Åsa", syntax="UNOY:3").encode()
    source = {"type": "edifact", "options": {"encoding": option} if option else {}}
    result = run_here(tmp_path, pipeline(source, {"type": "csv", "path": "out.csv"}), {"in.edi": data})
    assert ["declares iso8859-1 but looks like UTF-8" in warning for warning in result.warnings] == [True] * warns
