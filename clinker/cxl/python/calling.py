"""Calling a user's function. The engine trusts a value's type, so nothing that it returns goes on unchecked."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any

from clinker.cxl import limits
from clinker.diagnostics import ConfigError, RecordError, shown
from clinker.values import KINDS, Type

_LARGEST_INT = 10**limits.MAX_INT_DIGITS


class CheckedCall:
    """`load` gives the function. It is called in the worker, at the first record that needs it."""

    def __init__(self, name: str, gives: Type, load: Callable[[], Any]) -> None:
        self.name, self.gives, self.load = str(name), gives, load
        self.classes = frozenset(cls for cls, kind in KINDS.items() if kind in gives)
        self.function: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return CheckedCall, (self.name, self.gives, self.load)

    def __call__(self, *arguments: Any) -> Any:
        function = self._loaded() if self.function is None else self.function
        try:
            result = function(*arguments)
        except MemoryError:  # That is the machine's failure, and not this record's.
            raise
        except (Exception, SystemExit) as error:
            said = f": {shown(error)}" if str(error) else ""
            raise RecordError(f"the function `{self.name}` raised {type(error).__name__}{said}") from None
        if type(result) is int and int not in self.classes and self.gives & Type.NUMBER:
            return Decimal(self._checked(result, 0)) if Type.DECIMAL in self.gives else float(result)
        if type(result) not in self.classes:
            hint = "let its result be nullable" if result is None else ""
            raise self._refusal(f"{_described(result)}, where it should give {self.gives}", hint)
        return self._checked(result, 0)

    def _loaded(self) -> Callable[..., Any]:
        try:
            function: Callable[..., Any] = self.load()
            if not callable(function):
                raise TypeError("it is not callable")
        except (Exception, SystemExit) as error:
            message = f"the function `{self.name}` cannot be loaded: {type(error).__name__}: {shown(error, whole=True)}"
            hint = "its module must be beside the pipeline, or installed, on every machine that has a worker"
            raise ConfigError("E389", message, hint) from None
        self.function = function
        return function

    def _checked(self, value: Any, depth: int) -> Any:
        """Arrays and maps are copied, since the function may keep them and change them later."""
        kind = type(value)
        if kind is str:
            self._limit(limits.check_length, len(value))
        elif kind not in KINDS:
            raise self._refusal(f"an array or map that holds {_described(value)}")
        elif kind is list or kind is dict:
            if not depth:
                self._limit(limits.bounded, value)
            if kind is list:
                return [self._checked(item, depth + 1) for item in value]
            if any(type(key) is not str for key in value):
                raise self._refusal("a map with a key that is no string")
            return {key: self._checked(item, depth + 1) for key, item in value.items()}
        elif (kind is int and abs(value) >= _LARGEST_INT) or (kind is Decimal and not _fits(value)):
            raise self._refusal("a number that is not finite, or has too many digits")
        elif kind is datetime and value.tzinfo is not None:
            raise self._refusal("a date-time with a time zone", "convert it to UTC, and remove the zone")
        return value

    def _limit(self, check: Callable[[Any], object], value: Any) -> None:
        try:
            check(value)
        except RecordError as error:
            raise self._refusal(f"too much: {error.message}") from None

    def _refusal(self, what: str, hint: str = "") -> RecordError:
        return RecordError(f"the function `{self.name}` gave {what}", hint=hint)


def _fits(number: Decimal) -> bool:
    most = limits.MAX_DECIMAL_DIGITS
    return number.is_finite() and len(number.as_tuple().digits) <= most and abs(number.adjusted()) <= 2 * most


def _described(value: object) -> str:
    return "None" if value is None else f"a Python {type(value).__name__}"
