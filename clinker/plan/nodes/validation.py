"""A source's `validate`, and the ports that it gives."""

from clinker.config.model import SourceNode
from clinker.cxl.emitter import variable
from clinker.formats import registry
from clinker.formats.bookmarks import Whole
from clinker.formats.validating import ACKNOWLEDGEMENTS, PORTS
from clinker.plan.logical import Documents, LogicalPlan, Op, Stream
from clinker.plan.physical import ReportFindings, Validate
from clinker.values import Type


def validation_ports(graph: LogicalPlan, node: SourceNode, tables: dict[str, Stream]) -> dict[str, Stream]:
    config, name, source = node.config, str(node.name), graph.sources[node.name]
    if not config.validate:
        if config.guides:
            graph.report.add(
                "E387", f"{node.label}: `guides` needs `validate`", config.at("guides"), "write `validate: true`"
            )
        return {}
    if config.type not in registry.VALIDATED or not source.reader.reads_files:
        message = f"{node.label}: `validate` is for files of {', '.join(registry.VALIDATED)}"
        graph.report.add("E387", message, config.at("validate"))
        return {}
    for port in PORTS.keys() & tables.keys():
        graph.report.add(
            "E383", f"{node.label}: `{port}` is a port of `validate`, and names a table too", config.at("validate")
        )
    level = "guide" if config.validate is True else config.validate
    source.validator = registry.validator_for(source.reader, level, config.guides or [], graph.report)
    # Trailers are left to the validator. A reader that gave up at one might go on from where nothing was validated.
    for reader in (source.reader.message_reader, source.identifier and source.identifier.reader):
        if reader and reader.has_sets:
            reader.options = reader.options.but(check_trailers="off")
    source.keep_whole(Whole.SETS, "each is validated")
    channel = graph.new_channel([name])
    sender = graph.add(name, Validate(channel), [], origins=[name], channel=channel, reason="reads the source")
    sender.is_incremental = config.incremental
    return {port: _port(graph, name, port, sender, channel) for port in PORTS}


def _port(graph: LogicalPlan, name: str, port: str, sender: Op, channel: int) -> Stream:
    position = variable(graph.module.fresh("position"), Type.INT)
    columns = {column: variable(graph.module.fresh(column), kinds) for column, kinds in PORTS[port].items()}
    gives = [code.text for code in (position, *columns.values())]
    reason = f"the {port} of '{name}' cover whole files"
    op = graph.after_exchange(name, ReportFindings(name, port, channel), sender, reason, is_spread=False, gives=gives)
    if port == ACKNOWLEDGEMENTS:
        graph.replies.add(columns["text"].text)
    return Stream(op, columns, position, [Documents(None)], graph.count(f"out:{name}.{port}"), (name,))
