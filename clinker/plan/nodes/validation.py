"""`validate`: on a source, with the ports that it gives, and on an output."""

from clinker.config.model import OutputNode, SourceNode
from clinker.cxl.emitter import variable
from clinker.formats import registry
from clinker.formats.bookmarks import Whole
from clinker.formats.reading import Reader
from clinker.formats.settings import ReadSettings
from clinker.formats.validating import ACKNOWLEDGEMENTS, PORTS, Validator
from clinker.plan.logical import Documents, LogicalPlan, Op, Stream
from clinker.plan.specs import ReportFindings, Validate
from clinker.values import Type


def validation_ports(graph: LogicalPlan, node: SourceNode, tables: dict[str, Stream]) -> dict[str, Stream]:
    config, name, source = node.config, str(node.name), graph.sources[node.name]
    if not _is_asked_for(graph, node, can=source.reader.reads_files):
        return {}
    for port in PORTS.keys() & tables.keys():
        graph.report.add(
            "E383", f"{node.label}: `{port}` is a port of `validate`, and names a table too", config.at("validate")
        )
    source.validator = _validator(graph, node, source.reader)
    # Trailers are left to the validator. A reader that gave up at one might go on from where nothing was validated.
    for reader in (source.reader.message_reader, source.identifier and source.identifier.reader):
        if reader and reader.has_sets:
            reader.options = reader.options.but(check_trailers="off")
    source.keep_whole(Whole.SETS, "each is validated")
    channel = graph.new_channel([name])
    sender = graph.add(name, Validate(channel), [], origins=[name], channel=channel, reason="reads the source")
    sender.is_incremental = config.incremental
    return {port: _port(graph, name, port, sender, channel) for port in PORTS}


def output_validator(graph: LogicalPlan, node: OutputNode) -> Validator | None:
    if not _is_asked_for(graph, node, can=True) or graph.writer:
        return None
    kind = registry.reader_class(node.config.type)
    settings = ReadSettings(
        name=node.name, type=node.config.type, options=kind.Options().but(encoding=node.config.options.encoding)
    )
    return _validator(graph, node, kind.create(settings, graph.report))


def _is_asked_for(graph: LogicalPlan, node: SourceNode | OutputNode, *, can: bool) -> bool:
    config = node.config
    if config.guides and not config.validate:
        graph.report.add(
            "E387", f"{node.label}: `guides` needs `validate`", config.at("guides"), "write `validate: true`"
        )
    can &= config.type in registry.VALIDATED
    if config.validate and not can:
        graph.report.add(
            "E387", f"{node.label}: `validate` is for files of {', '.join(registry.VALIDATED)}", config.at("validate")
        )
    return can and bool(config.validate)


def _validator(graph: LogicalPlan, node: SourceNode | OutputNode, reader: Reader) -> Validator:
    level = "guide" if isinstance(node.config.validate, bool) else node.config.validate
    return registry.validator_for(reader, level, node.config.guides or [], graph.report)


def _port(graph: LogicalPlan, name: str, port: str, sender: Op, channel: int) -> Stream:
    position = variable(graph.module.fresh("position"), Type.INT)
    columns = {column: variable(graph.module.fresh(column), kinds) for column, kinds in PORTS[port].items()}
    gives = [code.text for code in (position, *columns.values())]
    reason = f"the {port} of '{name}' cover whole files"
    op = graph.after_exchange(name, ReportFindings(name, port, channel), sender, reason, is_spread=False, gives=gives)
    if port == ACKNOWLEDGEMENTS:
        graph.replies.add(columns["text"].text)
    return Stream(op, columns, position, [Documents(None)], graph.count(f"out:{name}.{port}"), (name,))
