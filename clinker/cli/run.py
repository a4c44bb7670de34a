"""`clinker run`."""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, cast

import click

from clinker.api import Options, Pipeline
from clinker.cli.display import ProgressBar, node_table, summary
from clinker.exec.results import Progress
from clinker.exec.worker import tune_process
from clinker.plan.physical import Plan
from clinker.storage.sinks.streams import STANDARD_OUTPUT

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_VIEWS = ("text", "json", "dot", "code")
_LOG_LEVELS = {"error": 40, "warn": 30, "info": 20, "debug": 10, "trace": 5}


def _pairs(_: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"write {parameter.metavar}, not {text!r}")
    return [(name, value) for name, _, value in (text.partition("=") for text in given)]


@click.command("run")
@click.argument("pipeline", type=click.Path())
@click.option("--workers", "--threads", "-w", type=click.IntRange(1), help="Worker processes. [default: one a CPU]")
@click.option("--var", "variables", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="Set one of `$vars`.")
@click.option("--input", "inputs", multiple=True, metavar="SOURCE=PATH", callback=_pairs, help="Read other files.")
@click.option("--output", "outputs", multiple=True, metavar="OUTPUT=PATH", callback=_pairs, help="Write elsewhere.")
@click.option("--run-date", metavar="DATE", help="`$pipeline.run_date`. [default: today, in UTC]")
@click.option("--batch-id", help="`$pipeline.batch_id`. [default: a new UUID]")
@click.option("--base-dir", type=click.Path(file_okay=False, exists=True), help="Where relative paths start.")
@click.option("--rules-path", metavar="DIR", help="The folder of the CXL modules. [default: rules]")
@click.option("--memory-limit", metavar="SIZE", help="For all processes together, such as 2G.")
@click.option("--spill-dir", type=click.Path(), help="Where to put what does not fit in memory.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option("--full-refresh", is_flag=True, help="Read all files again, and replace what earlier runs wrote.")
@click.option("--checkpoint-every", metavar="TIME|SIZE", help="Commit whole files as it goes, such as every 10m or 2G.")
@click.option("--wait", is_flag=True, help="Wait for another run of this pipeline, or for a DuckDB file in use.")
@click.option("--force", is_flag=True, help="Overwrite outputs that have `if_exists: error`.")
@click.option("--redact", is_flag=True, help="Keep data values out of messages and logs.")
@click.option("--stats", is_flag=True, help="Print each node's counts.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, on standard output.")
@click.option("--quiet", "-q", is_flag=True, help="Print only warnings and errors.")
@click.option("--log-level", type=click.Choice(list(_LOG_LEVELS)), help="[default: info]")
@click.option("--dry-run", is_flag=True, help="Only compile, as `clinker check` does.")
@click.option(
    "-n", "--dry-run-n", "preview", type=click.IntRange(1), help="Show each output's first rows; write nothing."
)
@click.option("--explain", type=click.Choice(_VIEWS), is_flag=False, flag_value="text", help="Show the plan, and stop.")
@click.option("--allow-absolute-paths", is_flag=True, hidden=True, expose_value=False)
def command(pipeline: str, base_dir: str | None, as_json: bool, quiet: bool, stats: bool, **flags: Any) -> int:
    """Run a pipeline.

    Exits 0 if clean, 1 for a fault in the pipeline, 2 with dead letters, 3 if the data stopped the run, 4 if the
    machine did, and 130 if interrupted.
    """
    level = _LOG_LEVELS[flags.pop("log_level") or ("warn" if quiet else "info")]
    dry_run, preview, view = flags.pop("dry_run"), flags.pop("preview"), flags.pop("explain")
    options, loaded = _options(**flags), Pipeline(pipeline, base_dir)
    for number in _STOP_SIGNALS:
        if (
            signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP
        ):  # Under `nohup`, keep ignoring it.
            signal.signal(number, _interrupt)
    if dry_run or preview or view:
        from clinker.cli.dry_run import run_dry

        return run_dry(loaded, options, preview, view)
    with ProgressBar(shown=not quiet) as bar:
        logger = logging.getLogger("clinker")
        logger.addHandler(bar)
        logger.setLevel(level)

        def on_progress(progress: Progress) -> None:
            bar.update(progress)
            if progress.phase == "publishing":
                bar.stop()
                # A signal must not interrupt the commit, unless it writes to a pipe, which may block for ever.
                if not any(path == STANDARD_OUTPUT or _is_pipe(run_options.base / path) for path in paths):
                    _ignore_signals()

        def note_paths(plan: Plan) -> None:
            paths[:] = [output.config.path for output in plan.outputs.values()]
            if as_json and STANDARD_OUTPUT in paths:
                raise click.UsageError("--json needs standard output, and an output of this pipeline writes there")

        paths: list[str] = []
        run_options = loaded._run_options({**options, "on_progress": on_progress})
        run_options.may_work_here = True
        tune_process()
        result = loaded._execute(options, run_options, note_paths)
    if STANDARD_OUTPUT in paths:
        with suppress(BrokenPipeError):  # If the pipe is closed, Python would otherwise complain at exit.
            sys.stdout.close()
    if stats:
        click.echo(node_table(result), err=True)
    if not quiet or result.dead_letters:
        click.echo(summary(result), err=True)
    if as_json:
        click.echo(json.dumps(result.to_dict()))
    return 2 if result.dead_letters else 0


def _options(
    variables: list[tuple[str, str]], inputs: list[tuple[str, str]], outputs: list[tuple[str, str]], **same: Any
) -> Options:
    paths: dict[str, list[str]] = {}
    for name, path in inputs:
        paths.setdefault(name, []).append(path)
    return cast(Options, {"vars": dict(variables), "inputs": paths, "outputs": dict(outputs), **same})


def _is_pipe(path: Path) -> bool:
    return os.path.exists(path) and path.is_fifo()


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    _ignore_signals()  # A second one must not cut the clean-up short.
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
