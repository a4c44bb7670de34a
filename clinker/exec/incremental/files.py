"""Which of a source's files are new, by the ledger, and what the ledger is to learn of them."""

import os
import time
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from clinker.config.node_settings import SourceConfig
from clinker.diagnostics import DataError, Report, ResourceError
from clinker.exec.duplicates import FileRead
from clinker.exec.incremental.state import REFRESH, disagreement
from clinker.plan.physical import Source
from clinker.storage.databases.base import Lookup, Row
from clinker.storage.finding import find_files
from clinker.storage.hashing import file_hash, has_grown
from clinker.storage.locks import Patience
from clinker.storage.opening import InputFile
from clinker.storage.remote import is_url
from clinker.storage.state.ledger import FORGOTTEN, PARTIAL, READ, FileEntry

# Some file systems keep times no finer than this. A file that new could change again, and keep its size and times.
_SECONDS_TO_SETTLE = 2
_MOST_NAMED = 5


class NewFiles:
    def __init__(self, entries: list[Row], base: Path, patience: Patience, report: Report) -> None:
        """`entries` are the rows of `FileEntry` that the ledger has."""
        self.base, self.patience, self.report = base, patience, report
        self._entries = entries
        self._own_folder = os.path.join(base, "")
        self._settled_before = time.time() - _SECONDS_TO_SETTLE
        self.last_id = max(entries, default=(0,))[0]
        # By source, the files that are still to be read. `_by_path` has the ledger's entries for each scope.
        self.waiting: dict[str, list[InputFile]] = {}
        self._by_path: dict[str, dict[str, Row]] = {}
        self._scopes: dict[str, str] = {}
        self._skipped: dict[str, set[str]] = {}
        # Entries of files that have new times and their old content. The next commit saves hashing them again.
        self.touched: dict[int, FileEntry] = {}
        # The files that have grown, until the message that they used to end with is met again.
        self._cut_short: set[tuple[str, str]] = set()
        self.find_messages: Lookup = lambda _: ()

    @property
    def skipped(self) -> int:
        return sum(map(len, self._skipped.values()))

    def of(self, source: SourceConfig, *, may_be_absent: bool) -> list[InputFile]:
        """Raises `DataError` for a changed file under `on_change: error`."""
        if source.name not in self.waiting:
            known, skipped = self._known(source.scope), self._skipped.setdefault(source.scope, set())

            def is_unchanged(name: str, size: int, version: object, created: float) -> bool:
                if is_same := (entry := known.get(name)) is not None and entry[_STAMP] == _stamp(
                    size, version, created
                ):
                    skipped.add(name)
                return is_same

            # Where files are cleared away once they are loaded, a night may bring none.
            if may_be_absent and not source.files.has("on_no_match"):
                source = source.but(files=source.files.but(on_no_match="warn"))
            found = find_files(source, self.base, source.label, self.report, is_unchanged)
            self.waiting[source.name], self._scopes[source.name] = self._new(source, found), source.scope
        return self.waiting[source.name]

    def refuse_renamed_source(self, scopes: set[str]) -> None:
        """`scopes` are those of the pipeline's incremental sources. Under a new one, every file would seem new."""
        known = {entry[_SOURCE] for entry in self._entries}
        if (gone := known - scopes) and scopes - known:
            old = f"a source named `{min(gone)}`" if min(gone) else "a source with `type: auto` or `match_content`"
            message = f"the state knows its files by {old}, which the pipeline no longer has, so they would load twice"
            raise disagreement(message, f"change that back, or replace what was loaded: {REFRESH}")

    def _known(self, scope: str) -> dict[str, Row]:
        if scope not in self._by_path:
            self._by_path[scope] = {entry[_PATH]: entry for entry in self._entries if entry[_SOURCE] == scope}
        return self._by_path[scope]

    def path_of(self, name: str) -> str:
        """A file's name in the ledger, which stays the same if the pipeline's folder is moved."""
        return name.removeprefix(self._own_folder)

    def _entry(self, scope: str, file: InputFile) -> FileEntry | None:
        entry = self._known(scope).get(self.path_of(file.name))
        return FileEntry(*entry) if entry else None

    def _new(self, source: SourceConfig, files: list[InputFile]) -> list[InputFile]:
        new, changed = [], []
        for file in {file.name: file for file in files}.values():
            entry = self._entry(source.scope, file)
            if entry is None or entry.status == FORGOTTEN:
                new.append(file)
            elif (same := self.is_same(entry, file)) is None:
                continue
            elif same:
                self._skipped[source.scope].add(file.name)
                if entry.stamp != (stamp := self._trusted_stamp(file)):
                    self.touched[entry.id] = entry._replace(stamp=stamp)
            elif entry.status == PARTIAL or source.on_change == "read":
                new.append(file)
            else:
                changed.append(file.name)
        if changed:
            named = ", ".join(changed[:_MOST_NAMED]) + f" and {len(changed) - _MOST_NAMED:,} more" * (
                len(changed) > _MOST_NAMED
            )
            message = f"{source.label}: an earlier run read {named}, whose content has changed since"
            if source.on_change == "error":
                raise DataError("E444", message, "`on_change: read` reads such a file again, and `ignore` skips it")
            self.report.add("W444", f"{message}; `on_change: ignore` skips it")
            self._skipped[source.scope].update(changed)
        return new

    def is_same(self, entry: FileEntry, file: InputFile) -> bool | None:
        """None for a file that is changing at this moment."""
        if entry.stamp and entry.stamp == self._trusted_stamp(file):
            return True
        try:
            found = file_hash(file, self._check)
            if found != entry.hash and entry.last_message and has_grown(file, self._check, entry.hash):
                self._cut_short.add((entry.source, entry.path))
        except ResourceError as error:
            if error.code != "E432":
                raise
            self._put_off(error)
            return None
        return found == entry.hash

    def _check(self, _: int) -> None:
        self.patience.check_cancelled()

    def _trusted_stamp(self, file: InputFile) -> str:
        facts = file.facts
        if facts is None or facts.version is None:
            return ""
        is_new = not is_url(file.location) and (facts.created or 0) > self._settled_before
        return "" if is_new else _stamp(facts.size, facts.version, facts.created)

    def put_off_changing(self) -> bool:
        """Leave for the next run the waiting files that have changed since they were found. Whether there were any."""
        before = sum(map(len, self.waiting.values()))
        self.waiting = {name: list(filter(self._is_steady, files)) for name, files in self.waiting.items()}
        return sum(map(len, self.waiting.values())) < before

    def _is_steady(self, file: InputFile) -> bool:
        try:
            stored = file.open_stored()
            try:
                stored.verify()
            finally:
                stored.close()
        except ResourceError as error:
            if error.code != "E432":
                raise
            self._put_off(error)
            return False
        return True

    def _put_off(self, error: ResourceError) -> None:
        self.report.add("W443", f"{error.diagnostics[0].message}, so it is left for the next run")

    def committed(self, source: Source, file: InputFile, identities: list[str]) -> dict[str, str]:
        """As `duplicates.Committed`. Even if duplicates are kept, a file that loaded in part is not doubled."""
        skips, own = source.config.duplicates == "skip", self._entry(source.scope, file)
        if own and own.last_message in identities:
            self._cut_short.discard((own.source, own.path))
        if not (skips or (own and own.status == PARTIAL)):
            return {}
        found = [
            (identity, self._by_id[number]) for identity, number in sorted(self.find_messages(identities), reverse=True)
        ]
        return {
            identity: entry[_PATH]
            for identity, entry in found
            if entry[_SOURCE] == source.scope and (skips or entry == own)
        }

    @cached_property
    def _by_id(self) -> dict[int, Row]:
        return {entry[0]: entry for entry in self._entries}

    def entries_for(self, files: Mapping[int, FileRead], run: int) -> dict[int, FileEntry]:
        entries, last_id = {}, self.last_id
        for number, read in files.items():
            if not read.source.config.incremental:
                continue
            scope, earlier = read.source.scope, self._entry(read.source.scope, read.file)
            last_id += earlier is None
            entries[number] = FileEntry(
                earlier.id if earlier else last_id,
                scope,
                self.path_of(read.file.name),
                self._trusted_stamp(read.file),
                read.hash,
                PARTIAL if read.has_rejects else READ,
                run,
                read.duplicates.total(),
                next(iter(read.duplicates), ""),
                read.last_message,
            )
            if (scope, entries[number].path) in self._cut_short:
                message = f"{read.file.name} has grown, and the last message that it had before is now a longer one"
                hint = "both are loaded, so their first rows are doubled; `--full-refresh` mends that"
                self.report.add("W447", message, hint=hint)
        return entries

    def done(self, entries: Collection[FileEntry]) -> None:
        """These have been committed."""
        paths = {(entry.source, entry.path) for entry in entries}
        self.last_id, self.touched = max([self.last_id, *(entry.id for entry in entries)]), {}
        self.waiting = {
            name: [file for file in files if (self._scopes[name], self.path_of(file.name)) not in paths]
            for name, files in self.waiting.items()
        }


_SOURCE, _PATH, _STAMP = map(FileEntry._fields.index, ("source", "path", "stamp"))


def _stamp(size: int, version: object, created: float | None) -> str:
    """A local file's `created` is when it last changed in any way, which a copy that keeps its time cannot hide."""
    return f"{size} {version} {int((created or 0) * 1e6)}"
