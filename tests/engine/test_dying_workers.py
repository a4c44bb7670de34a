"""Real worker processes, killed in the middle of their tasks."""

import gzip
import os
import random
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from threading import Timer

import psutil
import pytest
from engine.archives import FLAT, SLOW, archive, outputs
from support import leftovers, new_children, run_here, write_files, x12

import clinker
from clinker.exec.coordinator import TaskAttempt
from clinker.exec.pools.processes import ProcessPool

EVERY_STAGE = """
error_handling: { strategy: continue, dlq: { path: out/dead.csv } }
sources:
  - { name: edi, format: x12, glob: "in/*", dlq_granularity: grain }
nodes:
  - { transform: claims, input: edi, cxl: "filter seg_id == 'CLM'" }
  - { transform: typed, input: claims, project: [{ claim: e01 }, { charge: e02.to_decimal() }] }
  - { transform: firsts, input: typed, cxl: distinct by claim }
  - { type: aggregate, name: counted, input: firsts, config: { group_by: [charge], scope: run, cxl: emit n = count() } }
  - type: combine
    name: joined
    input: { a: firsts, b: counted }
    config: { where: a.charge == b.charge, cxl: "emit claim = a.claim\nemit share = a.charge / (b.n - 3)" }
  - type: envelope
    name: framed
    body: joined
    config: { strategy: concat, header: { head: { by: "'us'" } }, footer: { foot: { total: sum(share) } } }
  - { transform: stamped, input: framed, cxl: emit total = $doc.foot.total }
  - { type: aggregate, name: whole, input: typed, config: { scope: run, cxl: emit total = sum(charge) } }
  - { type: output, name: total, input: whole, config: { type: csv, path: out/total.csv } }
  - { type: output, name: all, input: edi, config: { type: csv, path: out/all.csv } }
  - { type: output, name: one, input: stamped, config: { type: csv, path: out/one.csv, reconstruct_envelope: true } }
  - { type: output, name: sorted, input: typed, config: { type: csv, path: out/sorted.csv, sort_order: [charge] } }
  - { type: output, name: parts, input: typed, config: { type: csv, path: out/part.csv, split: { max_records: 2000 } } }
"""
# The kinds of work in that pipeline, by the operators that do them.
EVERY_KIND = {"Read", "DealGroups", "MergeGroups", "KeepFirsts", "FinishGroups", "Aggregate", "join probe", "Scan"}
EVERY_KIND |= {"CollectHeaders", "MergeHeaders", "ReplaceEnvelope", "Encode", "WriteDeadLetters"}
EVERY_KIND |= {"SampleKeys", "ChooseRanges", "DealRanges", "SortRange"}
# A build side is sent to every worker or, if memory is short, dealt out.
SMALL_JOIN, LARGE_JOIN = {"join build"}, {"DealBuild", "AskKeys", "AnswerKeys"}


class Storm:
    """Watches what workers tell the coordinator, and kills one at a random instant of each phase of a run.

    A phase is a stage, and whether it is loading its join tables. A kill has landed in one if the worker was last heard
    from there, and died before its task was done. The first run is calm, to learn the phases and how long they take.
    """

    def __init__(self, seed, monkeypatch):
        self.rng = random.Random(seed)
        self.lengths, self.kinds, self.landed = {}, {}, set()
        # The share of a phase's length within which to strike.
        self.reach = 0
        # By attempt: the worker, and the phase that it is in and since when.
        self.workers, self.phases = {}, {}
        self.timer = self.victim = None
        # A third death would end the run, so there is a truce until the victim's task has been done.
        self.redone = None
        self._after(monkeypatch, ProcessPool, "submit", self.submitted)
        self._after(monkeypatch, TaskAttempt, "send", lambda attempt, *_: self.heard(attempt, is_loading=False))
        self._after(monkeypatch, TaskAttempt, "fetch", self.fetched)
        self._after(monkeypatch, TaskAttempt, "done", self.done)
        self._after(monkeypatch, TaskAttempt, "died", self.died)

    @staticmethod
    def _after(monkeypatch, owner, name, listener):
        method = getattr(owner, name)

        def both(*arguments):
            result = method(*arguments)
            listener(*arguments)
            return result

        monkeypatch.setattr(owner, name, both)

    def submitted(self, pool, attempt):
        (pid,) = [child.process.pid for child in pool.children if child.assignment is attempt]
        self.workers[attempt] = psutil.Process(pid)

    def fetched(self, attempt, channel, *_):
        tables = attempt.coordinator.plan.stages[attempt.task.stage].tables
        self.heard(attempt, is_loading=any(table.channel == channel for table in tables))

    def heard(self, attempt, is_loading):
        phase = attempt.task.stage, is_loading
        if attempt in self.phases and self.phases[attempt][0] == phase:
            return
        self._end_phase(attempt)
        self.phases[attempt] = phase, time.monotonic()
        stage = attempt.coordinator.plan.stages[attempt.task.stage]
        kinds = {type(vertex.spec).__name__ for vertex in stage.vertices} | {"join probe" for _ in stage.tables}
        self.kinds[phase] = {"join build"} if is_loading else kinds
        if self.reach and phase not in self.landed and not self.victim and self.redone is None:
            self.victim = attempt
            self.timer = Timer(self.rng.random() * self.reach * self.lengths[phase], self._kill, [attempt])
            self.timer.start()

    def _kill(self, attempt):
        self.redone = attempt.task.number
        with suppress(psutil.NoSuchProcess):
            self.workers[attempt].kill()

    def _end_phase(self, attempt):
        if attempt is self.victim:
            self.timer.cancel()
            self.timer.join()
            self.victim = None
        if attempt in self.phases:
            phase, since = self.phases[attempt]
            self.lengths.setdefault(phase, time.monotonic() - since)

    def done(self, attempt, _):
        self._end_phase(attempt)
        if attempt.task.number == self.redone:
            self.redone = None

    def died(self, attempt, _):
        self._end_phase(attempt)
        self.redone = attempt.task.number
        if attempt in self.phases:
            self.landed.add(self.phases[attempt][0])


@pytest.mark.parametrize(("seed", "hold_bytes"), [(1, ""), (2, "50000")], ids=["in memory", "spilling"])
def test_a_worker_killed_in_any_kind_of_stage_changes_nothing(seed, hold_bytes, tmp_path, monkeypatch):
    files = archive(claims=1000) | {"in/9.x12": x12(9, ["CLM*bad*x"]) + x12(10, ["CLM*good*1"]), "spill/.keep": ""}
    write_files(tmp_path, {"pipeline.yaml": EVERY_STAGE, **files})
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "50000")
    monkeypatch.setenv("CLINKER_HOLD_BYTES", hold_bytes)

    def observed():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        result = clinker.run(tmp_path / "pipeline.yaml", workers=2, spill_dir=tmp_path / "spill")
        assert bool(result.spilled_bytes) == bool(hold_bytes)
        assert (leftovers(tmp_path), spill_files(tmp_path / "spill")) == ([], [".keep"])
        written = {name: re.sub(rb",[-0-9T:.]+\+00:00,", b",", data) for name, data in outputs(tmp_path).items()}
        return written, result.nodes, result.dead_letter_causes

    storm = Storm(seed, monkeypatch)
    calm = observed()
    assert calm[2].keys() == {"type_coercion_failure", "evaluation_error"}
    # A kill can come too late for a short task, so later runs strike sooner at the phases that are left.
    for run in range(20):
        storm.reach = 0.5**run
        assert observed() == calm
        if storm.landed == storm.kinds.keys():
            break
    assert storm.landed == storm.kinds.keys()
    assert set().union(*storm.kinds.values()) >= EVERY_KIND | (LARGE_JOIN if hold_bytes else SMALL_JOIN)


def spill_files(folder):
    """They have no names, so those that are still open are looked for too."""
    held = [os.path.realpath(link) for link in Path("/dev/fd").iterdir()]
    return os.listdir(folder) + [path for path in held if path.startswith(str(folder))]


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
        patch.setattr("clinker.exec.run_statistics.SECONDS_BETWEEN_PROGRESS", 0)
        patch.setenv("CLINKER_HOLD_BYTES", "1000000")  # Or the worker would hold all its output to the end.
        clinker.run(tmp_path / "storm/pipeline.yaml", workers=1, on_progress=kill_once)
    assert killed
    assert outputs(tmp_path / "storm") == outputs(tmp_path / "calm")
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("path", ["out/all.csv", "out/all.csv.gz", "out/all.x12"])
def test_room_that_a_killed_worker_never_filled_is_taken_back(path, tmp_path, monkeypatch):
    rng = random.Random(1)
    sets = [[f"NTE*{rng.randbytes(100).hex()}" for _ in range(1000)] for _ in range(12)]
    files = {"in/all.x12": "".join(x12(number, body) for number, body in enumerate(sets, 1))}
    pipeline = FLAT.replace("csv, path: out/all.csv", f"{path.split('.')[1]}, path: {path}")
    run_here(tmp_path / "calm", pipeline, files)
    write_files(tmp_path / "storm", {"pipeline.yaml": pipeline, **files})
    reserve, granted = TaskAttempt.reserve, []

    def reserve_and_kill(*arguments):
        rooms = reserve(*arguments)
        granted.extend([rooms] * bool(rooms))
        if rooms and len(granted) == 2:
            for child in new_children():
                child.kill()
        return rooms

    monkeypatch.setattr(TaskAttempt, "reserve", reserve_and_kill)
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "400000")
    clinker.run(tmp_path / "storm/pipeline.yaml", workers=1)
    calm, storm = ((tmp_path / folder / path).read_bytes() for folder in ("calm", "storm"))
    assert len(granted) > 2
    assert gzip.decompress(storm) == gzip.decompress(calm) if path.endswith(".gz") else storm == calm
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
