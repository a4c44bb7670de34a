"""A CSV output in any encoding and line end holds the text of the default one, whatever its shape."""

import gzip
import re

import pytest
from support import run_here

import clinker

FILES = {
    "in/a.csv": 'k,note\na,"日\n本"\nb,"x\r\ny"\na,本\n',
    "in/b.csv": 'late,k,note\n日,b,"q\r"\n,a,\n',
}
SHAPES = {
    "plain": {"path": "out/o.csv"},
    "packed": {"path": "out/o.csv.gz"},
    "split": {"path": "out/o.csv", "split": {"max_records": 2, "repeat_header": False}},
    "dataset": {"path": "out/o", "partition_by": ["k"]},
    "framed": {"path": "out/o.csv", "reconstruct_envelope": True, "include_header": True},
}


def written(folder, shape, options, files=FILES, **settings):
    source = {"name": "rows", "format": "csv", "glob": "in/*", "schema": [{"name": "k", "type": "string"}]}
    frame = {"header": {"head": {"title": '"日"'}}, "footer": {"foot": {"rows": "count()"}}}
    is_framed = "reconstruct_envelope" in shape
    nodes = [
        *[{"type": "envelope", "name": "framed", "body": "rows", "config": frame}] * is_framed,
        {
            "type": "output",
            "name": "out",
            "input": "framed" if is_framed else "rows",
            "config": {"format": "csv", "options": options, **shape},
        },
    ]
    result = run_here(folder, {"sources": [source], "nodes": nodes}, files, **settings)
    found = [(folder / name).read_bytes() for name in sorted(result.outputs)]
    return [gzip.decompress(data) if shape["path"].endswith(".gz") else data for data in found]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32-be", "shift_jis", "iso2022_kr", "utf-7"])
def test_only_the_bytes_and_the_line_ends_differ(shape, encoding, tmp_path):
    name, end = ("cr", "\r") if "-3" in encoding else ("crlf", "\r\n")
    options = {"encoding": encoding, "line_end": name}
    plain = written(tmp_path / "plain", SHAPES[shape], {})
    got = written(tmp_path / "whole", SHAPES[shape], options)
    wanted = [re.sub(r'("[^"]*")|\n', lambda found: found[1] or end, data.decode()) for data in plain]
    assert [data.decode(encoding) for data in got] == wanted
    assert got == written(tmp_path / "cut", SHAPES[shape], options, shard_bytes=1, optimise=False)
    assert encoding != "utf-16" or all(data.startswith(b"\xff\xfe") for data in got)


def test_a_part_is_measured_in_its_own_bytes(tmp_path):
    shape, files = {"path": "o.csv", "split": {"max_bytes": 14}}, {"in/a.csv": "k\n" + "a\n" * 4}
    assert list(map(len, written(tmp_path, shape, {"encoding": "utf-16"}, files))) == [14, 14]


@pytest.mark.parametrize("shape", ["plain", "split", "dataset"])
@pytest.mark.parametrize(
    ("text", "message"), [("k,n\na,1\nb,¥\n", "'¥' .*in record 2"), ("k,é\na,1\n", "name of a column")]
)
def test_no_character_is_replaced(shape, text, message, tmp_path):
    with pytest.raises(clinker.DataError, match=message):
        written(tmp_path, SHAPES[shape], {"encoding": "shift_jis"}, {"in/a.csv": text})
