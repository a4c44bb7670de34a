import pytest
from support import write_files

PIPELINE = """
pipeline: { vars: { factor: 2 } }
sources:
  - name: rows
    format: csv
    glob: in/*.csv
    schema: [{ name: id, type: int }, { name: amount, type: decimal }]
nodes:
  - transform: doubled
    input: rows
    cxl: |
      trace warn if id == 7 "met " + id.to_string()
      trace debug if id == 8 "a detail"
      emit twice = amount * $vars.factor
  - { type: output, name: out, input: doubled, config: { format: csv, path: out.csv } }
"""


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    """Forty rows, whose ids count from 0, in four files that are a shard each."""
    monkeypatch.setenv("CLINKER_SHARD_BYTES", "1000")
    files = {
        f"in/{file}.csv": "id,amount\n" + "".join(f"{file * 10 + row},{row}.25\n" for row in range(10))
        for file in range(4)
    }
    write_files(tmp_path, {"pipeline.yaml": PIPELINE, **files})
    return tmp_path / "pipeline.yaml"
