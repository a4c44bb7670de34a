import bz2
import gzip
import io
import lzma
import os
import pickle
import random
import tarfile
import zipfile

import pytest
from support import csv_rows, run_command, run_here, write_files, x12

from clinker.diagnostics import DataError, Report, ResourceError
from clinker.storage import archives
from clinker.storage.finding import FileMatcher, find_files
from clinker.storage.opening import ignore_reads, open_input

CONTENT = random.Random(1).randbytes(200_000) + b"x" * 600_000
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lambda data: lzma.compress(data, preset=0)}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.type = len(content), tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


ARCHIVERS = {
    "day.zip": zipped,
    "stored.ZIP": lambda members: zipped(members, zipfile.ZIP_STORED),
    "bz2.zip": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "day.tar": tarred,
    "day.tar.gz": lambda members: tarred(members, "gz"),
    "day.tar.bz2": lambda members: tarred(members, "bz2"),
}


def found(folder, files, **keys):
    write_files(folder, files)
    return find_files(FileMatcher(**(keys or {"glob": "*"})), folder, "source", Report())


def content(file, on_read=ignore_reads, **keys):
    with open_input(pickle.loads(pickle.dumps(file)), on_read, **keys) as stream:
        return stream.read()


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("method", PACKERS)
def test_compressed_data_is_read_and_sought_in(tmp_path, method, is_named):
    stored = PACKERS[method](CONTENT) + PACKERS[method](b"more") + bytes(100)
    (file,) = found(tmp_path, {f"a.{method if is_named else 'dat'}": stored})
    reads = []
    assert content(file, reads.append) == CONTENT + b"more"
    assert sum(reads) == file.size
    assert content(file, as_stored=True) == stored
    assert not file.can_seek
    with open_input(file, ignore_reads) as stream:
        for offset in (700_000, 5, 199_990):
            stream.seek(offset)
            assert stream.read(20) == CONTENT[offset : offset + 20]
        assert stream.seek(0, os.SEEK_END) == len(CONTENT) + 4


@pytest.mark.parametrize("name", ARCHIVERS)
def test_each_member_is_a_file(tmp_path, name):
    members = {"./a": b"", "c/": b"", "c/b": CONTENT, "c/d.gz": gzip.compress(b"d"), "__MACOSX/c/._b": b"litter"}
    files = found(tmp_path, {name: ARCHIVERS[name](members)})
    assert {file.name: content(file) for file in files} == {
        f"{name}/a": b"",
        f"{name}/c/b": CONTENT,
        f"{name}/c/d.gz": b"d",
    }
    assert {file.location for file in files} == {str(tmp_path.resolve() / name)}


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"path": "day.zip/c/b.x12"}, ["c/b.x12"]),
        ({"glob": "*.zip/**/*.x12"}, ["a.x12", "c/b.x12"]),
        ({"path": "day.zip", "exclude": ["*.x12"]}, ["readme.txt"]),
    ],
)
def test_members_can_be_chosen(tmp_path, keys, wanted):
    files = found(tmp_path, {"day.zip": zipped({"c/b.x12": "", "readme.txt": "", "a.x12": ""})}, **keys)
    assert [file.name.removeprefix("day.zip/") for file in files] == wanted


@pytest.mark.parametrize("name", ["day.zip", "stored.ZIP", "lzma.zip", "day.tar.gz", "a.gz", "a.bz2", "a.xz"])
def test_damage_is_never_misread(tmp_path, name):
    chance, text = random.Random(name), b"".join(b"row %d\n" % number for number in range(300))
    whole = ARCHIVERS[name]({"a": text}) if name in ARCHIVERS else PACKERS[name[2:]](text)
    failures = 0
    for trial in range(150):
        at = chance.randrange(1, len(whole))
        damaged = (
            whole[:at] if trial % 3 else whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        )
        (file,) = found(tmp_path, {name: damaged})
        try:
            assert content(file) == text
        except DataError as error:
            assert error.code == "E400"
            assert name in str(error)
            failures += 1
    assert failures >= 100


@pytest.mark.parametrize("size", [100, 700, 1024, 1100, 2048])
def test_a_tar_that_is_cut_short_is_one_faulty_file(tmp_path, size):
    (file,) = found(tmp_path, {"day.tar": tarred({"a": b"a" * 500, "b": b"b"})[:size]})
    with pytest.raises(DataError, match=r"day\.tar: the tar archive is damaged"):
        content(file)
    assert len(content(file, as_stored=True)) == size


@pytest.mark.parametrize("name", ["hidden.dat", "outer.zip"])
def test_an_archive_is_not_read_as_text(tmp_path, name):
    (file,) = found(tmp_path, {name: zipped({"inner.zip": zipped({"a": "a"})})})
    with pytest.raises(DataError, match="this is an archive"):
        content(file)


def test_a_compressed_tar_is_not_decompressed_again_for_each_member(tmp_path, monkeypatch):
    members = {f"m{number}": bytes([number]) * 50_000 for number in range(200)}
    files = found(tmp_path, {"day.tar.gz": tarred(members, "gz")})
    starts, decompress = [], archives.decompress
    monkeypatch.setattr(archives, "decompress", lambda *given: starts.append(1) or decompress(*given))
    for first in range(0, len(files), 20):
        for file in files[first : first + 20] * 2:  # A shard that is done twice, with two passes over each file.
            assert content(file) == content(file) == members[file.name.partition("/")[2]]
    assert len(starts) <= 4


@pytest.mark.parametrize("change", [os.unlink, lambda path: os.truncate(path, 9), lambda path: os.utime(path, (0, 0))])
@pytest.mark.parametrize("name", ["a.dat", "day.zip", "day.tar.gz"])
def test_an_input_that_changes_is_an_error(tmp_path, name, change):
    (file,) = found(tmp_path, {name: ARCHIVERS[name]({"a": CONTENT}) if name in ARCHIVERS else CONTENT})
    with open_input(file, ignore_reads) as stream:
        stream.read(10)
        change(tmp_path / name)
        if name != "day.tar.gz":  # All of that one was read before the change.
            with pytest.raises(ResourceError, match="E432"):
                stream.read()
    with pytest.raises(ResourceError, match="E432"):
        content(file)


@pytest.mark.parametrize("name", ["day.zip", "bz2.zip", "day.tar.gz"])
def test_what_on_read_raises_gets_through(tmp_path, name):
    def stop(_):
        raise OSError("stop")

    (file,) = found(tmp_path, {name: ARCHIVERS[name]({"a": CONTENT})})
    with pytest.raises(OSError, match="stop"):
        content(file, stop)
    assert content(file) == CONTENT


PIPELINE = """
nodes:
  - {type: source, name: claims, config: {type: x12, glob: "in/*", dlq_granularity: document}}
  - {type: transform, name: ids, input: claims, config: {cxl: "filter seg_id == 'CLM'"}}
  - {type: output, name: out, input: ids, config: {type: csv, path: out.csv, mapping: [e01], include_unmapped: false}}
"""


def claims(*numbers):
    return "".join(x12(number + 1, [f"CLM*{number}"]) for number in numbers).encode()


def test_workers_share_archives_and_a_damaged_one_is_dead_lettered(tmp_path):
    files = {
        "in/a.zip": zipped({f"{number}.x12": claims(number) for number in range(10)}),
        "in/b.tar.gz": tarred({f"{number}.x12": claims(number) for number in range(10, 20)}, "gz"),
        "in/c.zip": zipped({"a.x12": claims(99)})[:-30],
        "in/d.zip": zipped({}),
    }
    write_files(tmp_path, {**files, "pipeline.yaml": PIPELINE})
    done = run_command(tmp_path, "run", "pipeline.yaml", "--workers", "2", CLINKER_SHARD_BYTES="1")
    assert done.returncode == 2, done.stderr
    assert "in/d.zip is empty" in done.stderr
    assert [int(row["e01"]) for row in csv_rows(tmp_path / "out.csv")] == list(range(20))
    assert (tmp_path / "pipeline.dlq.csv.d/claims/in/c.zip").read_bytes() == files["in/c.zip"]


def test_a_gzip_under_another_name_is_not_cut_into_ranges(tmp_path):
    pipeline = PIPELINE.replace(", dlq_granularity: document", "")
    run_here(tmp_path, pipeline, {"in/a.x12": gzip.compress(claims(*range(200)))}, shard_bytes=100)
    assert len(csv_rows(tmp_path / "out.csv")) == 200
