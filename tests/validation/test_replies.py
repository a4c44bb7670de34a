"""What acknowledgements say, to whom, and under which numbers."""

import sqlite3
from contextlib import closing

import pytest
from validation.messages import CLAIM, GUIDES, INVOIC, ORDER, RESULT, findings, x12

from clinker import ClinkerError
from clinker.storage.state.counters import Counters, Draw
from clinker.storage.state.folder import SqliteConnection


def reply_to(folder, kind, text, end="~", **config):
    """Its segments, or None."""
    replies = findings(folder, kind, text, **config)[1]
    return "".join(reply["text"] for reply in replies).split(end)[:-1] or None


def test_a_999_names_each_fault_and_its_claim(tmp_path):
    spoiled = CLAIM.replace("*11:B:1*Y", "*11:Q:1*a~b".replace("~", "^")).replace("N3*1 MAIN ST\n", "")
    isa, gs, *rest = reply_to(tmp_path, "x12", x12(CLAIM, spoiled, control=7))
    assert isa.startswith(f"ISA*00*{'':10}*00*{'':10}*01*{'PLAN':15}*ZZ*{'CLINIC':15}*")
    assert isa.endswith("*^*00501*000000001*0*T*:")
    assert (gs[:18], gs[-17:]) == ("GS*FA*CLAIMS*DESK*", "*1*X*005010X231A1")
    assert rest == [
        "ST*999*0001*005010X231A1", "AK1*HC*7*005010X222A1", "AK2*837*0001*005010X222A1", "IK5*A",
        "AK2*837*0002*005010X222A1", "IK3*N3*8*2010*3", "IK3*CLM*17*2300*8", "CTX*CLM01:A1", "IK4*5:2*1332*7*Q",
        "IK4*6*1073*12", "IK5*R*5", "AK9*P*2*2*1", "SE*13*0001", "GE*1*1", "IEA*1*000000001",
    ]  # fmt: skip


def test_a_997_is_in_the_version_of_its_input_and_has_only_its_own_codes(tmp_path):
    text = x12(ORDER.replace("1.25**", "1.25*PE*"), kind="850", group="PO", version="004010VICS").replace("*", "|")
    isa, gs, *rest = reply_to(tmp_path, "x12", text, guides=GUIDES)
    assert ("|U|00401|" in isa, gs.endswith("|X|004010")) == (True, True)
    assert rest[:7] == [
        "ST|997|0001",
        "AK1|PO|1",
        "AK2|850|0001",
        "AK3|PO1|7||8",
        "AK4|5||10|PE",
        "AK5|R|5",
        "AK9|R|1|1|0",
    ]


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("*0*T*:", "*1*T*:", ["TA1*000000007*310304*0915*A*000", "GS"]),
        ("IEA*1*000000007", "IEA*1*000000008", ["TA1*000000007*310304*0915*R*001", "IE"]),
        ("*0*T*:~", "", ["TA1*000000007*310304*0915*R*022", "IE"]),
    ],
)
def test_a_ta1_stands_before_any_group(old, new, wanted, tmp_path):
    _, ta1, following, *_ = reply_to(tmp_path, "x12", x12(CLAIM, control=7).replace(old, new))
    assert [ta1, following[:2]] == wanted


def test_a_repeated_control_number_rejects_the_later_set(tmp_path):
    assert "IK5*R*23" in reply_to(tmp_path, "x12", x12(CLAIM, CLAIM).replace("*0002", "*0001"))


@pytest.mark.parametrize(
    ("syntax", "release", "day"), [("UNOC:3", "D:3", 6), ("UNOC:4", "4:1", 8), ("UNOB:2", "2:2", 6)]
)
def test_a_contrl_is_in_the_syntax_of_its_input(syntax, release, day, tmp_path):
    text = INVOIC.replace("UNOC:3+SELLER", f"{syntax}+A?+B").replace("BGM+380", "BGM+382")
    _, unb, *rest = reply_to(tmp_path, "edifact", text, "'", guides=GUIDES)
    assert unb.startswith(f"UNB+{syntax}+BUYER:14+A?+B:14+")
    assert len(unb.split("+")[-2]) == day + len(":0915")
    assert rest == [
        f"UNH+1+CONTRL:{release}:UN", "UCI+7+A?+B:14+BUYER:14+7", "UCM+M1+INVOIC:D:96A:UN+4", "UCS+2", "UCD+12+2:1",
        "UNT+6+1", "UNZ+1+1",
    ]  # fmt: skip


def test_a_contrl_keeps_a_name_whole_and_places_a_missing_segment_after_the_one_before(tmp_path):
    assert "+BUYER:14+Seller:14+" in reply_to(tmp_path, "edifact", INVOIC.replace("C:3+SELLER", "A:3+Seller"), "'")[1]
    assert "UCS+2+13" in reply_to(tmp_path, "edifact", INVOIC.replace("DTM+137:20310304:102'", ""), "'", guides=GUIDES)


def test_an_empty_batch_is_valid_and_has_no_reply(tmp_path):
    assert findings(tmp_path, "hl7", "BHS|^~\\&|LAB\rBTS|0\r") == ([], [])


def test_an_ack_echoes_its_message_and_places_each_error(tmp_path):
    text = RESULT.replace("2.5.1", "2.5.1||||||UNICODE UTF-8|||LRI^X").replace("b||||||F", "b")
    msh, msa, err = reply_to(tmp_path, "hl7", text, "\r", guides=GUIDES)
    fields = msh.split("|")
    assert fields[2:6] + fields[8:] == [
        "EHR",
        "WARD",
        "LAB",
        "SITE",
        "ACK^R01^ACK",
        "1",
        "P",
        "2.5.1",
        "",
        "",
        "",
        "",
        "",
        "UNICODE UTF-8",
        "",
        "",
        "LRI^X",
    ]
    assert msa == "MSA|AE|C1"
    assert err == "ERR||OBX^2^11|101^Required field missing^HL70357|E||||OBX-11 is required, and is empty"


def test_an_old_ack_has_the_old_forms(tmp_path):
    msh, msa, err = reply_to(tmp_path, "hl7", RESULT.replace("2.5.1", "2.3"), "\r", guides=GUIDES)
    assert (msh.split("|")[8], msa, err) == ("ACK^R01", "MSA|AR|C1", "ERR|MSH^1^12^103&Table value not found&HL70357")


@pytest.mark.parametrize(
    ("asked", "good", "bad"),
    [("", "AA", "AE"), ("AL", "CA", "CE"), ("ER", None, "CE"), ("SU", "CA", None), ("NE", None, None)],
)
def test_msh_15_says_which_messages_are_answered(asked, good, bad, tmp_path):
    text = RESULT.replace("2.5.1", f"2.5.1|||{asked}")
    replies = [reply_to(tmp_path, "hl7", each, "\r", guides=GUIDES) for each in (text, text.replace("DOE", ""))]
    assert [reply and reply[1][4:6] for reply in replies] == [good, bad]


def test_a_long_reply_comes_in_several_rows_and_stays_whole(tmp_path, monkeypatch):
    whole = reply_to(tmp_path, "x12", x12(*[CLAIM] * 9))
    monkeypatch.setattr("clinker.formats.edi.validation.replies.answering._SEGMENTS_IN_A_ROW", 4)
    assert len(findings(tmp_path, "x12", x12(*[CLAIM] * 9))[1]) == 7
    assert reply_to(tmp_path, "x12", x12(*[CLAIM] * 9)) == whole


def test_numbers_go_on_for_each_partner_and_the_same_file_gets_the_same_reply(tmp_path):
    texts = [
        x12(CLAIM, control=5),
        x12(CLAIM, control=6),
        x12(CLAIM).replace("CLINIC  ", "HOSPICE "),
        x12(CLAIM, control=5),
    ]
    replies = [findings(tmp_path, "x12", text)[1][0] for text in texts]
    assert [(each["partner"], each["control"]) for each in replies] == [
        ("CLINIC", 1),
        ("CLINIC", 2),
        ("HOSPICE", 1),
        ("CLINIC", 1),
    ]
    assert replies[0] == replies[3]


def test_a_reply_that_names_another_claim_has_another_number(tmp_path):
    texts = [x12(CLAIM.replace("A1*30.50", f"{claim}*X")) for claim in ("A1", "A2")]
    assert [findings(tmp_path, "x12", text)[1][0]["control"] for text in texts] == [1, 2]


def test_a_counter_starts_and_wraps_where_it_is_told():
    with closing(SqliteConnection(":memory:", "memory")) as connection:
        draws = [Draw("a", "", size=size, start=7, wrap=10) for size in (1, 2, 2, 1)]
        assert [drawn.number for draw in draws for drawn in Counters(connection, "").draw([draw])] == [7, 8, 7, 9]


@pytest.mark.parametrize("version", [1, 2])
def test_stored_counters_of_version_1_open_and_later_ones_are_refused(version, tmp_path):
    (tmp_path / "pipeline.clinker-state").mkdir()
    with closing(sqlite3.connect(tmp_path / "pipeline.clinker-state/ledger.clinker-state")) as database:
        database.executescript(f"""
            CREATE TABLE _clinker_counters (version bigint, name text, key text, last bigint);
            CREATE TABLE _clinker_draws (token text, number bigint, drawn text);
            INSERT INTO _clinker_counters VALUES ({version}, 'isa', 'CLINIC', 41);
            INSERT INTO _clinker_draws VALUES ('09a806c57e56a651b9d9c8aaaeb81297', 17, '2031-03-04T09:16:00+00:00');
        """)
    if version > 1:
        with pytest.raises(ClinkerError, match="E441"):
            findings(tmp_path, "x12", x12(CLAIM))
    else:
        assert reply_to(tmp_path, "x12", x12(CLAIM))[0].endswith("*310304*0916*^*00501*000000017*0*T*:")
        assert findings(tmp_path, "x12", x12(CLAIM, control=2))[1][0]["control"] == 42
