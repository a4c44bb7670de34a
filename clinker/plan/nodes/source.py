"""Sources: one stream for each table of the reader, and one for each declared section."""

import re

from clinker.config.model import SourceNode
from clinker.cxl import plain_decimals, runtime
from clinker.cxl.emitter import ENVELOPE, ROW, Code, expression, variable
from clinker.cxl.program import Program
from clinker.diagnostics import did_you_mean
from clinker.formats.identity import Identifier
from clinker.formats.reading import BODY, EXTRAS, POSITIONS, ROWS, WIRE, Field, Projection, Reader, Table
from clinker.formats.registry import reader_for
from clinker.formats.schema import coercion
from clinker.plan.incremental import check_source_keys
from clinker.plan.logical import Documents, LogicalPlan, Stream
from clinker.plan.nodes.validation import validation_ports
from clinker.plan.physical import Source
from clinker.plan.scopes import loop_for, program_for
from clinker.plan.specs import Order, Read, Sort
from clinker.storage.finding import check_matcher
from clinker.values import Type, cell_text


def reader_of(graph: LogicalPlan, node: SourceNode) -> Reader:
    if node.name not in graph.readers:
        node.config.date_formats = node.config.date_formats or graph.config.pipeline.date_formats
        graph.readers[node.name] = (graph.reader or reader_for)(node.config, graph.report)
    return graph.readers[node.name]


def lower_source(graph: LogicalPlan, node: SourceNode, inputs: list[Stream]) -> dict[str, Stream]:
    config, name, reader = node.config, str(node.name), reader_of(graph, node)
    if reader.reads_files:
        check_matcher(config, node.label, graph.report)
    source = graph.sources[name] = Source(config, reader)
    check_source_keys(config, reader, graph.report)
    if (config.incremental or config.duplicates == "skip" or config.keys == "content") and not graph.report.errors:
        source.identifier = Identifier(reader)
    graph.projections[name] = Projection(optimise=graph.optimise)
    documents = Documents(name, reader.sections, reader.unknown_section)
    ports = {port: _port(graph, node, Read(port), table, documents) for port, table in reader.tables.items()}
    for section in documents.declared:
        if section in ports:
            graph.report.add("E383", f"{node.label}: `{section}` names both a table and a section", config.at("loops"))
        shape = reader.sections[section].fields
        table = Table([Field(field, f"row[{slot}]", kinds) for slot, (field, kinds) in enumerate(shape.items())])
        stream = _port(graph, node, Read(section, list(shape)), table, documents)
        ports[section] = stream.but(port=section, has_sets=False)
    if graph.config.has_correlation_keys:
        from clinker.plan.correlation import with_gates

        ports = with_gates(graph, node, ports)
    if config.watermark:
        from clinker.plan.nodes.time_windows import with_event_times

        ports |= with_event_times(graph, node, ports)
    if documents.declared:
        ports.setdefault("header", ports[documents.declared[0]])
    if config.sort_order is not None or config.has("on_unsorted"):
        _sort(graph, node, ports)
    return ports | validation_ports(graph, node, ports)


def _port(graph: LogicalPlan, node: SourceNode, read: Read, table: Table, documents: Documents) -> Stream:
    """Give each of a table's fields a variable: one of the reader's own columns, or else a value taken from its row."""
    module, name = graph.module, str(node.name)
    position = variable(module.fresh("position"), Type.INT)
    op = graph.add(name, read, [], origins=[name], gives=["row", position.text], reason="reads the source")
    op.is_incremental = node.config.incremental
    stream = Stream(op, {}, position, [documents], f"out:{name}", (name,), has_sets=graph.sources[name].reader.has_sets)
    program = program_for(graph, node, stream)
    reader = module.bind(f"{name}_reader", graph.sources[name].reader)
    graph.fields[op] = {"row": ROWS, position.text: POSITIONS}

    def bind(field: Field) -> Code:
        text = re.sub(r"\breader\.", f"{reader}.", field.code)
        if field.slot is not None or not text:
            bound = variable(module.fresh(field.name), field.type)
            op.gives.append(bound.text)
        elif field.per_envelope:
            bound = program.assign(field.name, module.of_envelope(field.name, text, field.type))
        else:
            reads = frozenset({"row", ENVELOPE}).intersection(re.findall(r"\w+", text))
            bound = program.assign(field.name, Code(text, field.type, reads, ROW, depth=1))
        graph.fields[op][bound.text] = graph.field_of[bound.text] = field.name
        return bound.but(items=field.items)

    raw = {field.name: bind(field) for field in table.fields}
    extras = None if table.extras is None else bind(Field(EXTRAS, table.extras, Type.MAP | Type.NULL))
    wire = None if table.wire is None else bind(Field(WIRE, table.wire, Type.ANY))
    stream = stream.but(columns=raw, extras=extras, open=table.open, all_named=table.all_named, open_sources=(name,))
    loop = loop_for(graph, node, stream, program, "source")

    mode = node.config.on_unmapped.mode if read.section_fields is None else "auto_widen"
    if table.open is not None and extras:
        unseen = module.of_task("unseen", "task.unseen")
        program.when(unseen, expression(f"{unseen.text}.difference_update({extras.text})", unseen, extras))
        if mode != "auto_widen":
            graph.report.add("E005", f"{node.label}: `on_unmapped` needs a `schema`", node.config.at("on_unmapped"))
    elif extras and mode != "auto_widen":
        if mode == "reject":
            program.when(extras, program.call(runtime.undeclared, extras))
        extras = None
    columns = {field.name: _converted(graph, node, program, field, raw[field.name]) for field in table.fields}
    if table.by_column and graph.optimise and mode != "reject":
        loop.converted = {column.text: name for name, column in columns.items()} | {position.text: POSITIONS}
        loop.converted |= {extras.text: EXTRAS} if extras else {}
    for field in table.fields:
        graph.descriptions[columns[field.name].text] = str(
            (field.column and field.column.description) or field.description
        )
    for column in graph.found.schemas.get(name, ()):
        if column.precision and column.scale is not None:
            graph.digits[columns[column.name].text] = column.precision, column.scale
    if read.port != BODY:
        loop.passed = graph.count(f"out:{name}.{read.port}")
        stream = stream.but(count=loop.passed)
    op = graph.add(name, loop, [op])
    return stream.but(op=op, columns=columns, extras=extras, extra_names=table.extra_names, wire=wire)


def _converted(graph: LogicalPlan, node: SourceNode, program: Program, field: Field, raw: Code) -> Code:
    column, module = field.column, graph.module
    if column is None:
        return raw
    coercion.check_column(column, node.config, graph.report)
    settings = module.bind(f"{node.name}_settings", node.config)
    maker = f"{module.use(coercion.converter)}({module.bind(f'{field.name}_column', column)}, {settings})"
    text, as_text = f"{module.define(f'convert_{field.name}', maker)}({raw.text})", ""
    if graph.optimise and coercion.keeps_text(column, node.config):
        text = f"({raw.text} if type({raw.text}) is str else {text})"
    elif graph.optimise and coercion.keeps_digits(column, node.config):
        is_plain = f"type({raw.text}) is str and {plain_decimals.is_plain(module, raw.text)}"
        as_text = f"({raw.text} if {is_plain} else {module.use(cell_text)}({text}))"
    items = column.kinds | Type.NULL if column.multiple else Type.ANY
    code = module.derive(text, coercion.converted_type(column), [raw], fallible=True).but(items=items, as_text=as_text)
    converted = program.assign(field.name, code, field.name)
    program.statements[-1].span = column.at("name")
    return converted


def _sort(graph: LogicalPlan, node: SourceNode, ports: dict[str, Stream]) -> None:
    config, body = node.config, ports.get(BODY)
    keys = config.sort_order or []
    names = [key.field for key in keys]
    unknown = next((name for name in names if body and name not in body.columns), None)
    fault, hint = None, ""
    if not graph.sources[node.name].reader.is_sortable or body is None:
        fault = f"a {config.type} source cannot be sorted, since a segment's meaning lies in its place"
    elif not keys:
        fault = "`sort_order` needs at least one field"
    elif unknown:
        fault, hint = f"`{unknown}` is not a declared column", did_you_mean(unknown, body.columns)
    elif len(set(names)) < len(names) or any(key.null_order == "drop" for key in keys):
        fault = "`sort_order` cannot repeat a field or drop nulls"
    if fault or body is None:
        graph.report.add("E366", f"{node.label}: {fault}", config.at("sort_order"), hint)
        return
    columns = [body.columns[name] for name in names]
    pairs = zip(columns, keys, strict=True)
    orders = [Order(column.type, key.order == "desc", key.null_order == "first") for column, key in pairs]
    sort = Sort(orders, "level", claim=(str(node.name), str(config.on_unsorted)))
    ports[BODY] = body.but(op=graph.passing(node.name, sort, body.op, [column.text for column in columns]))
