"""A transform's `log`. No line changes what happens to a record."""

import re

from clinker.config.model import TransformNode
from clinker.config.node_settings import LogDirective
from clinker.cxl import runtime, syntax
from clinker.cxl.emitter import Code, expression, tuple_of
from clinker.cxl.parser import parse_expression
from clinker.cxl.program import Program
from clinker.cxl.statements import Attempt, Evaluate, When
from clinker.diagnostics import did_you_mean
from clinker.plan.logical import LogicalPlan
from clinker.plan.physical import RunEvent
from clinker.values import Type

_KEYS_OF = {"per_record": ("every", "fields", "condition"), "on_error": ("fields",)}


def add_logging(graph: LogicalPlan, node: TransformNode, program: Program) -> list[Code]:
    """Start a program with the lines for each record. Returns the calls to make when a record fails."""
    on_error = []
    for directive in node.config.log:
        _check(graph, node, directive)
        level = runtime.LOG_LEVELS[directive.level]
        text = ": ".join(filter(None, [node.label, directive.name, directive.message]))
        if directive.when not in _KEYS_OF:
            graph.events.append(RunEvent(str(node.name), str(directive.when), level, text))
            continue
        literal, values = graph.module.literal, [_field(graph, node, program, name) for name in directive.fields]
        parts = literal(level), literal(text), tuple_of(map(literal, directive.fields)), tuple_of(values)
        call = program.call(runtime.log_event, *parts, fallible=False)
        # A large join's driver runs once before its real run, to ask for its keys.
        call = expression(f"(task.stage.prefetches or {call.text})", call)
        if directive.when == "on_error":
            on_error.append(call)
        else:
            _log_records(program, directive, call)
    return on_error


def before_dead_letter(calls: list[Code], record: Code) -> Code:
    """The record that a dead letter shows is worked out only when a row fails, so the calls are made with it."""
    return expression(f"{tuple_of([*calls, record]).text}[-1]", *calls, record, kinds=Type.MAP) if calls else record


def _check(graph: LogicalPlan, node: TransformNode, directive: LogDirective) -> None:
    for key in filter(directive.has, _KEYS_OF["per_record"]):
        if key not in _KEYS_OF.get(directive.when, ()):
            graph.report.add("E011", f"{node.label}: `when: {directive.when}` takes no `{key}`", directive.at(key))
    if re.search(r"\{[\w.$]+\}", directive.message):
        hint = "list the columns to show under `fields`"
        graph.report.add("E011", f"{node.label}: nothing is filled into a `message`", directive.message, hint)


def _field(graph: LogicalPlan, node: TransformNode, program: Program, name: str) -> Code:
    with program.reporting(name):
        if value := program.input_column(name):
            return value
        message = f"{node.label}: `log` shows the record as it arrives, which has no column `{name}`"
        graph.report.add("E011", message, name, did_you_mean(name, program.expressions.scope.names()))
    return graph.module.literal(None)


def _log_records(program: Program, directive: LogDirective, call: Code) -> None:
    """`every` goes by a record's place in its file, since a count of arrivals would start again in each shard."""
    tests, expressions = [], program.expressions
    if (every := directive.every or 1) > 1:
        row = expressions.compile(syntax.System(0, 0, "source", ["row"]))
        tests.append(expression(f"(({row.text} or 1) % {every} == 1)", row))
    if directive.condition is not None:
        with program.reporting(directive.condition):
            tests.append(expressions.condition(parse_expression(directive.condition), "a `condition`"))
    wanted = expression(f"({' and '.join(test.text for test in tests) or True})", *tests)
    statement = When(wanted, [Evaluate(call)])
    program.add(Attempt([statement], []) if wanted.fallible else statement)
