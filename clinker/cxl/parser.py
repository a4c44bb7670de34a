"""Tokens to a syntax tree, by precedence climbing."""

from collections.abc import Callable
from typing import TypeVar

from clinker.cxl import syntax
from clinker.cxl.lexer import KEYWORDS, Token, tokenize
from clinker.cxl.syntax import CxlError, Node

# These keep this parser, and Python's compiler on the generated code, well inside the interpreter's own limits.
MAX_NESTING = 100
MAX_PARTS = 4000
MAX_BLOCK_NESTING = 8

_NOT, _COMPARISON, _NEGATION = 4, 5, 8
_PRECEDENCE = {
    "??": 1,
    "or": 2,
    "and": 3,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), _COMPARISON),
    **dict.fromkeys(("+", "-"), 6),
    **dict.fromkeys(("*", "/", "//", "%"), 7),
}
_CONSTANTS = {"null": None, "true": True, "false": False}
_TRACE_LEVELS = ("debug", "info", "warn", "error")

Item = TypeVar("Item")


def parse_program(text: str) -> list[Node]:
    parser = _Parser(text)
    return parser.statements(until="<end>", depth=0)


def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    while parser.token.kind == "use":
        parser.use()
    tree = parser.expression()
    parser.expect("<end>")
    return tree


def parse_module(text: str) -> tuple[list[syntax.Use], list[syntax.Definition]]:
    parser, definitions = _Parser(text), []
    while not parser.accept("<end>"):
        if parser.token.kind == "use":
            parser.use()
        else:
            definitions.append(parser.definition())
    return list(parser.aliases.values()), definitions


def too_deep(at: Node) -> CxlError:
    return CxlError("E202", f"this expression nests more than {MAX_NESTING} deep", at, "name its parts with `let`")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.index = 0
        self.nesting = 0
        # How many operands and arms the outermost expression has chained so far. Chains of two are not counted.
        self.parts = 0
        # Between the arms of a `match`, a line that starts with `-` is the next pattern, not a subtraction.
        self.in_arms = False
        self.aliases: dict[str, syntax.Use] = {}

    @property
    def token(self) -> Token:
        return self.tokens[self.index]

    @property
    def following(self) -> Token:
        return self.tokens[min(self.index + 1, len(self.tokens) - 1)]

    @property
    def end(self) -> int:
        return self.tokens[self.index - 1].end

    def take(self) -> Token:
        token = self.token
        self.index += token.kind != "<end>"
        return token

    def accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.take())

    def accept_word(self, word: str) -> bool:
        return self.text[self.token.start : self.token.end] == word and self.accept("<name>")

    def expect(self, kind: str) -> Token:
        if self.token.kind != kind:
            raise self.unexpected({"<name>": "a name", "<end>": "the end of the expression"}.get(kind, f"`{kind}`"))
        return self.take()

    def unexpected(self, wanted: str) -> CxlError:
        token = self.token
        found = "the end" if token.kind == "<end>" else f"`{self.text[token.start : token.end]}`"
        hint = "compare with `==`" if token.kind == "=" else ""
        if token.kind in KEYWORDS and not wanted.startswith("`let`"):
            hint = "a column named like a keyword is written in backticks"
        return CxlError("E202", f"expected {wanted}, found {found}", token, hint)

    def any_name(self) -> str:
        return str((self.take() if self.token.kind in KEYWORDS else self.expect("<name>")).value)

    def statements(self, until: str, depth: int) -> list[Node]:
        found = []
        while not self.accept(until):
            found.append(self.statement(depth))
        return found

    def statement(self, depth: int) -> Node:
        first = self.token
        if first.kind == "use":
            return self.use()
        if first.kind == "fn":
            raise CxlError("E202", "`fn` can only stand in a module", first, "put it in rules/NAME.cxl, and `use NAME`")
        if self.accept("let"):
            name, value = self.assignment()
            return syntax.Let(first.start, self.end, name, value)
        if self.accept("emit"):
            if self.token.kind == "<system>":
                variable = self.system()
                self.expect("=")
                value = self.expression()
                return syntax.SetVariable(first.start, self.end, variable, value)
            if self.following.kind != "=" and self.accept_word("each"):
                return self.emit_each(first, depth)
            name, value = self.assignment()
            return syntax.Emit(first.start, self.end, name, value)
        if self.accept("filter"):
            condition = self.expression()
            return syntax.FilterStatement(first.start, self.end, condition)
        if self.accept("distinct"):
            by = self.name() if self.accept("by") else None
            return syntax.Distinct(first.start, self.end, by)
        if self.accept("trace"):
            return self.trace(first)
        value = self.expression()
        if self.token.kind == "=":
            raise CxlError("E202", "an assignment starts with `emit` or `let`", value, "write `emit name = ...`")
        return value

    def use(self) -> syntax.Use:
        first, names = self.expect("use"), [self.any_name()]
        while self.accept("."):
            names.append(self.any_name())
        use = syntax.Use(first.start, self.end, ".".join(names))
        alias = self.name().name if self.accept("as") else names[-1]
        if self.aliases.setdefault(alias, use) is not use:
            raise CxlError("E202", f"two modules are called `{alias}`", use, "rename one with `as`")
        return use

    def definition(self) -> syntax.Definition:
        if self.token.kind not in ("let", "fn"):
            raise self.unexpected("`let`, `fn` or `use`")
        is_function, name = self.take().kind == "fn", self.name()
        parameters = [each.name for each in self.listed(self.name, "(", ")")] if is_function else None
        if parameters and len(set(parameters)) < len(parameters):
            raise CxlError("E202", f"two parameters of `{name.name}` have the same name", name)
        self.expect("=")
        return syntax.Definition(name.start, name.end, name.name, parameters, self.expression())

    def assignment(self) -> tuple[str, Node]:
        name = self.name().name
        self.expect("=")
        return name, self.expression()

    def name(self) -> syntax.Name:
        token = self.expect("<name>")
        return syntax.Name(token.start, token.end, token.value)

    def emit_each(self, first: Token, depth: int) -> Node:
        if depth >= MAX_BLOCK_NESTING:
            raise CxlError("E202", f"`emit each` blocks nest more than {MAX_BLOCK_NESTING} deep", first)
        variable = "it" if self.accept("it") else self.name().name
        self.expect("in")
        source, outer = self.expression(), self.accept_word("outer")
        self.expect("{")
        return syntax.EmitEach(first.start, self.end, variable, source, outer, self.statements("}", depth + 1))

    def trace(self, first: Token) -> Node:
        level = "trace"
        is_message = self.following.starts_line or self.following.kind in (".", "}")
        if self.token.kind == "<name>" and self.token.value in _TRACE_LEVELS and not is_message:
            level = self.take().value
        guard = self.expression() if self.accept("if") else None
        message = self.expression()
        return syntax.Trace(first.start, self.end, level, guard, message)

    def expression(self, loosest: int = 1) -> Node:
        if self.nesting >= MAX_NESTING:
            raise too_deep(self.token)
        if not self.nesting:
            self.parts = 0
        self.nesting += 1
        start, left = self.token.start, self.operand()
        while (precedence := self.precedence()) >= loosest:
            operators, operands = [], [left]
            while self.precedence() == precedence:
                operators.append(self.take().kind)
                operands.append(self.expression(precedence + 1))
            left = syntax.Operation(start, self.end, operators, operands)
            if precedence == _COMPARISON and len(operators) > 1:
                raise CxlError("E202", "comparisons cannot be chained", left, "join them with `and`")
            self.limit_length(operands, left)
        self.nesting -= 1
        return left

    def limit_length(self, parts: list[Item], at: Node) -> None:
        self.parts += len(parts) if len(parts) > 2 else 0
        if self.parts > MAX_PARTS:
            message = f"this expression chains more than {MAX_PARTS:,} operands and arms"
            raise CxlError("E202", message, at, "split it with `let`")

    def precedence(self) -> int:
        token = self.token
        return 0 if self.in_arms and token.starts_line and token.kind == "-" else _PRECEDENCE.get(token.kind, 0)

    def operand(self) -> Node:
        first = self.token
        if first.kind in ("not", "-"):
            self.take()
            operand = self.expression(_NOT if first.kind == "not" else _NEGATION)
            return syntax.Unary(first.start, self.end, first.kind, operand)
        node = self.atom()
        while True:
            if self.accept("."):
                name_start, name = self.token.start, self.any_name()
                if self.at_call():
                    node = syntax.MethodCall(name_start, self.end, node, name, self.listed(self.argument, "(", ")"))
                else:
                    node = syntax.Member(node.start, self.end, node, name)
            elif not self.token.starts_line and self.accept("["):
                key = self.enclosed("]")
                node = syntax.Index(node.start, self.end, node, key)
            else:
                return node

    def at_call(self) -> bool:
        return self.token.kind == "(" and not self.token.starts_line

    def enclosed(self, closer: str) -> Node:
        in_arms, self.in_arms = self.in_arms, False
        inner = self.expression()
        self.expect(closer)
        self.in_arms = in_arms
        return inner

    def listed(self, item: Callable[[], Item], opener: str, closer: str) -> list[Item]:
        in_arms, self.in_arms = self.in_arms, False
        self.expect(opener)
        items = []
        while not self.accept(closer):
            items.append(item())
            if self.token.kind != closer and not self.accept(","):
                raise self.unexpected(f"`,` or `{closer}`")
        self.in_arms = in_arms
        return items

    def argument(self) -> Node:
        first = self.token
        if self.accept("*"):
            return syntax.Wildcard(first.start, first.end)
        if first.kind == "it" and self.following.kind == "=>":
            self.index += 2
            body = self.expression()
            return syntax.Closure(first.start, self.end, body)
        return self.expression()

    def atom(self) -> Node:
        token = self.token
        start, end = token.start, token.end
        if token.kind == "[":
            items = self.listed(self.array_item, "[", "]")
            if not any(isinstance(item, syntax.Comprehension) and item.start < 0 for item in items):
                return syntax.ArrayOf(start, self.end, items)
            if len(items) > 1:
                raise CxlError("E202", "a comprehension stands alone in its brackets", token)
            items[0].start = start
            return items[0]
        if token.kind == "{":
            entries = self.listed(self.map_entry, "{", "}")
            return syntax.MapOf(start, self.end, entries)
        if token.kind in _CONSTANTS:
            return syntax.Literal(start, end, _CONSTANTS[self.take().kind])
        if self.accept("<literal>"):
            return syntax.Literal(start, end, token.value, self.text[start:end])
        if self.accept("<name>") or self.accept("it"):
            if self.at_call():
                return syntax.Call(start, end, token.value, self.listed(self.argument, "(", ")"))
            if token.value in self.aliases and self.accept("."):
                name, name_end = self.any_name(), self.end
                arguments = self.listed(self.argument, "(", ")") if self.at_call() else None
                return syntax.Imported(start, name_end, self.aliases[token.value], name, arguments)
            return syntax.Name(start, end, token.value)
        if token.kind == "<system>":
            return self.window_call() if token.value == "window" else self.system()
        if self.accept("_"):
            return syntax.Wildcard(start, end)
        if self.accept("now"):
            return syntax.Now(start, end)
        if self.accept("("):
            return self.enclosed(")")
        if self.accept("if"):
            return self.if_chain(token)
        if self.accept("match"):
            return self.match(token)
        raise self.unexpected("an expression")

    def system(self) -> syntax.System:
        token, path = self.take(), []
        for _ in range(2 if token.value == "doc" else 1):
            self.expect(".")
            path.append(self.any_name())
        # `$source.input.name` is a declared variable of one input, but `$source.name.upper()` calls a method.
        if token.value == "source" and path[0] not in syntax.SOURCE_MEMBERS and self.accept("."):
            path.append(self.any_name())
            if self.at_call():
                self.index, path = self.index - 2, path[:1]
        return syntax.System(token.start, self.end, token.value, path)

    def window_call(self) -> syntax.Call:
        """The column in `$window.lag(1).amount` becomes the call's last argument."""
        variable = self.system()
        name, arguments = variable.path[0], self.listed(self.argument, "(", ")") if self.at_call() else []
        if (name in ("lag", "lead") or (name in ("first", "last") and not arguments)) and self.accept("."):
            start, column = self.token.start, self.any_name()
            arguments.append(syntax.Name(start, self.end, column))
        return syntax.Call(variable.start, self.end, syntax.WINDOW + name, arguments)

    def array_item(self) -> Node:
        """An element or a comprehension. The caller sets a comprehension's `start`, which is -1 until then."""
        item = self.expression()
        if not self.accept("for"):
            return item
        variable = self.name()
        self.expect("in")
        source = self.expression()
        condition = self.expression() if self.accept("if") else None
        return syntax.Comprehension(-1, self.end, item, variable, source, condition)

    def map_entry(self) -> tuple[Node, Node]:
        token = self.token
        key: Node
        if self.accept("["):
            key = self.enclosed("]")
        elif token.kind == "<literal>" and isinstance(token.value, str):
            key = syntax.Literal(token.start, token.end, self.take().value)
        else:
            key = syntax.Literal(token.start, token.end, self.any_name())
        self.expect(":")
        return key, self.expression()

    def if_chain(self, first: Token) -> Node:
        arms = []
        otherwise: Node = syntax.Literal(first.start, first.end, None)
        while True:
            condition = self.expression()
            self.expect("then")
            arms.append((condition, self.expression()))
            if not self.accept("else"):
                break
            if not self.accept("if"):
                otherwise = self.expression()
                break
        self.limit_length(arms, first)
        return syntax.Choice(first.start, self.end, None, [*arms, (syntax.Wildcard(first.start, first.end), otherwise)])

    def match(self, first: Token) -> Node:
        subject = None if self.token.kind == "{" else self.expression()
        self.expect("{")
        in_arms, self.in_arms = self.in_arms, True
        arms = []
        while not self.accept("}"):
            pattern = self.expression()
            self.expect("=>")
            arms.append((pattern, self.expression()))
            self.accept(",")
        self.in_arms = in_arms
        self.limit_length(arms, first)
        return syntax.Choice(first.start, first.end, subject, arms)
