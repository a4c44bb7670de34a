"""What the command shows on standard error: a progress bar, log lines, tables and the summary."""

import logging
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import click

from clinker.diagnostics import printable
from clinker.exec.results import Progress, Result

if TYPE_CHECKING:
    import rich.progress

# A bar is not worth importing, or watching, for a run shorter than this.
_SECONDS_BEFORE_A_BAR = 0.5
_MOST_TABLES_SHOWN = 12


class ProgressBar(logging.Handler):
    """A bar on a terminal. It is also the log handler, so that lines appear above it."""

    def __init__(self, *, shown: bool) -> None:
        super().__init__()
        self.shown = shown and sys.stderr.isatty()
        self.bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def emit(self, record: logging.LogRecord) -> None:
        self.print_above(printable_lines(record.getMessage()))

    def print_above(self, text: str) -> None:
        if self.bar:
            self.bar.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            click.echo(text, err=True)

    def update(self, progress: Progress) -> None:
        if self.shown and progress.seconds >= _SECONDS_BEFORE_A_BAR:
            self.bar = self.bar or _start_bar(progress.bytes_total)
            self.bar.update(
                self.bar.task_ids[0], completed=progress.bytes_read, total=progress.bytes_total or None, refresh=True
            )

    def stop(self) -> None:
        self.shown = False
        if self.bar:
            self.bar.stop()
        self.bar = None


def _start_bar(total: int) -> "rich.progress.Progress":
    from rich import console, progress

    columns = progress.BarColumn, progress.DownloadColumn, progress.TransferSpeedColumn, progress.TimeRemainingColumn
    stderr = console.Console(stderr=True)
    bar = progress.Progress(
        *(column() for column in columns), console=stderr, transient=True, auto_refresh=False, redirect_stdout=False
    )
    bar.add_task("", total=total or None)
    bar.start()
    return bar


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def size_text(size: float) -> str:
    power = next((power for power in (4, 3, 2, 1) if size >= 1000**power), 0)
    return f"{size / 1000**power:.1f} {' kMGT'[power]}B" if power else f"{size:.0f} B"


def summary(result: Result) -> str:
    outputs, skipped = result.outputs, f"{counted(result.files_skipped, 'file')} that earlier runs read"
    if result.files_skipped and not result.files:
        return f"Nothing new: skipped {skipped}, in {result.seconds:.2f} s"
    tables = sum("#" in name for name in outputs)
    kinds = [counted(count, kind) for count, kind in ((tables, "table"), (len(outputs) - tables, "file")) if count]
    written = ", ".join("standard output" if path == "-" else path for path in map(printable, outputs))
    size = f" ({counted(result.files, 'file')}, {size_text(result.bytes_read)})" * bool(result.files)
    line = (
        f"Read {counted(result.records_read, 'record')} in {counted(result.documents, 'document')}"
        f"{size}, wrote {result.records_written:,} "
        f"to {written if 0 < len(outputs) <= 3 else ' and '.join(kinds) or '0 files'} in {result.seconds:.2f} s"
    )
    if result.spilled_bytes:
        line += f", spilling {size_text(result.spilled_bytes)}"
    line += "".join(f"\n{each}" for each in _table_lines(result))
    if passed_over := [skipped] * bool(result.files_skipped) + [counted(result.duplicates, "duplicate message")] * bool(
        result.duplicates
    ):
        line += f"\nSkipped {' and '.join(passed_over)}"
    if result.unmapped_values:
        line += f"\n{counted(result.unmapped_values, 'value')} that no column took went to the `unmapped` tables"
    if result.dead_letters:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in result.dead_letter_causes.items())
        files = printable(", ".join(result.dead_letter_files))
        line += f"\n{counted(result.dead_letters, 'dead letter')} ({causes}) in {files}"
    return line


def _table_lines(result: Result) -> list[str]:
    """The rows of the largest tables that outputs of `SOURCE.*` wrote. Only their nodes have a dot in their names."""
    rows = [(name.partition(".")[2], each.records_out) for name, each in result.nodes.items() if "." in name]
    filled = sorted((each for each in rows if each[1]), key=lambda each: -each[1])
    parts = [f"{printable(name)}\0{count:,}" for name, count in filled[:_MOST_TABLES_SHOWN]]
    if others := filled[_MOST_TABLES_SHOWN:]:
        parts.append(f"and {counted(len(others), 'smaller table')} (--stats lists all)".replace(" ", "\0"))
    lines = textwrap.wrap(", ".join(parts), 100, initial_indent="  ", subsequent_indent="  ", break_long_words=False)
    empty = [f"  {counted(len(rows) - len(filled), 'table')} with no rows"] * (len(rows) > len(filled))
    return [line.replace("\0", " ") for line in lines] + empty


def table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Plain aligned columns, which read the same on a terminal and in a log. Counts go to the right."""
    texts = [[f"{cell:,}" if type(cell) is int else printable(str(cell)) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    aligns = [str.rjust if rows and type(rows[0][index]) is int else str.ljust for index in range(len(heads))]
    lines = (zip(aligns, line, widths, strict=True) for line in texts)
    return "\n".join("  ".join(align(text, width) for align, text, width in line).rstrip() for line in lines)


def node_table(result: Result) -> str:
    rows = [
        (name, each.records_in, each.records_out, each.filtered, each.rejected) for name, each in result.nodes.items()
    ]
    return table(("node", "in", "out", "filtered", "rejected"), rows)
