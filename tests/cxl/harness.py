"""Compiles one expression without a pipeline around it, and checks what the compiler promised about it."""

import json
import warnings
from datetime import date
from decimal import Decimal

from clinker.cxl.emitter import FAILURES, Module, variable
from clinker.cxl.expressions import Expressions
from clinker.cxl.parser import parse_expression
from clinker.cxl.runtime import as_record_error
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import plain
from clinker.values import Type, kind_of, to_text


class Columns:
    """A scope of columns alone. Those named `doc_...` change once a batch, as `$doc` fields do."""

    def __init__(self, module, types):
        self.columns = {
            name: module.of_envelope(name, f"row[{name!r}]", kinds)
            if name.startswith("doc_")
            else variable(module.fresh(name), kinds)
            for name, kinds in types.items()
        }

    def column(self, name, emitted):
        return self.columns.get(name.name)

    def qualified(self, path, at):
        return None

    def function(self, call):
        return None

    def names(self):
        return self.columns

    def unknown(self, name, hint):
        return CxlError("E203", f"unknown column `{name.name}`", name, hint)

    def system(self, node):
        raise CxlError("E203", "unknown variable", node)

    aggregate = system


class Failure(str):
    """The message of a record error, as a result."""


class Compiled:
    def __init__(self, text, types):
        module = Module()
        scope = Columns(module, types)
        with warnings.catch_warnings():
            warnings.simplefilter("error", SyntaxWarning)
            self.code = Expressions(module, scope).compile(parse_expression(text))
            # Only what the code says that it reads is defined for it, as in a real loop.
            read = {name: column.text for name, column in scope.columns.items() if module.is_row_variable(column)}
            lines = [f"{local} = row[{name!r}]" for name, local in read.items() if local in self.code.reads]
            lines += [f"{name} = {code.text}" for name, code in module.per_envelope.items()]
            body = [f"    {line}" for line in [*lines, f"return {self.code.text}"]]
            self.source = "\n".join([*module.header(), "def run(row):", *body])
            names = {}
            exec(self.source, names)
        self._run = names["run"]

    def __call__(self, row):
        try:
            value = self._run(row)
        except FAILURES as error:
            assert self.code.fallible, self.source
            return Failure(plain(as_record_error(error).message))
        assert kind_of(value) in self.code.type, self.source
        assert type(value) is not list or all(kind_of(item) in self.code.items for item in value), self.source
        return value


def evaluate(text, row=None, types=None):
    """Columns have the types of their values, unless others are given."""
    row = row or {}
    return Compiled(text, types or {name: kind_of(value) for name, value in row.items()})(row)


def untyped(row):
    return dict.fromkeys(row, Type.ANY)


def written(value):
    """A value as the manual writes it, in which no two types look alike."""
    match value:
        case Failure():
            return f"error: {value}"
        case None | bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case float():
            return repr(value)
        case Decimal():
            return f"{to_text(value)}d"
        case date():
            return f"#{to_text(value)}#"
        case list():
            return f"[{', '.join(map(written, value))}]"
        case dict():
            return "{" + ", ".join(f"{key}: {written(item)}" for key, item in value.items()) + "}"
    return str(value)


def outcome(value):
    """As `written`, where one error is as good as another."""
    return "error" if isinstance(value, Failure) else written(value)
