"""The library. The engine is imported only when a pipeline is, so that `import clinker` stays quick."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, Unpack

from clinker.diagnostics import ConfigError
from clinker.exec.results import Progress, Result
from clinker.model import SIZE_HINT, parse_size

if TYPE_CHECKING:
    import pyarrow

    from clinker.config.node_settings import SourceConfig
    from clinker.exec.options import RunOptions
    from clinker.plan.overrides import Overrides
    from clinker.plan.physical import Plan, StateHome
    from clinker.storage.opening import InputFile
    from clinker.survey.preparing import RunSurvey

    NewFiles = Callable[[SourceConfig], list[InputFile]]

StrPath = str | os.PathLike[str]
# A pipeline file, or its content as a dict.
Definition = StrPath | Mapping[str, Any]
Functions = Mapping[str, Callable[..., Any]]

# Without a handler, Python would print our warnings.
logging.getLogger("clinker").addHandler(logging.NullHandler())


class _Event(Protocol):
    def is_set(self) -> bool: ...


class Options(TypedDict, total=False):
    """The keyword arguments of `run` and `records`. `docs/library.md` describes them."""

    workers: int | None
    vars: Mapping[str, object] | None
    run_date: date | str | None
    batch_id: str | None
    inputs: Mapping[str, StrPath | Sequence[StrPath]] | None
    outputs: Mapping[str, StrPath] | None
    memory_limit: int | str | None
    spill_dir: StrPath | None
    force: bool
    redact: bool
    cancel: _Event | None
    on_progress: Callable[[Progress], None] | None
    scheduler: Any
    full_refresh: bool
    checkpoint_every: int | str | None
    wait: bool
    rules_path: StrPath | None
    functions: Functions | None


class Pipeline:
    """A compiled pipeline, which can be run any number of times. `load` makes one."""

    def __init__(
        self, pipeline: Definition, base_dir: StrPath | None = None, functions: Functions | None = None
    ) -> None:
        self._source = pipeline if isinstance(pipeline, Mapping) else Path(pipeline)
        home = self._source.parent if isinstance(self._source, Path) else Path()
        self._base = Path(home if base_dir is None else base_dir).absolute()
        self._cwd, self._functions = Path.cwd(), dict(functions or {})
        self._plan: Plan | None = None

    @property
    def name(self) -> str:
        return self._checked().name

    def _checked(self) -> "Plan":
        """A pipeline without an output may be meant only for `records` and `batches`, which name a node themselves."""
        try:
            return self._compiled({})
        except ConfigError:
            return self._compiled({}, adds_output=False)

    def run(self, **options: Unpack[Options]) -> Result:
        """Run it in worker processes, and publish its outputs. Raises a `ClinkerError` if it cannot."""
        return self._execute(options, self._run_options(options))

    def records(self, node: str, **options: Unpack[Options]) -> Iterator[dict[str, Any]]:
        """Yield a node's records, in order, while the run goes on. No output is written, only dead letters."""
        from clinker.exec.outputs.records import RecordWriter, stream_records

        return stream_records(*self._prepared(options, self._run_options(options), writer=RecordWriter, only=node))

    def batches(self, node: str, **options: Unpack[Options]) -> "pyarrow.RecordBatchReader":
        """As `records`, but as Arrow batches whose columns have their types. It needs the extra `parquet`."""
        from clinker.exec.outputs.arrow import ArrowWriter, read_batches

        return read_batches(*self._prepared(options, self._run_options(options), writer=ArrowWriter, only=node))

    def _execute(self, options: Options, run_options: "RunOptions", check: Callable[["Plan"], object] = bool) -> Result:
        """`check` sees the plan before it is run."""
        from clinker.exec.runner import execute

        def prepare(new_files: "NewFiles | None" = None) -> tuple["Plan", "RunOptions"]:
            prepared = self._prepared(options, run_options, new_files)
            check(prepared[0])
            return prepared

        if (home := self._state_home(options)) is None:
            if run_options.checkpoint_every is not None:
                raise ConfigError("E443", "checkpoints need a source with `incremental: true`")
            return execute(*prepare())
        from clinker.exec.incremental.running import incremental_run

        with incremental_run(home, run_options) as run:
            return run.execute(partial(prepare, run.new_files))

    def _state_home(self, options: Options) -> "StateHome | None":
        from clinker.plan.planner import find_state

        overrides = self._overrides(options)
        return (
            self._plan.state
            if self._plan and overrides.are_default
            else find_state(self._located, self._base, self._with_functions(overrides))
        )

    def _prepared(
        self, options: Options, run_options: "RunOptions", new_files: "NewFiles | None" = None, **more: Any
    ) -> tuple["Plan", "RunOptions"]:
        """The plan for one run, made for the files that are there now, and the options to execute it with."""

        @cache
        def survey() -> "RunSurvey":
            from clinker.survey.preparing import RunSurvey

            return RunSurvey(run_options, new_files)

        plan = self._compiled(options, survey, **more)
        return plan, survey().finish(plan) if plan.needs_survey or new_files else run_options

    @property
    def _located(self) -> Path | Mapping[str, Any]:
        """Messages show a path as it was given, unless the current folder has changed since."""
        return self._cwd / self._source if isinstance(self._source, Path) and Path.cwd() != self._cwd else self._source

    def _overrides(self, options: Options, **more: Any) -> "Overrides":
        from clinker.plan.overrides import Overrides

        inputs = {name: _paths(given) for name, given in (options.get("inputs") or {}).items()}
        outputs = {name: os.fspath(path) for name, path in (options.get("outputs") or {}).items()}
        rules_path = os.fspath(options.get("rules_path") or "") or None
        more |= {"rules_path": rules_path, "functions": dict(options.get("functions") or {})}
        return Overrides(inputs, outputs, options.get("redact", False), **more)

    def _with_functions(self, overrides: "Overrides") -> "Overrides":
        """Those from `load` are no override, so the plan that was made with them is kept."""
        return replace(overrides, functions={**self._functions, **overrides.functions})

    def _compiled(self, options: Options, survey: "Callable[[], RunSurvey] | None" = None, **more: Any) -> "Plan":
        from clinker.plan.planner import make_plan

        overrides = self._overrides(options, **more)
        if overrides.are_default and self._plan and not (survey and self._plan.needs_survey):
            return copy(self._plan)  # A run adds its own warnings.
        plan = make_plan(self._located, self._base, self._with_functions(overrides), survey=survey)
        if overrides.are_default and not (survey and plan.needs_survey):
            self._plan = copy(plan)
        return plan

    def _run_options(self, options: Options) -> "RunOptions":
        from clinker.exec.options import RunOptions

        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        workers, cancel, spill_dir = options.get("workers"), options.get("cancel"), options.get("spill_dir")
        if workers is not None and (type(workers) is not int or workers < 1):
            raise ConfigError("E005", f"`workers` must be a whole number, at least 1, not {workers!r}")
        return RunOptions(
            base=self._base,
            workers=workers,
            vars=options.get("vars") or {},
            run_date=_date(options.get("run_date")),
            batch_id=options.get("batch_id"),
            memory_limit=_size(options.get("memory_limit")),
            spill_dir=os.path.abspath(spill_dir) if spill_dir else None,
            force=options.get("force", False),
            is_cancelled=bool if cancel is None else cancel.is_set,
            on_progress=options.get("on_progress"),
            scheduler=options.get("scheduler"),
            full_refresh=options.get("full_refresh", False),
            checkpoint_every=options.get("checkpoint_every"),
            wait=options.get("wait", False),
        )


def load(pipeline: Definition, *, base_dir: StrPath | None = None, functions: Functions | None = None) -> Pipeline:
    """Compile a pipeline file, or the same as a dict, without reading any input. Raises `ConfigError`."""
    loaded = Pipeline(pipeline, base_dir, functions)
    loaded._checked()
    return loaded


def run(pipeline: Definition | Pipeline, *, base_dir: StrPath | None = None, **options: Unpack[Options]) -> Result:
    """Compile a pipeline and run it."""
    return (pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline, base_dir)).run(**options)


def records(
    pipeline: Definition | Pipeline, node: str, *, base_dir: StrPath | None = None, **options: Unpack[Options]
) -> Iterator[dict[str, Any]]:
    """Compile a pipeline and yield one node's records as dicts."""
    return (pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline, base_dir)).records(node, **options)


def read(files: StrPath | Sequence[StrPath], **options: Unpack[Options]) -> "Mapping[str, pyarrow.Table]":
    """Read files, folders or globs into tables in memory, as `clinker init` and `clinker run` would fill them."""
    from clinker.survey.reading import read_files

    return read_files(_paths(files), Pipeline({})._run_options(options), redact=options.get("redact", False))


def _paths(given: StrPath | Sequence[StrPath]) -> list[str]:
    return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def _date(given: date | str | None) -> date | None:
    try:
        day = given if given is None or isinstance(given, date) else datetime.fromisoformat(given)
    except (ValueError, TypeError):
        raise ConfigError("E005", f"the run date {given!r} is not a date", "write it as 2031-07-04") from None
    return day and date(day.year, day.month, day.day)


def _size(given: int | str | None) -> int | None:
    if given is None or not str(given).strip():
        return None
    if (size := parse_size(str(given))) is None:
        raise ConfigError("E005", f"the memory limit {given!r} is not a size", SIZE_HINT)
    return max(size, 1)
