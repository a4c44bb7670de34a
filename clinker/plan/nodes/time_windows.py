"""Event times, and the time windows of an Aggregate: each row gets its window's start and end, to be grouped by."""

import re
from datetime import timedelta

from clinker.config.model import AggregateNode, SourceNode
from clinker.config.node_settings import TimeWindow
from clinker.cxl import time_windows
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Fanout
from clinker.diagnostics import did_you_mean
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.nodes.windows import Window
from clinker.plan.scopes import EVENT_TIME, add_loop, loop_for, program_for
from clinker.values import Type

MOST_WINDOWS = 10_000
_UNITS = {"ms": "milliseconds", "s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _duration(text: str | None) -> timedelta:
    number, unit = re.findall(r"[0-9]+|[a-z]+", text or "0s")
    return timedelta(**{_UNITS[unit]: int(number)})


def _constant(graph: LogicalPlan, duration: timedelta) -> Code:
    return Code(graph.module.bind("duration", duration), Type.ANY)


def with_event_times(graph: LogicalPlan, node: SourceNode, tables: dict[str, Stream]) -> dict[str, Stream]:
    """Those of a source's tables that have the column of its `watermark`."""
    assert node.config.watermark
    name, timed = node.config.watermark.column, {}
    for port, stream in tables.items():
        program = program_for(graph, node, stream)
        if column := program.input_column(name):
            if not column.type & Type.TEMPORAL:
                message = f"{node.label}: the watermark's column `{name}` is {column.type.present}"
                graph.report.add("E155", message, name, "give it the type `date_time` or `date` in `schema`")
            if column.type.present != Type.DATE_TIME:
                column = graph.module.call(time_windows.event_time, Type.DATE_TIME | Type.NULL, column)
            variables = stream.variables | {EVENT_TIME: program.assign("event_time", column, name)}
            timed[port] = stream.but(op=add_loop(graph, node, stream, program), variables=variables)
    if not timed:
        hint = did_you_mean(name, [column for stream in tables.values() for column in stream.columns])
        graph.report.add("E154", f"{node.label}: the watermark names the unknown column `{name}`", name, hint)
    return timed


def in_time_windows(
    graph: LogicalPlan, node: AggregateNode, config: TimeWindow, stream: Stream, keys: list[Code], bounds: list[Code]
) -> Op:
    """A row for each window of each row, in which `bounds` are that window's start and end."""
    module, checking = graph.module, program_for(graph, node, stream)
    time = stream.variables[EVENT_TIME].assumed(Type.DATE_TIME)
    checking.when(expression(f"({time.text} is None)", time), checking.call(time_windows.no_event_time))
    stream, watermarks = _watermarks(graph, node, stream.but(op=add_loop(graph, node, stream, checking)), time)
    if config.session:
        stream, windows = _session(Window(graph, node, stream).over(keys, time), time, _duration(config.session.gap))
    else:
        size, slide = (_constant(graph, length) for length in _size_and_slide(config))
        windows = module.call(time_windows.windows_at, Type.ARRAY, time, size, slide)
    if watermarks:
        lateness = _constant(graph, _duration(node.config.allowed_lateness))
        windows = module.call(time_windows.still_open, Type.ARRAY, windows, lateness, *watermarks)
    program = program_for(graph, node, stream)
    program.keep_if(windows := program.assign("windows", windows))  # Hopping windows may have gaps between them.
    loop = loop_for(graph, node, stream, program, f"time_window:{node.name}")
    loop.fanout, loop.passed = (
        Fanout(windows.text, [bound.text for bound in bounds]),
        graph.count(f"passed:{node.name}"),
    )
    return graph.add(node.name, loop, [stream.op])


def _size_and_slide(config: TimeWindow) -> tuple[timedelta, timedelta]:
    if config.hopping:
        return _duration(config.hopping.size), _duration(config.hopping.slide)
    size = _duration(config.tumbling.size if config.tumbling else config.session.gap if config.session else None)
    return size, size


def is_sound(graph: LogicalPlan, node: AggregateNode, config: TimeWindow, stream: Stream) -> bool:
    report, errors, (size, slide) = graph.report, len(graph.report.errors), _size_and_slide(config)
    if sum(kind is not None for kind in (config.tumbling, config.hopping, config.session)) != 1:
        report.add("E005", f"{node.label}: `time_window` takes one of `tumbling`, `hopping` and `session`", config.at())
    elif not (size and slide):
        report.add("E005", f"{node.label}: a time window's lengths must be more than zero", config.at())
    elif size / slide > MOST_WINDOWS:
        report.add("E005", f"{node.label}: a record would be in more than {MOST_WINDOWS:,} windows", config.at())
    if node.config.has("scope") and node.config.scope != "run":
        report.add("E005", f"{node.label}: time windows cover the whole run", node.config.at("scope"), "remove `scope`")
    untimed = [name for name in stream.sources if not graph.sources[name].config.watermark]
    if untimed or EVENT_TIME not in stream.variables:
        lack = f"source '{untimed[0]}' has no `watermark`" if untimed else "its records have no event time"
        hint = "write `watermark: {column: NAME}` on the source; a group of an Aggregate has no event time"
        report.add("E156", f"{node.label} has a `time_window`, but {lack}", node.config.at("time_window"), hint)
    return len(report.errors) == errors


def _watermarks(graph: LogicalPlan, node: AggregateNode, stream: Stream, time: Code) -> tuple[Stream, list[Code]]:
    """Each source's latest time so far, less its delay. There are none unless the pipeline says how late is late."""
    delays = {name: own.delay for name in stream.sources if (own := graph.sources[name].config.watermark)}
    if node.config.allowed_lateness is None and not any(delays.values()):
        return stream, []
    module, window, watermarks = graph.module, Window(graph, node, stream), []
    for name, delay in delays.items():
        is_own = module.of_envelope("is_own", f"(envelope.location.source == {module.literal(name).text})", Type.BOOL)
        text = f"({time.text} - {_constant(graph, _duration(delay)).text} if {is_own.text} else None)"
        latest = module.derive(text, Type.DATE_TIME | Type.NULL, [time, is_own], fallible=True)
        watermarks.append(window.folds.add("cumulative_max", latest))
    return window.computed(), watermarks


def _session(window: Window, time: Code, gap: timedelta) -> tuple[Stream, Code]:
    microseconds = str(gap // timedelta.resolution)
    start, last = (window.folds.add(name, time, parameter=microseconds) for name in ("session_start", "session_last"))
    text = f"[({start.text}, {last.text} + {_constant(window.graph, gap).text})]"
    return window.computed(), expression(text, start, last, kinds=Type.ARRAY, fallible=True)
