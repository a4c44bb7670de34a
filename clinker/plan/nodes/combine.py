"""Combines: each build input becomes a table, and probing it is a step of the driver's loop."""

from msgspec import structs

from clinker.config.model import CombineNode
from clinker.cxl import runtime, syntax
from clinker.cxl.emitter import Code, expression, tuple_of
from clinker.cxl.program import Program, appending
from clinker.cxl.statements import Assign, Break, Evaluate, Filter, ForEach, Statement, When
from clinker.diagnostics import Diagnostic, RecordError, did_you_mean, span_of
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.nodes.join_conditions import Build, JoinScope, analyse_where
from clinker.plan.nodes.join_pairs import fan_out, may_reject, show_matches
from clinker.plan.scopes import add_loop, all_fields, loop_for, program_for
from clinker.plan.specs import DocumentJoin, JoinTable, Materialise
from clinker.values import Type

MAX_INPUTS = 8
MAX_COLLECTED = 10_000


def lower_combine(graph: LogicalPlan, node: CombineNode, inputs: list[Stream]) -> dict[str, Stream]:
    config, name = node.config, str(node.name)
    driver = config.drive or next(iter(node.input), "")
    if not _is_wired(graph, node, driver):
        return {}
    scope = JoinScope(graph, node, dict(zip(node.input, inputs, strict=True)), driver)
    stream, errors = scope.stream, len(graph.report.errors)
    probe, body = program_for(graph, node, stream, scope), program_for(graph, node, stream, scope)
    order = analyse_where(graph, node, scope, probe)
    scope.unknown_code = "E308"
    _run_body(graph, node, body)
    if config.match == "collect" and order:
        _refuse_clash(graph, node, stream, probe, order[0])
    if len(graph.report.errors) > errors:
        return {}
    if config.match == "collect":
        scope.matched(order[0], "$record", all_fields(graph, scope.builds[order[0]].stream))

    builds = [scope.builds[qualifier] for qualifier in order]
    tables = [_table(graph, node, build) for build in builds]
    loop, pairs = loop_for(graph, node, stream, probe), loop_for(graph, node, stream, body)
    if may_reject(graph, pairs):
        show_matches(graph, node, scope, order, pairs)
    columns, searches = dict(body.emitted), list[ForEach]()
    with probe.reporting(config.where):
        for qualifier, build, table in zip(order, builds, tables, strict=True):
            search, collected = _probe(graph, node, probe, build, table)
            searches.append(search)
            if collected:
                columns = {**stream.columns, str(qualifier): collected}
    last = loop if config.match == "all" else pairs
    last.passed = graph.count(f"passed:{name}")
    if config.match == "all":
        loop.fanout, columns = fan_out(graph, probe, pairs, columns)
        loop.fanned = graph.count(f"out:{name}")
    if config.max_output_rows is not None:
        message = f"{node.label} gave more than `max_output_rows` ({config.max_output_rows:,}) rows"
        graph.limits[last.fanned or last.passed] = (
            config.max_output_rows,
            Diagnostic("E325", message, "", config.at("max_output_rows")),
        )

    ops = [_add_build_loop(graph, node, build) for build in builds]
    rows = [[code.text for code in build.row] for build in builds]
    if config.scope == "document":
        op = graph.add(name, loop, [_align(graph, node, stream, ops, rows, tables)])
    else:
        stored = [graph.materialise(name, build_op, row) for build_op, row in zip(ops, rows, strict=True)]
        for table, materialise in zip(tables, stored, strict=True):
            assert isinstance(materialise.work, Materialise)
            table.channel, materialise.work.is_build = materialise.channel, True
        loop.tables = tables
        loop.probes = [
            (search, op) for search, op, table in zip(searches, stored, tables, strict=True) if not table.bounds
        ]
        op = graph.add(name, loop, [stream.op], waits_for=stored, reason=f"'{name}' needs all of its build side first")
    if last is pairs:
        op = graph.add(name, pairs, [op])
    graph.nodes[name] = [stream.count]
    joined = stream.but(op=op, columns=columns, count=f"out:{name}", emitted=None)
    return {"": joined if config.match == "collect" else _with_driver_extras(graph, node, joined)}


def _is_wired(graph: LogicalPlan, node: CombineNode, driver: str) -> bool:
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


def _run_body(graph: LogicalPlan, node: CombineNode, body: Program) -> None:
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


def _refuse_clash(graph: LogicalPlan, node: CombineNode, driver: Stream, probe: Program, qualifier: str) -> None:
    """`collect` must not replace a column. Without a schema, only the records tell what the columns are."""
    module, hint = graph.module, "the array is named after the qualifier, so choose another"
    message = f"the array of matches would replace the driver's column `{qualifier}`"
    if qualifier in driver.columns:
        graph.report.add("E301", f"{node.label}: {message}", qualifier, hint)
    elif driver.open is not None and driver.extras:
        name, *words = (module.literal(text).text for text in (qualifier, message, "E301", runtime.FATAL, hint))
        error = "{}({}, code={}, category={}, hint={})".format(module.use(RecordError), *words)
        refuse = probe.call(runtime.fail, expression(error))
        probe.when(expression(f"({name} in {driver.extras.text})", driver.extras), refuse).span = span_of(qualifier)


def _add_build_loop(graph: LogicalPlan, node: CombineNode, build: Build) -> Op:
    loop = loop_for(graph, node, build.stream, build.program)
    loop.site = structs.replace(loop.site, takes_input=False)  # The records that a Combine takes are its driver's.
    return graph.add(node.name, loop, [build.stream.op])


def _table(graph: LogicalPlan, node: CombineNode, build: Build) -> JoinTable:
    graph.tables += 1
    bounds = [(len(build.keys) + index, sign) for index, (_, sign, _) in enumerate(build.bounds)]
    is_unique = node.config.match == "first" and not (bounds or build.tests)
    return JoinTable(graph.tables, str(node.name), len(build.keys), bounds, is_unique=is_unique)


def _probe(
    graph: LogicalPlan, node: CombineNode, probe: Program, build: Build, table: JoinTable
) -> tuple[ForEach, Code | None]:
    """Add one join step. Returns its loop, which sets the build's fields, and under `collect` the array of matches."""
    module, config, at = graph.module, node.config, syntax.Node(0, len(node.config.where))
    find = module.of_task("find", f"task.tables[{table.number}].find")
    keys, bounds = [other for _, other in build.keys], tuple_of(other for _, _, other in build.bounds)
    key = keys[0] if len(keys) == 1 else tuple_of(keys)
    fields = [named for _, named in build.fields.values()]
    names = [field.text for field in fields]

    matches = None if config.match == "first" else probe.new_list("matches")
    if table.is_unique:
        found = module.fresh("found")
        candidates = expression(f"(() if ({found} := {find.text}({key.text})) is None else ({found},))", find, key)
    else:
        arguments = f"{key.text}, {bounds.text}" if build.bounds else key.text
        candidates = expression(f"({find.text}({arguments}) or ())", find, key, bounds)
    unread = ["_"] * (len(keys) + len(build.bounds)) if build.bounds else []
    search = probe.add(ForEach(unread + names, candidates), at)
    outer, probe.block = probe.block, search.body
    for test, part in build.tests:
        probe.keep_if(test, part)
    probe.block = outer
    if matches is None:
        search.body.append(Break())
        search.otherwise = _on_miss(node, probe, [Assign(name, module.literal(None)) for name in names])
        return search, None
    if config.match == "collect":
        count = f"cut:{node.name}"
        graph.notices[count] = Diagnostic("W311", f"{node.label} kept only the first {MAX_COLLECTED:,} matches")
        is_full = expression(f"(len({matches.text}) == {MAX_COLLECTED})", matches)
        search.body += (
            When(is_full, [Evaluate(probe.counting(count)), Break()]),
            Evaluate(appending(matches, fields[-1])),
        )
        return search, matches.but(items=Type.MAP)
    search.body.append(Evaluate(appending(matches, tuple_of(fields))))
    nulls = Evaluate(appending(matches, tuple_of(module.literal(None) for _ in names)))
    probe.add(When(expression(f"(not {matches.text})", matches), _on_miss(node, probe, [nulls])), at)
    probe.block = probe.add(ForEach(names, matches)).body
    return search, None


def _on_miss(node: CombineNode, probe: Program, null_fields: list[Statement]) -> list[Statement]:
    if node.config.on_miss == "error":
        return [Evaluate(probe.call(runtime.no_match), span=span_of(node.config.where, 0, len(node.config.where)))]
    return [Filter(probe.module.literal(False))] if node.config.on_miss == "skip" else null_fields


def _align(
    graph: LogicalPlan,
    node: CombineNode,
    driver: Stream,
    builds: list[Op],
    rows: list[list[str]],
    tables: list[JoinTable],
) -> Op:
    if any(set(build.origins).isdisjoint(driver.op.origins) for build in builds):
        message = f"{node.label}: `scope: document` needs all its inputs to come from one source"
        graph.report.add("E305", message, node.config.at("scope"))
    inputs = [driver.op, *builds]
    return graph.add(
        node.name, DocumentJoin(tables), inputs, takes=[[], *rows], carries=(0,), origins=driver.op.origins
    )


def _with_driver_extras(graph: LogicalPlan, node: CombineNode, stream: Stream) -> Stream:
    """Without a schema, the driver's extras are those of its fields that the pipeline never names."""
    if stream.open is None or stream.extras is None:
        return stream
    if stream.all_named:
        return stream.but(open=None, extras=None)
    program, extras = program_for(graph, node, stream), stream.extras
    for source in stream.sources:
        named = Code(graph.module.bind("named", graph.projections[source].named), Type.ARRAY)
        extras = graph.module.call(runtime.without, Type.MAP, extras, named, fallible=False)
    extras = program.assign("extras", extras)
    return stream.but(op=add_loop(graph, node, stream, program), open=None, extras=extras)
