"""Adds the stages that a join needs if its build side turns out to be large. `exec/operators/prefetch.py` says why."""

from msgspec import structs

from clinker.plan.logical import LogicalPlan
from clinker.plan.physical import Stage, Vertex
from clinker.plan.specs import AnswerKeys, AskKeys, Chain, DealBuild, JoinTable


def add_prefetching(graph: LogicalPlan, stages: list[Stage]) -> list[Stage]:
    """The stages, numbered anew."""
    planned: list[Stage] = []
    numbers: dict[int, int] = {}
    for stage in stages:
        stage.after = {numbers[earlier] for earlier in stage.after}
        can_read_twice = not stage.reads_source or graph.sources[stage.origin].reader.reads_files
        for table in stage.tables if can_read_twice and graph.optimise else ():
            if table.keys and table.may_prefetch and not table.bounds:
                _add_stages(graph, planned, stage, table)
        numbers[stage.number] = stage.number = len(planned)
        planned.append(stage)
    return planned


def _add_stages(graph: LogicalPlan, planned: list[Stage], stage: Stage, table: JoinTable) -> None:
    assert table.channel is not None
    dealers, answerers = f"build {table.number}#{len(planned)}", f"keys {table.number}#{len(planned)}"
    graph.mirrors[dealers] = graph.channels[table.channel]
    graph.partitioned.add(answerers)
    build, keys, answers = (graph.new_channel([origin]) for origin in (dealers, stage.origin, answerers))
    first, reason = len(planned), "only if the build side is too large to send to every worker"
    probe = next(
        at
        for at, each in enumerate(stage.vertices)
        if isinstance(each.spec, Chain) and table.number in each.spec.tables
    )
    node, earlier = table.node, stage.tables.index(table)

    deal = Stage(first, dealers, set(stage.after), reason, [Vertex(DealBuild(table, build), [], node)])
    deal.reads, deal.writes = {table.channel: False}, {build}
    ask = structs.replace(stage, number=first + 1, after=set(stage.after), reason=reason, writes={keys})
    ask.vertices = _leading_to(
        [
            *stage.vertices,
            Vertex(AskKeys(table, keys, [each.number for each in stage.tables[earlier + 1 :]]), [probe], node),
        ]
    )
    ask.tables, ask.answers = stage.tables[:earlier], dict(stage.answers)
    answer = Stage(first + 2, answerers, {first, first + 1}, reason)
    answer.vertices = [Vertex(AnswerKeys(table, build, keys, answers), [], node)]
    answer.reads, answer.writes = {build: False, keys: False}, {answers}
    for each in (deal, ask, answer):
        each.prefetches = table
        planned.append(each)
    stage.after, stage.reads = stage.after | {answer.number}, stage.reads | {answers: False}
    stage.answers = stage.answers | {table.number: answers}


def _leading_to(vertices: list[Vertex]) -> list[Vertex]:
    """The last vertex and those above it. All that have no input stay too, since a reader pushes to each."""
    wanted = {len(vertices) - 1}
    for index, vertex in reversed([*enumerate(vertices)]):
        if index in wanted or not vertex.inputs:
            wanted.update([index], (each for each in vertex.inputs if each is not None))
    places: dict[int | None, int] = {index: place for place, index in enumerate(sorted(wanted))}
    return [structs.replace(vertices[at], inputs=[*map(places.get, vertices[at].inputs)]) for at in sorted(wanted)]
