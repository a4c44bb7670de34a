"""All that a run shows, without its clocks."""

import gzip
import os
import re

from support import leftovers

import clinker


def observed(folder, run):
    try:
        result = run().to_dict()
    except (clinker.DataError, clinker.ConfigError) as error:
        result = {"error": type(error), "code": error.code, "text": str(error).replace(str(folder), "")}
    for clock in ("seconds", "peak_memory", "spilled_bytes"):
        result.pop(clock, None)
    for path in sorted(filter(os.path.isfile, folder.glob("out/**/*"))):
        if path.name.endswith(".gz.clinker-parts"):  # It has fingerprints of the compressed bytes.
            continue
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        result[str(path.relative_to(folder))] = re.sub(rb",[-0-9T:.]+\+00:00,", b",", data)
    assert leftovers(folder) == []
    return result
