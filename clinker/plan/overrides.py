"""What a caller can change about a pipeline without editing it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from clinker.config.model import OutputNode, PipelineConfig, SourceNode
from clinker.diagnostics import Report, did_you_mean
from clinker.formats.reading import MakeReader
from clinker.formats.writing import Writer
from clinker.plan.expansion import reads_every_table
from clinker.plan.wiring import default_output

RECORDS_OUTPUT = "(records)"


@dataclass(frozen=True)
class Overrides:
    inputs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    redact: bool = False
    # A writer for every output in place of its own. The outputs then have no files.
    writer: type[Writer] | None = None
    # The one node, or port, whose records are wanted. Every other output is dropped.
    only: str | None = None
    # Whether a pipeline without an output gets one for its last node, as it must to be run.
    adds_output: bool = True
    # Makes the reader of every source, in place of its format's own.
    reader: MakeReader | None = None
    rules_path: str | None = None
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    @property
    def are_default(self) -> bool:
        return self == Overrides()

    def apply(self, config: PipelineConfig, faulty: set[str], report: Report) -> None:
        config.error_handling.redact |= self.redact
        config.pipeline.rules_path = self.rules_path or config.pipeline.rules_path
        sources = {node.name: node.config for node in config.nodes if isinstance(node, SourceNode)}
        outputs = {node.name: node for node in config.nodes if isinstance(node, OutputNode)}
        for kind, given, known in (("source", self.inputs, sources), ("output", self.outputs, outputs)):
            for name in sorted(given.keys() - known.keys() - faulty):
                report.add("E004", f"the pipeline has no {kind} `{name}`", hint=did_you_mean(name, known))
        for name in self.inputs.keys() & sources.keys():
            source, paths = sources[name], [os.fspath(path) for path in self.inputs[name]]
            source.glob = source.regex = None
            source.path, source.paths = (paths[0], None) if len(paths) == 1 else (None, paths)
            if source.url or source.url_env:
                source.url, source.url_env, source.path = source.path, None, None
        for name in self.outputs.keys() & outputs.keys():
            own, path = outputs[name].config, os.fspath(self.outputs[name])
            if own.url or own.url_env:
                own.url, own.url_env = path, None
            else:
                own.path = path
        if self.only is not None:
            kept = outputs.get(self.only) or default_output(RECORDS_OUTPUT, config.aliases.get(self.only, self.only))
            if reads_every_table(kept):
                hint = f"name one, as in `{kept.input[:-1]}TABLE`"
                report.add("E384", f"`{self.only}` stands for several tables, and records come from one", hint=hint)
            config.nodes = [*(node for node in config.nodes if not isinstance(node, OutputNode)), kept]
        if self.writer:  # On copies, since the outputs as they were written say where the state is.
            config.nodes = [
                node.but(config=node.config.but(path="-", split=None, partition_by=None))
                if isinstance(node, OutputNode)
                else node
                for node in config.nodes
            ]
