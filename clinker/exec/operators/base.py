"""Small general operators: running a generated function, catching errors, adapting a `RowOperator`, and fan-out."""

from collections.abc import Callable
from typing import Any

from clinker.batch import Batch, BatchBuilder, BatchOperator, SpanError
from clinker.diagnostics import RecordError
from clinker.exec.context import TaskContext
from clinker.exec.failures import Failure
from clinker.formats.reading import BODY, ROWS
from clinker.plan.specs import Chain, Convert


class Root:
    """An operator that has no input in its stage. It does all its work in `finish`."""

    def push(self, batch: Batch) -> None:
        raise AssertionError("nothing is upstream")


class Fused:
    """Runs the generated function of a chain of nodes."""

    def __init__(self, task: TaskContext, spec: Chain, downstream: BatchOperator) -> None:
        self.task, self.function = task, task.functions[spec.function]
        self.send = downstream.push if task.plan.optimise else lambda batch: downstream.push(batch.plain())
        self.finish = downstream.finish

    def push(self, batch: Batch) -> None:
        if batch.size:
            self.function(self.task, batch, self.send)
        else:
            self.send(batch)


class Converter(Fused):
    def __init__(self, task: TaskContext, spec: Convert, downstream: BatchOperator) -> None:
        super().__init__(task, Chain(spec.function, []), downstream)
        # It is kept among the worker's functions, since it learns from the values that it meets.
        if (name := f"{spec.function} by column") not in task.functions:
            task.functions[name] = task.plan.sources[spec.source].reader.converter(BODY)
        self.spec, self.convert = spec, task.functions[name]

    def push(self, batch: Batch) -> None:
        if not batch.size:
            return self.send(batch)
        columns = dict(zip(self.spec.takes, batch.columns, strict=True))
        try:
            columns |= self.convert(columns[ROWS], batch.row_envelopes())
        except RecordError:
            return super().push(batch)
        return self.send(batch.with_columns([columns[name] for name in self.spec.gives]))


class Guarded:
    """Wraps an operator, to record its `SpanError` as a failure of the task and stop calling it.

    The task's other operators continue for a while, since one of them may yet fail on an earlier row.
    """

    def __init__(self, task: TaskContext, node: str, operator: BatchOperator) -> None:
        self.task, self.node, self.operator = task, node, operator
        self.is_done = False

    def push(self, batch: Batch) -> None:
        self._guard(self.operator.push, batch)

    def finish(self) -> None:
        self._guard(self.operator.finish)
        self.is_done = True

    def _guard(self, action: Callable[..., None], *arguments: Batch) -> None:
        try:
            if not self.is_done:
                action(*arguments)
        except SpanError as stop:
            self.is_done = True
            self.task.fail(Failure.of_span(stop, self.node))


class ByEnvelope:
    """Adapts a `RowOperator` or a `ColumnOperator`. After each batch it flushes `out`, where that puts its rows."""

    def __init__(self, operator: Any, out: BatchBuilder) -> None:
        self.operator, self.out, self.finish = operator, out, operator.finish
        self.play: Callable[[Batch, Any], None] = (
            Batch.play_columns if hasattr(operator, "push_columns") else Batch.play
        )
        self.ignores_sets: bool = getattr(operator, "ignores_sets", False)

    def push(self, batch: Batch) -> None:
        try:
            self.play(batch.by_document() if self.ignores_sets else batch, self.operator)
        except SpanError:
            # A row that is already in `out` may fail downstream, and that earlier failure is the one to report.
            self.out.flush()
            raise
        self.out.flush()


class Tee:
    """Sends each batch to several operators."""

    def __init__(self, operators: list[BatchOperator]) -> None:
        self.operators = operators

    def push(self, batch: Batch) -> None:
        for operator in self.operators:
            operator.push(batch)

    def finish(self) -> None:
        for operator in self.operators:
            operator.finish()
