"""A pass that notes which sources give rows, and so must leave out their invalid messages."""

from clinker.formats.validating import ACKNOWLEDGEMENTS
from clinker.plan.logical import LogicalPlan
from clinker.plan.specs import Read, ReportFindings


def note_loading(graph: LogicalPlan) -> None:
    for name, source in graph.sources.items():
        source.is_loaded = any(isinstance(op.work, Read) and op.node == name for op in graph.ops)
    for spec in (op.work for op in graph.ops):
        if isinstance(spec, ReportFindings) and spec.port == ACKNOWLEDGEMENTS:
            source, graph.draws_numbers = graph.sources[spec.source], True
            if source.is_loaded and source.granularity != "message":
                what = "stops the run" if source.granularity == "record" else "takes valid ones with it"
                message = f"{source.config.label}: an invalid message {what}, which its acknowledgements do not say"
                graph.report.add("W449", message, source.config.at("validate"), "write `dlq_granularity: message`")
