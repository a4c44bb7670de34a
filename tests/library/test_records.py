"""`clinker.records`."""

import gzip
import os
from decimal import Decimal
from itertools import chain, islice

import psutil
import pytest
from support import write_files

import clinker


def children():
    return set(psutil.Process().children(recursive=True))


@pytest.mark.parametrize("node", ["doubled", "out"])
def test_records_are_typed_and_in_order_and_no_file_is_written(pipeline, node):
    records = list(clinker.records(pipeline, node, workers=2))
    assert records[11] == {"id": 11, "amount": Decimal("1.25"), "twice": Decimal("2.50")}
    assert [record["id"] for record in records] == list(range(40))
    assert sorted(os.listdir(pipeline.parent)) == ["in", "pipeline.yaml"]


def test_an_unknown_node_is_refused_before_iterating(pipeline):
    with pytest.raises(clinker.ConfigError, match="doubled"):
        clinker.records(pipeline, "dubled")


def test_records_come_before_a_later_file_is_read(pipeline):
    records = clinker.records(pipeline, "rows", workers=1)
    assert next(records)["id"] == 0
    write_files(pipeline.parent, {"in/3.csv": "changed"})
    with pytest.raises(clinker.ResourceError, match=r"in/3\.csv changed"):
        list(records)


def test_records_come_before_the_end_of_one_large_file(pipeline):
    billion_rows = gzip.compress(b"id,amount\n") + gzip.compress(b"1,2\n" * 1_000_000) * 1000
    write_files(pipeline.parent, {"large.csv.gz": billion_rows})

    def give_up(progress):
        assert progress.bytes_read < progress.bytes_total

    records = clinker.records(pipeline, "rows", inputs={"rows": "large.csv.gz"}, on_progress=give_up)
    assert next(records) == {"id": 1, "amount": 2}
    records.close()


def test_a_killed_worker_repeats_no_record(pipeline):
    rows = "id,amount\n" + "".join(f"{number},1\n" for number in range(100_000))
    write_files(pipeline.parent, {"large.csv.gz": gzip.compress(rows.encode(), 1)})
    before = children()
    records = clinker.records(pipeline, "rows", inputs={"rows": "large.csv.gz"})
    first = list(islice(records, 5000))
    (worker,) = children() - before
    worker.kill()
    assert [record["id"] for record in chain(first, records)] == list(range(100_000))


def test_no_record_comes_from_beyond_one_that_stops_the_run(pipeline):
    rows = "id,amount\n" + "".join(f"{number},{'much' if number == 5000 else 1}\n" for number in range(20_000))
    write_files(pipeline.parent, {"large.csv.gz": gzip.compress(rows.encode(), 1)})
    given = []
    with pytest.raises(clinker.DataError, match="much"):
        given.extend(record["id"] for record in clinker.records(pipeline, "rows", inputs={"rows": "large.csv.gz"}))
    assert given == list(range(min(len(given), 5000)))


@pytest.mark.parametrize("is_closed", [True, False])
def test_abandoning_the_iterator_leaves_nothing(pipeline, is_closed):
    before, descriptors = children(), psutil.Process().num_fds()
    records = clinker.records(pipeline, "doubled", workers=2)
    next(records)
    assert children() - before
    if is_closed:
        records.close()
    else:
        del records
    assert children() <= before
    assert psutil.Process().num_fds() <= descriptors
    assert sorted(os.listdir(pipeline.parent)) == ["in", "pipeline.yaml"]


def test_dead_letters_are_written_at_the_end(pipeline):
    pipeline.write_text(pipeline.read_text() + "error_handling: { strategy: continue }\n")
    write_files(pipeline.parent, {"in/4.csv": "id,amount\n40,much\n"})
    assert len(list(clinker.records(pipeline, "rows", workers=1))) == 40
    assert "much" in pipeline.with_name("pipeline.dlq.csv").read_text()
