"""Declared variables and `log`, where a `.case` file cannot show it."""

import logging
import random
import subprocess
import sys

import pytest
from cxl.test_modules import ROWS, SOURCE, damaged
from support import csv_rows, run_here

import clinker

DECLARES = [{"name": "v", "scope": scope, "type": "int"} for scope in ("record", "source", "pipeline")]
WRITES = "emit $record.v = n\nemit $source.v = $record.v + 1\nemit $pipeline.v = $source.v * 2\n"
READS = "emit x = $source.w.v ?? $source.v.abs() ?? $pipeline.v\nemit each y in [$record.v] { emit z = y }\n"


def pipeline(writes=WRITES, reads=READS, source=SOURCE, **more):
    nodes = [
        {"transform": "w", "input": "rows", "declares": DECLARES, "cxl": writes, **more},
        {"type": "merge", "name": "m", "inputs": ["w"]},
        {"transform": "r", "input": "m", "cxl": reads},
        {"type": "output", "name": "out", "input": "r", "config": {"format": "csv", "path": "{source_file}.out"}},
    ]
    return {"sources": [source], "nodes": nodes}


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_program_runs_or_gets_a_diagnostic(seed, tmp_path):
    rng, outcomes = random.Random(seed), set()
    for _ in range(100):
        for each in (pipeline(writes=damaged(rng, WRITES)), pipeline(reads=damaged(rng, READS))):
            try:
                outcomes.add(run_here(tmp_path, each, {"in.csv": ROWS}).records_read and "ran")
            except clinker.ClinkerError as error:
                outcomes.add(str(error) and error.code)
    assert "E499" not in outcomes
    assert {"ran", "E202", "E203", "E391"} <= outcomes


@pytest.mark.parametrize("settings", [{}, {"shard_bytes": 2000}, {"shard_bytes": 2000, "hold_bytes": 0}])
def test_a_cut_file_has_one_last_value_and_the_same_lines(settings, tmp_path, caplog):
    log = [{"when": "per_record", "every": 2000, "message": "at", "fields": ["n"]}]
    files = {"in.csv": "n,d\n" + "".join(f"{number},1\n" for number in range(5000))}
    with caplog.at_level(logging.INFO, "clinker"):
        run_here(tmp_path, pipeline(reads="emit x = $source.v + $pipeline.v", log=log), files, **settings)
    assert {row["x"] for row in csv_rows(tmp_path / "in.out")} == {"15000"}
    assert caplog.messages == [f"transform 'w': at n='{number}'" for number in (0, 2000, 4000)]


def test_only_a_run_variable_rules_out_checkpoints(tmp_path):
    source, options = SOURCE | {"incremental": True}, {"files": {"in.csv": ROWS}, "checkpoint_every": "1K"}
    with pytest.raises(clinker.ConfigError, match="'w' needs the whole run"):
        run_here(tmp_path, pipeline(reads="emit x = $pipeline.v", source=source), **options)
    assert run_here(tmp_path, pipeline(reads="emit x = $source.v", source=source), **options).warnings == []


def test_a_plain_pipeline_imports_none_of_this(tmp_path):
    plain = {"sources": [SOURCE], "nodes": [{"transform": "t", "input": "rows", "cxl": "emit x = n"}]}
    script = f"import clinker, sys; clinker.load({plain!r}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    unused = ("compositions", "cxl.modules", "cxl.python", "declared_variables", "log_directives", "nodes.port")
    assert [name for name in unused if name in done.stdout] == []
