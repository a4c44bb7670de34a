import os
import stat

import pytest
from support import write_files

from clinker.diagnostics import ConfigError
from clinker.storage.publishing import Staging
from clinker.storage.staged import Destination


def staged(staging, name, data=b"new", **keys):
    file = staging.create(name, Destination(os.path.dirname(name), **keys))
    file.write(data)
    return file


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_a_published_file_has_the_users_umask(tmp_path):
    earlier = os.umask(0o027)
    try:
        with Staging(tmp_path, (), None) as staging:
            staging.publish([staged(staging, "out/a.csv")])
    finally:
        os.umask(earlier)
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in tree(tmp_path)] == [0o750, 0o640]


def test_a_failed_run_leaves_everything_as_it_was(tmp_path):
    write_files(tmp_path, {"a.csv": "old"})
    with pytest.raises(KeyboardInterrupt), Staging(tmp_path, (), None) as staging:
        staged(staging, "a.csv")
        staged(staging, "new/folder/b.csv")
        raise KeyboardInterrupt
    assert tree(tmp_path) == ["a.csv"]
    assert (tmp_path / "a.csv").read_text() == "old"


def test_a_dead_runs_folder_is_removed_and_a_live_runs_is_not(tmp_path):
    with Staging(tmp_path, (), None) as live:
        waiting = staged(live, "a.csv")
        write_files(tmp_path, {".clinker-0123456789abcdef/0": "abandoned", ".clinker-notes/0": "not ours"})
        with Staging(tmp_path, (), None) as other:
            other.publish([staged(other, "b.csv")])
        live.publish([waiting])
    assert tree(tmp_path) == [".clinker-notes", ".clinker-notes/0", "a.csv", "b.csv"]


def test_unique_suffix_takes_the_first_free_name(tmp_path):
    write_files(tmp_path, {"a.csv.gz": "old", "a-01.csv.gz": "old"})
    with Staging(tmp_path, (), None) as staging:
        file = staged(staging, "a.csv.gz", if_exists="unique_suffix", suffix_width=2)
        assert staging.publish([file]) == ["a-02.csv.gz"]
    assert (tmp_path / "a.csv.gz").read_text() == "old"


def test_if_exists_error_holds_for_a_file_that_appears_during_the_run(tmp_path):
    with Staging(tmp_path, (), None) as staging:
        file = staged(staging, "a.csv", if_exists="error")
        write_files(tmp_path, {"a.csv": "theirs"})
        with pytest.raises(ConfigError, match="E433"):
            staging.publish([file])
    assert (tmp_path / "a.csv").read_text() == "theirs"


def test_an_input_is_never_replaced_or_removed(tmp_path):
    write_files(tmp_path, dict.fromkeys(["d/input", "d/stale", "d/below/stale", "d/kept"], ""))
    with Staging(tmp_path, {str(tmp_path.resolve() / "d/input")}, None) as staging:
        with pytest.raises(ConfigError, match="E434"):
            staged(staging, "d/input")
        staging.remove_stale("d", lambda name: name != "kept", Destination("d"))
        assert tree(tmp_path / "d") == ["below", "below/stale", "input", "kept"]
        staging.clear("d", ["d/kept"])
    assert tree(tmp_path / "d") == ["input", "kept"]
