"""An output's `validate`: a worker keeps a copy of what it encodes for a file, and checks that."""

import io
import os
import tempfile
from typing import BinaryIO

from clinker.diagnostics import DataError, shown
from clinker.exec.context import TaskContext
from clinker.formats.reading import Input
from clinker.formats.validating import NO_GUIDE, Finding, Listener, Violation
from clinker.plan.physical import Output


class WrittenCopy:
    def __init__(self, task: TaskContext, output: Output) -> None:
        self.task, self.output = task, output
        folder = task.job.allowance.spill_dir
        self.file = task.own(tempfile.TemporaryFile(prefix="clinker-spill-", dir=folder, buffering=0))  # noqa: SIM115

    def add(self, data: bytes) -> None:
        while data:
            data = data[self.file.write(data) :]

    def check(self) -> None:
        """Raises `DataError` at the first error in the documents so far, and otherwise forgets them."""
        assert self.output.validator
        if self.file.tell():
            try:
                self.output.validator.check(Input("", "", 0, self._open), Listener(self._found, lambda *_: None, None))
            except _InvalidError as carrier:
                raise carrier.args[0] from None
            self.file.truncate(0)
            self.file.seek(0)

    def _open(self) -> BinaryIO:
        os.lseek(self.file.fileno(), 0, os.SEEK_SET)
        return io.BufferedReader(io.FileIO(self.file.fileno(), closefd=False))

    def _found(self, finding: Finding) -> None:
        self.task.tick()
        if not isinstance(finding, Violation):
            return
        label = f"output '{self.output.config.name}'"
        if finding.is_error:
            subject = f", of {shown(finding.subject[1])}" * bool(finding.subject[1])
            segment = f" at segment {finding.segment}" * bool(finding.segment)
            raise _InvalidError(DataError("E413", f"{label} would be invalid{segment}{subject}: {finding.description}"))
        self.task.warn(
            "W413", f"{label}: {finding.description}", "name one under `guides`" * (finding.rule == NO_GUIDE)
        )


class _InvalidError(Exception):
    """Carries an error past the reader, which would take a `DataError` for a fault of its own."""
