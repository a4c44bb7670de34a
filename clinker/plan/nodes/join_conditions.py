"""A Combine's names, and its `where`: which parts index each build input's table, and which test the candidates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from clinker.config.model import CombineNode
from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, Module, variable
from clinker.cxl.parser import parse_expression
from clinker.cxl.program import Program
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import did_you_mean
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.scopes import RowScope, program_for
from clinker.values import Type

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_RANGES = (Type.INT | Type.FLOAT, Type.INT | Type.DECIMAL, Type.DATE, Type.DATE_TIME)


class _Link(NamedTuple):
    """A comparison of one build input with inputs that are already joined, turned to have the build input first."""

    part: syntax.Node
    own_side: syntax.Node
    sign: str
    other_side: syntax.Node
    # The earlier parts that read only one side. As in any `and`, that side is not evaluated unless they hold.
    own_guards: list[syntax.Node]
    other_guards: list[syntax.Node]


@dataclass
class Build:
    """One build input: the steps that make its table's rows, and what the probe does with them."""

    stream: Stream
    program: Program
    keys: list[tuple[Code, Code]] = field(default_factory=list)
    bounds: list[tuple[Code, str, Code]] = field(default_factory=list)
    tests: list[tuple[Code, syntax.Node]] = field(default_factory=list)
    # The fields that the node reads: as computed on the build side, and as the probe names them.
    fields: dict[str, tuple[Code, Code]] = field(default_factory=dict)

    @property
    def row(self) -> list[Code]:
        return [
            *(key for key, _ in self.keys),
            *(bound for bound, _, _ in self.bounds),
            *(own for own, _ in self.fields.values()),
        ]


class JoinScope(RowScope):
    """`qualifier.field` for every input; `$doc`, `$source` and `row_index` of the driver."""

    def __init__(self, graph: LogicalPlan, node: CombineNode, inputs: dict[str, Stream], driver: str) -> None:
        super().__init__(graph, inputs[driver])
        self.inputs, self.driver = inputs, driver
        others = {name: stream for name, stream in inputs.items() if name != driver}
        self.builds = {name: Build(stream, program_for(graph, node, stream)) for name, stream in others.items()}
        self.may_miss = node.config.on_miss == "null_fields"
        self.unknown_code = "E304"
        # The inputs that have been named since this was last cleared.
        self.touched: set[str] = set()
        # While set, this build input's fields are those of its own rows, and not of a match.
        self.building: str | None = None

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        if name.name == "row_index" and not emitted:
            self.touched.add(self.driver)
            return self.stream.position
        return emitted

    def system(self, variable: syntax.System) -> Code:
        if variable.namespace in ("doc", "source", "record"):
            self.touched.add(self.driver)
        return super().system(variable)

    def names(self) -> Iterable[str]:
        return [f"{qualifier}.{name}" for qualifier, stream in self.inputs.items() for name in stream.columns]

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        message = f"`{name.name}` is not a field of an input"
        return CxlError(self.unknown_code, message, name, hint or "write `qualifier.field`")

    def whole_record(self) -> list[Code]:
        return []

    def qualified(self, path: list[str], at: syntax.Node) -> Code | None:
        qualifier, name = path[0], ".".join(path[1:])
        if qualifier not in self.inputs:
            return None
        scope = RowScope(self.graph, self.inputs[qualifier])
        value = scope.qualified(path[1:], at) if len(path) > 2 else scope.column(syntax.Name(0, 0, name), None)
        if value is None:
            if len(path) > 2:
                return None
            raise CxlError(
                self.unknown_code, f"`{qualifier}` has no field `{name}`", at, did_you_mean(name, scope.names())
            )
        self.touched.add(qualifier)
        return value if qualifier in (self.driver, self.building) else self.matched(qualifier, name, value)

    def matched(self, qualifier: str, name: str, value: Code) -> Code:
        build = self.builds[qualifier]
        if name not in build.fields:
            kinds = value.type | Type.NULL if self.may_miss else value.type
            named = variable(self.module.fresh(f"{qualifier}_{name}"), kinds, value.items)
            build.fields[name] = build.program.assign(name, value), named
        return build.fields[name][1]


def _conjuncts(tree: syntax.Node) -> list[syntax.Node]:
    if isinstance(tree, syntax.Operation) and tree.operators[0] == "and":
        return [part for operand in tree.operands for part in _conjuncts(operand)]
    return [tree]


def analyse_where(graph: LogicalPlan, node: CombineNode, scope: JoinScope, probe: Program) -> list[str]:
    """Give each part of `where` to the first join step that can test it. Returns the build inputs in step order."""
    where = node.config.where

    def touched(tree: syntax.Node) -> set[str]:
        scope.touched = set()
        probe.expressions.compile(tree)
        return scope.touched

    with probe.reporting(where):
        whole = parse_expression(where)
        parts = _conjuncts(whole)
        for part in parts:
            if not probe.expressions.compile(part).type & (Type.BOOL | Type.NULL):
                raise CxlError("E303", "`where` must be a condition", part, "compare two inputs, as in `a.id == b.id`")
        joined, order = {scope.driver}, list[str]()
        while waiting := [qualifier for qualifier in scope.builds if qualifier not in joined]:
            links = {qualifier: _links(parts, qualifier, joined, touched) for qualifier in waiting}
            qualifier = next((qualifier for qualifier in waiting if links[qualifier]), None)
            if qualifier is None:
                is_or = isinstance(whole, syntax.Operation) and whole.operators[0] == "or"
                hint = "`where` needs a part like `a.id == b.id` or `a.day >= b.start`, joined to the rest by `and`"
                raise CxlError(
                    "E313" if is_or else "E305", f"no comparison links `{waiting[0]}` to the driver", whole, hint
                )
            build = scope.builds[qualifier]
            with build.program.reporting(where):
                settled = [link.part for link in links[qualifier] if _index(scope, probe, qualifier, link)]
                parts = [part for part in parts if not any(part is one for one in settled)]
            joined.add(qualifier)
            order.append(qualifier)
            build.tests = [
                (probe.expressions.condition(part, "`where`"), part) for part in parts if touched(part) <= joined
            ]
            parts = [part for part in parts if not touched(part) <= joined]
        return order
    return []


def _links(
    parts: list[syntax.Node], qualifier: str, joined: set[str], touched: Callable[[syntax.Node], set[str]]
) -> list[_Link]:
    found = []
    for index, part in enumerate(parts):
        if isinstance(part, syntax.Operation) and (sign := part.operators[0]) in _MIRRORED:
            left, right = part.operands
            for own, facing, other in ((left, sign, right), (right, _MIRRORED[sign], left)):
                if touched(own) == {qualifier} and set() < touched(other) <= joined:
                    own_guards = [guard for guard in parts[:index] if touched(guard) == {qualifier}]
                    other_guards = [guard for guard in parts[:index] if touched(guard) <= joined]
                    found.append(_Link(part, own, facing, other, own_guards, other_guards))
    return found


def _index(scope: JoinScope, probe: Program, qualifier: str, link: _Link) -> bool:
    """Make a comparison part of a table's index. Returns whether a match then needs no further test of it."""
    build, module = scope.builds[qualifier], scope.module
    part, sign, expressions = link.part, link.sign, probe.expressions
    scope.building = qualifier
    own = expressions.compile(link.own_side)
    own_guards = [expressions.condition(guard, "`where`") for guard in link.own_guards]
    scope.building = None
    own, other = operators.beside_decimals([own, expressions.compile(link.other_side)])
    other_guards = [expressions.condition(guard, "`where`") for guard in link.other_guards]
    own, other = _guarded(module, own, own_guards), _guarded(module, other, other_guards)
    kinds = (own.type | other.type).present
    if sign != "==":
        if not any(kinds in allowed for allowed in _RANGES):
            message = f"a range join cannot compare {own.type.present} with {other.type.present}"
            raise CxlError("E327", message, part, "convert both sides to numbers, dates or date-times")
        build.bounds.append((build.program.assign("bound", own, at=part), sign, other))
        return False
    if kinds & (Type.ARRAY | Type.MAP) or Type.FLOAT | Type.DECIMAL in kinds:
        own, other = (module.call(runtime.join_key, side.type, side, fallible=False) for side in (own, other))
    build.keys.append((build.program.assign("key", own, at=part), other))
    return operators.is_python_equality(own.type, other.type) and not kinds & (Type.FLOAT | Type.ARRAY | Type.MAP)


def _guarded(module: Module, value: Code, guards: list[Code]) -> Code:
    """Null, which matches nothing, for a row that the guards rule out."""
    if not (guards and value.fallible):
        return value
    text = f"({value.text} if {' and '.join(guard.text for guard in guards)} else None)"
    return module.derive(text, value.type | Type.NULL, [value, *guards])
