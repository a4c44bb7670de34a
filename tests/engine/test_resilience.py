"""Real processes that die, are interrupted, run out of disk or get in each other's way."""

import os
import random
import resource
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from support import COMMAND, leftovers, new_children, run_command, run_here, write_files, x12

import clinker
from clinker.exec.pools.processes import ProcessPool

# One stage of each kind: reading, a build side, a replayed shard, `distinct`, `concat`, a run-wide roll-up and a sort.
EVERY_STAGE = """
error_handling: { strategy: continue }
sources:
  - { name: edi, format: x12, glob: "in/*", dlq_granularity: grain }
nodes:
  - { transform: claims, input: edi, cxl: "filter seg_id == 'CLM'" }
  - { transform: typed, input: claims, project: [{ claim: e01 }, { charge: e02.to_decimal() }] }
  - { transform: firsts, input: typed, cxl: distinct by claim }
  - type: combine
    name: joined
    input: { a: firsts, b: typed }
    config: { where: a.charge == b.charge, cxl: "emit claim = a.claim\\nemit twin = b.claim\\nemit charge = a.charge" }
  - type: envelope
    name: framed
    body: joined
    config: { strategy: concat, header: { head: { by: "'us'" } }, footer: { foot: { total: sum(charge) } } }
  - { type: aggregate, name: totals, input: joined, config: { group_by: [twin], scope: run, cxl: emit n = count() } }
  - { type: output, name: all, input: edi, config: { type: csv, path: out/all.csv } }
  - { type: output, name: one, input: framed, config: { type: csv, path: out/one.csv, reconstruct_envelope: true } }
  - { type: output, name: sorted, input: totals, config: { type: csv, path: out/sorted.csv, sort_order: [n, twin] } }
"""
FLAT = """
sources: [{ name: edi, format: x12, glob: "in/*" }]
nodes: [{ type: output, name: all, input: edi, config: { type: csv, path: out/all.csv } }]
"""
# Each record takes long enough that a test can act while the run is under way.
SLOW = """
sources: [{ name: edi, format: x12, glob: "in/*" }]
nodes:
  - { transform: slow, input: edi, cxl: "emit n = seg_id.repeat(3000000).sha256().length()" }
  - { type: output, name: all, input: slow, config: { type: csv, path: out/all.csv } }
"""


def archive(files=6, claims=400):
    rng = random.Random(1)
    sets = ([f"CLM*C{rng.randrange(1500)}*{rng.randrange(900)}.50" for _ in range(claims)] for _ in range(files))
    return {f"in/{number}.x12": x12(number + 1, claims) for number, claims in enumerate(sets)}


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("out/*")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def slow_run(tmp_path):
    """The command, under way with two workers and a staged file, beside an earlier run's output."""
    write_files(tmp_path, {"pipeline.yaml": SLOW, "out/all.csv": "yesterday", **archive(claims=3000)})
    write_files(tmp_path, {"in/0.x12": x12(1, ["CLM*1*1"])})
    environment = os.environ | {"CLINKER_SHARD_BYTES": "5000"}
    command = [*COMMAND, "run", "pipeline.yaml", "--workers=2"]
    with psutil.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, start_new_session=True) as run:
        try:
            wait_for(lambda: list(tmp_path.glob("out/.clinker-*/*")) and len(run.children()) == 2)
            yield run, run.children()
        finally:
            with suppress(psutil.NoSuchProcess):
                run.kill()


@pytest.mark.parametrize("seed", range(2))
def test_workers_killed_at_random_instants_change_nothing(seed, tmp_path, monkeypatch):
    files = archive() | {"in/9.x12": x12(9, ["CLM*bad*x"]) + x12(10, ["CLM*good*1"])}
    expected = run_here(tmp_path / "calm", EVERY_STAGE, files)
    write_files(tmp_path / "storm", {"pipeline.yaml": EVERY_STAGE, **files})
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "20000")
    rng, hit = random.Random(seed), set()
    submit = ProcessPool.submit

    def submit_then_kill(pool, assignment):
        """Kill the worker of the first task of every stage, some time into it."""
        submit(pool, assignment)
        if assignment.task.stage not in hit:
            hit.add(assignment.task.stage)
            (victim,) = [child.process for child in pool.children if child.assignment is assignment]
            time.sleep(rng.random() / 200)
            victim.kill()

    monkeypatch.setattr(ProcessPool, "submit", submit_then_kill)
    result = clinker.run(tmp_path / "storm/pipeline.yaml", workers=2)
    assert len(hit) >= 7
    assert outputs(tmp_path / "storm") == outputs(tmp_path / "calm")
    assert (result.nodes, result.dead_letters) == (expected.nodes, 1)
    assert leftovers(tmp_path) == []


def test_a_worker_killed_while_it_streams_to_the_output_is_undone(tmp_path):
    files = {"in/big.x12": x12(1, [f"CLM*{number}*1" for number in range(150_000)])}
    run_here(tmp_path / "calm", FLAT, files)
    write_files(tmp_path / "storm", {"pipeline.yaml": FLAT, **files})
    killed = []

    def kill_once(_):
        if not killed and any(path.stat().st_size for path in tmp_path.glob("storm/.clinker-*/*")):
            killed.extend(new_children())
            killed[0].kill()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("clinker.exec.ledger._SECONDS_BETWEEN_PROGRESS", 0)
        clinker.run(tmp_path / "storm/pipeline.yaml", workers=1, on_progress=kill_once)
    assert killed
    assert outputs(tmp_path / "storm") == outputs(tmp_path / "calm")
    assert leftovers(tmp_path) == []


def test_a_shard_that_keeps_killing_workers_names_its_files(tmp_path):
    write_files(tmp_path, {"pipeline.yaml": SLOW, "out/all.csv": "yesterday", **archive(files=1, claims=3000)})

    def kill_workers(_):
        for child in new_children():
            child.kill()

    with pytest.raises(clinker.ResourceError, match=r"3 workers died on in/0\.x12.*SIGKILL") as caught:
        clinker.run(tmp_path / "pipeline.yaml", on_progress=kill_workers)
    assert (caught.value.code, caught.value.exit_code) == ("E431", 4)
    assert outputs(tmp_path) == {"all.csv": b"yesterday"}
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command_cleanly(number, slow_run, tmp_path):
    run, workers = slow_run
    os.killpg(run.pid, number)
    assert run.wait(60) == 130
    assert b"Traceback" not in run.stderr.read()
    assert all(map(is_gone, workers))
    assert os.listdir(tmp_path / "out") == ["all.csv"]
    assert outputs(tmp_path) == {"all.csv": b"yesterday"}


def test_after_a_killed_coordinator_the_workers_exit_and_the_next_run_tidies(slow_run, tmp_path):
    run, workers = slow_run
    run.kill()
    run.wait()
    wait_for(lambda: all(map(is_gone, workers)))
    assert (tmp_path / "out/all.csv").read_text() == "yesterday"
    assert leftovers(tmp_path)
    run_here(tmp_path, FLAT)
    assert leftovers(tmp_path) == []


def test_a_second_run_on_one_output_leaves_the_first_ones_files_alone(slow_run, tmp_path):
    staged = list(tmp_path.glob("out/.clinker-*"))
    assert run_here(tmp_path, FLAT).records_written > 0
    assert list(tmp_path.glob("out/.clinker-*")) == staged


def test_two_runs_at_once_in_one_process_and_on_one_output(tmp_path):
    run_here(tmp_path, FLAT, archive())
    expected = outputs(tmp_path)
    (tmp_path / "out/all.csv").unlink()
    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(clinker.run, tmp_path / "pipeline.yaml", workers=2) for _ in range(2)]
    assert [run.result().records_written for run in runs] == [2406, 2406]
    assert outputs(tmp_path) == expected
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize(
    ("pipeline", "hold", "code"), [(FLAT, "", "E430"), (EVERY_STAGE, "0", "E321")], ids=["output", "spill"]
)
def test_a_write_that_fails_midway_leaves_nothing(pipeline, hold, code, tmp_path):
    pipeline = (
        pipeline.replace("input: edi, config: { type: csv", "input: typed, config: { type: csv") if hold else pipeline
    )
    write_files(tmp_path, {"pipeline.yaml": pipeline, "out/all.csv": "yesterday", "spill/.keep": "", **archive()})
    done = subprocess.run(
        [*COMMAND, "run", "pipeline.yaml", "--workers=2", "--spill-dir=spill"],
        cwd=tmp_path,
        env=os.environ | {"CLINKER_SHARD_BYTES": "20000", "CLINKER_HOLD_BYTES": hold, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr[:11]) == (4, f"error[{code}]"), done.stderr
    assert outputs(tmp_path) == {"all.csv": b"yesterday"}
    assert (os.listdir(tmp_path / "spill"), leftovers(tmp_path)) == ([".keep"], [])


def test_cancel_stops_a_library_run(tmp_path):
    write_files(tmp_path, {"pipeline.yaml": SLOW, **archive(claims=3000)})
    cancel = threading.Event()
    with pytest.raises(clinker.CancelledError):
        clinker.run(
            tmp_path / "pipeline.yaml", cancel=cancel, on_progress=lambda now: now.seconds > 0.3 and cancel.set()
        )
    assert (outputs(tmp_path), leftovers(tmp_path)) == ({}, [])


def test_a_closed_pipe_ends_quietly(tmp_path):
    write_files(
        tmp_path, {"pipeline.yaml": "sources: [{name: edi, format: x12, glob: 'in/*'}]", **archive(claims=3000)}
    )
    with subprocess.Popen(
        [*COMMAND, "run", "pipeline.yaml"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert run.stdout.readline().startswith(b"seg_id,")
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


@pytest.mark.parametrize("change", ["vanishes", "grows"])
def test_an_input_that_changes_during_the_run_is_an_error(change, tmp_path):
    def disturb(_):
        if change == "vanishes":
            (tmp_path / "in/3.x12").unlink(missing_ok=True)
        else:
            write_files(tmp_path, {"in/3.x12": x12(7, ["CLM*1*1"]) * 900})

    with pytest.raises(clinker.ResourceError, match=r"E432.*in/3\.x12"):
        run_here(tmp_path, FLAT, archive(), on_progress=disturb)
    assert (outputs(tmp_path), leftovers(tmp_path)) == ({}, [])


def test_an_output_that_is_also_an_input_is_refused(tmp_path):
    files = archive(files=1)
    write_files(tmp_path, {"pipeline.yaml": FLAT.replace("out/all.csv", "in/0.x12"), **files})
    done = run_command(tmp_path, "run", "pipeline.yaml")
    assert (done.returncode, done.stderr[:11]) == (1, "error[E434]")
    assert (tmp_path / "in/0.x12").read_text() == files["in/0.x12"]


def test_a_rerun_with_fewer_parts_leaves_no_stale_one(tmp_path):
    split = FLAT.replace("all.csv", "all.csv, split: { max_records: SIZE }")
    run_here(tmp_path, split.replace("SIZE", "100"), archive(files=1) | {"out/all_notes.csv": "mine"})
    assert len(outputs(tmp_path)) == 6
    run_here(tmp_path, split.replace("SIZE", "300"))
    assert sorted(outputs(tmp_path)) == ["all_0001.csv", "all_0002.csv", "all_notes.csv"]
