"""Pipelines and inputs for the tests that disturb a run."""

import random

from support import x12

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
    return {
        str(path.relative_to(folder / "out")): path.read_bytes() for path in folder.glob("out/**/*") if path.is_file()
    }
