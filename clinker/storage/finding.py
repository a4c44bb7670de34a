"""Finding a source's files."""

import glob
import os
from pathlib import Path
from typing import Any

from clinker.diagnostics import ConfigError, Report
from clinker.model import Model
from clinker.storage.opening import InputFile


class FileMatcher(Model, kw_only=True):
    """The keys of a source that choose its files."""

    path: str | None = None
    paths: list[str] | None = None
    glob: str | None = None
    storage_options: dict[str, Any] = {}


def check_matcher(matcher: FileMatcher, label: str, report: Report) -> None:
    """Report what is wrong with a matcher, without looking at any file."""
    given = [key for key in ("path", "paths", "glob") if getattr(matcher, key) is not None]
    if len(given) != 1:
        report.add("E210" if given else "E211", f"{label} needs exactly one of `path`, `paths`, `glob`", matcher.at())


def find_files(matcher: FileMatcher, base: Path, label: str, report: Report) -> list[InputFile]:
    """The files, in order. Raises `ConfigError`; warnings go to the report."""
    found = []
    for pattern in matcher.paths or [matcher.path or matcher.glob or ""]:
        names = sorted(glob.glob(pattern, root_dir=base, recursive=True))
        if not names:
            raise ConfigError("E216", f"{label}: no file matches `{pattern}`")
        found += [InputFile(os.path.normpath(name), str(base / name), (base / name).stat().st_size) for name in names]
    return found
