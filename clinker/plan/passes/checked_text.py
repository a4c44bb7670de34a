"""A pass that avoids parsing decimals that are only written out again. They are validated, and stay as text."""

from decimal import Decimal

from clinker.cxl.statements import Assign, reads
from clinker.plan.logical import LogicalPlan, Op, RowSteps
from clinker.plan.specs import AddWindows, DealRanges, Encode, KeepFirsts, SampleKeys, Scan, SortRange


def keep_text(graph: LogicalPlan) -> None:
    """Switch each assignment whose value nothing computes with to its text form, working from the outputs back.

    Other values are parsed at once, since validating and parsing later would cost more than parsing alone.
    """
    parsed: set[str] = set()
    for op in reversed(graph.ops) if graph.optimise else ():
        if not isinstance(op.work, RowSteps):
            parsed.update(_parsed_by(graph, op))
            continue
        for statement in reversed(op.work.statements):
            if isinstance(statement, Assign) and statement.target not in parsed:
                if statement.value.is_variable:
                    continue
                if statement.value.as_text:
                    statement.value, statement.parse = statement.value.but(text=statement.value.as_text), Decimal
            parsed |= reads([statement])


def _parsed_by(graph: LogicalPlan, op: Op) -> set[str]:
    """The variables whose parsed values an operator needs."""
    if isinstance(op.work, Encode) and graph.outputs[op.work.output].writer.takes_text:
        return set(op.takes[0][op.work.group_slot :]) if op.work.group_slot is not None else set()
    # These pass carried columns on untouched. Other operators turn them into rows, which parses them.
    return (
        op.reads
        if isinstance(op.work, Scan | KeepFirsts | AddWindows | SampleKeys | DealRanges | SortRange)
        else op.reads | set(op.carried)
    )
