"""From the YAML tree of a loop map to `Loop`s. Whatever does not parse or nest is E380."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from clinker.diagnostics import Report, did_you_mean
from clinker.formats.edi.loops.conversions import TYPES
from clinker.formats.edi.loops.model import FILE_NAME, Loop, MapColumn, Match, Over
from clinker.formats.edi.loops.notation import (
    MATCH,
    TAG,
    GrammarError,
    parse_match,
    parse_position,
    position_pattern,
    without_guides,
)
from clinker.formats.edi.loops.standards import Standard

# Each loop is a block of the generated function, and Python allows twenty, some of which reading a value takes.
MAX_DEPTH = 12
# The key of a block whose columns are all `own`.
OWN = "own"

_OVER = r"(?: +over +(?P<over>[0-9]{1,2}(?:-[0-9]{1,2})?(?: +to +[0-9]{1,2})?))?"
_NAME = r"[^\W\d]\w*"
_NAMED = rf" +as +(?P<name>{_NAME})(?P<outer> +outer)?(?P<keys_only> +keys_only)?"
_FLAGS = r"(?P<flat> +flat)?(?P<aligned> +aligned)?"
_LOOP = re.compile(rf"(?:(?P<lead>{TAG})\+)?(?P<match>{MATCH})(?P<optional>\?)?(?:{_NAMED}{_FLAGS})?")
_EACH = re.compile(rf"(?P<kind>each) +(?P<match>{MATCH})(?:(?P<repeated>[0-9]{{2}}|-[0-9]{{1,3}})|{_OVER}){_NAMED}")
_GROUP = re.compile(rf"(?P<kind>group) +(?P<match>{TAG}){_NAMED}")
_TYPE_WORDS = (*TYPES, *(f"{name}?" for name in TYPES))
_PICKS = ("first", "last", "list", "lines")


def parse_map(tree: Mapping[str, Any], standard: Standard, report: Report) -> list[Loop]:
    """The top loops, without the entries that were reported."""
    root = Loop("", Match(""))
    _MapParser(standard, report).fill(root, tree, depth=0)
    return root.children


class _MapParser:
    def __init__(self, standard: Standard, report: Report) -> None:
        self.standard, self.report = standard, report
        self._parsed: dict[str, MapColumn] = {}
        position = f"{'-' * standard.is_hl7}(?P<position>{position_pattern(standard)})"
        segment = rf"(?:(?P<group>{MATCH})/)?(?P<match>{MATCH}){position}{_OVER}"
        constant = rf"(?P<constant>{re.escape(FILE_NAME)}|= +\S+)"
        self.column_pattern = re.compile(
            rf"(?:{segment}|{constant}|(?P<named>{_NAME})(?= +or ))(?P<others>(?: +or +{_NAME})*)(?P<words>(?: +\S+)*)"
        )

    def fill(self, parent: Loop, tree: Mapping[str, Any], depth: int, are_own: bool = False) -> None:
        for key, value in tree.items():
            is_column = isinstance(value, str)
            try:
                if is_column and depth:
                    parent.columns.append(self._column(key, value, are_own))
                elif is_column:
                    raise GrammarError(f"the column `{key}` stands outside any loop", self._top_hint)
                elif key == OWN and depth and isinstance(value, Mapping):
                    self.fill(parent, value, depth, are_own=True)
                else:
                    self._add_loop(parent, key, value, depth)
            except GrammarError as error:
                self.report.add("E380", error.message, value if is_column else key, error.hint)

    @property
    def _top_hint(self) -> str:
        example = next(iter(self.standard.fences))
        return f"a map starts with a loop such as `{self.standard.header}[{example}] as messages`"

    def _add_loop(self, parent: Loop, key: str, value: Any, depth: int) -> None:
        if not isinstance(value, Mapping | None):
            raise GrammarError(f"`{key}` holds neither a column's position nor a loop's entries")
        if parent.kind == "each":
            raise GrammarError(f"`{key}` stands in an `each`, which holds only columns")
        loop = self._loop(key, depth)
        if depth:
            self._check_inner(parent, loop, depth)
        else:
            self._check_top(loop)
        (parent.children if loop.kind == "loop" else parent.eaches).append(loop)
        self.fill(loop, value or {}, depth + 1)

    def _check_top(self, loop: Loop) -> None:
        standard, tag = self.standard, loop.match.tag
        is_message = (tag == standard.header and loop.match.tests) or tag in standard.service_tags
        if not (is_message and loop.name and loop.kind == "loop"):
            message = f"the top loop `{loop.text}` must be a {standard.header} with a test and a name"
            raise GrammarError(message, self._top_hint)
        if loop.lead or loop.optional or loop.outer or loop.flat:
            raise GrammarError(f"the top loop `{loop.text}` cannot take `+`, `?`, `outer` or `flat`", self._top_hint)

    def _check_inner(self, parent: Loop, loop: Loop, depth: int) -> None:
        standard, key = self.standard, loop.text
        if loop.name and not parent.name:
            hint = f"name the loop around it: `{parent.text} as ...`"
            raise GrammarError(f"`{key}` gives rows, so it cannot stand in a loop that has no name", hint)
        if parent.kind == "group" and (loop.kind == "loop" or loop.outer):
            raise GrammarError(f"`{key}` stands in a `group`, which holds no loops and nothing `outer`")
        if loop.aligned:
            raise GrammarError(f"`{key}` cannot be `aligned`, which is for a top loop")
        if loop.kind == "each":
            return
        if outside := next((tag for tag in loop.tags if tag in (standard.header, *standard.envelope)), None):
            raise GrammarError(f"{outside} cannot start a loop inside a message")
        if loop.kind == "group":
            self._check_group(parent, loop, depth)
        elif depth >= MAX_DEPTH:
            raise GrammarError(f"loops nest more than {MAX_DEPTH} deep")
        elif loop.lead and (loop.lead == loop.match.tag or (standard.has_levels and "HL" in loop.tags)):
            raise GrammarError(f"`{key}` must join two different tags, and neither can be HL")
        elif loop.is_level(standard) and depth > 1 and (parent.flat or not parent.is_level(standard)):
            raise GrammarError(f"the level `{key}` must stand in the top loop or in another HL loop that is not flat")
        elif loop.flat and (loop.optional or not loop.is_level(standard)):
            raise GrammarError(f"`{key}` cannot be `flat`, which is for an HL level without `?`")

    def _check_group(self, parent: Loop, group: Loop, depth: int) -> None:
        others = [*parent.tags, *(each.match.tag for each in parent.eaches if each.kind == "group")]
        if group.match.tag in others or group.is_level(self.standard):
            raise GrammarError(f"`{group.text}`: {group.match.tag} already starts another group or loop here")
        if depth >= 2 * MAX_DEPTH:
            raise GrammarError(f"loops and groups nest more than {2 * MAX_DEPTH} deep")

    def _loop(self, key: str, depth: int) -> Loop:
        text, guides = (key, ()) if depth else without_guides(key, self.standard)
        found = _EACH.fullmatch(text) or _GROUP.fullmatch(text) or _LOOP.fullmatch(text)
        if found is None:
            forms = "`TAG[CODE]? as name`, `group TAG as name` or `each TAG[CODE] over 02-04 as name`"
            raise GrammarError(f"`{key}` is not a loop or an `each`", f"write {forms}; a column needs a position")
        parts: dict[str, Any] = found.groupdict("")
        repeated = parts.get("repeated", "").removeprefix("-")
        return Loop(
            key,
            parse_match(parts["match"], self.standard),
            parts.get("kind", "loop"),
            parts["name"],
            parts["name"],
            lead=parts.get("lead", ""),
            guides=guides,
            optional=bool(parts.get("optional")),
            outer=bool(parts["outer"]),
            keys_only=bool(parts["keys_only"]),
            flat=bool(parts.get("flat")),
            aligned=bool(parts.get("aligned")),
            over=Over(parse_position(repeated).element, 0) if repeated else _over(parts.get("over", "")),
        )

    def _column(self, name: str, text: str, is_own: bool) -> MapColumn:
        """A large map has the same text many times, so each is parsed once."""
        if text not in self._parsed:
            self._parsed[text] = self._parse_column(name, text)
        known = self._parsed[text]
        return structs.replace(known, name=name, text=text, own=known.own or is_own, fallbacks=[])

    def _parse_column(self, name: str, text: str) -> MapColumn:
        found = self.column_pattern.fullmatch(text.strip())
        if found is None:
            examples = "`PID-5.1` or `OBX[2=NM]-5 decimal`" if self.standard.is_hl7 else "`BGM02-1` or `N1[ST]/N401`"
            raise GrammarError(f"column `{name}`: `{text}` is not a position", f"write it like {examples}")
        column = MapColumn(name, text, found.string[: found.start("words")])
        if found["match"]:
            column.group = parse_match(found["group"], self.standard) if found["group"] else None
            column.match, column.position = (
                parse_match(found["match"], self.standard),
                parse_position(found["position"]),
            )
            column.over = _over(found["over"] or "")
        column.constant = (found["constant"] or "").removeprefix("=").strip()
        column.fallback_names = f"{found['named'] or ''}{found['others']}".split()[not found["named"] :: 2]
        _read_words(column, found["words"].split())
        if column.constant and (column.type != "string" or column.pick or column.fallback_names):
            raise GrammarError(f"column `{name}` is a constant, so it can take no word but `own`")
        if column.fallback_names and column.required:
            raise GrammarError(f"column `{name}` has `or`, so it cannot be `required`")
        if column.pick == "lines" and column.type != "string":
            raise GrammarError(f"column `{name}`: only a `string` can have `lines`")
        return column


def _read_words(column: MapColumn, words: list[str]) -> None:
    """What follows a column's position."""

    def take(known: tuple[str, ...]) -> str:
        return words.pop(0) if words and words[0] in known else ""

    kind = take(_TYPE_WORDS) or "string"
    column.type, column.drops_bad = kind.removesuffix("?"), kind.endswith("?")
    column.pick, column.required = take(_PICKS), bool(take(("required",)))
    column.own |= bool(take((OWN,)))
    if words:
        word, known = words[0], [*TYPES, *_PICKS, "required", OWN]
        order = "the order is: `over`, `or`, the type, one of `first`, `last`, `list` and `lines`, `required`, `own`"
        hint = order if word.removesuffix("?") in (*known, "over", "or") else did_you_mean(word, known)
        raise GrammarError(f"column `{column.name}`: `{word}` has no meaning here", hint)


def _over(text: str) -> Over | None:
    if not text:
        return None
    step, _, last = text.partition("to")
    first, _, second = step.strip().partition("-")
    start, end = int(first), int(second or first)
    if not 0 < start <= end <= int(last or end):
        hint = "write the first and the last, as in `over 02-04`"
        raise GrammarError(f"`over {text}` is no range of elements", hint)
    return Over(start, end - start + 1, int(last or 0))
