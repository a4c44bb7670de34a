"""Parsers and formatters for dates, each prepared once from its format.

A bad format raises `RecordError` when it is prepared, and a text that does not fit it when that is parsed.
"""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeVar

from clinker.cxl.date_specifiers import DATE_FIELDS, EPOCH, FIELDS, Specifier, pieces_of
from clinker.diagnostics import RecordError, shown

Moment = TypeVar("Moment", date, datetime)
Pieces = list[Specifier | str]

# A format can come from the data, and is then prepared for each record.
_KEPT_FORMATS = 16
# Records share few dates, and a look-up is several times faster than any parse.
_KEPT_DATES = 4096
_CENTURY_TURNS_AT = 70

# The fields of ISO 8601 in its order: each one's full-width form, and its place in the ISO text.
_ISO = {
    "year": ("([0-9]{4})", "%s"),
    "month": ("([0-9]{2})", "-%s"),
    "day": ("([0-9]{2})", "-%s"),
    "hour": ("([01][0-9]|2[0-3])", "T%s"),
    "minute": ("([0-9]{2})", ":%s"),
    "second": ("([0-9]{2})", ":%s"),
}


@lru_cache(_KEPT_FORMATS)
def date_parser(form: str) -> Callable[[str], date]:
    """The text must give a whole date. A time in it is read and dropped."""
    return lru_cache(_KEPT_DATES)(_parser(form, date, _resolve_date))


@lru_cache(_KEPT_FORMATS)
def date_time_parser(form: str) -> Callable[[str], datetime]:
    """The text must give a date, an hour and a minute, or else `%s`. An offset is read and dropped."""
    return _parser(form, datetime, _resolve_date_time)


@lru_cache(_KEPT_FORMATS)
def date_formatter(form: str) -> Callable[[date], str]:
    return _formatter(form, DATE_FIELDS, "a date has no time or zone")


@lru_cache(_KEPT_FORMATS)
def date_time_formatter(form: str) -> Callable[[datetime], str]:
    return _formatter(form, FIELDS, "a date-time has no zone")


def _formatter(form: str, fields: Mapping[str, Callable[[datetime], int]], lack: str) -> Callable[[Any], str]:
    pieces = pieces_of(form)
    specifiers = [piece for piece in pieces if isinstance(piece, Specifier)]
    if any(specifier.field not in fields for specifier in specifiers):
        raise RecordError(f"cannot write the format {shown(form)}: {lack}", hint="leave those specifiers out")
    layout = "".join(piece.replace("%", "%%") if isinstance(piece, str) else piece.layout for piece in pieces)
    getters = [_getter(specifier) for specifier in specifiers]
    return lambda moment: layout % tuple([get(moment) for get in getters])


def _getter(specifier: Specifier) -> Callable[[datetime], Any]:
    get, show = FIELDS[specifier.field], specifier.show
    return (lambda moment: show(get(moment))) if show else get


def _parser(form: str, kind: type[Moment], resolve: Callable[[dict[str, int]], Moment]) -> Callable[[str], Moment]:
    pieces = pieces_of(form)
    specifiers = [piece for piece in pieces if isinstance(piece, Specifier)]
    match = re.compile("".join(map(_pattern, pieces))).fullmatch

    def parse(text: str) -> Moment:
        try:
            if found := match(text):
                return resolve(_fields(specifiers, found.groups()))
        except (KeyError, ValueError, OverflowError):  # A field is missing, out of range or contradicted.
            pass
        raise RecordError(
            f"conversion failed: cannot convert {shown(text)} to {'Date' if kind is date else 'DateTime'}",
            category="type_coercion_failure",
            value=text,
            hint=f"it must be a real, complete {'date' if kind is date else 'date and time'} in the form {shown(form)}",
        )

    return _with_shortcut(pieces, kind, parse)


def _pattern(piece: Specifier | str) -> str:
    if isinstance(piece, Specifier):
        return piece.pattern
    return "".join(r"\s*+" if character.isspace() else re.escape(character) for character in piece)


def _with_shortcut(pieces: Pieces, kind: type[Moment], parse: Callable[[str], Moment]) -> Callable[[str], Moment]:
    """Most formats only rearrange ISO 8601. A text with every digit in place is put in that order and parsed in C."""
    if pieces[-2:] == pieces_of("%S%.f"):  # A text that does have a fraction takes the long way.
        pieces = pieces[:-1]
    specifiers = [piece for piece in pieces if isinstance(piece, Specifier)]
    fields = [specifier.field for specifier in specifiers if specifier.read is int]
    in_order = list(_ISO)[: len(specifiers)]
    if sorted(fields) != sorted(in_order) or len(specifiers) not in ((3,) if kind is date else (5, 6)):
        return parse
    pattern = "".join(re.escape(piece) if isinstance(piece, str) else _ISO[piece.field][0] for piece in pieces)
    match, from_iso = re.compile(pattern).fullmatch, kind.fromisoformat
    layout, reorder = "".join(_ISO[field][1] for field in in_order), itemgetter(*map(fields.index, in_order))

    def parse_quickly(text: str) -> Moment:
        try:
            if found := match(text):
                return from_iso(layout % reorder(found.groups()))
        except ValueError:
            pass
        return parse(text)

    return parse_quickly


def _fields(specifiers: list[Specifier], texts: tuple[str, ...]) -> dict[str, int]:
    fields: dict[str, int] = {}
    for specifier, text in zip(specifiers, texts, strict=True):
        if specifier.field and fields.setdefault(specifier.field, value := specifier.read(text)) != value:
            raise ValueError(specifier.field)
    return fields


def _resolve_date(fields: dict[str, int]) -> date:
    return _moment(fields).date()


def _resolve_date_time(fields: dict[str, int]) -> datetime:
    has_hour = "hour" in fields or fields.keys() >= {"clock_hour", "afternoon"}
    if "timestamp" not in fields and not (has_hour and "minute" in fields):
        raise KeyError("hour")
    return _moment(fields)


def _moment(fields: dict[str, int]) -> datetime:
    """Build a moment from enough of the fields; then all of them must agree with it."""
    get = fields.get
    if "timestamp" in fields:
        moment = EPOCH + timedelta(seconds=fields["timestamp"], microseconds=get("microsecond", 0))
    else:
        day, hour = _day(fields), get("hour", get("clock_hour", 0) % 12 + 12 * get("afternoon", 0))
        moment = datetime(day.year, day.month, day.day, hour, get("minute", 0), get("second", 0), get("microsecond", 0))
    for field, value in fields.items():
        if FIELDS[field](moment) != value:
            raise ValueError(field)
    return moment


def _day(fields: dict[str, int]) -> date:
    if "month" in fields and "day" in fields:
        return date(_year(fields, "year"), fields["month"], fields["day"])
    if "day_of_year" in fields:
        return date(_year(fields, "year"), 1, 1) + timedelta(fields["day_of_year"] - 1)
    weekday = fields.get("weekday") or fields["weekday_from_sunday"] or 7
    if "iso_week" in fields:
        return date.fromisocalendar(_year(fields, "iso_year"), fields["iso_week"], weekday)
    name, starts_on = ("week_from_monday", 1) if "week_from_monday" in fields else ("week_from_sunday", 7)
    new_year = date(_year(fields, "year"), 1, 1)
    to_first_week = (starts_on - new_year.isoweekday()) % 7
    return new_year + timedelta(to_first_week + 7 * (fields[name] - 1) + (weekday - starts_on) % 7)


def _year(fields: dict[str, int], name: str) -> int:
    if name in fields:
        return fields[name]
    short = fields[f"short_{name}"]
    return 100 * fields.get("century", 20 if short < _CENTURY_TURNS_AT else 19) + short
