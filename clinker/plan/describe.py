"""A plan as people and tools read it: the views of `--explain`."""

import json
from collections.abc import Callable
from typing import Any

from clinker.diagnostics import printable
from clinker.formats.bookmarks import Whole
from clinker.plan import specs
from clinker.plan.physical import Plan, Source, Stage
from clinker.plan.specs import Spec

_STEPS: dict[type[Spec], Callable[[Any], str]] = {
    specs.Read: lambda spec: f"read {spec.port or 'the records'}",
    specs.Validate: lambda spec: f"validate, and send the findings to exchange {spec.channel}",
    specs.ReportFindings: lambda spec: f"give the {spec.port}, from exchange {spec.channel}",
    specs.Chain: lambda spec: f"one loop: {' > '.join(spec.nodes)}",
    specs.Convert: lambda _: "check and convert the fields, a column at a time",
    specs.Materialise: lambda spec: f"send records and boundaries to exchange {spec.channel}",
    specs.Scan: lambda spec: f"take {'all' if spec.gathers else 'its own shard'} of exchange {spec.channel}",
    specs.Merge: lambda spec: f"merge by document, {'interleaved' if spec.interleave else 'input after input'}",
    specs.Aggregate: lambda spec: f"{_aggregate_role(spec)} by [{', '.join(spec.keys)}], scope {spec.scope}",
    specs.DealGroups: lambda spec: (
        f"deal {'partial groups' if spec.aggregate else 'keys'} out to exchange {spec.channel}"
    ),
    specs.MergeGroups: lambda spec: f"merge each key of exchange {spec.dealt.channel}, and answer its first shard",
    specs.FinishGroups: lambda spec: f"finish the groups by [{', '.join(spec.aggregate.keys)}] that began in the shard",
    specs.SampleKeys: lambda spec: f"send a sample of the keys to exchange {spec.channel}",
    specs.ChooseRanges: lambda spec: f"choose the ranges from exchange {spec.samples_channel}",
    specs.DealRanges: lambda spec: f"deal the rows out by range to exchange {spec.channel}",
    specs.SortRange: lambda spec: f"sort one range of exchange {spec.dealt.channel}",
    specs.DealBuild: lambda spec: (
        f"deal the build side of exchange {spec.table.channel} out to exchange {spec.channel}"
    ),
    specs.AskKeys: lambda spec: f"deal the keys that are looked for out to exchange {spec.channel}",
    specs.AnswerKeys: lambda spec: (
        f"answer the keys of exchange {spec.keys_channel} from exchange {spec.build_channel}"
    ),
    specs.ComputeWindows: lambda spec: (
        f"sort each key's rows of exchange {spec.dealt.channel}, and compute the windows"
    ),
    specs.AddWindows: lambda spec: f"give each row its results from exchange {spec.channel}",
    specs.KeepFirsts: lambda _: "keep the firsts",
    specs.KeepLasts: lambda _: "keep the last value that is written to a variable",
    specs.DocumentJoin: lambda _: "build each document's join tables",
    specs.ReplaceSection: lambda spec: f"replace the section {spec.section}",
    specs.Synthesize: lambda _: "make each document's header and footer",
    specs.CollectHeaders: lambda spec: f"send headers and partial footers to exchange {spec.channel}",
    specs.MergeHeaders: lambda spec: f"settle the one document from exchange {spec.notes.channel}",
    specs.ReplaceEnvelope: lambda _: "put the rows under the one document",
    specs.Sort: lambda spec: f"sort each {spec.unit}",
    specs.ListKeys: lambda spec: f"send the keys to exchange {spec.channel}",
    specs.RankKeys: lambda spec: f"rank the keys of exchange {spec.listed.channel} in first-seen order",
    specs.DealRanks: lambda spec: f"deal the rows out by rank to exchange {spec.channel}",
    specs.GatherRanks: lambda spec: f"bring each key's rows of exchange {spec.dealt.channel} together",
    specs.AskNumbers: lambda spec: f"ask for each document's control numbers on exchange {spec.channel}",
    specs.GiveNumbers: lambda spec: f"draw the control numbers for exchange {spec.asked.channel}",
    specs.Render: lambda _: "fill the template",
    specs.Encode: lambda _: "encode, and send the bytes to the coordinator",
    specs.WriteDeadLetters: lambda _: "sort and encode the dead letters, if there are any",
}


def _aggregate_role(spec: specs.Aggregate) -> str:
    return "fold partial groups" if spec.gives_states else "merge partial groups" if spec.takes_states else "group"


def _pushed_down(source: Source) -> dict[str, Any]:
    projection = source.reader.projection
    return {
        "format": source.config.type,
        "tags": None if projection.tags is None else sorted(projection.tags),
        "tables": {table or "records": sorted(fields) for table, fields in projection.tables.items()},
        "sections": {name: sorted(fields) for name, fields in projection.sections.items()},
        "whole_files": source.why_whole if source.whole == Whole.FILES else None,
        "keeps_whole": source.whole.name.lower(),
        "why_whole": source.why_whole,
    }


def _tasks(plan: Plan, origin: str) -> str:
    if origin in plan.mirrors:
        return " and ".join(dict.fromkeys(_tasks(plan, each) for each in plan.mirrors[origin]))
    if origin in plan.sources:
        return f"on each shard of '{origin}'"
    return "on each partition" if origin in plan.partitioned else "in one task"


def _stage(plan: Plan, stage: Stage) -> dict[str, Any]:
    steps = [
        {
            "node": vertex.node,
            "does": _STEPS[type(vertex.spec)](vertex.spec),
            "reads": [i for i in vertex.inputs if i is not None],
        }
        for vertex in stage.vertices
    ]
    return {
        "number": stage.number,
        "shards_of": stage.origin if stage.origin in plan.sources else None,
        "tasks": _tasks(plan, stage.origin),
        "reason": stage.reason,
        "after": sorted(stage.after),
        "join_tables": [table.channel for table in stage.tables],
        "steps": steps,
    }


def _outline(plan: Plan) -> dict[str, Any]:
    return {
        "pipeline": plan.name,
        "sources": {name: _pushed_down(source) for name, source in plan.sources.items()},
        "stages": [_stage(plan, stage) for stage in plan.stages],
        "outputs": {
            name: {
                "format": output.config.type,
                "columns": {key: str(kinds) for key, kinds in output.writer.layout.columns},
            }
            for name, output in plan.outputs.items()
        },
    }


def as_text(plan: Plan) -> str:
    outline = _outline(plan)
    lines = [f"pipeline '{plan.name}'"]
    for name, source in outline["sources"].items():
        lines += ["", f"source '{name}' ({source['format']}) reads"]
        lines += [f"  only the segments {', '.join(source['tags'])}"] if source["tags"] is not None else []
        lines += [
            f"  {table}: {', '.join(fields) or 'no declared field'}" for table, fields in source["tables"].items()
        ]
        lines += [f"  $doc.{section}: {', '.join(fields)}" for section, fields in source["sections"].items()]
        lines += [f"  whole {source['keeps_whole']}, since {source['why_whole']}"] if source["why_whole"] else []
    for stage in outline["stages"]:
        after = f", after {', '.join(map(str, stage['after']))}" if stage["after"] else ""
        lines += ["", f"stage {stage['number']}, {stage['tasks']}{after}: {stage['reason']}"]
        lines += [
            f"  exchange {channel} is a join's build side, sent once to each worker" for channel in stage["join_tables"]
        ]
        for number, step in enumerate(stage["steps"]):
            reads = f" (from {', '.join(map(str, step['reads']))})" if step["reads"] not in ([], [number - 1]) else ""
            lines.append(f"  {number}. {step['node']}{': ' * bool(step['node'])}{step['does']}{reads}")
    return "\n".join(map(printable, lines))


def as_dot(plan: Plan) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    lines = [f"digraph {quoted(plan.name)} {{", "  node [shape=box];"]
    for stage in _outline(plan)["stages"]:
        own = stage["number"]
        lines += [f"  subgraph cluster_{own} {{", f"    label={quoted(f'stage {own}: ' + stage['reason'])};"]
        for number, step in enumerate(stage["steps"]):
            lines.append(f"    s{own}_{number} [label={quoted(step['node'] + ': ' + step['does'])}];")
            lines += [f"    s{own}_{earlier} -> s{own}_{number};" for earlier in step["reads"]]
        lines.append("  }")
        for earlier in stage["after"]:
            lines.append(f"  s{earlier}_{len(plan.stages[earlier].vertices) - 1} -> s{own}_0 [style=dashed];")
    return "\n".join([*lines, "}"])


def as_code(plan: Plan) -> str:
    return "\n\n".join([plan.code, *filter(None, (source.reader.generated_code for source in plan.sources.values()))])


VIEWS: dict[str, Callable[[Plan], str]] = {
    "text": as_text,
    "json": lambda plan: json.dumps(_outline(plan), indent=2),
    "dot": as_dot,
    "code": as_code,
}
