"""Reshapes. Rules see only the row as it came, so they run row by row, and the groups are brought together after."""

from functools import partial
from itertools import combinations

from clinker.config.model import ReshapeNode
from clinker.config.node_settings import ReshapeRule
from clinker.config.run_settings import Var
from clinker.config.var_values import typed_value
from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, expression, tuple_of, variable
from clinker.cxl.program import Fanout, Program, appending
from clinker.cxl.statements import Evaluate, When
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import RecordError, did_you_mean, span_of
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.nodes.regrouping import in_groups, sort_values
from clinker.plan.nodes.windows import Window
from clinker.plan.scopes import loop_for, program_for
from clinker.plan.specs import Order
from clinker.values import Type

# The keys of a `Row` that are no columns.
_SYNTHETIC, _SYNTHESIZED_BY, _MUTATED_BY = _META = "$meta.synthetic", "$meta.synthesized_by", "$meta.mutated_by"
_EXTRAS = "$extras"

# The values of an output row that a rule may have set.
Row = dict[str, Code]


def lower_reshape(graph: LogicalPlan, node: ReshapeNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config, module = inputs, node.config, graph.module
    window, errors = Window(graph, node, stream).by(config.partition_by), len(graph.report.errors)
    values, orders = sort_values(window.program, config.order_by)
    condition = partial(window.program.expressions.condition, what="`when`")
    rules = [(rule, window.program.evaluate(rule.when, "", condition)) for rule in config.rules]
    program = program_for(graph, node, stream)
    original = _original(node, stream, program)
    if len(graph.report.errors) > errors:
        return {}
    _reject_conflicts(window, program, rules)

    rows, made = program.new_list("rows"), list[Row]()

    def give(row: Row) -> None:
        made.append(row)
        program.add(Evaluate(appending(rows, tuple_of(row.values()))))

    give(_mutated(node, program, original, rules))
    for rule, is_trigger in rules:
        if rule.synthesize:
            program.block = program.add(When(is_trigger, [])).body
            give(_synthesized(node, program, original, rule))
            program.block = program.statements
    given = {name: variable(module.fresh(name), operators.union([row[name] for row in made])) for name in original}
    loop = loop_for(graph, node, stream, program)
    loop.fanout = Fanout(rows.text, [value.text for value in given.values()])
    loop.passed, loop.fanned = graph.count(f"passed:{node.name}"), graph.count(f"out:{node.name}")
    variables, extras = {name: given.pop(name) for name in _META}, given.pop(_EXTRAS, stream.extras)
    stream = stream.but(
        op=graph.add(node.name, loop, [window.computed().op]),
        columns=stream.columns | given,
        extras=extras,
        variables=stream.variables | variables,
        count=loop.fanned,
        emitted=None,
    )
    leading, orders = [variables[_SYNTHETIC], *values], [Order(Type.BOOL, False, False), *orders]
    return {"": in_groups(graph, node, stream, window.keys, leading, orders)}


def _original(node: ReshapeNode, stream: Stream, program: Program) -> Row:
    """A row that no rule has touched. It checks the names of the columns that the rules set."""
    report, literal = program.report, program.module.literal
    row = {_SYNTHETIC: literal(False), _SYNTHESIZED_BY: literal(""), _MUTATED_BY: literal("")}
    for rule in node.config.rules:
        label, overrides = f"{node.label}, rule '{rule.name}'", rule.synthesize.overrides if rule.synthesize else {}
        for name in (*rule.sets, *overrides):
            if found := program.input_column(name):
                row[str(name)] = found
            else:
                hint = did_you_mean(name, stream.columns) or "a reshape adds no column: emit it upstream"
                report.add("E203", f"{label}: unknown column `{name}`", name, hint)
        for name in (name for name in rule.sets if name in node.config.partition_by):
            report.add("E005", f"{label} cannot change `{name}`, which is in `partition_by`", name)
        if rule.synthesize and rule.synthesize.copy_from == "none":
            if missing := next((name for name in stream.columns if name not in overrides), None):
                message = f"{label}: with `copy_from: none`, `overrides` must give `{missing}` too"
                report.add("E005", message, rule.synthesize.at("copy_from"))
            row |= {_EXTRAS: stream.extras} if stream.extras else {}
    return row


def _reject_conflicts(window: Window, program: Program, rules: list[tuple[ReshapeRule, Code]]) -> None:
    """Where two rules set one column of a row, all the rows of its group fail."""
    module, tests, faults = program.module, [], []
    for (one, is_one), (other, is_other) in combinations(rules, 2):
        if shared := next((name for name in one.sets if name in other.sets), None):
            tests.append(operators.logical(module, "and", [is_one, is_other]))
            faults.append(module.literal(f"the rules '{one.name}' and '{other.name}' both set `{shared}`"))
    if tests:
        own = window.program.assign("conflict", operators.choice(module, tests, [*faults, module.literal(None)]))
        # Without dead letters, the row to report is the one with the conflict.
        met = window.folds.add("any", own) if window.graph.keeps_going else own
        program.when(met, program.call(runtime.conflict, own, met)).span = window.node.at("name")


def _as_type_of(program: Program, column: Code, value: Code, name: str, at: syntax.Node) -> Code:
    """An int serves as a float or a decimal, and a literal string as a date, so the column keeps its type."""
    kinds = column.type.present
    if kinds in (Type.DATE, Type.DATE_TIME) and type(value.value) is str:
        try:
            date_type = Var(type="date" if kinds == Type.DATE else "date_time")
            return program.module.literal(typed_value(name, date_type, value.value))
        except RecordError as error:
            raise CxlError("E200", error.message, at) from None
    if kinds in (Type.FLOAT, Type.DECIMAL) and Type.INT in value.type:
        return operators.fitted(program.module, value, kinds, f"`{name}`", at)
    return operators.beside_decimals([value, column])[0]


def _value(node: ReshapeNode, program: Program, name: str, text: str, original: Code, only_if: Code | None) -> Code:
    def compile_tree(tree: syntax.Node) -> Code:
        value = _as_type_of(program, original, program.expressions.compile(tree), name, tree)
        if not operators.can_be_equal(value, original):
            message = f"{node.label}: `{name}` is {original.type.present}, and cannot be given {value.type.present}"
            program.report.add("E200", message, span_of(text), operators.conversion_hint(value.type, original.type))
        return operators.choice(program.module, [only_if], [value, original]) if only_if else value

    return program.evaluate(text, name, compile_tree)


def _mutated(node: ReshapeNode, program: Program, original: Row, rules: list[tuple[ReshapeRule, Code]]) -> Row:
    module, row, labels = program.module, dict(original), []
    for rule, is_trigger in rules:
        for name, text in rule.sets.items():
            row[name] = _value(node, program, name, text, row[name], is_trigger)
        if rule.sets:
            label = module.literal(f",{node.name}:{rule.name}").text
            labels.append(expression(f"({label} if {is_trigger.text} else '')", is_trigger))
    if labels:
        row[_MUTATED_BY] = expression(f"({' + '.join(each.text for each in labels)})[1:]", *labels, kinds=Type.STRING)
    return row


def _synthesized(node: ReshapeNode, program: Program, original: Row, rule: ReshapeRule) -> Row:
    assert rule.synthesize
    literal, row = program.module.literal, dict(original)
    if rule.synthesize.copy_from == "none":
        row |= {name: literal(None) for name in row if name not in _META}
        row |= {_EXTRAS: expression("{}", kinds=Type.MAP)} if _EXTRAS in row else {}
    for name, text in rule.synthesize.overrides.items():
        row[name] = _value(node, program, name, text, original[name], None)
    return row | {_SYNTHETIC: literal(True), _SYNTHESIZED_BY: literal(f"{node.name}:{rule.name}")}
