"""What `clinker init` and `clinker inspect` share."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from clinker.cli.display import ProgressBar
from clinker.exec.runner import RunOptions

files_argument = click.argument("files", nargs=-1, required=True)
workers_option = click.option("--workers", "-w", type=click.IntRange(1), help="Worker processes. [default: one a CPU]")


@contextmanager
def surveying(base: Path, workers: int | None) -> Iterator[tuple[RunOptions, Callable[[str], None]]]:
    """Options for the engine, and a way to print that does not collide with its progress bar."""
    # The readers bound the digits that they take; past Python's own limit, ijson would crash the process.
    sys.set_int_max_str_digits(0)
    encoding, is_terminal = sys.stdout.encoding, sys.stdout.isatty()
    with ProgressBar(shown=True) as bar, ExitStack() as exits:
        exits.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))

        def echo(text: str) -> None:
            if bar.bar and is_terminal:
                bar.bar.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
            else:
                sys.stdout.write(f"{text}\n".encode(encoding, "backslashreplace").decode(encoding))

        yield RunOptions(base.absolute(), workers, on_progress=bar.update, may_work_here=True), echo
        sys.stdout.flush()
