"""From a template's YAML to its parts. A format says what its own lines mean. Whatever is wrong is E370."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from clinker.diagnostics import Report, span_of
from clinker.formats.templates.model import Branch, Expression, Hole, Part, Repeat, walk_parts
from clinker.formats.templates.spelling import HoleForm, Spelling

# Each is two blocks of the generated function, and Python allows twenty.
MOST_LEVELS = 7
_DEEPEST, _WIDEST = 40, 100_000
_FOR_EACH = re.compile(r"(?s)for +each +(?P<keys>.+?)(?: +sorted +by +(?P<order>.+?))?(?P<message> +as +message)?")
_IF = re.compile(r"if +(?=\S)")
_DIRECTION = re.compile(r" +(asc|desc) *$")
_FORM = re.compile(
    r":(?P<align>[<>])?(?P<sign>-)?(?P<zeros>0)?(?P<width>[1-9][0-9]*)?(?:(?P<mark>[n.])(?P<places>[0-9]{1,2}))?"
)
# What hides a brace, a comma or a colon in CXL.
_TOKEN = re.compile(r"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""")
_QUOTE = "put a line in quotes if it starts with `{`, ends with `:`, or holds `: ` or ` #`"
_COMMENT = "put the text in quotes; or, if that is a comment, put a blank after the `#`"


class TemplateError(Exception):
    def __init__(self, message: str, at: Any, hint: str = "", start: int | None = None) -> None:
        self.message, self.hint = message, hint
        self.span = span_of(at, start, (start or 0) + 1) if isinstance(at, str) else None


class TemplateParser(ABC):
    def __init__(self, label: str, report: Report, at: Any) -> None:
        self.label, self.report, self.at = label, report, at
        self._depth = self._levels = 0

    @abstractmethod
    def line(self, text: str) -> list[Part]: ...

    def entry(self, key: str, value: Any) -> list[Part]:
        """An item with a key that is not `for each` or `if`."""
        raise TemplateError(f"`{key}` is neither `for each` nor `if`", key, _QUOTE)

    def fail(self, error: TemplateError) -> None:
        self.report.add("E370", f"{self.label}: {error.message}", error.span or self.at, error.hint)

    def parts(self, tree: Any) -> list[Part]:
        parts: list[Part] = []
        self._depth += 1
        for item in tree if isinstance(tree, list) else [tree]:
            for key, value in item.items() if isinstance(item, dict) else [(None, item)]:
                try:
                    parts += self._item(key, value)
                except TemplateError as error:
                    self.fail(error)
        self._depth -= 1
        return parts

    def _item(self, key: str | None, value: Any) -> list[Part]:
        if self._depth > _DEEPEST:
            raise TemplateError(f"the template nests more than {_DEEPEST} deep", key or value)
        if isinstance(value, str) and _is_cut_by_comment(value):
            raise TemplateError("YAML reads the rest of this line, from ` #`, as a comment", value, _COMMENT)
        if key is None:
            if not isinstance(value, str):
                raise TemplateError("a template is a list of lines, and this has an empty item or a bare list", value)
            return self.line(value)
        is_loop, condition = key.startswith("for "), _IF.match(key)
        if not (is_loop or condition):
            return self.entry(key, value)
        if not value:
            raise TemplateError(f"nothing stands under `{key}`", key, "indent its lines below it")
        return [
            Branch(Expression(key, condition.end(), len(key)), self.parts(value))
            if condition
            else self._repeat(key, value)
        ]

    def _repeat(self, key: str, value: Any) -> Repeat:
        found = _FOR_EACH.fullmatch(key)
        if found is None:
            raise TemplateError(f"`{key}` is no loop", key, "write `for each COLUMN`, or `for each row`")
        if self._levels >= MOST_LEVELS:
            raise TemplateError(f"`for each` nests more than {MOST_LEVELS} deep", key)
        keys = [] if found["keys"] == "row" else list(_listed(key, *found.span("keys")))
        order = []
        for each in _listed(key, *found.span("order")) if found["order"] else ():
            direction = _DIRECTION.search(key, each.start, each.end)
            order.append(
                (Expression(key, each.start, direction.start()), direction[1] == "desc") if direction else (each, False)
            )
        self._levels += 1
        repeat = Repeat(key, keys, order, self.parts(value), bool(found["message"]))
        self._levels -= 1
        if not keys and (inner := next((each for each in walk_parts(repeat.body) if isinstance(each, Repeat)), None)):
            raise TemplateError("a `for each` cannot stand under `for each row`", inner.line)
        return repeat


def _is_cut_by_comment(text: str) -> bool:
    """As `N3*{street} #{unit}` is."""
    span = span_of(text)
    return bool(span and re.match(rf"{re.escape(text)}\s+#[^\s#]", span.text[span.column :]))


def _outermost(text: str, start: int, stop: int) -> Iterator[re.Match[str]]:
    """The characters of some CXL that stand in no string and no brackets, and a bracket that closes none."""
    depth = 0
    for token in _TOKEN.finditer(text, start, stop):
        if not depth:
            yield token
        depth += (token[0] in "([{") - (depth > 0 and token[0] in ")]}")


def _listed(text: str, start: int, stop: int) -> Iterator[Expression]:
    for comma in (token for token in _outermost(text, start, stop) if token[0] == ","):
        yield Expression(text, start, comma.start())
        start = comma.end()
    yield Expression(text, start, stop)


def split_holes(text: str, spelling: Spelling, start: int = 0, stop: int | None = None) -> list[str | Hole]:
    """Literal text and holes by turns, starting and ending with text. A doubled brace is a literal one."""
    pieces: list[str | Hole] = []
    literal, stop = "", len(text) if stop is None else stop
    while brace := re.compile(r"\{\{|\}\}|[{}]").search(text, start, stop):
        literal, start = literal + text[start : brace.start()] + brace[0][1:], brace.end()
        if brace[0] == "}":
            raise TemplateError("this `}` closes no hole", text, "write a literal brace twice", brace.start())
        if brace[0] == "{":
            hole, start = _hole(text, start, stop, spelling)
            pieces, literal = [*pieces, literal, hole], ""
    return [*pieces, literal + text[start:stop]]


def _hole(text: str, start: int, stop: int, spelling: Spelling) -> tuple[Hole, int]:
    """The hole whose `{` stands before `start`, and the index after its `}`."""
    colon = None
    for token in _outermost(text, start, stop):
        if token[0] == ":" and colon is None:
            colon = token.start()
        if token[0] == "}":
            expression = Expression(text, start, token.start() if colon is None else colon)
            form = HoleForm() if colon is None else _form(text, colon, token.start())
            if not (expression.text or (spelling.is_fixed and form.width)):
                raise TemplateError("this hole is empty", text, "write a column in it, or each brace twice", start - 1)
            return Hole(expression if expression.text else None, form, spelling), token.end()
    raise TemplateError("this hole has no `}`", text, "write a literal brace twice", start - 1)


def _form(text: str, start: int, stop: int) -> HoleForm:
    found = _FORM.fullmatch(text, start, stop)
    pads = found and (found["align"] or found["zeros"] or found["sign"])
    if (
        found is None
        or len(found["width"] or "") > 6
        or int(found["width"] or 0) > _WIDEST
        or (pads and not found["width"])
    ):
        hint = "write a width, decimals, or both: `:30`, `:09`, `:>10`, `:.2`, or `:10n2` for cents"
        raise TemplateError(f"`{text[start:stop]}` is no form for a hole", text, hint, start)
    places = int(found["places"]) if found["places"] else None
    width, align = int(found["width"] or 0), found["align"] or ""
    return HoleForm(width, align, bool(found["zeros"]), bool(found["sign"]), places, found["mark"] == "n")
