"""The exceptions. Those that reach a caller descend from `ClinkerError`, and pickle."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from clinker.diagnostics.messages import Diagnostic
from clinker.diagnostics.spans import Span


class ClinkerError(Exception):
    """A run did not complete. `code` names the cause, and `exit_code` is what the command exits with."""

    exit_code: ClassVar[int] = 1

    def __init__(self, code: str, message: str, hint: str = "", span: Span | None = None) -> None:
        super().__init__(code)
        self.diagnostics: Sequence[Diagnostic] = (Diagnostic(code, message, hint, span),)

    @classmethod
    def of(cls, diagnostics: Sequence[Diagnostic]) -> Self:
        error = cls(diagnostics[0].code, "")
        error.diagnostics = tuple(diagnostics)
        return error

    @property
    def code(self) -> str:
        return self.diagnostics[0].code

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self.diagnostics,)


class ConfigError(ClinkerError):
    """The pipeline or its arguments are wrong, or there is no input. Running it again will not help."""


class DataError(ClinkerError):
    """The data stopped the run. Running it again will not help."""

    exit_code = 3


class ResourceError(ClinkerError):
    """The machine stopped the run: I/O, memory, disk, or a worker that keeps dying."""

    exit_code = 4


class CancelledError(ClinkerError):
    """The run was asked to stop."""

    exit_code = 130


class RecordError(Exception):
    """One record cannot be processed. Whoever catches this knows the record, and adds where it is."""

    def __init__(
        self,
        message: str,
        *,
        code: str = "E410",
        category: str = "evaluation_error",
        field: str = "",
        value: object = None,
        hint: str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.category = category
        self.field = field
        self.value = value
        self.hint = hint
