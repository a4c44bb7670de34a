"""The variables that transforms declare: `$record.x`, `$source.x` and `$pipeline.x`.

A record's variable is a value of the row that is no column. The others must not depend on the order in which tasks
run, so a reader gets the last value that was written in its file, or in the run, in the order of the writer's rows.
The writes go to a join's table, which the reader waits for. A use that needs the value so far is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from clinker.config.model import CombineNode, CompositionCall, MergeNode, NodeConfig, TransformNode
from clinker.config.node_settings import ScopedVar
from clinker.config.run_settings import Var
from clinker.config.var_values import typed_value
from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import ROW, Code, expression
from clinker.cxl.program import Program
from clinker.cxl.statements import ForEach, Statement, reads, writes
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import RecordError, did_you_mean
from clinker.plan.logical import LogicalPlan, Op, RowSteps, Stream
from clinker.plan.scopes import add_loop, constant_of, is_built_in, program_for
from clinker.plan.specs import JoinTable, KeepLasts, Materialise
from clinker.values import TYPE_NAMES, Type

Streams = dict[str, Stream]


@dataclass(eq=False)
class DeclaredVariable:
    declaration: ScopedVar
    writer: TransformNode
    # Set once the writer is lowered, if it writes the variable: its stream, and the value of each of its rows.
    written: tuple[Stream, Code] | None = None
    # By whether their key is the file: the operations that materialise the writes, once something reads them.
    stores: dict[bool, Op] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"`${self.declaration.scope}.{self.declaration.name}`"

    @property
    def key(self) -> str:
        return f"{self.writer.name} {self.declaration.name}"

    @property
    def kinds(self) -> Type:
        return TYPE_NAMES[self.declaration.type] | Type.NULL


@dataclass
class Lookup:
    """A value that the node in hand takes from a variable's table."""

    variable: DeclaredVariable
    by_file: bool
    otherwise: Code


class ScopedVariables:
    def __init__(self, graph: LogicalPlan) -> None:
        self.graph, self.module = graph, graph.module
        self.nodes = {node.name: node for node in graph.config.nodes}
        # By composition, scope and name. Those that a composition declares are its own.
        self.declared: dict[tuple[str, str, str], DeclaredVariable] = {}
        self.lowered: set[str] = set()
        # The node in hand, and its look-ups by the names that its code knows them by.
        self.node: NodeConfig
        self.lookups: dict[str, Lookup] = {}
        # The variables that its program writes.
        self.writing: set[str] = set()
        for node in graph.config.nodes:
            if isinstance(node, TransformNode):
                for declaration in node.config.declares:
                    self._declare(node, declaration)
        graph.variable, graph.start_writing = self.read, self.start_writing

    def _declare(self, node: TransformNode, declaration: ScopedVar) -> None:
        new, report, call = (
            DeclaredVariable(declaration, node),
            self.graph.report,
            self.graph.config.calls.get(node.name),
        )
        if is_built_in(declaration.scope, declaration.name):
            report.add("E391", f"{node.label}: {new.label} is built in", declaration.name, "choose another name")
            return
        first = self.declared.setdefault((call.name if call else "", declaration.scope, declaration.name), new)
        if first is not new:
            report.add("E391", f"{node.label}: {first.writer.label} declares {new.label} too", declaration.name)
        try:
            constant_of(self.module, declaration.name, declaration)
        except RecordError as error:
            report.add("E391", f"{node.label}: the default of {new.label}: {error.message}", declaration.default)
            declaration.default = None

    def _default(self, found: DeclaredVariable) -> Code:
        return constant_of(self.module, found.declaration.name, found.declaration)

    def lower(self, node: NodeConfig, inputs: list[Stream], lower: Callable[[list[Stream]], Streams]) -> Streams:
        """Lower a node, and then give its row-wise work the variables that it turned out to read."""
        graph, self.node, self.lookups = self.graph, node, {}
        first_op, formulas = len(graph.ops), set(graph.formulas)
        streams = lower(self._with_same_variables(inputs) if isinstance(node, MergeNode) else inputs)
        per_row = {*self.lookups, *(code.text for stream in inputs for code in stream.variables.values())}
        for name in graph.formulas.keys() - formulas:
            steps, result = graph.formulas[name]
            if per_row & (reads(steps.statements) | result.reads) - writes(steps.statements):
                hint = "a header is made before any record; use `$vars`, or wire the record in as `header`"
                graph.report.add("E388", f"{node.label}: a header cannot read a declared variable", node.name, hint)
        own_ops = graph.ops[first_op:]
        del graph.ops[first_op:]  # The tables' operations must come before them.
        for op in own_ops:
            if isinstance(op.work, RowSteps):
                self._look_up(op, op.work)
        graph.ops += own_ops
        if isinstance(node, TransformNode) and streams:
            streams = {"": self._take_writes(node, streams[""])}
        if streams:
            self.lowered.add(node.name)
        return streams

    def _with_same_variables(self, inputs: list[Stream]) -> list[Stream]:
        """The rows of a Merge's other inputs have the default."""
        known = {each.key: each for each in self.declared.values() if each.declaration.scope == "record"}
        defaults = {key: self._default(known[key]) for stream in inputs for key in stream.variables if key in known}
        return [stream.but(variables=defaults | stream.variables) for stream in inputs]

    def read(self, stream: Stream, at: syntax.System) -> Code | None:
        if (found := self._find(self.graph.call, at)) is None:
            return None
        writer, scope = found.writer, found.declaration.scope
        if len(at.path) > 1:
            self._check_qualifier(at)
        if writer is self.node:
            if scope != "record" and _key_of(found.declaration) in self.writing:
                message = f"{found.label} is read before it is written, so it would depend on which record came before"
                hint = "count with `$source.row` or an Aggregate, or read it in a later node, which gets its last value"
                raise CxlError("E388", message, at, hint)
            return self._default(found)
        is_above = writer.name in self._ancestors()
        if not (is_above or (writer.config.phase == "init" and scope != "record")):
            hint = "read it downstream" + ", or give the writer `phase: init`" * (scope != "record")
            raise CxlError("E171", f"{found.label} comes from {writer.label}, which is not upstream", at, hint)
        if writer.name not in self.lowered:
            if not self.graph.report.errors:
                raise CxlError(
                    "E171", f"{found.label} comes from {writer.label}, which runs later", at, "list it first"
                )
            return self.module.literal(None).assumed(found.kinds)
        if found.written is None:
            return self._default(found)
        if scope == "record":
            if found.key not in stream.variables:
                message = f"{found.label} does not reach here: a group has none, and a join keeps only its driver's"
                raise CxlError("E171", message, at, "emit it as a column")
            return stream.variables[found.key]
        value = self._default(found)
        if scope == "pipeline" or len(at.path) > 1:
            value = self._lookup(Lookup(found, False, value))
        return self._lookup(Lookup(found, True, value)) if scope == "source" else value

    def _find(self, call: CompositionCall | None, at: syntax.System) -> DeclaredVariable | None:
        scope, name = at.namespace, at.path[-1]
        if (found := self.declared.get((call.name if call else "", scope, name))) or not call:
            return found
        outer, opened = self._find(call.caller, at), call.opened.get(scope, {}).get(name)
        if outer and not opened:
            hint = f"list it under `_compose.scoped_vars.{scope}`"
            raise CxlError("E173", f"{outer.label} belongs to the composition's caller", at, hint)
        if outer and opened and opened.type != outer.declaration.type:
            message = f"{outer.label} is {outer.declaration.type}, but `scoped_vars` says {opened.type}"
            raise CxlError("E173", message, at)
        return outer

    def _ancestors(self) -> set[str]:
        found, waiting = set[str](), [self.node]
        while waiting:
            names = {reference.partition(".")[0] for reference in waiting.pop().references} - found
            found |= names
            waiting += [self.nodes[name] for name in names if name in self.nodes]
        return found

    def _check_qualifier(self, at: syntax.System) -> None:
        above = [self.node, *(self.nodes[name] for name in sorted(self._ancestors()) if name in self.nodes)]
        known = [name for node in above if isinstance(node, CombineNode) for name in node.input]
        merged = [reference for node in above if isinstance(node, MergeNode) for reference in node.inputs]
        known += [reference.partition(".")[0].rpartition("/")[2] for reference in merged]
        if at.path[0] not in known:
            message = f"`{at.path[0]}` is no input of a Merge or Combine upstream"
            raise CxlError("E203", message, at, did_you_mean(at.path[0], known))

    def _lookup(self, lookup: Lookup) -> Code:
        name = next((name for name, other in self.lookups.items() if other == lookup), None)
        self.lookups[name := name or self.module.fresh(lookup.variable.declaration.name)] = lookup
        self.graph.writers.setdefault(self.node.name, set()).add(lookup.variable.writer.name)
        # In parentheses it is no row variable, so only statements read it, and no operator takes it as a column.
        return Code(f"({name})", lookup.variable.kinds, frozenset({name}), ROW)

    def _look_up(self, op: Op, steps: RowSteps) -> None:
        graph, module, needed = self.graph, self.module, reads(steps.statements)
        for name, lookup in reversed(self.lookups.items()):
            needed |= lookup.otherwise.reads if name in needed else set()
        searches, tables = list[Statement](), list[JoinTable]()
        for name, lookup in (pair for pair in self.lookups.items() if pair[0] in needed):
            store = self._store(lookup.variable, lookup.by_file)
            graph.tables += 1
            tables.append(JoinTable(graph.tables, op.node, 1, [], store.channel))
            find, key = module.of_task("find", f"task.tables[{graph.tables}].find"), self._key(lookup.by_file)
            text = f"{module.use(runtime.last_written)}({find.text}({key.text}), {lookup.otherwise.text})"
            searches.append(ForEach([name], expression(text, find, key, lookup.otherwise)))
            op.waits_for = [*op.waits_for, store]
            op.reason = op.reason or f"'{op.node}' needs the last value of {lookup.variable.label}"
        steps.statements[:0], steps.tables = searches, [*tables, *steps.tables]

    def _key(self, by_file: bool) -> Code:
        return (
            self.module.of_envelope("file", "envelope.location.file", Type.STRING)
            if by_file
            else self.module.literal(0)
        )

    def _store(self, found: DeclaredVariable, by_file: bool) -> Op:
        if by_file not in found.stores:
            assert found.written
            graph, node, (stream, value) = self.graph, found.writer, found.written
            program = program_for(graph, node, stream)
            row = [program.assign("key", self._key(by_file)).text, value.text]
            loop = add_loop(graph, node, stream, program)
            lasts = graph.add(node.name, KeepLasts(is_run_wide=not by_file), [loop], takes=[row], gives=row)
            found.stores[by_file] = store = graph.materialise(node.name, lasts, row)
            assert isinstance(store.work, Materialise)
            store.work.is_build = True
        return found.stores[by_file]

    def start_writing(self, program: Program, statements: list[syntax.Node]) -> None:
        """Let a transform's program write the variables that it declares."""
        node = self.node
        assert isinstance(node, TransformNode)
        own = {_key_of(each.declaration): each for each in self.declared.values() if each.writer is node}
        self.writing = {each.variable.key for each in statements if isinstance(each, syntax.SetVariable)}
        program.fit_variable = partial(self._fit, own, program, statements)
        for key, found in own.items():
            if found.declaration.scope == "record":  # The rows of an `emit each` that does not write it need one too.
                program.emitted[key] = program.assign(key, self._default(found))

    def _fit(
        self,
        own: dict[str, DeclaredVariable],
        program: Program,
        statements: list[syntax.Node],
        write: syntax.SetVariable,
        value: Code,
    ) -> Code:
        if (found := own.get(write.variable.key)) is None:
            message = f"`${write.variable.key[1:]}` is not in this transform's `declares`"
            raise CxlError("E391", message, write.variable, "only the transform that declares a variable writes it")
        if found.declaration.scope != "record":
            if program.block is not program.statements:
                raise CxlError("E388", f"{found.label} cannot be written inside `emit each`", write, "write it below")
            dropping = syntax.FilterStatement | syntax.Distinct | syntax.EmitEach
            if any(isinstance(each, dropping) and each.start > write.start for each in statements):
                message = f"{found.label} is written before a statement that may drop the record, and the value with it"
                raise CxlError("E388", message, write, "write it last, or move that statement to the next transform")
        return self._as_type(found, value, write.value)

    def _as_type(self, found: DeclaredVariable, value: Code, at: syntax.Node) -> Code:
        module, kinds = self.module, found.kinds
        if kinds & Type.TEMPORAL and type(value.value) is str:
            try:
                return module.literal(typed_value("", Var(type=found.declaration.type), value.value))
            except RecordError as error:
                raise CxlError("E200", error.message, at) from None
        return operators.fitted(module, value, kinds, found.label, at)

    def _take_writes(self, node: TransformNode, stream: Stream) -> Stream:
        """The program left the variables among its columns."""
        columns, variables = dict(stream.columns), dict(stream.variables)
        for found in (each for each in self.declared.values() if each.writer is node):
            if value := columns.pop(_key_of(found.declaration), None):
                found.written = stream, value
                variables |= {found.key: value} if found.declaration.scope == "record" else {}
        emitted = [name for name in stream.emitted or () if name in columns]
        return stream.but(columns=columns, variables=variables, emitted=emitted)


def _key_of(declaration: ScopedVar) -> str:
    return syntax.System(0, 0, declaration.scope, [declaration.name]).key
