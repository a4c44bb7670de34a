"""Configuration in, plan out."""

import hashlib
import os
import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from clinker.config.loader import load_config
from clinker.config.model import NodeConfig, PipelineConfig, SourceNode
from clinker.diagnostics import ConfigError, Report, did_you_mean
from clinker.model import without_defaults
from clinker.plan.auto_sources import MapsMet, check_source, needs_survey
from clinker.plan.codegen import CodeWriter
from clinker.plan.found_columns import Survey, await_own_types, declare, find_columns
from clinker.plan.fusion import fuse_stages
from clinker.plan.incremental import check_state, counters_home, state_home, warn_of_idle_state, why_no_checkpoints
from clinker.plan.logical import FoundColumns, LogicalPlan
from clinker.plan.nodes.headers import draw_in_turn
from clinker.plan.overrides import Overrides
from clinker.plan.passes import checked_text, dividing, pruning, pushdown, spreading, validating
from clinker.plan.physical import DEAD_LETTER_FILES, DEAD_LETTERS, Plan, Stage, StateHome, Vertex
from clinker.plan.prefetching import add_prefetching
from clinker.plan.specs import WriteDeadLetters
from clinker.plan.stages import cut_stages
from clinker.plan.user_code import UserCode
from clinker.plan.variables import check_defaults
from clinker.plan.wiring import lower_nodes
from clinker.storage.finding import check_matcher

PASSES = (
    pruning.drop_unread,
    validating.note_loading,
    pruning.remove_merge_exchanges,
    pruning.prune_variables,
    pushdown.push_down,
    checked_text.keep_text,
    dividing.limit_cuts,
    spreading.spread_documents,
)


def make_plan(
    pipeline: Path | Mapping[str, Any],
    base: Path,
    overrides: Overrides,
    *,
    optimise: bool = True,
    survey: Callable[[], Survey] | None = None,
) -> Plan:
    """Raises one `ConfigError` with every fault found. Without `optimise` the results are the same, only slower.

    `survey` is called if the plan depends on what the input holds. Without it, the plan is as if that held nothing.
    """
    met: MapsMet = {}
    user_code: UserCode

    def lowered(found: FoundColumns) -> tuple[LogicalPlan, list[NodeConfig], StateHome, bool]:
        """The graph, the nodes as they were written, where the state is, and whether any files need sorting."""
        nonlocal met, user_code
        report = Report()
        config, faulty = load_config(pipeline, base, report)
        graph, as_written = LogicalPlan(config, report, optimise=optimise), list(config.nodes)
        overrides.apply(config, faulty, report)
        graph.writer, graph.reader, graph.found = overrides.writer, overrides.reader, found
        user_code = UserCode(graph, base, overrides.functions)
        graph.keeps_going = _keeps_going(config, faulty, report)
        check_defaults(config.pipeline.vars, report)
        written, surveyed = list(config.nodes), _surveyed_sources(config, report)
        home = state_home(config, as_written)
        check_state(config, home, base, report)
        if survey and surveyed and not (met or report.errors):
            met = survey().maps_met(config)
        declare(config, found)
        lower_nodes(graph, faulty, met, adds_output=overrides.adds_output)
        if not overrides.writer:
            _check_paths(graph, base)
        if report.errors:
            raise ConfigError.of(sorted(report.errors, key=lambda error: error.span.line if error.span else -1))
        return graph, written, home, bool(surveyed)

    graph, written, home, surveyed = lowered(FoundColumns())
    await_own_types(graph)
    awaits_columns = bool(graph.awaited)
    if survey and awaits_columns:
        graph, *_ = lowered(find_columns(graph, survey()))
    config, report = graph.config, graph.report
    whole_run = why_no_checkpoints(graph) if home.scopes else ""
    for apply in PASSES:
        apply(graph)
    warn_of_idle_state(config, home, report, has_counters=graph.draws_numbers)
    writer = CodeWriter(graph.module)
    for name, (loop, result) in graph.formulas.items():
        writer.formula(name, loop, result, graph.parameters.get(name, ()))
    stages = add_prefetching(graph, fuse_stages(graph, cut_stages(graph), writer))
    draw_in_turn(stages)
    if graph.keeps_going:
        _add_dead_letter_stage(graph, stages)
    code, sites = writer.source()
    return Plan(
        name=str(config.pipeline.name),
        nodes_digest=hashlib.blake2b(
            (repr(without_defaults(written)) + user_code.identity).encode(errors="replace"), digest_size=32
        ).hexdigest(),
        config_files=[os.path.realpath(file) for file in (*config.files, *user_code.files)],
        vars=config.pipeline.vars,
        memory=config.pipeline.memory,
        threads=config.pipeline.concurrency.threads,
        errors=config.error_handling,
        keeps_going=graph.keeps_going,
        optimise=optimise,
        sources=graph.sources,
        outputs=graph.outputs,
        needs_survey=surveyed or awaits_columns,
        stages=stages,
        channels=graph.channels,
        partitioned=graph.partitioned,
        mirrors=graph.mirrors,
        nodes=graph.nodes,
        counted=graph.counted,
        expected_fields=graph.expected_fields,
        limits=graph.limits,
        notices=graph.notices,
        code=code,
        objects=graph.module.objects,
        sites=sites,
        warnings=[warning for warning in report.warnings if not (overrides.only and warning.code == "W004")],
        state=home if home.scopes else None,
        counters=counters_home(config, home) if graph.draws_numbers else None,
        why_no_checkpoints=whole_run,
        events=[event for event in graph.events if event.node in graph.nodes],
    )


def find_state(pipeline: Path | Mapping[str, Any], base: Path, overrides: Overrides) -> StateHome | None:
    """Where an incremental pipeline keeps its ledger. Raises `ConfigError` if its keys do not say."""
    report = Report()
    config, faulty = load_config(pipeline, base, report)
    overrides.apply(config, faulty, report)
    check_state(config, home := state_home(config, config.nodes), base, report)
    if home.scopes and report.errors:
        make_plan(pipeline, base, overrides)  # This raises, with every fault.
    return home if home.scopes else None


def _surveyed_sources(config: PipelineConfig, report: Report) -> list[SourceNode]:
    sources = [node for node in config.nodes if isinstance(node, SourceNode)]
    for node in sources:
        check_source(node.config, report)
        if needs_survey(node.config):
            check_matcher(node.config, node.label, report)
    return [node for node in sources if needs_survey(node.config)]


def _keeps_going(config: PipelineConfig, faulty: set[str], report: Report) -> bool:
    errors = config.error_handling
    sources = {node.name: node for node in config.nodes if isinstance(node, SourceNode)}
    rejecting = [node for node in sources.values() if node.config.dlq_granularity != "record"]
    if errors.strategy == "fail_fast":
        for node in rejecting:
            message = f"{node.label}: this `dlq_granularity` cannot be used with `strategy: fail_fast`"
            report.add("E344", message, node.config.at("dlq_granularity"), "write `strategy: continue`")
    for name in errors.dlq.per_source.keys() - sources.keys() - faulty:
        report.add("E317", f"`per_source` names no source: `{name}`", name, did_you_mean(name, sources))
    errors.dlq.path = errors.dlq.path or f"{str(config.pipeline.name).replace('/', '_')}.dlq.csv"
    keeps_going = errors.strategy == "continue" or bool(rejecting)
    for key in ("dlq", "type_error_threshold"):
        if errors.has(key) and not keeps_going and not faulty:
            report.add(
                "W344",
                f"`{key}` has no effect: the first failure stops the run",
                errors.at(key),
                "write `strategy: continue`",
            )
    return keeps_going


def _check_paths(graph: LogicalPlan, base: Path) -> None:
    dlq = graph.config.error_handling.dlq
    paths, tables = [], dict[object, str]()
    for name, output in graph.outputs.items():
        if (table := output.writer.table) is None:
            paths.append(("E322", f"output '{name}'", output.config.path))
        elif (other := tables.setdefault((table.address.resolved(base), str(table.name).lower()), name)) != name:
            message = f"the outputs '{other}' and '{name}' have the same table"
            graph.report.add("E322", message, output.config.at("table"), "join their inputs with a Merge")
    if graph.keeps_going:
        paths.append(("E322", "the dead-letter file", dlq.path or ""))
        # The real sources of one with `type: auto` share its entry.
        entries = {id(own): (name, own.path) for name, own in reversed(dlq.per_source.items())}
        paths += [
            ("E318", f"the dead-letter file of '{name}'", path) for name, path in reversed(entries.values()) if path
        ]
    owners: dict[str, str] = {}
    for code, owner, path in paths:
        other = owners.setdefault(posixpath.normpath(path), owner)
        if other != owner and "{source_name" not in path:
            graph.report.add(code, f"{other} and {owner} have the same path", path)


def _add_dead_letter_stage(graph: LogicalPlan, stages: list[Stage]) -> None:
    origin = graph.new_origin("dead letters")[0]
    graph.channels[DEAD_LETTER_FILES] = [origin]
    reason = "dead letters are put in source order"
    stage = Stage(len(stages), origin, set(range(len(stages))), reason, [Vertex(WriteDeadLetters(), [])])
    stage.reads, stage.writes = {DEAD_LETTERS: True}, {DEAD_LETTER_FILES}
    stages.append(stage)
