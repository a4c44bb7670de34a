"""CXL modules: files of constants and functions. A call is compiled in place, for the types of its arguments."""

import re
from collections.abc import Iterable
from pathlib import Path

from clinker.cxl import syntax
from clinker.cxl.emitter import Code, Module, reads_of, variable
from clinker.cxl.expressions import Expressions
from clinker.cxl.lexer import MAX_PROGRAM_LENGTH
from clinker.cxl.parser import parse_module
from clinker.cxl.syntax import CxlError, Node
from clinker.diagnostics import SourceText, Span, did_you_mean
from clinker.values import Type

MAX_IMPORT_DEPTH = 32
# Functions that each call the next twice would otherwise take exponential time to compile.
MAX_EXPANSIONS = 2000
_LONGEST_REPEATED = 1000
_LINE_BREAK = re.compile(r"\r\n?|\n")


class RulesFile:
    def __init__(self, identity: str, name: str, path: Path, text: str) -> None:
        self.identity, self.name, self.path, self.text = identity, name, path, text
        self.definitions: dict[str, syntax.Definition] = {}

    def span(self, at: Node) -> Span:
        source = SourceText(self.name, tuple(_LINE_BREAK.split(self.text)))
        *above, before = _LINE_BREAK.split(self.text[: at.start])
        length = min(at.end - at.start, len(source.lines[len(above)]) - len(before))
        return Span(source, len(above), len(before), max(1, length))


class Rules:
    """The modules below one folder. It is the `Imports` of a plan."""

    def __init__(self, base: Path, folder: str) -> None:
        self.base, self.folder = base, folder
        self.files: dict[str, RulesFile] = {}
        self._loading: list[str] = []
        # The definitions that are being compiled, outermost first, and how many the outermost has led to.
        self._calling: list[str] = []
        self._expansions = 0
        self._constants: dict[tuple[Module, str], Code] = {}

    def load(self, use: syntax.Use) -> RulesFile:
        identity = use.identity
        if identity in self._loading:
            raise CxlError("E390", f"these modules use each other: {_cycle(self._loading, identity)}", use)
        if len(self._loading) >= MAX_IMPORT_DEPTH:
            raise CxlError("E390", f"modules use others more than {MAX_IMPORT_DEPTH} deep", use)
        if identity not in self.files:
            file = self._read(use)
            self._loading.append(identity)
            try:
                self._check(file)
            except CxlError as error:
                error.span = error.span or file.span(error.at)
                raise
            finally:
                self._loading.pop()
            self.files[identity] = file
        return self.files[identity]

    def _read(self, use: syntax.Use) -> RulesFile:
        if not re.fullmatch(r"[\w -]+(\.[\w -]+)*", use.identity):
            raise CxlError("E390", f"`{use.identity}` cannot be the name of a module", use)
        name = str(Path(self.folder, f"{use.identity.replace('.', '/')}.cxl"))
        path = self.base / name
        try:
            with path.open(encoding="utf-8-sig") as file:
                return RulesFile(use.identity, name, path, file.read(MAX_PROGRAM_LENGTH + 1))
        except OSError as error:
            hint = "`pipeline.rules_path` names the folder of the modules"
            raise CxlError("E390", f"cannot read the module {path}: {error.strerror}", use, hint) from None
        except UnicodeDecodeError:
            raise CxlError("E390", f"the module {path} is not UTF-8", use, "save it as UTF-8") from None
        except ValueError:
            raise CxlError("E390", "`rules_path` holds a NUL character", use) from None

    def _check(self, file: RulesFile) -> None:
        """Parse it, and compile each definition for arguments of any type, so that one not yet called is right too."""
        uses, definitions = parse_module(file.text)
        for use in uses:
            self.load(use)
        for each in definitions:
            if file.definitions.setdefault(each.name, each) is not each:
                raise CxlError("E390", f"`{each.name}` is defined twice", each)
        scratch = Module()
        scratch.rules = lambda: self
        for each in definitions:
            arguments = [variable(scratch.fresh(name), Type.ANY) for name in each.parameters or ()]
            self.expand(scratch, file, each.name, None if each.parameters is None else arguments, each, 0)

    def member(self, module: Module, node: syntax.Imported, arguments: list[Code], nesting: int) -> Code:
        file = self.load(node.use)
        try:
            return self.expand(module, file, node.name, None if node.arguments is None else arguments, node, nesting)
        except CxlError as error:
            if error.span is None:
                raise
            # The module was checked, so the fault lies in what this call gives it.
            message = f"in `{file.identity}.{node.name}`, at {error.span}: {error.message}"
            raise CxlError(error.code, message, node, error.hint) from None

    def expand(
        self, module: Module, file: RulesFile, name: str, arguments: list[Code] | None, at: Node, nesting: int
    ) -> Code:
        definition, full_name = _definition(file, name, arguments, at), f"{file.identity}.{name}"
        if constant := self._constants.get((module, full_name)):
            return constant
        if full_name in self._calling:
            raise CxlError("E390", f"`{name}` depends on itself: {_cycle(self._calling, full_name)}", at)
        self._expansions = self._expansions + 1 if self._calling else 0
        if self._expansions > MAX_EXPANSIONS:
            raise CxlError("E390", f"one call leads to more than {MAX_EXPANSIONS:,} others", at)
        held = [module.held(argument) for argument in arguments or ()]
        expressions = _RulesScope(self, file, module, nesting).expressions
        for parameter, argument, (_, value) in zip(definition.parameters or (), arguments or (), held, strict=True):
            exact = argument.exact if argument.exact and len(argument.exact.text) <= _LONGEST_REPEATED else None
            expressions.locals[parameter] = value.but(exact=exact)
        self._calling.append(full_name)
        try:
            body = expressions.compile(definition.body)
        except CxlError as error:
            error.span = error.span or file.span(error.at)
            raise
        finally:
            self._calling.pop()
        if arguments is None:
            self._constants[module, full_name] = body
        return _after_arguments(module, arguments or [], held, body)


def _cycle(chain: list[str], again: str) -> str:
    return " -> ".join([*chain[chain.index(again) :], again])


def _definition(file: RulesFile, name: str, arguments: list[Code] | None, at: Node) -> syntax.Definition:
    if name not in file.definitions:
        message = f"the module `{file.identity}` has no `{name}`"
        raise CxlError("E203", message, at, did_you_mean(name, file.definitions))
    parameters, label = file.definitions[name].parameters, f"`{file.identity}.{name}`"
    if parameters is None and arguments is not None:
        raise CxlError("E200", f"{label} is a constant", at, "leave out the parentheses")
    if parameters is not None and (arguments is None or len(arguments) != len(parameters)):
        raise CxlError("E200", f"wrong arguments for {label}", at, f"write `{name}({', '.join(parameters)})`")
    return file.definitions[name]


def _after_arguments(module: Module, arguments: list[Code], held: list[tuple[str, Code]], body: Code) -> Code:
    """Code that evaluates each argument once, in order, and then the body."""
    bound = [(argument, *pair) for argument, pair in zip(arguments, held, strict=True) if not argument.is_atom]
    if not bound:
        return body
    names = reads_of(name for _, _, name in bound)

    def whole(result: Code) -> Code:
        text = f"({', '.join(first for _, first, _ in bound)}, {result.text})[-1]"
        parts = [*(argument for argument, _, _ in bound), result.but(reads=result.reads - names)]
        return module.derive(text, result.type, parts).but(items=result.items)

    return whole(body).but(exact=body.exact and whole(body.exact))


class _RulesScope:
    """What a definition sees besides its parameters: the others of its file."""

    def __init__(self, rules: Rules, file: RulesFile, module: Module, nesting: int) -> None:
        self.rules, self.file, self.module = rules, file, module
        self.expressions = Expressions(module, self, nesting)

    def _sibling(self, name: str, arguments: list[Node] | None, at: Node) -> Code | None:
        if name not in self.file.definitions:
            return None
        values = None if arguments is None else list(map(self.expressions.compile, arguments))
        return self.rules.expand(self.module, self.file, name, values, at, self.expressions.nesting)

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        return self._sibling(name.name, None, name)

    def function(self, call: syntax.Call) -> Code | None:
        return self._sibling(call.name, call.arguments, call)

    def aggregate(self, call: syntax.Call) -> Code:
        if code := self.function(call):
            return code
        raise CxlError("E200", f"the aggregate `{call.name}` cannot stand in a module", call, "pass it as an argument")

    def qualified(self, path: list[str], at: Node) -> Code | None:
        return None

    def names(self) -> Iterable[str]:
        return self.file.definitions

    def whole_record(self) -> list[Code]:
        return []

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        return CxlError("E203", f"`{name.name}` is no parameter or constant, and a module sees no columns", name, hint)

    def system(self, variable: syntax.System) -> Code:
        raise CxlError("E203", f"a module cannot read `${variable.namespace}`", variable, "pass it as an argument")
