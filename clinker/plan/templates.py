"""Compiles an output's template to one function of a document and its rows. `exec/operators/render.py` runs it."""

from collections.abc import Iterable
from operator import itemgetter

from clinker.config.model import OutputNode
from clinker.cxl import accumulators
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Program, is_plain_key
from clinker.cxl.statements import Assign, Attempt, Evaluate, ForEach, Statement, When
from clinker.formats.templates.model import Expression, Part, Repeat, has_message
from clinker.formats.templates.writer import TemplateWriter
from clinker.formats.writing import Writer
from clinker.plan.logical import LogicalPlan, Op, RowSteps, Stream
from clinker.plan.scopes import loop_for
from clinker.plan.specs import ROW_INDEX, Order, Render
from clinker.plan.template_lines import LineCompiler, code, setting
from clinker.plan.template_scope import Level, LevelScope, RowSlots, parsed, template_program
from clinker.values import Type


def render(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer) -> Op:
    """Add the operations that turn a stream's rows into the writer's."""
    assert isinstance(writer, TemplateWriter)
    compiler = _TemplateCompiler(graph, node, stream, writer)
    spec, slots = compiler.compile(), compiler.slots
    if graph.keeps_going:
        spec.record = {name: slots.hold(column, name)[1] for name, column in stream.columns.items()}
        spec.extras = slots.hold(stream.extras, "extras")[1] if stream.extras else 0
    op = graph.add(node.name, loop_for(graph, node, stream, slots.program), [stream.op])
    if stream.concat:
        op = graph.gather(node.name, op, f"'{node.name}' fills its template with the whole document", joins=True)
    gives = [graph.module.fresh(name) for name in ("text", "messages", "lines")]
    return graph.add(node.name, spec, [op], takes=[slots.variables], gives=gives)


class _TemplateCompiler:
    def __init__(self, graph: LogicalPlan, node: OutputNode, stream: Stream, writer: TemplateWriter) -> None:
        self.graph, self.module, self.node, self.stream, self.writer = graph, graph.module, node, stream, writer
        self.slots = RowSlots(graph, node, stream)
        self.spec = Render(self.module.fresh(f"{node.name}_template"))
        self.scopes: dict[Level, LevelScope] = {}
        self.lines = LineCompiler(graph.module, writer, self._repeat)

    def compile(self) -> Render:
        top = Level(None, "rows", [], is_message=not has_message(self.writer.parts))
        self._fill(top, self.writer.parts)
        self._complete(top, set())
        handler = [Evaluate(code(f"run.{'set_aside' if top.is_message else 'stop'}(error, row)"))]
        start = [
            setting("out", "run.out"),
            setting("write", "out.append"),
            setting("messages", "0"),
            *self.lines.restart(),
        ]
        # Every statement stands in a block, since one at a function's top may be put off.
        whole = Attempt([*start, *top.body], list(handler))
        steps = RowSteps([whole], loop_for(self.graph, self.node, self.stream).site, code("{}"), code("None"))
        self.graph.formulas[self.spec.function] = steps, code("messages")
        self.graph.parameters[self.spec.function] = "rows", "run"
        return self.spec

    def _fill(self, level: Level, parts: list[Part]) -> None:
        lines = self.lines.count if self.writer.has_lines else None
        scope = self.scopes[level] = LevelScope(self.graph, self.node, self.stream, self.slots, level, lines)
        program = template_program(self.graph, self.node, scope)
        program.block = level.body
        self.lines.parts(program, scope, parts)

    def _held(self, each: Expression, scope: LevelScope | None) -> tuple[Code, int]:
        """A key or an order of a `for each`, which is worked out with the row's other values.

        A failure there would drop only that row, and leave its message short. So it gives null, and `scope` works the
        value out again to fail the message. Without `scope` the key is one that says which message a row is in.
        """
        program, value = self.slots.program, self.module.literal(None).assumed(Type.ANY)
        with program.reporting(each.line):
            value = program.expressions.compile(tree := parsed(each))
            if scope and value.fallible:
                again = scope.folds.program
                again.follow(each.line)
                again.assign("key", again.expressions.compile(tree), each.text, tree)
                value = program.assign("key", value).but(type=value.type | Type.NULL)
                program.block[-1] = Attempt([program.block[-1]], [setting(value.text, "None")])
            elif not self.module.is_row_variable(value):
                value = program.assign("key", value, each.text, tree)
        return self.slots.hold(value, each.text)

    def _repeat(self, program: Program, scope: LevelScope, repeat: Repeat) -> None:
        outer, rows = scope.level, scope.level.rows
        level = Level(outer, self.module.fresh("rows"), [], not repeat.keys, repeat.is_message)
        outer.inner.append(level)
        if repeat.order:
            held = [(*self._held(each, scope), descends) for each, descends in repeat.order]
            orders = [Order(value.type, descends, nulls_first=False) for value, _, descends in held]
            rows = f"run.in_order({rows}, {len(self.spec.orders)})"
            self.spec.orders.append((tuple(slot for _, slot, _ in held), orders))
        grouping = []
        for each in repeat.keys:
            level.keys[each.text], slot = self._held(each, None if has_message([repeat]) else scope)
            key = (
                self.slots.program.key(level.keys[each.text]) if not is_plain_key(level.keys[each.text].type) else None
            )
            level.key_slots.append(slot)
            grouping.append(self.slots.hold(key, each.text)[1] if key else slot)
        level.grouping = grouping or [ROW_INDEX]
        if repeat.is_message:
            self.spec.message = tuple(slot for each in level.outwards() for slot in each.grouping)
        if grouping:
            rows = f"run.groups({rows}, {self._getter(grouping)}, {tuple(grouping)})"
        self._fill(level, repeat.body)
        body: list[Statement] = level.body
        if repeat.is_message or (level.is_row and not level.is_in_message):
            body = [Attempt(level.body, [Evaluate(code("run.set_aside(error, row)"))])]
        loop = ForEach(["row" if level.is_row else level.rows], code(rows), body, unpacks=False)
        if (number := level.counters.get("number")) is not None:
            program.add(setting(number, "0"))
        program.block += [loop, setting("row", f"first_{outer.rows}")]

    def _getter(self, slots: Iterable[int]) -> str:
        return self.module.define("values_of", f"{self.module.use(itemgetter)}({', '.join(map(str, slots))})")

    def _complete(self, level: Level, agreed: set[int]) -> None:
        """Put before a level's lines what they need. Its rows are known to be the same in the slots `agreed`."""
        scope, agreed = self.scopes[level], agreed | set(level.key_slots)
        for inner in level.inner:
            self._complete(inner, agreed | scope.reads.keys())
        rows, start = level.rows, list[Statement]()
        if not level.is_row:
            start.append(setting(f"first_{rows}", f"row = {rows}[0] if type({rows}) is list else next(iter({rows}))"))
        elif scope.folds.folds:
            start.append(setting(rows, "[row]"))
        start += self._counting(level)
        if not level.is_row and (shown := {self.slots.names[slot]: slot for slot in scope.reads if slot not in agreed}):
            names = self.module.bind("columns", shown)
            agree = Evaluate(
                code(f"run.agree({rows}, {self._getter(shown.values())}, {names})"),
                span=self.node.config.at("template"),
            )
            start.append(When(code(f"len({rows}) > 1"), [agree]))
        level.body[:0] = [*start, *self._aggregates(level, scope), *_unpacked(scope.reads)]

    def _counting(self, level: Level) -> list[Statement]:
        """`number` starts again with each loop, and `serial` with each message or document."""
        statements: list[Statement] = []
        if level.is_message:
            statements += [setting("messages", "messages + 1"), *self.lines.restart() * self.writer.counts_by_message]
        statements += level.restarting
        message = next(
            (each for each in level.outwards()[1:] if each.is_message and self.writer.counts_by_message), None
        )
        for kind, name in level.counters.items():
            if kind == "parent":
                statements.append(setting(name, self.scopes[level.outer].counter(kind).text if level.outer else "''"))
                continue
            if kind == "serial":
                (message or level.outwards()[-1]).restarting.append(setting(name, "0"))
            statements.append(setting(name, f"{name} + 1"))
        return statements

    def _aggregates(self, level: Level, scope: LevelScope) -> list[Statement]:
        folds, rows = scope.folds, level.rows
        lists, each_row, results = list[Statement](), [*_unpacked(scope.arguments.reads), *folds.program.statements], []
        for fold, result in zip(folds.folds, folds.results, strict=True):
            if fold.slot is None:
                results.append(setting(result.text, f"len({rows})"))
                continue
            values, function = self.module.fresh("values"), f"{fold.name!r}, {fold.parameter!r}"
            lists.append(setting(values, f"[] if type({rows}) is list else run.values({function})"))
            each_row.append(Evaluate(expression(f"{values}.append({folds.arguments[fold.slot]})")))
            finish = self.module.define(fold.name, f"{self.module.use(accumulators.finisher)}({function})")
            results.append(
                Assign(result.text, code(f"{finish}({values})"), field=fold.field, span=self.node.config.at("template"))
            )
        if not (lists or folds.program.statements):
            return results
        if not level.is_in_message:
            each_row = [Attempt(each_row, [Evaluate(code("run.set_aside(error, row)"))])]
        back = [setting("row", f"first_{rows}")] * (not level.is_row)
        return [*lists, ForEach(["row"], code(rows), each_row, unpacks=False), *back, *results]


def _unpacked(reads: dict[int, str]) -> list[Statement]:
    return [setting(name, f"row[{slot}]") for slot, name in reads.items()]
