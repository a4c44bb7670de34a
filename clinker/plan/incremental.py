"""What a pipeline with an `incremental` source may do, and where its state is kept."""

from pathlib import Path

from msgspec import structs

from clinker.config.model import CombineNode, NodeConfig, OutputNode, PipelineConfig, SourceNode
from clinker.config.node_settings import SourceConfig
from clinker.config.run_settings import State
from clinker.diagnostics import Report
from clinker.formats import registry
from clinker.formats.databases.settings import address_of, check_address
from clinker.formats.reading import Reader
from clinker.plan.logical import LogicalPlan, Op
from clinker.plan.paths import EACH_RUN_TOKENS
from clinker.plan.physical import Output, StateHome
from clinker.plan.specs import (
    Aggregate,
    ComputeWindows,
    GatherRanks,
    KeepLasts,
    MergeGroups,
    MergeHeaders,
    Sort,
    SortRange,
)
from clinker.storage.sinks.streams import STANDARD_OUTPUT
from clinker.storage.staging import STATE_ENDING


def state_home(config: PipelineConfig, nodes: list[NodeConfig]) -> StateHome:
    """From the nodes as they were written, since the ledger is needed to know which files to plan for.

    It does not depend on whether a source is incremental, so making one so does not start the counters again.
    """
    scopes = {node.config.scope for node in nodes if isinstance(node, SourceNode) and node.config.incremental}
    name, outputs = str(config.pipeline.name), {str(node.name): node.config for node in _outputs(nodes)}
    state = config.pipeline.state or State(path=name.replace("/", "_") + STATE_ENDING)
    home = StateHome(
        name,
        str(state.path),
        state.storage_options,
        outputs,
        config.pipeline.memory.spill_dir,
        config.error_handling.redact,
        scopes,
    )
    first = next((each for each in outputs.values() if each.type in registry.DATABASES), None)
    if first and (scopes or "{table}" not in address_of(first).where):
        schema = str(first.schema_name or "")
        home.address, home.schema = address_of(first), "" if "{table}" in schema else schema
    return home


def _outputs(nodes: list[NodeConfig]) -> list[OutputNode]:
    return [node for node in nodes if isinstance(node, OutputNode)]


def warn_of_idle_state(config: PipelineConfig, home: StateHome, report: Report, *, has_counters: bool) -> None:
    if config.pipeline.state and not has_counters and (home.address or not home.scopes):
        reason = "the state is kept in the database, with the rows" if home.scopes else "no source is `incremental`"
        report.add("W441", f"`state` has no effect: {reason}", config.pipeline.at("state"))


def counters_home(config: PipelineConfig, home: StateHome) -> StateHome:
    """Pipelines that name one `state` share its counters, whatever their outputs."""
    return structs.replace(home, address=None, schema="") if config.pipeline.state else home


def check_state(config: PipelineConfig, home: StateHome, base: Path, report: Report) -> None:
    first = home.address.resolved(base) if home.address and home.scopes else None
    for node in (node for node in _outputs(config.nodes) if node.config.type in registry.DATABASES):
        check_address(node.config, node.label, report)
        if (
            first
            and not report.errors
            and (address_of(node.config).resolved(base) != first or "{table}" in first.where)
        ):
            message = f"{node.label}: an incremental pipeline can write to only one database"
            report.add("E443", message, node.name, "two could not commit together; make a pipeline for each")


def check_source_keys(config: SourceConfig, reader: Reader, report: Report) -> None:
    for key in filter(config.has, ("incremental", "duplicates")) if not reader.reads_files else ():
        report.add("E005", f"{config.label}: `{key}` needs files", config.at(key))
    if config.has("on_change") and not config.incremental:
        report.add("W441", f"{config.label}: `on_change` has no effect without `incremental`", config.at("on_change"))
    if config.keys == "content" and not (config.loops and reader.reads_files):
        report.add("E380", f"{config.label}: `keys` needs `loops`, and files", config.at("keys"))


def check_output(node: OutputNode, output: Output, report: Report) -> None:
    """For one that gets only the new rows."""
    config, table = node.config, output.writer.table
    if table and table.mode == "replace":
        message = f"{node.label}: `mode: replace` would leave only the rows of the newest files"
        report.add("E443", message, config.at("mode"), "write `mode: append`, or `merge`")
    is_new = output.path.per_file or output.path.tokens & EACH_RUN_TOKENS or config.if_exists == "unique_suffix"
    if not (table or is_new or config.path == STANDARD_OUTPUT):
        message = f"{node.label}: each run would replace this file with only the rows of the newest files"
        report.add("E443", message, config.at("path"), "put `{execution_id}` or `{source_file}` in its path")


def why_no_checkpoints(graph: LogicalPlan) -> str:
    """What needs a whole run, if anything does. Warns of the nodes that seem to see every file, and will not."""
    nodes, reasons = {node.name: node for node in graph.config.nodes}, list[str]()
    keyed = (source.config.label for source in graph.sources.values() if source.correlation)
    reasons += [f"a correlation group of {label} may span files" for label in keyed]
    for op in graph.ops:
        node = nodes[op.node]
        is_join = isinstance(node, CombineNode) and any(build.is_incremental for build in op.waits_for)
        is_run_wide = is_join or (op.is_incremental and _is_run_wide(op))
        if is_run_wide:
            message = f"{node.label} sees only the files that are new in each run, not those of earlier runs"
            graph.report.add(
                "W442", message, node.name, "to cover them all, load the rows and do this in the warehouse"
            )
        is_ordered = isinstance(op.work, MergeHeaders | SortRange | GatherRanks) or (
            isinstance(op.work, Sort) and op.work.unit == "run"
        )
        if is_run_wide or (is_ordered and op.is_incremental):
            reasons.append(f"{node.label} needs the whole run")
    for name, output in graph.outputs.items():
        sources = [graph.sources[origin] for origin in graph.channels[output.channel] if origin in graph.sources]
        again = [source.config.label for source in sources if not source.config.incremental]
        if again and output.is_incremental and len(again) < len(sources):
            graph.report.add(
                "W442", f"output '{name}' gets all the rows of {again[0]} again in each run", nodes[name].name
            )
        if again or not output.is_incremental:
            reasons.append(f"output '{name}' has rows from a source that is not incremental")
    return reasons[0] if reasons else ""


def _is_run_wide(op: Op) -> bool:
    if isinstance(op.work, KeepLasts):
        return op.work.is_run_wide
    return isinstance(op.work, MergeGroups | ComputeWindows) or (
        isinstance(op.work, Aggregate) and op.work.scope == "run"
    )
