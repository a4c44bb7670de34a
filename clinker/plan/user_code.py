"""What a pipeline's CXL can call besides the built-in methods. Nothing is imported for a pipeline that uses none."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinker.plan.logical import LogicalPlan

if TYPE_CHECKING:
    from clinker.cxl.modules import Rules


class UserCode:
    def __init__(self, graph: LogicalPlan, base: Path, functions: Mapping[str, Callable[..., Any]]) -> None:
        self.config, self.base = graph.config, base
        self._rules: Rules | None = None
        graph.module.rules = self.rules
        if functions or graph.config.pipeline.functions:
            from clinker.plan.functions import add_functions

            add_functions(graph, base, functions)

    def rules(self) -> "Rules":
        from clinker.cxl.modules import Rules

        self._rules = self._rules or Rules(self.base, self.config.pipeline.rules_path)
        return self._rules

    @property
    def files(self) -> list[Path]:
        return [file.path for file in self._rules.files.values()] if self._rules else []

    @property
    def identity(self) -> str:
        """What else than its nodes decides what the pipeline does, for its hash."""
        parts: list[object] = [file.text for file in self._rules.files.values()] if self._rules else []
        parts += [call.config for call in self.config.calls.values()]
        parts += self.config.pipeline.functions.items()
        return repr(parts) if parts else ""
