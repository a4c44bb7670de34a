"""The survey that comes before a run is planned, for `auto`, `match_content`, and columns that an output needs.

A large input is surveyed on the engine's own workers, by a pipeline of one source whose records are the verdicts.
"""

import io
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import msgspec

from clinker.config.model import PipelineConfig, SourceNode
from clinker.config.node_settings import SourceConfig
from clinker.diagnostics import DataError, Report
from clinker.documents import DOCUMENT, Envelope
from clinker.exec import shards
from clinker.exec.memory.machine import usable_cpus
from clinker.exec.options import RunOptions
from clinker.exec.outputs.records import RecordWriter, stream_records
from clinker.exec.results import Progress
from clinker.exec.run_statistics import SECONDS_BETWEEN_PROGRESS, stop_if
from clinker.exec.runner import coded_errors, stand_in
from clinker.formats import registry
from clinker.formats.bookmarks import Bookmark, before_document
from clinker.formats.maps import AUTO, SEGMENTS
from clinker.formats.reading import BODY, Access, Field, Input, Reader, Receiver, Table
from clinker.formats.schema.declarations import Declaration
from clinker.formats.settings import ReadSettings
from clinker.formats.surveying import SurveyRequest
from clinker.plan.auto_sources import MapsMet, chooses_by_content, needs_survey, real_name
from clinker.plan.overrides import Overrides
from clinker.plan.physical import Plan, Source
from clinker.plan.planner import make_plan
from clinker.storage.finding import FileMatcher, find_files
from clinker.storage.opening import InputFile, open_input
from clinker.survey.detecting import format_of
from clinker.survey.examining import surveyor_for
from clinker.survey.sorting import ANY_FORMAT, FileSorter, Verdict
from clinker.values import Type

# Surveying this much takes about as long as starting workers.
_WORTH_WORKERS = 24 << 20
_MOST_NAMED = 10
_SOURCE = "files"


class RunSurvey:
    """Give it to the planner, and then its plan to `finish`."""

    def __init__(self, options: RunOptions, new_files: Callable[[SourceConfig], list[InputFile]] | None = None) -> None:
        """`new_files` gives those of an incremental source. Without it, such a source reads all its files."""
        self.new_files = new_files
        self.options, self.report, self.started = options, Report(), time.monotonic()
        # By the name of a real source.
        self._files: dict[str, list[InputFile]] = {}
        # The names of the files that sources chose among.
        self._offered: dict[str, None] = {}
        self._listings: dict[str, list[InputFile]] = {}
        self._next_progress = 0.0

    def maps_met(self, config: PipelineConfig) -> MapsMet:
        sources = [node.config for node in config.nodes if isinstance(node, SourceNode) and needs_survey(node.config)]
        listed = list(map(self._listed, sources))
        files = {file.name: file for each in listed for file in each}
        names = [{file.name for file in each} for each in listed]
        matches = [tuple(number for number, own in enumerate(names) if name in own) for name in files]
        damaged = {at for at, file in enumerate(files.values()) if file.fault or (file.member and file.member.fault)}
        met: list[dict[str, set[str]]] = [{} for _ in sources]
        formats: list[dict[str, str]] = [{} for _ in sources]
        in_order = list(files.values())
        for verdict in self._verdicts(FileSorter(sources, matches, damaged), in_order, config):
            formats[verdict.source][in_order[verdict.file].name] = verdict.format
            if verdict.format != ANY_FORMAT:
                met[verdict.source].setdefault(verdict.format, set()).update(verdict.maps)
        for each in zip(sources, listed, formats, met, strict=True):
            self._assign(*each)
        return {source.name: own for source, own in zip(sources, met, strict=True)}

    def columns_of(self, source: Source, config: PipelineConfig) -> dict[str, set[Declaration]] | None:
        options, name = self.options, str(source.config.name)
        files = self._files_of(name, source) if source.reader.reads_files else [stand_in(name)]
        access = Access(options.base, options.wait, scratch=options.spill_folder(config.pipeline.memory.spill_dir))
        pulse = partial(self._pulse, sum(file.size for file in files))
        found: dict[str, set[Declaration]] = {}
        fault = None
        with coded_errors(redact=config.error_handling.redact):
            for number, file in enumerate(files):
                pulse()
                own = Input(name, file.name, number, partial(open_input, file, pulse), pulse=pulse, access=access)
                try:
                    for column, declaration in source.reader.columns_in(own).items():
                        found.setdefault(column, set()).add(declaration)
                except DataError as error:  # The run meets it again, and may set the file aside.
                    fault = fault or error
            if not found and source.config.incremental and self.new_files and not options.full_refresh:
                return None
            # Without columns there may be no run to report it.
            if fault and not found and source.granularity == "record":
                raise fault
        return found

    def _files_of(self, name: str, source: Source) -> list[InputFile]:
        return self._files[name] if name in self._files else self._listed(source.config)

    def _listed(self, source: SourceConfig) -> list[InputFile]:
        """Sources that share their patterns share one search."""
        if source.incremental and self.new_files:
            return self.new_files(source)
        key = repr([getattr(source, name) for name in FileMatcher.__struct_fields__])
        if key not in self._listings:
            self._listings[key] = find_files(source, self.options.base, source.label, self.report)
        return self._listings[key]

    def _assign(
        self, source: SourceConfig, files: list[InputFile], formats: dict[str, str], met: dict[str, set[str]]
    ) -> None:
        """Give a source's files to its real sources, in the order in which it found them."""
        likeliest = next(name for name in registry.signatures() if name in (met or registry.MAPPED))
        self._files |= {real_name(source, format_name): [] for format_name in registry.MAPPED}
        for file in files:
            if file.name in formats:
                format_name = formats[file.name] or (likeliest if source.type == AUTO else source.type)
                self._files[real_name(source, format_name)].append(file)
                met.setdefault(format_name, set())
            if chooses_by_content(source):
                self._offered[file.name] = None
        for format_name, maps in met.items():
            # Its files are all ruined. They are only read, and so dead-lettered, if the source has a table.
            if not maps and format_name in registry.MAPPED:
                ready = (name for name, each in registry.ready_maps().items() if each.format == format_name)
                maps.add(SEGMENTS if registry.surveyor_class(format_name).has_segments else next(ready))

    def finish(self, plan: Plan) -> RunOptions:
        """Warn of the files that no source reads. Returns the options for the run."""
        files = {name: self._files_of(name, each) for name, each in plan.sources.items() if each.reader.reads_files}
        read = {file.name for each in files.values() for file in each}
        if unread := [name for name in self._offered if name not in read]:
            named = ", ".join(unread[:_MOST_NAMED]) + ", ..." * (len(unread) > _MOST_NAMED)
            message = f"no source takes {len(unread):,} of the files that match: {named}"
            self.report.add("W219", message, hint="add a source for them, or name them in `exclude`")
        plan.warnings = [*plan.warnings, *self.report.warnings]
        return replace(self.options, files=files, started=self.started)

    def _verdicts(self, sorter: FileSorter, files: list[InputFile], config: PipelineConfig) -> Iterator[Verdict]:
        options, total = self.options, sum(file.size for file in files)
        workers = options.workers or config.pipeline.concurrency.threads
        is_alone = options.scheduler is None and (workers or usable_cpus()) == 1
        is_small = is_alone or sum(map(shards.weight, files)) < _WORTH_WORKERS
        pulse = partial(self._pulse, total)
        if is_small and not shards.forced_shard_bytes():
            for number, file in enumerate(files):
                pulse()
                yield from sorter.verdicts(Input(_SOURCE, file.name, number, partial(open_input, file, pulse)))
            return
        node = {"type": "source", "name": _SOURCE, "config": {"type": registry.READABLE[0], "path": _SOURCE}}
        overrides = Overrides(writer=RecordWriter, only=_SOURCE, reader=partial(_SortingReader, sorter))
        plan = make_plan({"nodes": [node]}, options.base, overrides)
        plan.memory = config.pipeline.memory
        own = replace(options, workers=workers, vars={}, files={_SOURCE: files}, on_progress=pulse)
        for record in stream_records(plan, own):
            yield from msgspec.json.decode(record["verdicts"], type=list[Verdict])

    def _pulse(self, total: int, _: object = None) -> None:
        """To the caller, this is a run that has read nothing yet."""
        stop_if(self.options.is_cancelled)
        if self.options.on_progress and (now := time.monotonic()) >= self._next_progress:
            self._next_progress = now + SECONDS_BETWEEN_PROGRESS
            self.options.on_progress(Progress("running", 0, total, 0, now - self.started))


class _SortingReader(Reader):
    """Each file, or range of one, is a document of one row."""

    # A range starts where it is cut. The format's own surveyor finds the first document in it.
    document_start = re.compile(b"()")

    def __init__(self, sorter: FileSorter, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        self.sorter = sorter
        self.tables[BODY] = Table([Field("verdicts", "row[0]", Type.STRING)])

    def can_cut(self, head: bytes) -> bool:
        try:
            format_name = format_of(Input(_SOURCE, "", 0, partial(io.BytesIO, head)))
        except DataError:
            return False
        # A file's encoding shows only in all of it.
        is_mapped = format_name in registry.MAPPED and not any(self.sorter.encodings)
        return is_mapped and surveyor_for(str(format_name), SurveyRequest()).can_cut(head)

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        envelope = Envelope(DOCUMENT, source.location(source.start))
        envelope.location.records = 1
        receiver.open(envelope)
        receiver.tables[BODY](envelope, [(msgspec.json.encode(self.sorter.verdicts(source)).decode(),)], (1,))
        receiver.close(envelope)
        return before_document(source.stop)
