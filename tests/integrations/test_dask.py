"""Runs on a real cluster of two worker processes, on the loopback interface."""

import gzip
import logging
import os
import pkgutil
import random
import signal
import socket
import subprocess
import sys
import threading
import time

import dask.config
import fsspec
import pytest
from distributed import Client, LocalCluster
from host_process import SETTINGS, check_huge_values, write_huge_values
from support import run_command, write_files, x12
from warehouses import Duck, interchange

import clinker
from clinker.exec.coordinator import TaskAttempt

pytestmark = pytest.mark.xdist_group("dask")

PIPELINE = """
sources:
  - { name: north, format: x12, glob: north/*.x12 }
  - { name: south, format: x12, glob: south/*.x12 }
  - name: fees
    format: csv
    path: fees.csv
    schema: [{ name: procedure, type: string }, { name: allowed, type: decimal }]
error_handling: { strategy: continue }
nodes:
  - { type: merge, name: both, inputs: [north, south] }
  - transform: lines
    input: both
    cxl: |
      filter seg_id == "SV1"
      trace warn if e02 == "777" "met " + e01
      emit charge = e02.to_decimal()
  - type: combine
    name: priced
    input: { line: lines, fee: fees }
    config:
      where: line.e01 == fee.procedure
      cxl: |
        emit procedure = line.e01
        emit charge = line.charge
        emit allowed = fee.allowed
  - type: envelope
    name: framed
    body: priced
    config:
      strategy: concat
      header: { batch: { sender: '"CLEARING"' } }
      footer: { totals: { lines: count(), total: sum(charge) } }
  - type: output
    name: out
    input: framed
    config: { format: csv, path: out.csv, reconstruct_envelope: true }
"""
COPY = {
    "sources": [{"name": "rows", "format": "csv", "path": "rows.csv.gz"}],
    "nodes": [{"type": "output", "name": "out", "input": "rows", "config": {"format": "csv", "path": "out.csv"}}],
}


def local_cluster(workers):
    # Dask serves HTTP even with no dashboard, by default on every interface.
    loopback = {"dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs=loopback,
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster, set_as_default=False) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected
        wait_until(lambda: not any(connected.run(lambda: "clinker-agent" in str(threading.enumerate())).values()))


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "4000")
    choose = random.Random(9).randrange
    files = {"pipeline.yaml": PIPELINE, "fees.csv": "procedure,allowed\n" + "".join(f"P{n},{n}.5\n" for n in range(40))}
    for number in range(1, 25):
        lines = [f"SV1*P{choose(50)}*{choose(500)}.{choose(100):02d}" for _ in range(200)]
        lines += {7: ["SV1*P7*777"], 12: ["SV1*P1*twelve"]}.get(number, [])
        files[f"{'north' if number % 2 else 'south'}/{number:02d}.x12"] = x12(number, lines)
    write_files(tmp_path, files)
    return tmp_path / "pipeline.yaml"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def outcome(pipeline, **options):
    result = clinker.run(pipeline, **options)
    output = pipeline.with_name("out.csv")
    written = output.read_bytes()
    output.unlink()
    return written, result.nodes, result.dead_letter_causes, result.warnings


def write_large_document(folder):
    """One shard, since a gzip cannot be cut, whose rows fill several batches."""
    text = "id,text\n" + "".join(f"{number * 7919 % 100_003:06d},{'x' * 1000}\n" for number in range(16_000))
    write_files(folder, {"rows.csv.gz": gzip.compress(text.encode(), 1)})
    return text


def test_a_partitioned_output_is_that_of_the_local_pool(pipeline, client):
    output = "format: csv, path: out.csv, reconstruct_envelope: true"
    pipeline.write_text(PIPELINE.replace(output, "format: csv, path: lake, partition_by: [procedure]"))

    def parts(**options):
        return {name: (pipeline.parent / name).read_bytes() for name in clinker.run(pipeline, **options).outputs}

    expected = parts(workers=2)
    assert sum(part.count(b"\n") - 1 for part in expected.values()) == 24 * 200 + 1
    assert parts(scheduler=client) == expected


def test_the_nightly_job(client, tmp_path, monkeypatch):
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "500")
    warehouse, counts = Duck(tmp_path), []
    for name in "ab":
        warehouse.arrive(
            **{name: interchange(1, "old") + interchange(2, name, "bad!"), f"{name}2": interchange(2, name)}
        )
        result = clinker.run(warehouse.pipeline(), base_dir=tmp_path, scheduler=client)
        counts.append((result.files, result.duplicates, result.dead_letters))
    assert (counts, warehouse.claims()) == ([(2, 1, 1), (2, 2, 1)], "a b old")


def test_a_database_source_is_found_from_the_pipeline(client, tmp_path):
    (warehouse := Duck(tmp_path)).sql("CREATE TABLE t AS SELECT 7 AS id")
    out = {"type": "output", "name": "out", "input": "rows", "config": warehouse.output}
    definition = {"sources": [{"name": "rows", "table": "t", **warehouse.output}], "nodes": [out]}
    clinker.run(definition, base_dir=tmp_path, scheduler=client)
    assert warehouse.rows("out") == [{"id": 7}]


def test_same_bytes_as_the_local_pool(pipeline, client, caplog):
    expected = outcome(pipeline, workers=2)
    assert expected[0].count(b"\n") == 24 * 200 + 1 + 2
    caplog.clear()
    assert outcome(pipeline, scheduler=client) == expected
    assert sum("met P7" in message for message in caplog.messages) == 1
    assert client.status == "running"


def test_same_bytes_straight_from_the_workers(pipeline, cluster):
    with Client(cluster, set_as_default=False, direct_to_workers=True) as direct:
        assert outcome(pipeline, scheduler=direct) == outcome(pipeline, workers=2)


def test_the_command_takes_an_address(pipeline, client):
    expected, *_ = outcome(pipeline, workers=2)
    done = run_command(pipeline.parent, "run", "pipeline.yaml", "--scheduler", client.scheduler.address)
    assert done.returncode == 2, done.stderr
    assert pipeline.with_name("out.csv").read_bytes() == expected


def test_a_killed_workers_shard_is_redone(tmp_path, client, caplog, monkeypatch):
    """The kill comes once the coordinator has heard from the task, which still has batches to send."""
    monkeypatch.setattr("clinker.exec.run_statistics.SECONDS_BETWEEN_PROGRESS", 0)
    caplog.set_level(logging.INFO, "clinker")
    text = write_large_document(tmp_path)
    victims = [min(client.run(os.getpid).items())[1]]

    def kill(progress):
        if victims and any(path.stat().st_size for path in tmp_path.glob(".clinker*/*")):
            os.kill(victims.pop(), signal.SIGKILL)

    clinker.run(COPY, base_dir=tmp_path, scheduler=client, on_progress=kill)
    assert any("its shard will be redone" in message for message in caplog.messages)
    assert (tmp_path / "out.csv").read_text() == text


def test_same_bytes_when_a_worker_is_killed(pipeline, client, monkeypatch):
    monkeypatch.setattr("clinker.exec.run_statistics.SECONDS_BETWEEN_PROGRESS", 0)
    expected = outcome(pipeline, workers=2)
    victims = [min(client.run(os.getpid).values())]

    def kill(progress):
        if victims and progress.bytes_read > progress.bytes_total / 3:
            os.kill(victims.pop(), signal.SIGKILL)

    assert outcome(pipeline, scheduler=client, on_progress=kill) == expected
    assert not victims


def test_a_build_side_goes_once_to_each_worker(pipeline, client, monkeypatch):
    fetch, starts = TaskAttempt.fetch, []

    def counting(attempt, channel, part, index):
        tables = attempt.coordinator.plan.stages[attempt.task.stage].tables
        starts.extend(attempt.task.stage for table in tables if table.channel == channel and index == 0)
        return fetch(attempt, channel, part, index)

    monkeypatch.setattr(TaskAttempt, "fetch", counting)
    clinker.run(pipeline, scheduler=client)
    assert 1 <= len(starts) <= 2


def test_a_stage_reads_more_than_one_batch(tmp_path, client):
    header, *rows = write_large_document(tmp_path).splitlines()
    config = {"format": "csv", "path": "out.csv", "sort_order": ["id"]}
    clinker.run({**COPY, "nodes": [{**COPY["nodes"][0], "config": config}]}, base_dir=tmp_path, scheduler=client)
    assert (tmp_path / "out.csv").read_text().splitlines() == [header, *sorted(rows)]


def test_records_stream_from_a_cluster(pipeline, client):
    assert list(clinker.records(pipeline, "priced", scheduler=client)) == list(clinker.records(pipeline, "priced"))


def test_cancelling_stops_the_workers_and_writes_nothing(tmp_path, client, monkeypatch):
    monkeypatch.setattr("clinker.exec.run_statistics.SECONDS_BETWEEN_PROGRESS", 0)
    write_large_document(tmp_path)
    cancel = threading.Event()
    with pytest.raises(clinker.CancelledError):
        clinker.run(
            COPY,
            base_dir=tmp_path,
            scheduler=client,
            cancel=cancel,
            on_progress=lambda p: p.bytes_read and cancel.set(),
        )
    assert os.listdir(tmp_path) == ["rows.csv.gz"]


def test_a_killed_coordinator_leaves_nothing_on_the_cluster(tmp_path, client):
    write_large_document(tmp_path)
    options = f"scheduler={client.scheduler.address!r}, on_progress=lambda p: p.bytes_read and os._exit(7)"
    script = f"import clinker, os; clinker.run({COPY}, {options})"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False, timeout=60).returncode == 7
    wait_until(lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.actors)).values()))


def test_an_input_that_only_the_coordinator_has(tmp_path, client):
    with fsspec.open("memory://only-here/rows.csv", "w") as file:
        file.write("id\n1\n")
    with pytest.raises(clinker.ResourceError, match=r"Dask worker tcp://127.* cannot read .*rows\.csv") as caught:
        clinker.run(COPY, base_dir=tmp_path, scheduler=client, inputs={"rows": "memory://only-here/rows.csv"})
    assert caught.value.code == "E435"


def test_an_input_that_vanishes_is_not_blamed_on_the_cluster(tmp_path, client):
    write_files(tmp_path, {"rows.csv.gz": gzip.compress(b"id\n1\n")})
    with pytest.raises(clinker.ResourceError) as caught:
        clinker.run(
            COPY, base_dir=tmp_path, scheduler=client, on_progress=lambda _: (tmp_path / "rows.csv.gz").unlink(True)
        )
    assert caught.value.code == "E432"


def test_another_version_on_the_workers(pipeline, client):
    def set_version(version):
        pkgutil.resolve_name("clinker").__version__ = version

    client.run(set_version, "0.0.1")
    try:
        with pytest.raises(clinker.ResourceError, match=r"E435.*it has clinker 0\.0\.1, and this machine has"):
            clinker.run(pipeline, scheduler=client)
    finally:
        client.run(set_version, clinker.__version__)


def test_a_cluster_without_workers(pipeline):
    with (
        local_cluster(0) as empty,
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(clinker.ResourceError, match=r"E435.*no workers"),
    ):
        clinker.run(pipeline, scheduler=empty.scheduler_address)


def test_a_scheduler_that_is_not_listening(pipeline):
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": "300ms"}):
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(clinker.ResourceError, match=r"E435.*cannot reach the Dask scheduler"):
            clinker.run(pipeline, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_closed_client(pipeline, cluster):
    with Client(cluster, set_as_default=False) as closed:
        pass
    with pytest.raises(clinker.ResourceError, match=r"E435.*lost or closed"):
        clinker.run(pipeline, scheduler=closed)


@pytest.mark.parametrize("scheduler", [8786, "", "pigeon://127.0.0.1:1"])
def test_what_is_not_a_scheduler(pipeline, scheduler):
    with pytest.raises(clinker.ConfigError, match="E005"):
        clinker.run(pipeline, scheduler=scheduler)


def test_the_missing_extra_is_named(pipeline):
    script = "import sys; sys.modules['distributed'] = None; from clinker.cli.main import main; main()"
    command = [sys.executable, "-c", script, "run", pipeline, "--scheduler", "tcp://127.0.0.1:1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 1
    assert "E009" in done.stderr
    assert 'pip install "clinker-etl[dask]"' in done.stderr


def test_huge_values_are_read_and_the_workers_keep_their_settings(tmp_path, client):
    clinker.run(write_huge_values(tmp_path), scheduler=client)
    check_huge_values(tmp_path)
    # Earlier tests have used these workers, so only a new interpreter can say what the settings were.
    fresh = subprocess.check_output([sys.executable, "-c", f"import distributed; print({SETTINGS})"], text=True)
    assert set(map(str, client.run(eval, SETTINGS, {}).values())) == {fresh.strip()}


def test_files_are_surveyed_on_the_cluster(client, pipeline):
    source = {"name": "edi", "type": "auto", "path": "north/*", "loops": "auto"}
    output = {"type": "output", "name": "tables", "input": "edi.*", "config": {"type": "csv", "path": "{table}.csv"}}
    result = clinker.run({"sources": [source], "nodes": [output]}, base_dir=pipeline.parent, scheduler=client)
    assert result.nodes["tables.x12_837p_submissions"].records_out == result.files == 12


def test_python_functions_reach_the_workers_anew_in_each_run(client, tmp_path):
    declared = {"named": {"call": "names:named", "takes": ["string"], "gives": "string"}}
    step = {"transform": "calc", "input": "rows", "cxl": "emit id = twice(named(id))"}
    sources = [{"name": "rows", "format": "csv", "path": "in.csv"}]
    pipeline = {"pipeline": {"functions": declared}, "sources": sources, "nodes": [step]}
    for word in ("one", "two"):
        write_files(tmp_path, {"in.csv": "id\n7\n", "names.py": f"def named(text): return text + {word!r}"})
        functions = {"twice": lambda text: text * 2}
        rows = clinker.records(pipeline, "calc", base_dir=tmp_path, scheduler=client, functions=functions)
        assert list(rows) == [{"id": f"7{word}" * 2}]
