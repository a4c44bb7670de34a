"""Which files each source of a new pipeline reads, and the shortest way to say so."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from clinker.diagnostics import ConfigError, Report
from clinker.formats.loops.catalog import ReadyMap, fitting_map
from clinker.storage.finding import FileMatcher, find_files
from clinker.storage.globs import has_magic
from clinker.survey.findings import SEGMENTED, FileFacts, Finding, MessageType
from clinker.survey.running import literal_glob

_MOST_EXCLUDED = 50
_LONGEST_LIST = 100
_fitting_map = lru_cache(maxsize=256)(fitting_map)


class Group(Struct):
    """The files of one source."""

    format: str
    config: dict[str, Any]
    loop_map: ReadyMap | None = None
    files: list[str] = field(default_factory=list)
    # The top-level fields of its first record.
    fields: set[str] = field(default_factory=set)
    # The types and versions of the messages that it is for.
    types: set[tuple[str, str]] = field(default_factory=set)
    # Whether its files also hold messages of its own type that its map does not fit.
    has_lookalikes: bool = False

    def guides(self) -> list[str]:
        """The values of ST03 that tell its messages from their lookalikes. Versions before 5010 have none."""
        versions = sorted(version for _, version in self.types)
        return versions if all(re.fullmatch("00[5-9][0-9A-Z]+", version) for version in versions) else []


class Grouper:
    """Takes findings. A file of several message types belongs to several groups."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, ...], list[Group]] = {}
        self._undecided: list[FileFacts] = []
        self.left_out: list[str] = []
        self.faulty_files = 0

    def take(self, facts: Finding) -> None:
        if not isinstance(facts, FileFacts):
            return
        self.faulty_files += bool(facts.fault_count and facts.format)
        if facts.format is None:
            self.left_out.append(facts.file)
        elif facts.message_types:
            self._add_messages(facts, facts.format)
        elif facts.format in SEGMENTED or not facts.fields or (facts.root and not _record_path(facts.config)):
            self._undecided.append(facts)
        else:
            self._group_for(facts).files.append(facts.file)

    def _add_messages(self, facts: FileFacts, format_name: str) -> None:
        by_map: dict[str, tuple[ReadyMap | None, list[MessageType]]] = {}
        for each in facts.message_types:
            ready = _fitting_map(format_name, each.name, each.version)
            by_map.setdefault(ready.name if ready else "", (ready, []))[1].append(each)
        versions = Counter(each.name for each in facts.message_types)
        for ready, types in by_map.values():
            group = self._group_for(facts, ready)
            group.files.append(facts.file)
            group.types.update((each.name, each.version) for each in types)
            group.has_lookalikes |= versions[types[0].name] > len(types)

    def _group_for(self, facts: FileFacts, ready: ReadyMap | None = None) -> Group:
        key = str(facts.format), facts.root, json.dumps(facts.config), ready.name if ready else ""
        alike, fields = self._groups.setdefault(key, []), set(facts.fields)
        # JSON files say nothing else about whether they hold the same kind of record.
        for group in alike:
            if facts.format != "json" or 2 * len(fields & group.fields) > min(len(fields), len(group.fields)):
                return group
        alike.append(Group(str(facts.format), facts.config, ready, fields=fields))
        return alike[-1]

    def groups(self) -> list[Group]:
        """Call it once. A damaged or bare file joins its likes, to be read or dead-lettered with them."""
        decided = dict(self._groups)
        for facts in self._undecided:
            likes = (
                group
                for (format_name, root, *_), alike in decided.items()
                for group in alike
                if format_name == facts.format and _serves(group, root, facts)
            )
            (next(likes, None) or self._group_for(facts)).files.append(facts.file)
        groups = [group for alike in self._groups.values() for group in alike]
        if all(group.format == "fixed_width" for group in groups):
            return groups
        # Beside real data, plain text is a note or a log.
        self.left_out += (name for group in groups if group.format == "fixed_width" for name in group.files)
        return [group for group in groups if group.format != "fixed_width"]


def _record_path(config: dict[str, Any]) -> str | None:
    path: str | None = config.get("options", {}).get("record_path")
    return path


def _serves(group: Group, root: str, facts: FileFacts) -> bool:
    """An XML file with one record shows no list, but its root holds the first step of the group's path."""
    own, theirs = facts.config.get("options", {}), group.config.get("options", {})
    if facts.fault_count and not facts.fields:
        return facts.root in ("", root)
    if facts.root:
        step = (_record_path(group.config) or "/").split("/")[1]
        return facts.root == root and step in facts.fields and own.get("encoding") == theirs.get("encoding")
    return facts.config == group.config


def matchers_for(groups: list[Group], patterns: list[str], every: list[str], base: Path) -> list[dict[str, Any]]:
    """For each group, the keys that choose its files out of `every` file that the patterns match.

    A glob is better than a list, since it will also match the files that arrive later.
    """
    matchers = []
    for group in groups:
        keys = _glob_for(set(group.files), patterns, every, base)
        if keys is None and group.loop_map and len(group.files) > _LONGEST_LIST:
            keys = _shared_glob(group, groups, partial(_glob_for, patterns=patterns, every=every, base=base))
        wanted = set(group.files)
        matchers.append(keys or {"paths": [name for name in dict.fromkeys(every) if name in wanted]})
    return matchers


def _shared_glob(
    group: Group, groups: list[Group], glob_for: Callable[[set[str]], dict[str, Any] | None]
) -> dict[str, Any] | None:
    """Names do not tell the types apart, so the source reads all files of its format, and its map skips the rest."""
    family = [other for other in groups if (other.format, other.config) == (group.format, group.config)]
    own = {name for name, _ in group.types}
    has_lookalikes = any(name in own for other in family if other is not group for name, _ in other.types)
    if has_lookalikes and not group.guides():
        return None
    keys = glob_for({name for other in family for name in other.files})
    group.has_lookalikes |= has_lookalikes and keys is not None
    return keys


def _glob_for(wanted: set[str], patterns: list[str], every: Sequence[str], base: Path) -> dict[str, Any] | None:
    for keys in _candidates(wanted, patterns, every):
        with suppress(ConfigError):
            found = [file.name for file in find_files(FileMatcher(**keys), base, "", Report())]
            if len(found) == len(wanted) and set(found) == wanted:
                return keys
    return None


def _candidates(wanted: set[str], patterns: list[str], every: Sequence[str]) -> Iterator[dict[str, Any]]:
    if len(wanted) == len(every):
        yield {"paths": patterns}
    # A user who names the files wants those and no others.
    if not all(map(has_magic, patterns)):
        return
    folders, names = zip(*map(posixpath.split, wanted), strict=True)
    top = posixpath.commonprefix([f"{folder}/" if folder else "" for folder in folders])
    is_deep = len(set(folders)) > 1 or (len(wanted) > 1 and any(f"{top}**/" in pattern for pattern in patterns))
    folder = literal_glob(top[: top.rfind("/") + 1]) + "**/" * is_deep
    ending = posixpath.commonprefix([name[::-1] for name in names])[::-1]
    ending = literal_glob(ending[ending.index(".") :]) if "." in ending else ""
    start = literal_glob(posixpath.commonprefix(names).partition(".")[0].rstrip("0123456789"))
    yield from ({"paths": [f"{folder}{each}*{ending}"]} for each in dict.fromkeys(("", start)))
    others = [name for name in every if name not in wanted]
    if len(others) < min(len(wanted), _MOST_EXCLUDED):
        yield {"paths": patterns, "exclude": list(map(literal_glob, others))}
