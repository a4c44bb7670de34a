"""Runs every `cases/*/*.case` through the command: with one worker, and with three on the smallest shards.

A case is a sentence on what it shows, then parts that each start with a heading:

    -- NAME --          a file to make; `pipeline.yaml` is the one that runs, and `args` holds more arguments
    -- want: NAME --    an output's bytes, or `stdout`, `exit`, `stderr` (lines that must occur) or `absent` (files)

A mode may follow the name in parentheses: see `DECODERS` and `VIEWS`.
"""

import csv
import io
import json
import re
import shlex
from decimal import Decimal
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest
from support import run_command, write_files

CASES = sorted(Path(__file__).parent.glob("cases/*/*.case"))
HEADING = re.compile(r"^-- (want: )?(.+?)(?: \((\w+)\))? --\n", re.MULTILINE)

DECODERS = {
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "escaped": lambda data: data.replace(b"\n", b"").decode("unicode_escape").encode("latin-1"),
}


def named_columns(data, wanted):
    names = next(csv.reader(io.StringIO(wanted.decode())))
    return [[row.get(name) for name in names] for row in csv.DictReader(io.StringIO(data.decode()))]


def ordered_json(data, _=None):
    return repr(json.loads(data, parse_float=Decimal))


VIEWS = {
    "columns": named_columns,
    "json": ordered_json,
    "ndjson": lambda data, _: [ordered_json(line) for line in data.splitlines()],
    "xml": lambda data, _: canonicalize(data.decode(), strip_text=True),
    "segments": lambda data, _: re.sub(rb"[\r\n]+", b"", data),
}


def parse(path):
    files, wanted = {}, {}
    parts = HEADING.split(path.read_text(encoding="utf-8"))[1:]
    for want, name, mode, text in zip(*(parts[start::4] for start in range(4)), strict=True):
        data = DECODERS.get(mode, bytes)(text.encode())
        if want:
            wanted[name] = data, mode
        else:
            files[name] = data
    return files, wanted


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(path, tmp_path):
    files, wanted = parse(path)
    code, lines, absent = (wanted.pop(name, (b"", None))[0].decode() for name in ("exit", "stderr", "absent"))
    # A pipeline that does not compile never gets as far as its workers.
    for workers in (1,) if code.strip() == "1" else (1, 3):
        folder = tmp_path / str(workers)
        write_files(folder, files)
        arguments = ["run", "pipeline.yaml", f"--workers={workers}", *shlex.split(files.get("args", b"").decode())]
        done = run_command(folder, *arguments, CLINKER_SHARD_BYTES="1" if workers > 1 else "")
        assert done.returncode == int(code or 0), done.stderr
        assert [line for line in lines.splitlines() if line not in done.stderr] == [], done.stderr
        assert [name for name in absent.split() if (folder / name).exists()] == []
        for name, (expected, mode) in wanted.items():
            view = VIEWS.get(mode, lambda data, _: data)
            actual = done.stdout if name == "stdout" else (folder / name).read_bytes()
            assert view(actual, expected) == view(expected, expected), name
