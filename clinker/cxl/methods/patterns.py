"""Methods that search a string with a regular expression, in Python's dialect."""

import re
from functools import lru_cache

from clinker.cxl.methods.table import Method, Parameter, int_parameter
from clinker.diagnostics import RecordError, shown
from clinker.values import Type

# Python reads `[[:digit:]]` as some other pattern, and would quietly match the wrong things.
_POSIX_CLASS = re.compile(r"(?<!\\)\[[^\[\]]*+\[:\^?[a-z]+:\]")


@lru_cache(256)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    if _POSIX_CLASS.search(pattern):
        message = f"the pattern {shown(pattern)} has a POSIX class, which Python's patterns lack"
        raise RecordError(message, value=pattern, hint=r"write `\d`, `\s` or a range such as `[A-Za-z]`")
    try:
        return re.compile(pattern)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        message = f"the pattern {shown(pattern)} is not valid: {shown(error, whole=True)}"
        raise RecordError(message, value=pattern, hint="patterns are those of Python's `re`") from None


def capture(text: str, pattern: re.Pattern[str], group: int | None) -> str | None:
    found, group = pattern.search(text), max(group or 0, 0)
    return found[group] if found and group <= pattern.groups else None


_PATTERN = Parameter("pattern", Type.STRING, prepare=compile_pattern)
_SEARCH = "({1}.search({0}) is not None)"

# fmt: off
METHODS = [
    Method("matches", Type.STRING, (_PATTERN,), Type.BOOL, _SEARCH,
           "Whether the pattern occurs anywhere. Anchor it with `^` and `$` to test the whole string.",
           (r'"AB-120".matches("^[A-Z]+-\d+$")', "true")),
    Method("find", Type.STRING, (_PATTERN,), Type.BOOL, _SEARCH,
           "The same as `matches`.", (r'"AB-120".find("\d{4}")', "false")),
    Method("capture", Type.STRING, (_PATTERN, int_parameter("group", optional=True)), Type.STRING | Type.NULL, capture,
           "The first match, or one group of it; null if there is no such match or group.",
           (r'"AB-120".capture("-(\d+)", 1)', '"120"')),
]
# fmt: on
