import contextlib
import gzip
import json

import pytest
from click.testing import CliRunner

from clinker.cli.inspect import command
from tests.support import run_command, write_files, x12

CLAIM = ["HL*1**20*1", "HL*2*1*22*0", "NM1*IL*1*SECRET", "CLM*A1*30", "LX*1", "SV1*HC:99213*30"]
SOUND = x12(1, CLAIM, CLAIM)
MISCOUNTED = SOUND.replace("SE*8*0001", "SE*77*0001").replace("GE*2", "GE*5")
MESSAGE = "MSH|^~\\&|A|B|C|D|20310304||ORU^R01|9|P|2.5\rPID|1\r"


def inspect(folder, files, *arguments, **environment):
    write_files(folder, files)
    with contextlib.chdir(folder):
        done = CliRunner().invoke(command, arguments, env=environment, catch_exceptions=False, standalone_mode=False)
    return done.return_value, done.stdout


def test_a_file_is_described(tmp_path):
    code, text = inspect(tmp_path, {"a.gz": gzip.compress(SOUND.encode())}, "a.gz")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert code == 0
    assert "delimiters element * component : repetition ^ terminator ~" in lines
    assert "types 837 005010X222A1 (2)" in lines
    assert "ISA #000000001 from CLINIC to PLAN 14 segments" in lines
    assert "ST 837 #0002 7 segments" in lines


def test_every_fault_is_listed_with_its_position(tmp_path):
    code, text = inspect(tmp_path, {"a": MISCOUNTED + SOUND[:-30] + "\n" + SOUND}, "a", "--json")
    faults = json.loads(text)["files"][0]["faults"]
    assert code == 3
    assert [fault["code"] for fault in faults[:2]] == ["E401", "E401"]
    assert faults[0]["message"].startswith("a, segment 10: SE")
    assert f"interchange at byte {len(MISCOUNTED)}" in faults[-1]["message"]


def test_each_format_is_told_by_its_content(tmp_path):
    contents = {
        "x12": SOUND.encode("utf-16"),
        "edifact": "UNB+UNOA:1+A+B+310304:0915+1'UNH+1+ORDERS:D'UNT+2+1'UNZ+1+1'",
        "hl7": f"\x0b{MESSAGE}\x1c\r",
        "swift": "{1:F01BANKBEBBAXXX0000000000}{2:I103BANKDEFFXXXXN}{4:\n:20:A\n-}",
        "json": '\ufeff [{"a": 1}]',
        "xml": "<a><b><c/><c/></b><b/></a>",
        "csv": "a|b\n1|2\n",
        "fixed_width": "One, two and three.\nFour\nFive, six, seven\n",
    }
    code, text = inspect(tmp_path, contents, *contents, "--json")
    assert code == 0
    assert [file["format"] for file in json.loads(text)["files"]] == list(contents)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.x12", "Service unavailable", "expected an ISA"),
        ("a", SOUND[SOUND.index("GS") :], "expected an ISA"),
        ("a", b"\x7fELF\x02\x01\x00\x00", "not a format"),
        ("a.gz", gzip.compress(SOUND.encode())[:-12], "a.gz"),
        ("a.csv", "a,b\n1,2\n3\n4,5\n", "line 3"),
        ("a.json", '{"rows": [{"a": 1}, {"a"', "ends in the middle"),
        ("a", MESSAGE.encode() + "NTE|é".encode() + b"\xff\r", "E402"),
    ],
)
def test_damage_is_a_fault(tmp_path, name, content, cause):
    code, text = inspect(tmp_path, {name: content}, name)
    assert (code, cause in text) == (3, True)


def test_hl7_batches_stand_around_their_messages(tmp_path):
    batch = f"BHS|^~\\&\r{MESSAGE * 2}BTS|2\r"
    _, text = inspect(tmp_path, {"a": f"FHS|^~\\&\r{batch * 2}FTS|2\r"}, "a", "--json")
    tree = [(node["depth"], node["tag"], node["segments"]) for node in json.loads(text)["files"][0]["envelopes"]]
    assert tree == [(0, "FHS", 8), *[(1, "BHS", 4), (2, "MSH", 2), (2, "MSH", 2)] * 2]


def test_segments_name_their_columns_and_loops(tmp_path):
    files = {"a": x12(1, CLAIM, ["LX*1"]), "map.yaml": "ST[837] as sets:\n  CLM as claims:\n    LX as lines: {}\n"}
    code, text = inspect(tmp_path, files, "a", "--segments", "--loops", "map.yaml", "--json")
    file = json.loads(text)["files"][0]
    assert {"row": 5, "tag": "CLM", "values": {"e01": "A1", "e02": "30"}, "loop": "sets/claims"} in file["segments"]
    assert (code, [fault["code"] for fault in file["faults"]]) == (3, ["E385"])


def test_an_unknown_map_is_refused(tmp_path):
    write_files(tmp_path, {"a": SOUND})
    done = run_command(tmp_path, "inspect", "a", "--loops", "837")
    assert (done.returncode, "did you mean" in done.stderr) == (1, True)


@pytest.mark.parametrize("view", [(), ("--json",)])
def test_redacting_leaves_no_values(tmp_path, view):
    code, text = inspect(tmp_path, {"a": MISCOUNTED}, "a", "--segments", "--loops", "837p", "--redact", *view)
    assert (code, "segment 10" in text, "claims" in text) == (3, True, True)
    assert not [value for value in ("SECRET", "CLINIC", "77") if value in text]


def test_data_cannot_drive_the_terminal(tmp_path):
    hostile = MISCOUNTED.replace("SECRET", "\x1b[2J\x9b\u202e").replace("ST*837", "ST*\x1b]0")
    _, text = inspect(tmp_path, {"in/\x1b[1m\na": hostile, "in/b": SOUND}, "in", "--segments")
    assert "\\x1b[2J" in text
    assert text.replace("\n", "").isprintable()


def test_workers_give_the_same_summary(tmp_path):
    files = {f"in/{n:02}": MISCOUNTED if n % 10 == 0 else SOUND for n in range(30)}
    alone = inspect(tmp_path, files, "in", "--loops", "837p", "-w", "1")
    assert alone == inspect(tmp_path, {}, "in", "--loops", "837p", "-w", "2", CLINKER_SHARD_BYTES="9000")
    assert alone[1].endswith("6 faults (6 E401) in 3 of 30 files\n")
    assert run_command(tmp_path, "inspect", "in").returncode == 3
