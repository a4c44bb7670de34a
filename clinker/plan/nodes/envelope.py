"""Envelope nodes: a wired header, then the strategy, then synthesis."""

from dataclasses import replace

from msgspec import structs

from clinker.config.model import AggregateNode, CombineNode, EnvelopeNode, MergeNode, NodeConfig
from clinker.cxl import syntax
from clinker.cxl.emitter import Code
from clinker.cxl.parser import parse_expression
from clinker.cxl.scope import AGGREGATES, STATISTICS
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import Diagnostic
from clinker.formats.reading import SectionShape
from clinker.plan.logical import Documents, LogicalPlan, Op, Stream
from clinker.plan.nodes.folds import Folds, quotient_type
from clinker.plan.nodes.headers import HeaderScope, synthesize
from clinker.plan.nodes.regrouping import named_value, regroup
from clinker.plan.scopes import add_loop, program_for
from clinker.plan.specs import CollectHeaders, Fold, MergeHeaders, ReplaceEnvelope, ReplaceSection, Synthesis
from clinker.values import Type

_FOOTER_FUNCTIONS = ("count", "sum", "avg", "min", "max")

Shapes = dict[str, dict[str, Type]]
Reads = dict[tuple[str, str], set[str]]


def lower_envelope(graph: LogicalPlan, node: EnvelopeNode, inputs: list[Stream]) -> dict[str, Stream]:
    config, name = node.config, str(node.name)
    stream = inputs[0]
    graph.nodes[name] = [stream.count]
    if node.trailer is not None:
        message = f"envelope node '{name}': explicit `trailer` input wiring is not yet supported"
        graph.report.add("E006", f"{message} \u2014 omit it to frame with the body's own envelope", node.at("trailer"))
    if node.header:
        stream = _wire(graph, node, stream, inputs[1])
    elif config.header_section:
        graph.report.add("E005", f"{node.label}: `header_section` needs a wired `header`", config.at("header_section"))
    if bool(config.by) != (config.strategy == "group"):
        graph.report.add("E005", f"{node.label}: `by` and `strategy: group` need each other", config.at("by"))
    elif config.by:
        stream = _group(graph, node, stream)
    if config.strategy != "concat" and not (config.header or config.footer):
        return {"": stream}

    is_concat = config.strategy == "concat"
    declared = _read_declared_sections(graph, stream) if is_concat else {}
    keyless = [replace(each, keys={}) for each in stream.documents]
    stream = stream.but(documents=keyless) if is_concat else stream
    synthesis, header, header_reads = _header(graph, node, stream)
    program = program_for(graph, node, stream)
    folds = Folds(program, 0)
    synthesis.footer, footer = _footer(node, folds)
    for section, fields in config.footer.items():
        for field in fields.keys() & header.get(section, {}).keys():
            graph.report.add("E005", f"{node.label}: `{section}.{field}` is in both the header and the footer", field)
    op = add_loop(graph, node, stream, program)
    documents = [_with_sections(each, header, footer) for each in stream.documents]
    if not is_concat:
        op = synthesize(graph, synthesis, op, folds.arguments)
        return {"": stream.but(op=op, documents=documents, count=f"out:{name}")}
    channel = graph.new_channel(op.origins)
    notes = CollectHeaders(synthesis, channel, declared, header_reads)
    documents = [_joined(each, header, footer, notes) for each in documents]
    noting = graph.add(name, notes, [op], takes=[folds.arguments], channel=channel)
    return {"": _concat(graph, node, stream.but(op=op, documents=documents, count=f"out:{name}"), noting, notes)}


def _group(graph: LogicalPlan, node: EnvelopeNode, stream: Stream) -> Stream:
    program = program_for(graph, node, stream)
    values = {str(name): named_value(program, name) for name in node.config.by}
    keys = [program.key(value, name) for name, value in values.items()]
    op = regroup(
        graph, node, add_loop(graph, node, stream, program), keys, list(values.values()), [], as_documents=True
    )
    documents = Documents(None, {}, "E341", keys={name: value.type for name, value in values.items()})
    return stream.but(op=op, documents=[documents], count=f"out:{node.name}", has_sets=False, concat=None, port=None)


def _concat(graph: LogicalPlan, node: EnvelopeNode, body: Stream, noting: Op, notes: CollectHeaders) -> Stream:
    name, origins = node.name, graph.new_origin(node.name)
    channel = graph.new_channel(origins)
    reason = f"`concat` in '{name}' settles one header and footer from all documents"
    settle = graph.add(
        name, MergeHeaders(notes, channel), [], origins=origins, waits_for=[noting], channel=channel, reason=reason
    )
    op = graph.passing(name, ReplaceEnvelope(channel), body.op, [], waits_for=[settle], reason=reason)
    if _only_row_wise_below(graph.config.nodes, node):
        return body.but(op=op, concat=(settle, body))
    op = graph.gather(name, op, f"a node below '{name}' needs the one document whole", joins=True)
    return body.but(op=op, concat=None)


def _only_row_wise_below(nodes: list[NodeConfig], start: EnvelopeNode) -> bool:
    """Whether everything downstream can work on a document that is spread over shards."""
    below = {start.name}
    for node in nodes:  # They are in order by now.
        if below.isdisjoint(reference.partition(".")[0] for reference in node.references):
            continue
        below.add(node.name)
        if isinstance(node, EnvelopeNode):
            if node.header or node.config.header or node.config.footer or node.config.strategy != "preserve":
                return False
        elif (
            isinstance(node, MergeNode)
            or (isinstance(node, CombineNode) and node.config.scope == "document")
            or (isinstance(node, AggregateNode) and node.config.scope in ("level", "file"))
        ):
            return False
    return True


def _read_declared_sections(graph: LogicalPlan, stream: Stream) -> dict[str, dict[str, SectionShape]]:
    """Header identity is every declared section, so all of them are read."""
    for documents in stream.documents:
        read_sections(graph, documents, documents.declared)
    return {source: graph.sources[source].reader.sections for source in stream.sources}


def read_sections(graph: LogicalPlan, documents: Documents, names: list[str]) -> None:
    for name in names:
        if documents.source and name in documents.sections and name not in documents.made:
            graph.projections[documents.source].sections.setdefault(str(name), set()).update(
                documents.sections[name].fields
            )


def _with_sections(documents: Documents, header: Shapes, footer: Shapes) -> Documents:
    sections = dict(documents.sections)
    for name in {**header, **footer}:
        fields = {**header.get(name, {}), **footer.get(name, {})}
        replaced = sections.get(name, SectionShape({}))
        widths = {field: width for field, width in replaced.widths.items() if field in fields}
        from_footer = frozenset(footer[name]) if name in footer else None
        sections[name] = SectionShape(fields, replaced.declared, replaced.segment, widths, from_footer)
    return replace(
        documents,
        sections=sections,
        made=documents.made.union(header, footer),
        unframed=documents.unframed.difference(header, footer),
        header=tuple(header) or tuple(name for name in documents.header if name not in footer),
        footer=tuple(footer) or tuple(name for name in documents.footer if name not in header),
        all_have_header=bool(header) or documents.all_have_header,
        reads=documents.reads | {name: set() for name in (*header, *footer)},
        joins={name: used for name, used in documents.joins.items() if name not in {*header, *footer}},
    )


def _joined(documents: Documents, header: Shapes, footer: Shapes, notes: CollectHeaders) -> Documents:
    """Below a `concat`. An earlier footer tells of one document, so it does not close the joined one."""
    kept = documents.sections.keys() - header.keys() - footer.keys()
    joins = {name: [*documents.joins.get(name, ()), notes.used] for name in kept}
    stale = {
        name: structs.replace(shape, is_stale=True)
        for name, shape in documents.sections.items()
        if shape.footer is not None and name not in footer
    }
    return replace(documents, sections=documents.sections | stale, footer=tuple(footer), joins=joins)


def _wire(graph: LogicalPlan, node: EnvelopeNode, body: Stream, header: Stream) -> Stream:
    first_declared = next((name for documents in body.documents for name in documents.declared), "header")
    section = str(node.config.header_section or header.port or first_declared)
    takes = [column.text for column in header.columns.values()]
    if header.open is not None and header.extras:
        takes.append(header.extras.text)
    spec = ReplaceSection(str(node.name), section, list(header.columns), header.open is not None)
    count = f"unwired:{node.name}"
    graph.notices[count] = Diagnostic("W351", f"{node.label}: documents without a header record kept their own header")
    op = graph.add(node.name, spec, [body.op, header.op], takes=[[], takes], carries=(0,), origins=body.op.origins)
    documents = []
    for each in body.documents:
        # A document that gets no header record keeps its own section, so that one is still read, and may be seen.
        read_sections(graph, each, [section])
        own = each.sections.get(section, SectionShape({})).fields
        fields = {name: column.type | own.get(name, Type.NULL) for name, column in header.columns.items()}
        wired = replace(_with_sections(each, {section: fields}, {}), all_have_header=each.all_have_header)
        documents.append(replace(wired, unknown=None) if spec.is_open else wired)
    return body.but(op=op, documents=documents, count=f"out:{node.name}")


def _header(graph: LogicalPlan, node: EnvelopeNode, stream: Stream) -> tuple[Synthesis, Shapes, Reads]:
    scope = HeaderScope(graph, node, stream)
    sections: dict[str, dict[str, Code]] = {str(section): {} for section in node.config.header}
    reads: Reads = {}
    for section, fields in node.config.header.items():
        for field, text in fields.items():
            scope.sections_read = reads[str(section), str(field)] = set()
            sections[section][str(field)] = scope.program.evaluate(text, field)
            # A wire header keeps its own element under a null, so a plain copy of one loses nothing.
            if text.strip() == f"$doc.{section}.{field}" and _shows_wire_header(scope.stream, section):
                scope.sections_read.clear()
    shapes = {name: {field: code.type for field, code in fields.items()} for name, fields in sections.items()}
    return scope.synthesis(sections), shapes, reads


def _shows_wire_header(stream: Stream, section: str) -> bool:
    return any(each.sections[section].segment for each in stream.documents if section in each.sections)


def _footer(node: EnvelopeNode, folds: Folds) -> tuple[dict[str, dict[str, list[Fold]]], Shapes]:
    specs: dict[str, dict[str, list[Fold]]] = {str(section): {} for section in node.config.footer}
    shapes: Shapes = {section: {} for section in specs}
    for section, fields in node.config.footer.items():
        for field, text in fields.items():
            shapes[section][str(field)] = Type.ANY
            with folds.program.reporting(text):
                results = folds.call(_footer_call(folds, parse_expression(text), field), field)
                specs[section][str(field)] = folds.folds[-len(results) :]
                kinds = [result.type for result in results]
                shapes[section][field] = quotient_type(*kinds) if len(kinds) == 2 else kinds[0]
    return specs, shapes


def _footer_call(folds: Folds, tree: syntax.Node, field: str) -> syntax.Call:
    if isinstance(tree, syntax.Call) and tree.name in STATISTICS:
        raise CxlError("E203", f"a footer has no function `{tree.name}`", tree, "compute it in an Aggregate")
    if isinstance(tree, syntax.Call) and tree.name not in AGGREGATES:
        folds.program.expressions.compile(tree)  # Reports the unknown function.
    if isinstance(tree, syntax.Call) and tree.name in _FOOTER_FUNCTIONS and all(map(_is_bare, tree.arguments)):
        return tree
    message = f"the footer field `{field}` must be one call of count, sum, avg, min or max on a bare column"
    raise CxlError(
        "E354", message, tree, "compute the value in an upstream Transform or Aggregate, and fold that column"
    )


def _is_bare(argument: syntax.Node) -> bool:
    while isinstance(argument, syntax.Member):
        argument = argument.receiver
    return isinstance(argument, syntax.Name | syntax.Wildcard)
