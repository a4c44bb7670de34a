"""Finding a source's files: match, filter, sort, take, and then put each archive's members in its place.

Sizes, times and `take_*` judge an archive as a whole, so `take_last: 1` is the whole of the latest delivery.
"""

import errno
import math
import os
import re
import stat
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from clinker.diagnostics import ConfigError, Report, ResourceError
from clinker.storage import globs, remote
from clinker.storage.archives import ARCHIVE_SUFFIX, is_archive
from clinker.storage.matcher import FileMatcher, Listing, check_matcher, parse_time
from clinker.storage.opening import InputFile, list_archive
from clinker.storage.publishing import STAGING_FOLDER
from clinker.storage.remote import Facts

__all__ = ["FileMatcher", "check_matcher", "find_files"]

_INTO_ARCHIVE = re.compile(f"(.*?{ARCHIVE_SUFFIX})/(.+)", re.DOTALL)
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


class _Match(Struct, gc=False):
    name: str
    location: str
    facts: Facts
    # For an archive, the name or glob of the members wanted, if not all.
    inside: str | None = None


def find_files(matcher: FileMatcher, base: Path, label: str, report: Report) -> list[InputFile]:
    """The files, in order. Raises `ConfigError`; warnings go to the report."""
    finder, is_excluded = _Finder(matcher, str(base), label), _exclusion(matcher.exclude)
    matches = finder.matches()
    kept = _within_limits([match for match in matches if not is_excluded(match.name)], matcher, label)
    files = [
        file
        for match in _taken(kept, matcher.files, label)
        for file in finder.files_of(match)
        if not (file.member and is_excluded(file.name))
    ]
    if not files and matcher.files.on_no_match != "skip":
        wanted = ", ".join(f"`{remote.public_name(text)}`" for text in matcher.patterns[:3] or [matcher.regex or ""])
        message = f"{label}: no file matches {wanted}"
        hint = f"{len(matches):,} matched, but the source's filters left none" if matches else finder.hint(wanted)
        if matcher.files.on_no_match == "error":
            raise ConfigError("E216", message, hint)
        report.add("W216", message, hint=hint)
    return files


class _Finder:
    def __init__(self, matcher: FileMatcher, base: str, label: str) -> None:
        self.matcher, self.base, self.label = matcher, base, label
        self.options = matcher.storage_options
        self.real_folder = cache(lambda folder: os.path.join(os.path.realpath(os.path.join(base, folder)), ""))
        # `paths` may name many members of one archive.
        self.listings: dict[str, list[tuple[str, InputFile]]] = {}

    def matches(self) -> list[_Match]:
        matcher = self.matcher
        if matcher.regex is not None:
            search = re.compile(matcher.regex).search
            names = globs.walk(self.base, matcher.files.recursive)
            return _by_name(self._local([name for name in names if search(name) or search(f"/{name}")]))
        found = []
        for pattern in map(str, matcher.patterns):
            matches = self._expand(pattern)
            if not matches and (matcher.paths or not (matcher.glob or _is_glob(pattern))):
                raise self._missing(pattern)
            found += _by_name(matches)
        return found

    def files_of(self, match: _Match) -> list[InputFile]:
        file = InputFile(match.name, match.location, match.facts.size, match.facts, None, self.options or None)
        if not is_archive(match.name):
            return [file]
        if match.name not in self.listings:
            self.listings[match.name] = list_archive(file)
        members = self.listings[match.name]
        if match.inside is None or members[0][1].fault:
            return [member for _, member in members]
        if exact := [member for name, member in members if name == match.inside]:
            return exact
        if not globs.has_magic(match.name + match.inside) and not self.matcher.glob:
            raise self._missing(f"{match.name}/{match.inside}")
        is_wanted = self._compiled(match.inside).fullmatch
        return [member for name, member in members if name and is_wanted(name)]

    def hint(self, wanted: str) -> str:
        return "" if "://" in wanted or wanted.startswith("`/") else f"relative paths start at {self.base}"

    def _missing(self, pattern: str) -> ConfigError:
        name = remote.public_name(pattern)
        is_folder = os.path.isdir(os.path.join(self.base, pattern))
        hint = f"it is a folder: write `{os.path.join(name, '*')}`" if is_folder else self.hint(f"`{name}`")
        return ConfigError("E216", f"{self.label}: no file matches `{name}`", hint)

    def _expand(self, pattern: str) -> list[_Match]:
        """A file of exactly that name, else what it matches as a glob, else the archives that it reaches into."""
        matches = [] if self.matcher.glob and _is_glob(pattern) else self._literal(pattern)
        if not matches and _is_glob(pattern):
            matches = self._globbed(pattern)
        if not matches and (into := _INTO_ARCHIVE.fullmatch(pattern)):
            matches = [_Match(match.name, match.location, match.facts, into[2]) for match in self._expand(into[1])]
        return matches

    def _literal(self, name: str) -> list[_Match]:
        if not remote.is_url(name):
            return self._local([name])
        facts = remote.facts_of(name, self.options)
        return [_Match(remote.public_name(name), name, facts)] if facts else []

    def _globbed(self, pattern: str) -> list[_Match]:
        self._compiled(pattern)
        if not remote.is_url(pattern):
            return self._local(globs.expand(self.base, pattern))
        found = remote.list_matches(*globs.split_literal(pattern), self.options)
        ours = STAGING_FOLDER.search
        return [_Match(remote.public_name(url), url, facts) for url, facts in found.items() if not ours(url)]

    def _compiled(self, pattern: str) -> re.Pattern[str]:
        try:
            return globs.compile_glob(pattern)
        except re.error as error:
            message = f"{self.label}: `{remote.public_name(pattern)}` is no file, and a bad glob: {error.msg}"
            raise ConfigError("E212", message) from None

    def _local(self, names: list[str]) -> list[_Match]:
        return [match for match in map(self._regular_file, names) if match]

    def _regular_file(self, name: str) -> _Match | None:
        folder, slash, last = name.rpartition("/")
        try:
            status = os.lstat(location := self.real_folder(folder + slash) + last)
            if stat.S_ISLNK(status.st_mode):
                status = os.stat(location := os.path.realpath(location))
        except OSError as error:
            if error.errno in _ABSENT:
                return None
            raise ResourceError("E430", f"cannot look up {name}: {error.strerror}") from None
        except ValueError:  # The name holds a NUL.
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        created = getattr(status, "st_birthtime", status.st_ctime)
        name = name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
        facts = Facts(status.st_size, status.st_mtime_ns, status.st_mtime, created)
        return _Match(os.path.normpath(name), location, facts)


def _is_glob(pattern: str) -> bool:
    return globs.has_magic(remote.public_name(pattern))


def _by_name(matches: list[_Match]) -> list[_Match]:
    # NUL sorts before every character, so this compares step by step.
    return sorted(matches, key=lambda match: match.name.replace("/", "\0"))


def _exclusion(patterns: list[str]) -> Callable[[str], Any]:
    if not patterns:
        return lambda _: False
    either = "|".join(globs.compile_glob(pattern.removeprefix("./")).pattern for pattern in patterns)
    matches = re.compile(either, re.DOTALL).fullmatch
    return lambda name: matches(name) or matches(name.rpartition("/")[2])


def _within_limits(matches: list[_Match], matcher: FileMatcher, label: str) -> list[_Match]:
    least, most = matcher.min_size or 0, math.inf if matcher.max_size is None else matcher.max_size
    matches = [match for match in matches if least <= match.facts.size <= most]
    if matcher.modified_after and (after := parse_time(matcher.modified_after)) is not None:
        matches = [match for match in matches if _time_of(match, "modified", label) >= after]
    if matcher.modified_before and (before := parse_time(matcher.modified_before)) is not None:
        matches = [match for match in matches if _time_of(match, "modified", label) <= before]
    return matches


def _taken(matches: list[_Match], listing: Listing, label: str) -> list[_Match]:
    if listing.sort_by:
        matches = _by_name(matches)
    if listing.sort_by in ("created", "modified"):
        matches.sort(key=lambda match: _time_of(match, str(listing.sort_by), label))
    if listing.sort_order == "desc":
        matches.reverse()
    if listing.take_last is not None:
        return matches[max(0, len(matches) - listing.take_last) :]
    return matches[: listing.take_first]


def _time_of(match: _Match, event: str, label: str) -> float:
    moment = match.facts.modified if event == "modified" else match.facts.created
    if moment is None:
        raise ConfigError("E005", f"{label}: the store does not say when {match.name} was {event}")
    return moment
