"""Each fault gives just its violations, and an acknowledgement that other tools can read."""

import io
import logging
import random
import re
import warnings
from pathlib import Path

import hl7
import pytest
import yaml
from pydifact.segmentcollection import Interchange
from pyx12.params import params
from pyx12.x12n_document import x12n_document
from validation.messages import GUIDES, SAMPLES, findings

FAULTS = yaml.safe_load(Path(__file__).with_name("faults.yaml").read_text(encoding="utf-8"))
CASES = [(sample, *case) for sample, cases in FAULTS.items() for case in cases]


def described(violations):
    return [
        f"{each['rule']} {each.get('element') or each.get('tag')} {each.get('code')} {each.get('segment')}"
        for each in violations
    ]


def says_accepted(reply, caplog):
    """As another library reads it."""
    text = reply["text"]
    if reply["kind"] == "ack":
        return str(hl7.parse(text).segment("MSA")[1]) in ("AA", "CA")
    if reply["kind"] == "contrl":
        with warnings.catch_warnings(action="ignore"):
            (message,) = Interchange.from_str(text).get_messages()
        return all(
            each[{"UCI": 3, "UCF": 3, "UCM": 2}[each.tag]] == "7" for each in message.segments if each.tag[2] in "IFM"
        )
    if "HC" in text or "HP" in text:  # pyx12 knows only the health care groups.
        with caplog.at_level(logging.CRITICAL):
            assert x12n_document(params(), io.StringIO(text), None, None)
    return not re.search(r"AK9\*[^A]|TA1(\*\w*){3}\*R", text)


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case[:3]))
def test_a_fault_gives_its_violations_and_a_sound_reply(case, tmp_path, caplog):
    sample, old, new, *wanted = case
    kind, text, as_file = SAMPLES[sample]
    assert old in text
    violations, (reply,) = findings(tmp_path, kind, as_file(text.replace(old, new, 1)), guides=GUIDES)
    assert described(violations) == wanted
    is_valid = all(each["severity"] == "warning" for each in violations)
    assert says_accepted(reply, caplog) == reply["accepted"] == is_valid
    assert findings(tmp_path, kind, reply["text"].encode(reply["encoding"])) == ([], [])


def test_faults_are_found_alike_after_many_sound_messages(tmp_path):
    """By then the segments' patterns are compiled, and the sound segments are known by their text."""
    kind, text, as_file = SAMPLES["837"]
    faulty = [text.replace(old, new, 1) for old, new, *_ in FAULTS["837"]]
    violations, _ = findings(tmp_path, kind, "".join(map(as_file, [text] * 30 + faulty)), guides=GUIDES)
    assert described(violations) == [each for _, _, *wanted in FAULTS["837"] for each in wanted]


@pytest.mark.parametrize("sample", SAMPLES)
def test_any_damage_gets_a_verdict_and_any_reply_is_valid(sample, tmp_path):
    kind, text, as_file = SAMPLES[sample]
    rng, whole, files = random.Random(sample), as_file(text).encode(), {}
    for number in range(150):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(rng.choice([200, len(data)])) % len(data)
            data[at : at + rng.choice([0, 1, 1, 5, 40])] = rng.choices(
                b"*~:^+'?|&\\\r\n 0A9z-.\xff\x00", k=rng.randint(0, 2)
            )
        files[f"in{number:03}"] = bytes(data)
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    violations, replies = findings(tmp_path, kind, whole, guides=GUIDES)
    assert len({each["file"] for each in violations}) > 75
    (folder := tmp_path / "replies").mkdir()
    for number, reply in enumerate(replies):
        (folder / f"in{number:03}").write_bytes(reply["text"].encode(reply["encoding"]))
    assert len(replies) > 30
    assert findings(folder, kind, replies[0]["text"]) == ([], [])
