"""Makes the pipeline's Python functions known to CXL. None of them is imported or called here."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from clinker.cxl.lexer import KEYWORDS
from clinker.cxl.python.loading import FolderImporter, GivenFunction
from clinker.cxl.python.signatures import FunctionTypes, types_of
from clinker.cxl.scope import AGGREGATES
from clinker.formats.settings import Column, Nullable, TypeName
from clinker.plan.logical import LogicalPlan
from clinker.values import Type


def add_functions(graph: LogicalPlan, base: Path, given: Mapping[str, Callable[..., Any]]) -> None:
    """Those that are `given` replace any that the pipeline declares under the same names."""
    importer = FolderImporter(str(base))
    for name, declared in graph.config.pipeline.functions.items():
        # `any` alone does not take null, as no other type does.
        takes = [_kinds(each) if isinstance(each, Nullable) else _kinds(each).present for each in declared.takes]
        types = FunctionTypes(takes, _kinds(declared.gives), len(takes))
        _add(graph, name, types, partial(importer.function, str(declared.call)))
    for name, function in given.items():
        try:
            types = types_of(function)
        except TypeError as error:
            graph.report.add("E389", f"the function `{name}`: {error}")
            types = FunctionTypes([], Type.ANY, 0, Type.ANY)
        _add(graph, name, types, GivenFunction(name, function))


def _kinds(declared: TypeName | Nullable) -> Type:
    return Column(name="", type=declared).kinds


def _add(graph: LogicalPlan, name: str, types: FunctionTypes, load: Callable[[], Any]) -> None:
    if name in KEYWORDS or name in AGGREGATES:
        kind = "a keyword" if name in KEYWORDS else "an aggregate"
        message = f"a function cannot be called `{name}`, which is {kind} of CXL"
        graph.report.add("E389", message, name, f"give it another name, such as `my_{name}`")
    elif not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        hint = "choose a name of letters, digits and `_` that does not start with a digit"
        graph.report.add("E389", f"a function cannot be called `{name}`", name, hint)
    graph.module.functions[str(name)] = partial(types.compile_call, graph.module, str(name), load)
