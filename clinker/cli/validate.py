"""`clinker validate`. Violations are printed or counted as they come, so any number of them takes no more memory."""

import json
import os
from collections import Counter, deque
from contextlib import closing
from pathlib import Path
from typing import get_args

import click

from clinker.cli.acknowledging import AcknowledgementFiles
from clinker.cli.display import counted, table
from clinker.cli.surveying import Echo, files_argument, surveying, workers_option
from clinker.diagnostics import DataError, printable
from clinker.exec.runner import coded_errors
from clinker.formats.settings import ValidationLevel
from clinker.formats.validating import NO_GUIDE, VIOLATIONS
from clinker.storage.staging import STATE_ENDING
from clinker.survey.examining import files_of, patterns_for
from clinker.survey.validating import Record, Request, by_format, plan_for, validate

_MOST_SHOWN_OF_A_FILE, _MOST_SHOWN, _MOST_RULES, _MOST_NOTES = 10, 50, 40, 100


@click.command("validate")
@files_argument
@click.option(
    "--level",
    type=click.Choice(get_args(ValidationLevel)),
    default="guide",
    show_default=True,
    help="How much to check.",
)
@click.option("--guide", "guides", multiple=True, metavar="FILE", help="A guide of your own, or changes to one.")
@click.option("--encoding", metavar="NAME", help="For files that are not in the encoding that they imply.")
@click.option("--ack", metavar="DIR", type=click.Path(file_okay=False), help="Write acknowledgements into this folder.")
@click.option(
    "--state",
    metavar="DIR",
    default=f"validate{STATE_ENDING}",
    show_default=True,
    help="Where control numbers are kept.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every violation.")
@click.option("--redact", is_flag=True, help="Keep data values out of what is printed.")
@workers_option
def command(
    files: tuple[str, ...],
    level: str,
    guides: tuple[str, ...],
    encoding: str | None,
    ack: str | None,
    state: str,
    as_json: bool,
    redact: bool,
    workers: int | None,
) -> int:
    """Check EDI files against their standards and guides, and acknowledge them.

    FILES are paths, folders or quoted globs. Exits 3 if a file is invalid.
    """
    request = Request(level, list(guides), encoding, redact, ack is not None, state)
    found = files_of(patterns_for(files), Path())
    with coded_errors(redact=redact), surveying(Path(), workers) as (options, echo):
        groups = by_format(found)
        plans = {name: plan_for(name, request, options) for name in groups}
        view = (JsonReport if as_json else TextReport)(echo, level)
        with closing(AcknowledgementFiles(ack, found)) as replies:
            for name, own in groups.items():
                view.waiting.extend(file.name for file in own)
                for port, record in validate(plans[name], own, options):
                    (view.add if port == VIOLATIONS else replies.add)(record)
            written = replies.publish()
        view.close(written)
    return DataError.exit_code if view.invalid else 0


class _Report:
    """Follows the files in order. One that has no violations is known only by its absence."""

    def __init__(self, echo: Echo, level: str) -> None:
        self.echo, self.level, self.waiting = echo, level, deque[str]()
        self.files = self.invalid = self.unguided = 0
        self.rules = Counter[tuple[str, str, str]]()
        # The file in hand, its violations by severity, and what it says of missing guides.
        self.file: str | None = None
        self.counts = Counter[str]()
        self.notes: list[str] = []

    def add(self, record: Record) -> None:
        while self.file != record["file"]:
            self._next_file()
        if record["rule"] == NO_GUIDE:
            self.notes += [record["description"]] * (len(self.notes) < _MOST_NOTES)
            return
        record["description"] = record["description"].replace("`options.encoding`", "`--encoding`")
        self.counts[record["severity"]] += 1
        where = record["element"] or (record["tag"] if record["rule"] != "unknown_segment" else None) or ""
        self.rules[record["severity"], record["rule"], where] += 1
        self.show(record)

    def _next_file(self) -> None:
        if self.file is not None:
            self.invalid, self.unguided = self.invalid + bool(self.counts["error"]), self.unguided + bool(self.notes)
            self.end_file()
        self.file, self.counts, self.notes = self.waiting.popleft() if self.waiting else None, Counter(), []
        self.files += self.file is not None

    def close(self, written: list[str]) -> None:
        while self.waiting or self.file is not None:
            self._next_file()
        self.summarise(written)

    def show(self, violation: Record) -> None:
        raise NotImplementedError

    def end_file(self) -> None:
        raise NotImplementedError

    def summarise(self, written: list[str]) -> None:
        raise NotImplementedError


class TextReport(_Report):
    def __init__(self, echo: Echo, level: str) -> None:
        super().__init__(echo, level)
        self.shown, self.all_notes = 0, Counter[str]()

    def show(self, violation: Record) -> None:
        if self.counts.total() > _MOST_SHOWN_OF_A_FILE or self.shown >= _MOST_SHOWN:
            return
        self.shown += 1
        names = {"message_type": "", "message": "#", "segment": "segment ", "loop": "loop ", "subject": "of "}
        where = [f"{word}{violation[key]}" for key, word in names.items() if violation[key]]
        self.echo(printable(f"{violation['severity']}[{violation['rule']}]: {violation['description']}"))
        self.echo(printable(f"  --> {self.file}{', ' * bool(where)}{' '.join(where)}"))

    def end_file(self) -> None:
        self.all_notes.update(
            note for note in self.notes if note in self.all_notes or len(self.all_notes) < _MOST_NOTES
        )

    def summarise(self, written: list[str]) -> None:
        if self.rules:
            rows = [(*map(printable, rule), count) for rule, count in self.rules.most_common(_MOST_RULES)]
            self.echo(f"\n{table(('severity', 'rule', 'at', 'count'), rows)}\n")
        if (unseen := self.rules.total() - self.shown) > 0:
            self.echo(f"{counted(unseen, 'more violation')}, which --json lists")
        for note, files in self.all_notes.items():
            self.echo(printable(f"In {counted(files, 'file')}, {note}"))
        if written:
            self.echo(
                printable(f"Wrote {counted(len(written), 'acknowledgement')} to {os.path.dirname(written[0]) or '.'}")
            )
        if self.invalid:
            self.echo(
                f"{self.invalid:,} of {counted(self.files, 'file')} {'is' if self.invalid == 1 else 'are'} invalid"
            )
        elif self.unguided:
            self.echo(f"No errors in {counted(self.files, 'file')}, of which {self.unguided:,} lacked a guide")
        else:
            self.echo(f"{counted(self.files, 'file')} valid at the level `{self.level}`")


class JsonReport(_Report):
    """`{"files": [...], "summary": {...}}`. Each line is held until the next shows whether a comma must end it."""

    def __init__(self, echo: Echo, level: str) -> None:
        super().__init__(echo, level)
        self.held = '{"files": ['

    def _line(self, joint: str, text: str) -> None:
        self.echo(self.held + joint)
        self.held = text

    def _open_file(self) -> None:
        self._line("," * (self.files > 1), f'{{"file": {json.dumps(self.file)}, "violations": [')

    def show(self, violation: Record) -> None:
        if is_first := self.counts.total() == 1:
            self._open_file()
        self._line("," * (not is_first), json.dumps(violation))

    def end_file(self) -> None:
        if not self.counts.total():
            self._open_file()
        verdict = {
            "valid": not self.counts["error"],
            "level": "syntax" if self.notes else self.level,
            "notes": self.notes,
        }
        self.held += f"], {json.dumps(verdict)[1:]}"

    def summarise(self, written: list[str]) -> None:
        rules = [
            dict(zip(("severity", "rule", "at", "count"), (*rule, count), strict=True))
            for rule, count in self.rules.items()
        ]
        summary = {"files": self.files, "invalid": self.invalid, "rules": rules, "acknowledgements": written}
        self._line("", "")
        self.echo(f'], "summary": {json.dumps(summary)}}}')
