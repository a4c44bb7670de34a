"""The files that `clinker validate --ack` writes. They appear only once every input has been checked."""

import os
import posixpath
import tempfile
from collections import Counter
from pathlib import Path

from clinker.storage.opening import InputFile
from clinker.survey.validating import Record


class AcknowledgementFiles:
    def __init__(self, folder: str | None, inputs: list[InputFile]) -> None:
        self.folder, self.names = Path(folder or ""), _names([file.name for file in inputs])
        self._staged: dict[str, str] = {}
        self._staging: tempfile.TemporaryDirectory[str] | None = None

    def add(self, record: Record) -> None:
        if self._staging is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._staging = tempfile.TemporaryDirectory(prefix=".clinker-", dir=self.folder)
        name = f"{self.names[record['file']]}.{record['kind']}"
        with open(self._staged.setdefault(name, f"{self._staging.name}/{len(self._staged)}"), "ab") as file:
            file.write(record["text"].encode(record["encoding"], "replace"))

    def publish(self) -> list[str]:
        for name, staged in self._staged.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(staged, self.folder / name)
        return [str(self.folder / name) for name in self._staged]

    def close(self) -> None:
        if self._staging:
            self._staging.cleanup()


def _names(files: list[str]) -> dict[str, str]:
    """Each input's own name. Those that share one keep their folders, which can never lead out of the reply's."""
    uses = Counter(posixpath.basename(file).lower() for file in files)

    def name(file: str) -> str:
        steps = ["_" * len(step) if not step.strip(".") else step for step in file.split("/") if step]
        return "/".join(steps if uses[steps[-1].lower()] > 1 else steps[-1:])

    return {file: name(file) for file in files}
