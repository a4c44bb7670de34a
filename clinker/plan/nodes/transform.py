"""Transforms: validations, then a program or a projection."""

from dataclasses import replace

from clinker.config.model import TransformNode
from clinker.config.node_settings import Validation
from clinker.cxl import runtime, syntax
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Cut, Program
from clinker.cxl.statements import has_filter
from clinker.diagnostics import Diagnostic, span_of
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.scopes import loop_for, program_for
from clinker.plan.specs import DealGroups, KeepFirsts, MergeGroups
from clinker.values import Type


def lower_transform(graph: LogicalPlan, node: TransformNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config = inputs, node.config
    windowed = None
    if config.analytic_window:
        from clinker.plan.nodes.windows import WindowScope

        windowed = WindowScope(graph, node, stream)
    program = windowed.program if windowed else program_for(graph, node, stream)
    if config.cxl is not None and config.project is not None:
        graph.report.add("E005", f"{node.label} takes `cxl` or `project`, not both", config.at("project"))
    elif config.cxl is None and config.project is None and not (config.validations or config.log or config.declares):
        graph.report.add("E005", f"{node.label} needs `cxl` or `project`", config.at())
    statements = program.parse(config.cxl or "")
    if statements is None:
        return {}
    if graph.start_writing:
        graph.start_writing(program, statements)
    if config.log:
        from clinker.plan.nodes import log_directives

        on_error = log_directives.add_logging(graph, node, program)
    for number, validation in enumerate(config.validations):
        _validate(graph, node, program, validation, number)
    for item in config.project or ():
        for name, text in item.items():
            program.emitted[str(name)] = program.evaluate(text, name)
    if config.cxl:
        program.run_fanning(config.cxl, statements, config.max_expansion)

    loop, op, start = loop_for(graph, node, stream, program), (windowed.window.computed() if windowed else stream).op, 0
    if config.log:
        loop.record = log_directives.before_dead_letter(on_error, loop.record)
    for cut in program.cuts:
        op = graph.add(node.name, replace(loop, statements=program.statements[start : cut.statements_before]), [op])
        op, start = _distinct(graph, node, op, cut), cut.statements_before
    loop.statements, loop.fanout = program.statements[start:], program.fanout
    if program.cuts or program.fanout or has_filter(loop.statements):
        loop.passed = graph.count(f"passed:{node.name}")
    if program.fanout:
        loop.fanned = graph.count(f"out:{node.name}")
    stream = stream.but(op=graph.add(node.name, loop, [op]), count=f"out:{node.name}", emitted=list(program.emitted))
    if config.project is not None:
        return {"": stream.but(columns=program.emitted, extras=None, open=None)}
    return {"": stream.but(columns={**stream.columns, **program.emitted})}


def _distinct(graph: LogicalPlan, node: TransformNode, op: Op, cut: Cut) -> Op:
    """The rows wait in their shards while their keys are compared."""
    name, keys = node.name, [key.text for key in cut.keys]
    dealt = DealGroups(len(keys), graph.new_channel(op.origins))
    dealer = graph.add(name, dealt, [op], takes=[keys], channel=dealt.channel)
    reason, channel = f"`distinct` in '{name}' compares keys across the whole run", graph.new_channel([])
    firsts = graph.after_exchange(name, MergeGroups(dealt, channel), dealer, reason, is_spread=True, channel=channel)
    graph.channels[channel] = firsts.origins
    return graph.passing(name, KeepFirsts(channel), op, [], waits_for=[firsts], reason=reason)


def _validate(graph: LogicalPlan, node: TransformNode, program: Program, validation: Validation, number: int) -> None:
    module, expressions = graph.module, program.expressions
    value = module.literal(None)
    if validation.field:
        with program.reporting(validation.field):
            value = expressions.compile(syntax.Name(0, len(validation.field), validation.field))
    field = validation.field or ""
    holds: Code
    if validation.check.strip() == "not_empty":
        if not field:
            graph.report.add("E005", f"{node.label}: the check `not_empty` needs a `field`", validation.check)
        holds = module.derive(f"({value.text} not in (None, '', []))", Type.BOOL, [value])
    else:
        holds = program.evaluate(validation.check, field, lambda tree: expressions.condition(tree, "a check"))
    check = f"the check `{validation.name or validation.check.strip()}` failed"
    message = f"{check}: {validation.message}" if validation.message else check
    fails = expression(f"({holds.text} is False)", holds)
    if validation.severity == "warn":
        count = f"check:{node.name}:{number}"
        graph.notices[count] = Diagnostic("W411", f"{node.label}: {message}")
        program.when(fails, program.counting(count))
    else:
        refuse = program.call(runtime.invalid, module.literal(message), value)
        program.when(fails, refuse, field).span = span_of(validation.check)
