"""Combines: each build input becomes a table, and probing it is a step of the driver's loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from clinker.config.model import CombineNode
from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, Module, tuple_text, variable
from clinker.cxl.parser import parse_expression
from clinker.cxl.program import Fanout, Program
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import Diagnostic, did_you_mean
from clinker.plan.graph import Graph, Op, Stream
from clinker.plan.model import DocumentJoin, JoinTable
from clinker.plan.scopes import RowScope, add_loop, all_fields, loop_for, program_for
from clinker.values import Type

MAX_INPUTS = 8
MAX_COLLECTED = 10_000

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
class _Build:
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


class _JoinScope(RowScope):
    """`qualifier.field` for every input; `$doc`, `$source` and `row_index` of the driver."""

    def __init__(self, graph: Graph, node: CombineNode, inputs: dict[str, Stream], driver: str) -> None:
        super().__init__(graph, inputs[driver])
        self.inputs, self.driver = inputs, driver
        others = {name: stream for name, stream in inputs.items() if name != driver}
        self.builds = {name: _Build(stream, program_for(graph, node, stream)) for name, stream in others.items()}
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
        if variable.namespace in ("doc", "source"):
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


def lower_combine(graph: Graph, node: CombineNode, inputs: list[Stream]) -> dict[str, Stream]:
    config, module, name = node.config, graph.module, str(node.name)
    driver = config.drive or next(iter(node.input), "")
    if not _is_wired(graph, node, driver):
        return {}
    scope = _JoinScope(graph, node, dict(zip(node.input, inputs, strict=True)), driver)
    stream, errors = scope.stream, len(graph.report.errors)
    probe, body = program_for(graph, node, stream, scope), program_for(graph, node, stream, scope)
    order = _analyse(graph, node, scope, probe)
    scope.unknown_code = "E308"
    body.indent = len(order) if config.match == "all" else 0
    _run_body(graph, node, body)
    if config.match == "collect" and order and order[0] in stream.columns:
        message = f"{node.label}: the array of matches would replace the driver's column `{order[0]}`"
        graph.report.add("E301", message, order[0], "the array is named after the qualifier, so choose another")
    if len(graph.report.errors) > errors:
        return {}
    if config.match == "collect":
        scope.matched(order[0], "$record", all_fields(graph, scope.builds[order[0]].stream))

    builds = [scope.builds[qualifier] for qualifier in order]
    tables = [_table(graph, build) for build in builds]
    loop = loop_for(graph, node, stream, probe)
    loop.passed = graph.count(f"passed:{name}")
    columns = dict(body.emitted)
    if config.match == "all":
        loop.fanout, loop.fanned = Fanout(module.fresh("joined"), []), graph.count(f"out:{name}")
        _new_list(probe, loop.fanout.rows)
    with probe.reporting(config.where):
        for qualifier, build, table in zip(order, builds, tables, strict=True):
            collected = _probe(graph, node, probe, build, table)
            if collected:
                columns = {**stream.columns, str(qualifier): collected}
    probe.steps += body.steps
    if loop.fanout:
        gathered = variable(loop.fanout.rows, Type.ARRAY)
        probe.add(
            f"{gathered.text}.append({tuple_text(code.text for code in columns.values())})", gathered, *columns.values()
        )
        columns = {key: variable(module.fresh(key), code.type, code.items) for key, code in columns.items()}
        loop.fanout.variables = [code.text for code in columns.values()]
    if config.max_output_rows is not None:
        message = f"{node.label} gave more than `max_output_rows` ({config.max_output_rows:,}) rows"
        graph.limits[loop.fanned or loop.passed] = (
            config.max_output_rows,
            Diagnostic("E325", message, "", config.at("max_output_rows")),
        )

    ops = [_add_build_loop(graph, node, build) for build in builds]
    rows = [[code.text for code in build.row] for build in builds]
    if config.scope == "document":
        op = graph.add(name, loop, [_align(graph, node, stream, ops, rows, tables)])
    else:
        parked = [graph.park(name, build_op, row) for build_op, row in zip(ops, rows, strict=True)]
        for table, park in zip(tables, parked, strict=True):
            table.channel = park.channel
        loop.tables = tables
        op = graph.add(name, loop, [stream.op], needs=parked, reason=f"'{name}' needs all of its build side first")
    graph.nodes[name] = [stream.count]
    joined = stream.but(op=op, columns=columns, count=f"out:{name}", emitted=None)
    return {"": joined if config.match == "collect" else _with_driver_extras(graph, node, joined)}


def _is_wired(graph: Graph, node: CombineNode, driver: str) -> bool:
    report, count = graph.report, len(node.input)
    errors = len(report.errors)
    most = 2 if node.config.match == "collect" else MAX_INPUTS
    if not 2 <= count <= most:
        report.add(
            "E300", f"{node.label} takes {'2' if most == 2 else f'2 to {most}'} inputs, not {count}", node.at("input")
        )
    for qualifier in node.input:
        if qualifier.startswith("$") or "." in qualifier:
            report.add("E301", f"{node.label}: a qualifier cannot start with `$` or hold a dot", qualifier)
    if count and driver not in node.input:
        report.add("E306", f"{node.label}: `drive` names no input", driver, did_you_mean(driver, node.input))
    return len(report.errors) == errors


def _conjuncts(tree: syntax.Node) -> list[syntax.Node]:
    if isinstance(tree, syntax.Operation) and tree.operators[0] == "and":
        return [part for operand in tree.operands for part in _conjuncts(operand)]
    return [tree]


def _analyse(graph: Graph, node: CombineNode, scope: _JoinScope, probe: Program) -> list[str]:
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


def _index(scope: _JoinScope, probe: Program, qualifier: str, link: _Link) -> bool:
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
    if kinds & (Type.ARRAY | Type.MAP):
        own, other = (module.call(runtime.join_key, side.type, side, fallible=False) for side in (own, other))
    build.keys.append((build.program.assign("key", own, at=part), other))
    return operators.is_python_equality(own.type, other.type) and not kinds & (Type.FLOAT | Type.ARRAY | Type.MAP)


def _guarded(module: Module, value: Code, guards: list[Code]) -> Code:
    """Null, which matches nothing, for a row that the guards rule out."""
    if not (guards and value.fallible):
        return value
    text = f"({value.text} if {' and '.join(guard.text for guard in guards)} else None)"
    return module.derive(text, value.type | Type.NULL, [value, *guards])


def _run_body(graph: Graph, node: CombineNode, body: Program) -> None:
    config = node.config
    statements = body.parse(config.cxl or "")
    if statements is None:
        return
    if config.match == "collect":
        if statements:
            graph.report.add("E311", f"{node.label}: `match: collect` takes no `cxl`", config.at("cxl"))
        return
    body.run(config.cxl or "", statements)
    if body.cuts:
        graph.report.add("E210", f"{node.label}: `distinct` cannot stand in a combine", config.at("cxl"))
    if not body.emitted:
        graph.report.add(
            "E309", f"{node.label} emits nothing", config.at("cxl"), "its columns are those that `cxl` emits"
        )


def _add_build_loop(graph: Graph, node: CombineNode, build: _Build) -> Op:
    loop = loop_for(graph, node, build.stream, build.program)
    loop.site = structs.replace(loop.site, takes_input=False)  # The records that a Combine takes are its driver's.
    return graph.add(node.name, loop, [build.stream.op])


def _table(graph: Graph, build: _Build) -> JoinTable:
    graph.tables += 1
    bounds = [(len(build.keys) + index, sign) for index, (_, sign, _) in enumerate(build.bounds)]
    return JoinTable(graph.tables, len(build.keys), bounds)


def _new_list(program: Program, name: str) -> Code:
    program.add(f"{name} = []").defines = (name,)
    return variable(name, Type.ARRAY)


def _probe(graph: Graph, node: CombineNode, probe: Program, build: _Build, table: JoinTable) -> Code | None:
    """Add one join step. After it the build's fields are set; under `collect` it gives the array of matches."""
    module, config = graph.module, node.config
    find = module.of_level("find", f"task.tables[{table.number}].find", Type.MAP)
    keys, values = [other for _, other in build.keys], [other for _, _, other in build.bounds]
    key = keys[0].text if len(keys) == 1 else tuple_text(code.text for code in keys)
    names = [named.text for _, named in build.fields.values()]
    target = tuple_text(["_"] * (len(keys) + len(values)) + names)
    misses = {"skip": "continue", "error": f"{module.use(runtime.no_match)}()"}
    at = syntax.Node(0, len(config.where))

    matches = None if config.match == "first" else _new_list(probe, module.fresh("matches"))
    candidates = f"{find.text}({key}, {tuple_text(code.text for code in values)})"
    probe.add(f"for {target} in {candidates}:", find, *keys, *values, at=at).defines = tuple(names)
    probe.indent += 1
    for test, part in build.tests:
        probe.keep_if(test, part)
        probe.steps[-1].admits = {}
    if matches is None:
        probe.add("break")
        probe.indent -= 1
        miss = misses.get(config.on_miss, " = ".join([*names, "None"]))
        probe.add(f"else: {miss}", at=at, fallible=config.on_miss == "error")
        return None
    if config.match == "collect":
        count = f"cut:{node.name}"
        graph.notices[count] = Diagnostic("W311", f"{node.label} kept only the first {MAX_COLLECTED:,} matches")
        probe.add(f"if len({matches.text}) == {MAX_COLLECTED}: task.counts[{module.literal(count).text}] += 1; break")
        probe.add(f"{matches.text}.append({names[-1]})", matches)
        probe.indent -= 1
        return matches.but(items=Type.MAP)
    probe.add(f"{matches.text}.append({tuple_text(names)})", matches)
    probe.indent -= 1
    miss = misses.get(config.on_miss, f"{matches.text}.append({tuple_text(['None'] * len(names))})")
    probe.add(f"if not {matches.text}: {miss}", matches, at=at, fallible=config.on_miss == "error")
    probe.add(f"for {tuple_text(names)} in {matches.text}:", matches)
    probe.indent += 1
    return None


def _align(
    graph: Graph, node: CombineNode, driver: Stream, builds: list[Op], rows: list[list[str]], tables: list[JoinTable]
) -> Op:
    if any(set(build.origins).isdisjoint(driver.op.origins) for build in builds):
        message = f"{node.label}: `scope: document` needs all its inputs to come from one source"
        graph.report.add("E305", message, node.config.at("scope"))
    inputs = [driver.op, *builds]
    return graph.add(
        node.name, DocumentJoin(tables), inputs, takes=[[], *rows], carries=(0,), origins=driver.op.origins
    )


def _with_driver_extras(graph: Graph, node: CombineNode, stream: Stream) -> Stream:
    """Without a schema, the driver's extras are those of its fields that the pipeline never names."""
    if stream.open is None or stream.extras is None:
        return stream
    if stream.all_named:
        return stream.but(open=None, extras=None)
    program, extras = program_for(graph, node, stream), stream.extras
    for source in stream.sources:
        named = Code(graph.module.bind("named", graph.needs[source].named), Type.ARRAY)
        extras = graph.module.call(runtime.without, Type.MAP, extras, named, fallible=False)
    extras = program.assign("extras", extras)
    return stream.but(op=add_loop(graph, node, stream, program), open=None, extras=extras)
