"""Seeded properties of both formats: chunk sizes, round trips, another library's reading, and damage."""

import gzip
import json
import random

import hl7
import pytest
from formats.messages.samples import hl7_message, records, rewritten, source, swift_message, transform
from support import csv_rows, run_command, write_files

from clinker import DataError

MAKERS = {"hl7": hl7_message, "swift": swift_message}
KINDS = pytest.mark.parametrize("kind", MAKERS)
PLACES = "emit at = row_index"


def messages(kind, rng, count):
    return [MAKERS[kind](rng, f"M{number}") for number in range(count)]


def damaged(rng, data):
    at, line_end = rng.randrange(len(data)), b"\n" if b"\n" in data else b"\r"
    parts = data.split(line_end)
    line = rng.randrange(len(parts))
    return rng.choice(
        [
            data[:at],
            data[at:],
            data[:at] + bytes([rng.choice(b"\r\n\x0b\x1c\x00\xff|\\{}:-$A")]) + data[at + 1 :],
            line_end.join(parts[:line] + parts[line + 1 :]),
            line_end.join(parts[: line + 1] + parts[line:]),
        ]
    )


def outcome(folder, kind, data, **config):
    try:
        return records(folder, kind, data, PLACES, **config)
    except DataError as error:
        return str(error)


@KINDS
@pytest.mark.parametrize("seed", range(8))
def test_chunks_and_shards_change_neither_records_nor_errors(tmp_path, monkeypatch, kind, seed):
    rng = random.Random(seed)
    data = "".join(text for text, _ in messages(kind, rng, 40)).encode()
    data = damaged(rng, data) if seed % 2 else data.replace(b"\r\n", b"\r").replace(b"\r", rng.choice([b"\n", b"\r\n"]))
    expected = outcome(tmp_path, kind, data)
    assert outcome(tmp_path, kind, data, shard_bytes=rng.randint(100, 900)) == expected
    for size in (1, 7, 300):
        monkeypatch.setattr("clinker.formats.searching.CHUNK_BYTES", size)
        assert outcome(tmp_path, kind, data) == expected


@KINDS
@pytest.mark.parametrize("seed", range(5))
def test_awkward_values_are_read_and_written_back_exactly(tmp_path, kind, seed):
    made = messages(kind, random.Random(seed), 40)
    data = "".join(text for text, _ in made)
    columns = ["tag", "value"] if kind == "swift" else ["seg_id", *(f"f{n:02d}" for n in range(1, 7))]
    found = [[record.get(name, "") for name in columns] for record in records(tmp_path, kind, data)]
    assert [row for row in found if row[0] != "MSH"] == [
        [*row, *[""] * (len(columns) - len(row))] for _, rows in made for row in rows
    ]
    options = {"segment_newline": False} if kind == "hl7" else {}
    assert rewritten(tmp_path, kind, data, options=options, shard_bytes=1000) == data


@pytest.mark.parametrize("seed", range(5))
def test_python_hl7_finds_the_same_values_after_a_change_of_delimiters(tmp_path, seed):
    made = messages("hl7", random.Random(seed), 30)
    usual = transform('emit f01 = if seg_id == "MSH" then "^~\\\\&" else f01')
    options = {"segment_newline": False, "batch_header": ["^~\\&"]}
    output = rewritten(tmp_path, "hl7", "".join(text for text, _ in made), usual, options=options)
    batch = hl7.parse_batch(output)
    assert str(batch.trailer) == "BTS|30"
    for message, (_, rows) in zip(batch, made, strict=True):
        assert [[message.unescape(str(field)) for field in segment] for segment in message[1:]] == rows


@KINDS
@pytest.mark.parametrize("seed", range(30))
def test_under_grain_every_undamaged_message_arrives(tmp_path, kind, seed):
    rng = random.Random(seed)
    texts = [text.encode() for text, _ in messages(kind, rng, 12)]
    victim = rng.randrange(1, 11)
    # An HL7 message that loses its MSH runs into the one before it. One that loses its end takes the next one's start.
    ending = b"\r" if kind == "hl7" else b""
    data = b"".join([*texts[:victim], damaged(rng, texts[victim]) + ending, *texts[victim + 1 :]])
    before = records(tmp_path, kind, b"".join(texts[: victim - (kind == "hl7")]) or b" ", PLACES)
    after = records(tmp_path, kind, b"".join(texts[victim + 1 :]), PLACES)
    found = records(tmp_path, kind, data, PLACES, dlq_granularity="grain")
    assert found[: len(before)] == before
    assert found[-len(after) :] == after
    assert records(tmp_path, kind, data, PLACES, shard_bytes=150, dlq_granularity="grain") == found


@KINDS
def test_real_workers_on_small_shards_write_the_same_messages_and_dead_letters(tmp_path, kind):
    rng = random.Random(1)
    texts = [text.encode() for text, _ in messages(kind, rng, 60)]
    data = b"".join(damaged(rng, text) if number % 7 == 3 else text for number, text in enumerate(texts))
    out = {"type": "output", "name": "out", "input": "feed", "config": {"type": kind, "path": "output.gz"}}
    pipeline = {"pipeline": {"name": "test"}, "nodes": [source(kind, dlq_granularity="grain"), out]}
    write_files(tmp_path, {"input": data, "pipeline.yaml": json.dumps(pipeline)})

    def run(*arguments, **environment):
        assert run_command(tmp_path, "run", "pipeline.yaml", *arguments, **environment).returncode == 2
        letters = [(row["_cxl_dlq_document"], row["_cxl_dlq_offset"]) for row in csv_rows(tmp_path / "test.dlq.csv")]
        return gzip.decompress((tmp_path / "output.gz").read_bytes()), letters

    assert run("--workers", "2", CLINKER_SHARD_BYTES="500") == run("--workers", "1")
