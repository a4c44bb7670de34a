"""Compiles the lines of a template to statements that append their text to `out`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from clinker.cxl.emitter import Code, Module, expression
from clinker.cxl.program import Program
from clinker.cxl.statements import Assign, Attempt, Evaluate, Statement, When
from clinker.cxl.syntax import CxlError, Node
from clinker.formats.templates.model import Branch, Expression, Hole, Line, Omissible, Part, Repeat, Tally, holes_in
from clinker.formats.templates.spelling import HoleForm, speller
from clinker.formats.templates.writer import TemplateWriter
from clinker.plan.template_scope import LevelScope, parsed
from clinker.values import Type, int_text

# Values of these types are never written as nothing.
_NEVER_EMPTY = Type.NUMBER | Type.BOOL | Type.TEMPORAL


def code(text: str) -> Code:
    return expression(text)


def setting(name: str, text: str) -> Statement:
    return Assign(name, code(text))


class LineCompiler:
    def __init__(
        self, module: Module, writer: TemplateWriter, repeat: Callable[[Program, LevelScope, Repeat], None]
    ) -> None:
        self.module, self.writer, self.repeat = module, writer, repeat
        # The number of the line that is about to be written.
        self.count = expression("(run.flushed + len(out) - start)", kinds=Type.INT)
        # For each hole that has been worked out: the variable with its text, and whether that may be empty.
        self._texts: dict[Hole, tuple[str, bool]] = {}

    def restart(self) -> list[Statement]:
        return [setting("start", "run.flushed + len(out) - 1"), setting("levels", "0")]

    def parts(
        self, program: Program, scope: LevelScope, parts: list[Part], given: frozenset[str] = frozenset()
    ) -> None:
        """At least one of the variables in `given` is known not to be empty."""
        for part in parts:
            match part:
                case Repeat():
                    self.repeat(program, scope, part)
                case Branch():
                    holds = self._compiled(
                        program, scope, part.condition, lambda tree: program.expressions.condition(tree, "`if`")
                    )
                    with _inside(program, holds):
                        self.parts(program, scope, part.body)
                case Omissible():
                    texts = [self._text(program, scope, hole) for hole in holes_in(part.body)]
                    names = frozenset(name for name, _ in texts)
                    if not texts or not all(may_be_empty for _, may_be_empty in texts) or (given and given <= names):
                        self.parts(program, scope, part.body, given)
                    else:
                        with _inside(program, code(" or ".join(sorted(names)))):
                            self.parts(program, scope, part.body, names)
                case Line():
                    self._line(program, scope, part, given)

    def _compiled(
        self, program: Program, scope: LevelScope, each: Expression, compile_tree: Callable[[Node], Code]
    ) -> Code:
        scope.line, scope.field = each.line, each.text
        with program.reporting(each.line):
            tree = parsed(each)
            text = program.assign("text", compile_tree(tree), each.text, tree)
            if not (scope.level.is_in_message or scope.level.is_row) and program.block[-1].can_fail:
                # Go on to the messages: a total may fail only because of one that is to be set aside.
                handler = [Evaluate(code("run.stop(error, row)")), setting(text.text, "''")]
                program.block[-1] = Attempt([program.block[-1]], handler)
            return text
        return program.assign("text", self.module.literal(None).assumed(Type.ANY))

    def _text(self, program: Program, scope: LevelScope, hole: Hole) -> tuple[str, bool]:
        if hole not in self._texts:
            each, kinds = hole.expression, [Type.ANY]
            assert each

            def spelled(tree: Node) -> Code:
                key = next((level.keys[each.text] for level in scope.level.outwards() if each.text in level.keys), None)
                value = scope.read(key, each.text) if key else program.expressions.compile(tree)
                kinds[0] = value.type
                return self._spelled(hole, value, tree)

            text = self._compiled(program, scope, each, spelled).text
            self._texts[hole] = text, kinds[0] not in _NEVER_EMPTY and not hole.spelling.is_fixed
        return self._texts[hole]

    def _spelled(self, hole: Hole, value: Code, at: Node) -> Code:
        module, kinds = self.module, value.type
        if kinds.present and not kinds & (Type.SCALAR if hole.form.places is None else Type.NUMBER):
            wanted = "a single value" if hole.form.places is None else "a number, since it has decimal places"
            raise CxlError(
                "E200",
                f"this hole takes {wanted}, and not {kinds.present}",
                at,
                "convert it, or give it a type in the `schema`",
            )
        if kinds == Type.INT and hole.form == HoleForm() and "-" not in hole.spelling.delimiters:
            return module.call(int_text, Type.STRING, value, fallible=False)
        spelling, form = self._bound("spelling", hole.spelling), self._bound("form", hole.form)
        spell = module.define("spell", f"{module.use(speller)}({spelling}, {form}, {kinds.value})")
        return expression(f"{spell}({value.text})", value, kinds=Type.STRING, fallible=True)

    def _bound(self, hint: str, value: object) -> str:
        known = next(
            (name for name, each in self.module.objects.items() if type(each) is type(value) and each == value), None
        )
        return known or self.module.bind(hint, value)

    def _line(self, program: Program, scope: LevelScope, line: Line, given: frozenset[str]) -> None:
        pieces, doubtful = list[str](), list[str]()
        for at, piece in enumerate(line.pieces):
            if isinstance(piece, str):
                pieces.append(piece.replace("{", "{{").replace("}", "}}"))
            elif isinstance(piece, Tally):
                pieces.append(self._tally(program, scope, piece))
            else:
                name, may_be_empty = self._text(program, scope, piece)
                pieces.append(f"{{{name}}}")
                doubtful += [name] * (may_be_empty and {name} != given and _may_leave_separator(line, at))
        text = "f" + repr("".join(pieces) + line.ending)
        if line.trims and doubtful:
            trimmed = f"{self._bound('spelling', line.trims)}.trimmed(f{''.join(pieces)!r}) + {line.ending!r}"
            text = f"{text} if {' and '.join(doubtful)} else {trimmed}"
        program.add(Evaluate(code(f"write({text})")))
        if Tally.LEVEL in line.pieces:
            program.add(setting(scope.counter("parent").text, "levels"))

    def _tally(self, program: Program, scope: LevelScope, tally: Tally) -> str:
        if tally == Tally.LEVEL:
            program.add(setting("levels", "levels + 1"))
        if tally == Tally.SEGMENTS:
            refuse = Evaluate(code("run.refuse_empty()"), span=self.writer.settings.at("template"))
            program.add(When(code(f"{self.count.text} == 2"), [refuse]))
        if tally == Tally.PARENT_LEVEL:
            return f"{{{scope.counter('parent').text}}}"
        width = self.writer.reference_width
        return {
            Tally.LEVEL: "{levels}",
            Tally.MESSAGE: f"{{messages:0{width}}}",
            Tally.SEGMENTS: f"{{{self.count.text}}}",
        }[tally]


def _may_leave_separator(line: Line, at: int) -> bool:
    """False for a hole that is a whole element, and has some literal value after it."""
    assert at > 0 or not line.trims
    separator = line.trims.delimiters[0] if line.trims else ""
    before, after = line.pieces[at - 1], "".join(piece for piece in line.pieces[at + 1 :] if isinstance(piece, str))
    is_whole = str(before).endswith(separator) and str([*line.pieces, ""][at + 1]).startswith(separator)
    return not (line.trims and is_whole and after.strip(line.trims.delimiters))


@contextmanager
def _inside(program: Program, condition: Code) -> Iterator[None]:
    outer, program.block = program.block, program.add(When(condition, [])).body
    try:
        yield
    finally:
        program.block = outer
