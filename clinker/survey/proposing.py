"""`clinker init`: survey some files, draft a pipeline for them, and write it."""

import os
import posixpath
from pathlib import Path

from msgspec import Struct

from clinker.diagnostics import ConfigError, ResourceError
from clinker.exec.runner import RunOptions
from clinker.storage.remote import is_url
from clinker.survey.drafting import Drafter, SourceSummary
from clinker.survey.examining import Examiner
from clinker.survey.grouping import Grouper
from clinker.survey.running import survey


class Proposal(Struct):
    # The text of each file, by its name in the pipeline's folder. The pipeline is the last.
    texts: dict[str, str]
    sources: list[SourceSummary]
    output_folder: str
    left_out: list[str]
    faulty_files: int


def initialise(patterns: list[str], pipeline: Path, options: RunOptions) -> Proposal:
    """Write a pipeline and its loop maps. `patterns` start at the current folder, and `options.base` is its own."""
    if os.path.lexists(pipeline):
        hint = "name another file with `--output`"
        raise ConfigError("E005", f"{pipeline} exists, and `clinker init` overwrites nothing", hint)
    if not pipeline.parent.is_dir():
        raise ConfigError("E005", f"the folder {pipeline.parent} does not exist", "create it first")
    way_back = os.path.relpath(Path.cwd(), options.base.resolve())
    patterns = [each if is_url(each) else _from(options.base, posixpath.join(way_back, each)) for each in patterns]
    grouper = Grouper()
    survey(patterns, Examiner(), options, grouper.take)
    if not (groups := grouper.groups()):
        fault = grouper.first_fault
        reason = "; ".join(filter(None, (fault.message, fault.help))) if fault else "they are empty"
        raise ConfigError("E216", "none of the files holds anything that clinker reads", reason)
    drafter = Drafter(patterns, pipeline.name, options.base, groups)
    _create(pipeline.parent, drafter.texts)
    sources = list(drafter.summaries.values())
    return Proposal(drafter.texts, sources, drafter.folder, grouper.left_out, grouper.faulty_files)


def _from(base: Path, pattern: str) -> str:
    """A pattern below the pipeline's folder is spelled from there, so that the two can move together."""
    whole = posixpath.normpath(base.resolve() / pattern)
    below = whole.removeprefix(f"{base.resolve().as_posix().rstrip('/')}/")
    return below if below != whole else posixpath.normpath(pattern)


def _create(folder: Path, texts: dict[str, str]) -> None:
    """All the files or none."""
    made: list[Path] = []
    try:
        for name, text in texts.items():
            with (folder / name).open("x", encoding="utf-8") as file:
                made.append(folder / name)
                file.write(text)
    except OSError as error:
        for path in made:
            path.unlink()
        raise ResourceError("E430", f"cannot write {error.filename or folder}: {error.strerror}") from None
