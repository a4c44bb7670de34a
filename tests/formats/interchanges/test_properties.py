"""Seeded properties of reading and writing X12 and EDIFACT."""

import random
import re

import pytest
from formats.interchanges.samples import FORMATS, random_interchanges, read_records, read_rows, transform, written
from support import csv_rows

from clinker.diagnostics import DataError

pytestmark = pytest.mark.parametrize("kind", FORMATS)
SEEDS = range(6)


def joined(samples):
    return b"".join(sample.data for sample in samples), [record for sample in samples for record in sample.records]


def use_small_buffers(monkeypatch, rng):
    monkeypatch.setattr("clinker.formats.searching.CHUNK_BYTES", rng.choice([1, 7, 300]))
    monkeypatch.setattr("clinker.formats.edi.windows.WINDOW_BYTES", rng.choice([1, 50, 400]))
    monkeypatch.setattr("clinker.formats.edi.windows.DENSE_WINDOW_BYTES", rng.choice([1, 50, 400]))


@pytest.mark.parametrize("seed", SEEDS)
def test_records_do_not_depend_on_buffers_or_shards(kind, seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    data, records = joined(random_interchanges(kind, rng, 20))
    assert read_records(tmp_path, kind, data) == records
    use_small_buffers(monkeypatch, rng)
    assert read_records(tmp_path, kind, data) == records
    assert read_records(tmp_path, kind, data, shard_bytes=rng.randint(200, 900)) == records


@pytest.mark.parametrize("seed", SEEDS)
def test_skipping_tags_keeps_values_and_positions(kind, seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    data, _ = joined(random_interchanges(kind, rng, 20))
    chosen = transform(
        'filter seg_id == "NTE" or seg_id == "FTX"\nemit at = row_index\nemit set = $doc.transaction_set.e02'
    )
    expected = read_rows(tmp_path, kind, data, chosen, optimise=False)
    assert expected
    assert read_rows(tmp_path, kind, data, chosen) == expected
    use_small_buffers(monkeypatch, rng)
    assert read_rows(tmp_path, kind, data, chosen) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wrapped_file_reads_as_the_plain_one(kind, seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    samples = [sample for sample in random_interchanges(kind, rng, 20, line_ends=[""]) if b"\n" not in sample.data]
    data, records = joined(samples)
    width = rng.choice([1, 7, 80])
    wrapped = b"\r\n".join(data[at : at + width] for at in range(0, len(data), width))
    if seed % 2:
        use_small_buffers(monkeypatch, rng)
    assert read_records(tmp_path, kind, wrapped) == records


@pytest.mark.parametrize("seed", SEEDS)
def test_writing_back_gives_the_same_bytes(kind, seed, tmp_path):
    data, _ = joined(random_interchanges(kind, random.Random(seed), 20, line_ends=["\n"]))
    assert written(tmp_path, kind, data) == data
    assert written(tmp_path, kind, data, shard_bytes=500) == data
    assert written(tmp_path, kind, data, optimise=False) == data


def damaged(rng, data):
    at, lines = rng.randrange(1, len(data) - 2), data.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    return rng.choice(
        [
            data[:at],
            data[: at % 120 + 1],
            data[:at] + bytes([rng.randrange(256)]) + data[at + 1 :],
            data[:at] + data[at + rng.randint(1, 40) :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_is_a_clean_read_or_a_coded_error(kind, seed, tmp_path):
    rng, codes = random.Random(seed), set()
    for sample in random_interchanges(kind, rng, 12, line_ends=["\n"]):
        try:
            read_records(tmp_path, kind, damaged(rng, sample.data))
        except DataError as error:
            assert re.search(r"in\.edi, segment \d+", str(error))
            codes.add(error.code)
    assert codes
    assert codes <= {"E400", "E401", "E402"}


@pytest.mark.parametrize("seed", SEEDS)
def test_under_grain_every_undamaged_interchange_arrives(kind, seed, tmp_path):
    rng = random.Random(seed)
    samples = random_interchanges(kind, rng, 60, line_ends=["\n"])
    is_sound = [rng.random() < 0.5 for _ in samples]
    data = b"".join(
        each.data if sound else damaged(rng, each.data) for each, sound in zip(samples, is_sound, strict=True)
    )
    source, outcomes = {"dlq_granularity": "grain"}, []
    for shard_bytes in (None, 400):
        records = read_records(tmp_path, kind, data, source=source, shard_bytes=shard_bytes)
        letters = csv_rows(next(tmp_path.glob("*.dlq.csv")))
        outcomes.append((records, [(row["_cxl_dlq_offset"], row["_cxl_dlq_error_detail"]) for row in letters]))
    assert outcomes[0] == outcomes[1]
    arrived = repr(outcomes[0][0])
    for sample, sound in zip(samples, is_sound, strict=True):
        assert not sound or repr(sample.records)[1:-1] in arrived
