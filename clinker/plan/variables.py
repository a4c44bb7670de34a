"""The values of `$vars`: checking the declared defaults, and converting what a run is given."""

from collections.abc import Mapping
from typing import Any

from clinker.config.run_settings import Var
from clinker.config.var_values import typed_value
from clinker.diagnostics import ConfigError, RecordError, Report, did_you_mean


def check_defaults(declared: Mapping[str, Var], report: Report) -> None:
    for name, var in declared.items():
        try:
            if var.default is not None:
                typed_value(name, var, var.default)
        except RecordError as error:
            report.add("E008", f"the default of the variable `{name}`: {error.message}", var.default)


def resolve_vars(declared: Mapping[str, Var], given: Mapping[str, object]) -> dict[str, Any]:
    report, values = Report(), {}
    for name in given.keys() - declared.keys():
        hint = did_you_mean(name, declared) or "declare it under `pipeline.vars`"
        report.add("E008", f"the pipeline has no variable `{name}`", hint=hint)
    for name, var in declared.items():
        value = given.get(name)
        try:
            if value is None and var.default is None:
                report.add(
                    "E008",
                    f"the variable `{name}` has no value",
                    name,
                    f"pass `--var {name}=...`, or give it a default",
                )
            else:
                values[str(name)] = typed_value(name, var, var.default if value is None else value)
        except RecordError as error:
            report.add("E008", f"the variable `{name}`: {error.message}")
    if report.errors:
        raise ConfigError.of(report.errors)
    return values
