"""Type-checks an expression and gives its Python code, in one walk."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from clinker.cxl import limits, operators, runtime, syntax
from clinker.cxl.calls import call_method, closure_parameter, methods_for
from clinker.cxl.emitter import ROW, Code, Module, variable
from clinker.cxl.methods import METHODS, strings
from clinker.cxl.parser import MAX_NESTING, too_deep
from clinker.cxl.scope import AGGREGATES, Scope
from clinker.cxl.syntax import CxlError, Node
from clinker.diagnostics import did_you_mean
from clinker.values import Type


class Expressions:
    """Compiles expressions in one scope. Raises `CxlError`."""

    def __init__(self, module: Module, scope: Scope, nesting: int = 0) -> None:
        self.module = module
        self.scope = scope
        self.locals: dict[str, Code] = {}
        self.emitted: dict[str, Code] = {}
        self.nesting = nesting

    def compile(self, node: Node) -> Code:
        # The parser counts its own recursion, but builds a chain such as `a.f().g()` in a loop.
        if self.nesting >= MAX_NESTING:
            raise too_deep(node)
        self.nesting += 1
        try:
            return self._compile(node)
        finally:
            self.nesting -= 1

    def _compile(self, node: Node) -> Code:
        module = self.module
        match node:
            case syntax.Literal(value=float()):
                return module.literal(node.value).but(exact=module.literal(Decimal(node.digits)))
            case syntax.Literal():
                return module.literal(node.value)
            case syntax.Name():
                return self._name(node)
            case syntax.System():
                return self.emitted.get(node.key) or self.scope.system(node)
            case syntax.Now():
                return self.scope.system(syntax.System(node.start, node.end, "pipeline", ["start_time"]))
            case syntax.Member():
                return self._member(node)
            case syntax.MethodCall(receiver=syntax.Name() as function, name="call"):
                return self._compile(syntax.Call(function.start, function.end, function.name, node.arguments))
            case syntax.MethodCall():
                return self._method(node, self.compile(node.receiver))
            case syntax.Call() if node.name in AGGREGATES:
                return self.scope.aggregate(node)
            case syntax.Call():
                if code := self.scope.function(node):
                    return code
                if node.name.startswith(syntax.WINDOW):
                    hint = "it stands in a transform that has an `analytic_window`, and not inside another"
                    raise CxlError("E200", f"`{node.name}` has no window here", node, hint)
                if node.name in module.functions:
                    return module.functions[node.name](node, list(map(self.compile, node.arguments)))
                is_method, known = node.name in METHODS, [*module.functions, *AGGREGATES]
                hint = f"it is a method: write `x.{node.name}()`" if is_method else did_you_mean(node.name, known)
                raise CxlError("E203", f"unknown function `{node.name}`", node, hint)
            case syntax.Imported():
                assert module.rules
                return module.rules().member(module, node, list(map(self.compile, node.arguments or ())), self.nesting)
            case syntax.Index():
                return self._index(node)
            case syntax.Unary(operator="-"):
                return operators.negation(module, self.compile(node.operand), node)
            case syntax.Unary():
                return module.unless_null("(not {0})", Type.BOOL, [self.condition(node.operand, "`not`")])
            case syntax.Operation():
                return self._operation(node)
            case syntax.Choice():
                return self._choice(node)
            case syntax.ArrayOf():
                items = [self.compile(item) for item in node.items]
                array = module.derive(f"[{', '.join(item.text for item in items)}]", Type.ARRAY, items)
                return self._bounded(array, items).but(items=operators.union(items) or Type.ANY)
            case syntax.MapOf():
                return self._map(node)
            case syntax.Comprehension():
                return self._comprehension(node)
            case syntax.Closure():
                raise CxlError("E200", "a closure can only be the argument of a method such as `map`", node)
        raise CxlError("E202", "a wildcard can only be a `match` pattern, or `*` in `count(*)`", node)

    def condition(self, node: Node, what: str) -> Code:
        """A bool or null, which Python's own truth test then treats as CXL does."""
        return operators.narrow(self.module, self.compile(node), Type.BOOL, what, node)

    def _name(self, node: syntax.Name) -> Code:
        if found := self.locals.get(node.name) or self.scope.column(node, self.emitted.get(node.name)):
            return found
        if node.name == "it":
            raise CxlError("E203", "`it` has no meaning outside a closure", node, "write `.map(it => ...)`")
        emitted = [name for name in self.emitted if not name.startswith("`")]
        raise self.scope.unknown(node, did_you_mean(node.name, [*self.locals, *self.scope.names(), *emitted]))

    def _member(self, node: syntax.Member) -> Code:
        path, root = [node.name], node.receiver
        while isinstance(root, syntax.Member):
            path, root = [root.name, *path], root.receiver
            if len(path) > MAX_NESTING:
                raise too_deep(node)
        is_path = isinstance(root, syntax.Name)
        if isinstance(root, syntax.Name) and root.name not in self.locals and root.name not in self.emitted:
            column = self.scope.qualified([root.name, *path], node)
            if column:
                return column
        receiver = self.compile(node.receiver)
        if Type.MAP in receiver.type and (is_path or receiver.type.present == Type.MAP or node.name not in METHODS):
            return self._element(receiver, self.module.literal(node.name))
        return self._method(syntax.MethodCall(node.start, node.end, node.receiver, node.name, []), receiver)

    def _method(self, node: syntax.MethodCall, receiver: Code) -> Code:
        methods, arguments = methods_for(node), []
        for position, argument in enumerate(node.arguments):
            if isinstance(argument, syntax.Closure) and (gives := closure_parameter(node.name, position)):
                arguments.append(self._function("it", receiver.items, argument.body, gives, f"`{node.name}`'s closure"))
            else:
                arguments.append(self.compile(argument))
        return call_method(self.module, methods, node, receiver, arguments)

    @contextmanager
    def _local(self, name: str, value: Code) -> Iterator[None]:
        outer, self.locals = self.locals, {**self.locals, name: value}
        try:
            yield
        finally:
            self.locals = outer

    def _function(self, name: str, takes: Type, body: Node, gives: Type, what: str) -> Code:
        """Compile a closure's body to a lambda. The result's `items` is the type that the lambda returns."""
        parameter = variable(self.module.fresh(name), takes)
        with self._local(name, parameter):
            result = operators.narrow(self.module, self.compile(body), gives, what, body)
        text = f"(lambda {parameter.text}: {result.text})"
        reads = result.reads - parameter.reads
        return Code(text, Type.MAP, reads, ROW, result.fallible, result.depth + 1, items=result.type)

    def _index(self, node: syntax.Index) -> Code:
        root = node.receiver
        while isinstance(root, syntax.Index):
            root = root.receiver
        if isinstance(root, syntax.System) and root.namespace == "doc" and not _is_literal_index(node.key):
            hint = "use a literal index, or emit the value as a column upstream and index that"
            raise CxlError("E340", "a `$doc` index must be a literal int or string", node.key, hint)
        match node:
            case syntax.Index(
                receiver=syntax.MethodCall(name="split", arguments=[syntax.Literal(value=str(separator))]) as call,
                key=syntax.Literal(value=0, digits="0"),
            ) if separator:
                text = self.compile(call.receiver)
                return call_method(self.module, [strings.FIRST_PIECE], call, text, [self.module.literal(separator)])
        return self._element(self.compile(node.receiver), self.compile(node.key))

    def _element(self, receiver: Code, key: Code) -> Code:
        module = self.module
        first, held = module.held(receiver)
        kinds = Type.ANY if Type.MAP in receiver.type else receiver.items | Type.NULL
        # A null receiver skips the key.
        skip, value = (f"None if {first} is None else ", held.text) if receiver.type.nullable else ("", receiver.text)
        if receiver.type.present == Type.ARRAY and type(key.value) is int and key.value >= 0:
            text = f"{held.text}[{key.text}] if len({value if skip else first}) > {key.text} else None"
        elif receiver.type.present == Type.MAP and key.type == Type.STRING:
            text = f"{value}.get({key.text})"
        else:
            text = f"{module.use(runtime.index)}({value}, {key.text})"
        return module.derive(f"({skip}{text})", kinds, [receiver, key])

    def _operation(self, node: syntax.Operation) -> Code:
        first = node.operators[0]
        if first in ("and", "or"):
            return operators.logical(self.module, first, [self.condition(part, f"`{first}`") for part in node.operands])
        result, *others = [self.compile(operand) for operand in node.operands]
        if first == "??":
            return operators.coalesce(self.module, [result, *others])
        if first in ("==", "!=") and not operators.can_be_equal(result, others[0]):
            message = f"{result.type.present} is never equal to {others[0].type.present}"
            raise CxlError("E200", message, node, operators.conversion_hint(result.type, others[0].type))
        for sign, other in zip(node.operators, others, strict=True):
            result = operators.binary(self.module, sign, result, other, node)
        return result

    def _choice(self, node: syntax.Choice) -> Code:
        patterns = [pattern for pattern, _ in node.arms]
        last = next((index for index, pattern in enumerate(patterns) if isinstance(pattern, syntax.Wildcard)), None)
        if last is None:
            raise CxlError("E200", "this `match` has no `_` arm", node, "add `_ => null` for everything else")
        results = [self.compile(result) for _, result in node.arms][: last + 1]
        if node.subject is None:
            tests = [self.condition(pattern, "a condition") for pattern in patterns[:last]]
            return operators.choice(self.module, tests, results)
        subject = self.compile(node.subject)
        return operators.match(self.module, subject, list(map(self.compile, patterns[:last])), results, node)

    def _bounded(self, built: Code, elements: list[Code]) -> Code:
        """Add a size check to a literal that holds arrays or maps. No other can be much larger than its source text."""
        if not operators.union(elements) & (Type.ARRAY | Type.MAP):
            return built
        return self.module.call(limits.bounded, built.type, built)

    def _map(self, node: syntax.MapOf) -> Code:
        entries, fixed = [], list[str]()
        for key_node, value in node.entries:
            key = operators.narrow(self.module, self.compile(key_node), Type.STRING, "a map key", key_node)
            if type(key.value) is str:
                if fault := runtime.map_key_fault(key.value, fixed):
                    raise CxlError("E202", f"the map key {key.value!r} {fault}", key_node)
                fixed.append(key.value)
            entries.append((key, self.compile(value)))
        parts = [part for entry in entries for part in entry]
        if len(fixed) == len(entries):
            text = f"{{{', '.join(f'{key.text}: {value.text}' for key, value in entries)}}}"
        else:
            pairs = ", ".join(f"({key.text}, {value.text})" for key, value in entries)
            text = f"{self.module.use(runtime.build_map)}({pairs})"
        return self._bounded(self.module.derive(text, Type.MAP, parts, fallible=len(fixed) < len(entries)), parts)

    def _comprehension(self, node: syntax.Comprehension) -> Code:
        name = node.variable.name
        if name in self.locals or name in self.scope.names():
            raise CxlError("E203", f"`{name}` is already a column or local", node.variable, "choose another name")
        source = operators.narrow(self.module, self.compile(node.source), Type.ARRAY, "a comprehension", node.source)
        item = self._function(name, source.items, node.item, Type.ANY, "")
        condition = self.module.literal(None)
        if node.condition:
            condition = self._function(name, source.items, node.condition, Type.BOOL, "a comprehension's `if`")
        return self.module.call(runtime.comprehend, Type.ARRAY, source, item, condition).but(items=item.items)


def _is_literal_index(key: Node) -> bool:
    if isinstance(key, syntax.Unary) and key.operator == "-":
        key = key.operand
    return isinstance(key, syntax.Literal) and type(key.value) in (int, str)
