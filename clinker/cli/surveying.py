"""What `clinker init`, `inspect` and `validate` share."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from clinker.cli.display import ProgressBar
from clinker.exec.options import RunOptions

Echo = Callable[[str], None]

files_argument = click.argument("files", nargs=-1, required=True)
workers_option = click.option("--workers", "-w", type=click.IntRange(1), help="Worker processes. [default: one a CPU]")


@contextmanager
def surveying(base: Path, workers: int | None) -> Iterator[tuple[RunOptions, Echo]]:
    """Options for the engine, and a way to print that does not collide with its progress bar."""
    # ijson crashes on an integer longer than Python's limit. The readers have limits of their own.
    sys.set_int_max_str_digits(0)
    encoding, is_terminal = sys.stdout.encoding, sys.stdout.isatty()
    with ProgressBar(shown=True) as bar, ExitStack() as exits:
        exits.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))

        def echo(text: str) -> None:
            if bar.bar and is_terminal:
                bar.print_above(text)
            else:
                sys.stdout.write(f"{text}\n".encode(encoding, "backslashreplace").decode(encoding))

        yield RunOptions(base.absolute(), workers, on_progress=bar.update, may_work_here=True), echo
        sys.stdout.flush()
