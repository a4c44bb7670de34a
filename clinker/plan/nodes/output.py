"""Outputs: choosing the columns, any sort, and whether the workers can each encode their own shards."""

from clinker.config.model import OutputNode
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Program
from clinker.diagnostics import did_you_mean
from clinker.formats.bookmarks import Whole
from clinker.formats.reading import SectionShape
from clinker.formats.registry import TEMPLATED, VALIDATED, reply_writer_class, template_writer_class, writer_class
from clinker.formats.writing import IncomingDocuments, Layout, Writer
from clinker.plan.incremental import check_output
from clinker.plan.logical import LogicalPlan, Op, RowSteps, Stream
from clinker.plan.nodes.aggregate import outer_envelopes
from clinker.plan.nodes.envelope import read_sections
from clinker.plan.nodes.headers import document_key
from clinker.plan.nodes.output_columns import choose_columns, rewritten_columns
from clinker.plan.nodes.partitioning import check_partitioning, folders_of_row
from clinker.plan.nodes.validation import output_validator
from clinker.plan.paths import PathTemplate, PathToken, dataset_path, parse_path
from clinker.plan.physical import Output
from clinker.plan.scopes import loop_for, open_field, program_for
from clinker.plan.specs import ChooseRanges, DealRanges, Encode, Order, Read, SampleKeys, Sort, SortRange
from clinker.storage.sinks import TABLE_SCHEME
from clinker.storage.sinks.streams import STANDARD_OUTPUT
from clinker.values import Type

_NO_SHAPE = SectionShape({})
_OPTIONAL_KEYS = {"escape_formulas": False, "join_values": []}
_NOT_FOR_TEMPLATES = (
    "mapping",
    "exclude",
    "include_unmapped",
    "schema",
    "sort_order",
    "reconstruct_envelope",
    "partition_by",
)


def lower_output(graph: LogicalPlan, node: OutputNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config, name = inputs, node.config, str(node.name)
    if config.template is not None and not graph.writer:
        return _lower_template(graph, node, stream)
    program = program_for(graph, node, stream)
    sort_keys = [
        _sort_key(graph, node, stream, program, key.field, key.null_order == "drop") for key in config.sort_order
    ]
    columns, extras, layout = choose_columns(graph, node, stream, program)
    is_reply = config.type in VALIDATED and any(column.text in graph.replies for column in stream.columns.values())
    kind = graph.writer or (reply_writer_class() if is_reply else writer_class(config.type))
    layout.wire = kind.takes_wire and stream.wire is not None
    layout.rewritten = rewritten_columns(graph, columns)
    slots = [*columns.values(), *filter(None, (extras, stream.wire if layout.wire else None))]
    incoming, findable = _incoming_documents(graph, stream), _findable(graph, stream) if extras else ()
    incoming.await_columns = bool(findable) or graph.is_idle(stream)
    writer = kind(config, layout, incoming, graph.report)
    if findable and (fixed := writer.fixed_columns()) is not None:
        graph.awaited.append((findable, {*fixed, *layout.excluded}))
    for documents in stream.documents:
        read_sections(graph, documents, writer.sections_read())
        for section in writer.sections_read():
            # An EDI output takes a header from the wire, whether or not `concat` kept the section that shows it.
            if writer.writes_records or not writer.incoming.sections.get(section, _NO_SHAPE).segment:
                documents.use(section)
    if not graph.writer:
        _warn_of_unwritten(graph, node, stream, writer)
        if config.reconstruct_envelope and writer.writes_records:
            _warn_of_unframed(graph, node, stream, writer)
    path = _path_of(graph, node, stream, writer)
    _check(graph, node, stream, writer, path)

    encode = Encode(name)
    if path.is_dataset:
        encode.group_slot = len(slots)
        slots.append(folders_of_row(graph, node, stream, program))
    if config.split and config.split.group_key:
        encode.group_slot = len(slots)
        slots.append(
            columns.get(config.split.group_key) or _sort_key(graph, node, stream, program, config.split.group_key)
        )
    # Positions cost nothing while they stay lazy, but any other operator would have to work them out and carry them.
    if writer.rejects_rows or (_is_row_wise(stream.op) and not (config.sort_order or config.split)):
        encode.position_slot = len(slots)
        slots.append(stream.position)
    variables = [
        slot.text if graph.module.is_row_variable(slot) else program.assign("cell", slot).text for slot in slots
    ]
    loop = loop_for(graph, node, stream, program)
    if any(key.null_order == "drop" for key in config.sort_order):
        loop.passed = graph.count(f"passed:{name}")

    output = _add_output(graph, node, stream, writer, path)
    one_task = _why_one_task(node, stream, output)
    op = stream.op
    if stream.concat and not one_task:
        headers, body = stream.concat
        output.is_body_only, output.frame_channel = True, headers.channel
        if body and graph.optimise and op.inputs == [body.op] and op.waits_for == [headers] and not writer.rejects_rows:
            op = body.op  # The rows are the same under any document, so they can be encoded before it is settled.
    op = graph.add(name, loop, [op])
    op = _sort_and_gather(graph, node, stream, op, sort_keys, one_task)
    return _encode(graph, node, stream, op, encode, variables)


def _add_output(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer, path: PathTemplate) -> Output:
    output = graph.outputs[str(node.name)] = Output(
        node.config, writer, path, -1, is_incremental=stream.op.is_incremental
    )
    output.validator = output_validator(graph, node)
    if output.is_incremental and not graph.writer:
        check_output(node, output, graph.report)
    return output


def _encode(
    graph: LogicalPlan, node: OutputNode, stream: Stream, op: Op, encode: Encode, variables: list[str]
) -> dict[str, Stream]:
    output = graph.outputs[node.name]
    if output.writer.addressing:
        from clinker.plan.nodes.addressing import address

        op = address(graph, node, stream, output.writer.addressing, op)
    output.channel = graph.new_channel(op.origins)
    graph.add(node.name, encode, [op], takes=[variables], channel=output.channel)
    return {}


def _lower_template(graph: LogicalPlan, node: OutputNode, stream: Stream) -> dict[str, Stream]:
    from clinker.plan.templates import render

    config = node.config
    if config.type not in TEMPLATED:
        graph.report.add("E370", f"{node.label}: a `template` is for {', '.join(TEMPLATED)}", config.at("template"))
        return {}
    for key in filter(config.has, _NOT_FOR_TEMPLATES):
        hint = "write `sorted by` in a `for each`" * (key == "sort_order")
        graph.report.add("E370", f"{node.label}: `{key}` does not apply to a `template`", config.at(key), hint)
    writer = template_writer_class(config.type)(config, Layout([]), _incoming_documents(graph, stream), graph.report)
    _check(graph, node, stream, writer, path := _path_of(graph, node, stream, writer))
    _add_output(graph, node, stream, writer, path)
    op = render(graph, node, stream, writer)
    return _encode(graph, node, stream, op, Encode(str(node.name)), op.gives)


def _findable(graph: LogicalPlan, stream: Stream) -> tuple[str, ...]:
    """The sources without a schema whose fields a stream has, if a survey could yet find the columns of them all."""
    names = () if stream.open is None or graph.found.sources.issuperset(stream.open_sources) else stream.open_sources
    return names if all(graph.sources[name].reader.finds_columns for name in names) else ()


def _path_of(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer) -> PathTemplate:
    config = node.config
    if config.partition_by is not None:
        check_partitioning(graph, node, writer)
    if writer.table:
        return PathTemplate([f"{TABLE_SCHEME}://{len(graph.outputs)}"])
    keys = [key for key in stream.documents[0].keys if document_key(graph, stream, key) and config.partition_by is None]
    path = parse_path(config.path, config.split.naming if config.split else None, node.label, graph.report, keys)
    if config.partition_by is None:
        return path
    return dataset_path(
        path, writer.part_extension, "part-{execution_id}" if writer.incoming.are_incremental else "part-0"
    )


def _is_row_wise(op: Op) -> bool:
    """Whether there is nothing but row-wise work between a source and here."""
    while isinstance(op.work, RowSteps):
        op = op.inputs[0]
    return isinstance(op.work, Read)


def _why_one_task(node: OutputNode, stream: Stream, output: Output) -> str | None:
    config, writer = node.config, output.writer
    if config.split:
        return f"'{node.name}' counts its `split` parts in order"
    if not writer.is_divisible or (stream.concat and (output.path.per_file or not writer.writes_records)):
        return f"'{node.name}' must see all of a file to write it"
    if config.sort_order and (stream.concat or not (writer.framed or output.path.per_document or output.path.by_value)):
        return f"'{node.name}' sorts the rows of all shards"
    return None


def _sort_and_gather(
    graph: LogicalPlan, node: OutputNode, stream: Stream, op: Op, keys: list[Code], one_task: str | None
) -> Op:
    name, output = node.name, graph.outputs[node.name]
    writer, path = output.writer, output.path
    pairs = zip(keys, node.config.sort_order, strict=True)
    sort = Sort([Order(code.type, key.order == "desc", key.null_order == "first") for code, key in pairs], "run")
    may_mix_files = bool(stream.concat) or not graph.sources.keys() >= set(op.origins)
    sort.keeps_locations = writer.rejects_rows or (path.per_file and may_mix_files)
    if writer.framed or path.per_document or path.by_value:
        sort.unit = "document" if writer.writes_records or not writer.framed else "level"
    elif path.per_file:
        sort.unit = "file"
    variables = [code.text for code in keys]
    if keys and sort.unit == "run" and not stream.concat and graph.optimise:
        op = _sort_in_ranges(graph, name, op, sort, variables)
        return graph.gather(name, op, one_task) if one_task and (node.config.split or not writer.is_divisible) else op
    if keys and not one_task:
        op = graph.passing(name, sort, op, variables)
    if one_task:
        op = graph.gather(name, op, one_task, joins=bool(stream.concat))
        op = graph.passing(name, sort, op, variables) if keys else op
    return op


def _sort_in_ranges(graph: LogicalPlan, name: str, op: Op, sort: Sort, keys: list[str]) -> Op:
    samples, ranges, rows = (graph.new_channel(op.origins) for _ in range(3))
    op = graph.passing(name, SampleKeys(len(keys), samples), op, keys, channel=samples)
    reason = f"'{name}' divides its keys into ranges"
    chooser = graph.after_exchange(
        name, ChooseRanges(sort, samples, ranges), op, reason, is_spread=False, channel=ranges
    )
    dealt = DealRanges(sort, ranges, rows)
    op = graph.passing(name, dealt, op, keys, waits_for=[chooser], channel=rows, reason=f"'{name}' deals out its rows")
    reason = f"'{name}' sorts each range"
    op = graph.after_exchange(name, SortRange(dealt), op, reason, is_spread=True, gives=keys, carries=(0,))
    graph.reordered.update(op.origins)
    return op


def _sort_key(
    graph: LogicalPlan, node: OutputNode, stream: Stream, program: Program, name: str, drops: bool = False
) -> Code:
    value = stream.columns.get(name) or (open_field(graph, stream, name) if stream.open is not None else None)
    if value is None or not value.type & (Type.SCALAR | Type.NULL):
        fault = f"the unknown column `{name}`" if value is None else f"`{name}`, which is {value.type}"
        graph.report.add("E203", f"{node.label} cannot order rows by {fault}", name, did_you_mean(name, stream.columns))
        return stream.position
    key = program.assign("key", value)
    if drops:
        program.keep_if(expression(f"({key.text} is not None)", key))
    return key


def _incoming_documents(graph: LogicalPlan, stream: Stream) -> IncomingDocuments:
    incoming = IncomingDocuments({}, {}, [], [], {str(graph.sources[source].config.type) for source in stream.sources})
    outer: set[str] = set()
    for documents in stream.documents:
        incoming.sections = {**documents.sections, **incoming.sections}
        incoming.header += [name for name in documents.header if name not in incoming.header]
        incoming.footer += [name for name in documents.footer if name not in incoming.footer]
        outer.update(outer_envelopes(graph, documents).sections)
        if documents.source and not (documents.header and documents.all_have_header):
            own = graph.sources[documents.source].reader.sections
            first = next((name for name, shape in own.items() if shape.declared), None)
            if first and (first in documents.header or first not in documents.made):
                incoming.first_sections = {**incoming.first_sections, documents.source: first}
    incoming.inner = incoming.sections.keys() - outer
    incoming.are_incremental = stream.op.is_incremental
    return incoming


def _warn_of_unwritten(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer) -> None:
    """Of each header and footer that an Envelope made, unless it served an expression."""
    unwritten: dict[tuple[str, str], str] = {}
    for documents in stream.documents:
        for name in sorted(documents.made):
            shape, read = documents.sections[name], documents.reads[name]
            footer = shape.footer or frozenset()
            # A wired header may have no fields that are known before the run.
            parts = {"header": shape.fields.keys() - footer or (set() if footer else {""}), "footer": footer}
            for part, fields in parts.items():
                if fields and read.isdisjoint(fields) and (hint := writer.why_unwritten(name, part == "footer")):
                    unwritten[name, part] = hint
    for (name, part), hint in unwritten.items():
        message = f"{node.label} does not write the section `{name}`, which an Envelope made as a {part}"
        graph.report.add("W346", message, node.config.at("type"), hint)


def _warn_of_unframed(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer) -> None:
    """Of each section that would frame a document, had a node above not mixed the documents."""
    lost = {
        name: each.mixed_by for each in stream.documents for name in writer.sections_read() if name in each.unframed
    }
    for name, label in lost.items():
        message = f"{node.label} does not write the section `{name}`, since {label} makes one document of the run"
        graph.report.add(
            "W346", message, node.config.at("reconstruct_envelope"), "make it in an Envelope below that node"
        )


def _check(graph: LogicalPlan, node: OutputNode, stream: Stream, writer: Writer, path: PathTemplate) -> None:
    config, report = node.config, graph.report
    for key, default in _OPTIONAL_KEYS.items():
        if key not in writer.honours and getattr(config, key) != default:
            code = "E362" if key == "join_values" else "E005"
            report.add(code, f"{node.label}: a {config.type} output has no `{key}`", config.at(key))
    for key in filter(config.options.has, writer.template_options):
        report.add("E005", f"{node.label}: `{key}` only applies to a `template`", config.options.at(key))
    if split := config.split:
        fault = None
        if writer.refuses_split:
            fault = writer.refuses_split, f"a {config.type} output cannot be split", "put `{document}` in its path"
        elif config.reconstruct_envelope:
            fault = (
                "E347",
                "`split` would cut through the frames of `reconstruct_envelope`",
                "put `{document}` in its path",
            )
        elif not (split.max_records or split.max_bytes):
            fault = "E005", "`split` needs `max_records` or `max_bytes`", ""
        elif config.path == STANDARD_OUTPUT or (split.max_bytes and not writer.writes_records):
            fault = "E005", "this output cannot be split that way", ""
        if fault:
            report.add(fault[0], f"{node.label}: {fault[1]}", config.at("split"), fault[2])
    writer.has_whole_files = writer.wants_whole_files and (path.varies or bool(config.split)) and not path.is_dataset
    if writer.has_whole_files and path.per_file:
        for source in stream.sources:
            graph.sources[source].keep_whole(Whole.FILES, "a worker writes each file's part of an output")
    if writer.wants_whole_files and path.compressed:
        report.add("E005", f"{node.label}: a {config.type} file cannot be a `.gz`", config.at("path"))
    if path.per_document:
        for source in stream.sources:
            graph.sources[source].keep_whole(Whole.FILES, "an output's path has `{document}`")
    for token in path.pieces:
        if isinstance(token, PathToken) and token.name == "source_name":
            token.argument = token.argument or (stream.sources[0] if len(stream.sources) == 1 else "")
            if token.argument not in graph.sources:
                hint = "name one, as in `{source_name:orders}`"
                report.add("E005", f"{node.label}: `{{source_name}}` needs exactly one source", config.path, hint)
