"""Methods on dates and date-times."""

from datetime import date, datetime, timedelta

from clinker.cxl.date_formats import date_formatter, date_time_formatter
from clinker.cxl.emitter import Code
from clinker.cxl.methods.table import Method, Parameter, int_parameter
from clinker.values import Type

_DAY = timedelta(1)
_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def as_date_time(day: date) -> datetime:
    """A date is its midnight."""
    return day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)


def add_days(day: date, count: int | None) -> date | None:
    try:
        return day + timedelta(count or 0)
    except OverflowError:
        return None


def add_months(day: date, count: int | None) -> date | None:
    year, month = divmod(day.year * 12 + day.month - 1 + (count or 0), 12)
    if not date.min.year <= year <= date.max.year:
        return None
    last = (date(year, 3, 1) - _DAY).day if month == 1 else _MONTH_LENGTHS[month]
    return day.replace(year, month + 1, min(day.day, last))


def add_years(day: date, count: int | None) -> date | None:
    return add_months(day, 12 * (count or 0))


def diff_days(end: date, start: date) -> int:
    span = as_date_time(end) - as_date_time(start)
    return span.days if span.days >= 0 else -(-span).days


def diff_months(end: date, start: date) -> int:
    end, start = as_date_time(end), as_date_time(start)
    if end < start:
        return -diff_months(start, end)
    is_short = (end.day, end.time()) < (start.day, start.time())
    return 12 * (end.year - start.year) + end.month - start.month - is_short


def diff_years(end: date, start: date) -> int:
    return int(diff_months(end, start) / 12)


def _moved(parts: list[Code]) -> Type:
    return parts[0].type | Type.NULL


def _days_between_dates(parts: list[Code]) -> str | None:
    return "({0} - {1}).days" if all(part.type.present == Type.DATE for part in parts) else None


def _formatting(name: str, doc: str, example: tuple[str, str]) -> list[Method]:
    return [
        Method(name, kind, (Parameter("format", Type.STRING, prepare=prepare),), Type.STRING, "{1}({0})", doc, example)
        for kind, prepare in ((Type.DATE, date_formatter), (Type.DATE_TIME, date_time_formatter))
    ]


_COUNT, _OTHER = (int_parameter("count", takes_null=True),), (Parameter("other", Type.TEMPORAL),)
_MOMENT = '"2026-03-02T09:15:30".to_datetime()'

# fmt: off
METHODS = [
    Method("year", Type.TEMPORAL, (), Type.INT, "{0}.year", "The year.", ("#2026-03-02#.year()", "2026")),
    Method("month", Type.TEMPORAL, (), Type.INT, "{0}.month", "From 1 to 12.", ("#2026-03-02#.month()", "3")),
    Method("day", Type.TEMPORAL, (), Type.INT, "{0}.day", "The day of the month.", ("#2026-03-02#.day()", "2")),
    Method("hour", Type.DATE_TIME, (), Type.INT, "{0}.hour", "From 0 to 23; null on a date.",
           (f"{_MOMENT}.hour()", "9")),
    Method("minute", Type.DATE_TIME, (), Type.INT, "{0}.minute", "From 0 to 59; null on a date.",
           (f"{_MOMENT}.minute()", "15")),
    Method("second", Type.DATE_TIME, (), Type.INT, "{0}.second", "From 0 to 59; null on a date.",
           (f"{_MOMENT}.second()", "30")),
    *(Method(name, Type.DATE, (), Type.NULL, "None") for name in ("hour", "minute", "second")),
    Method("add_days", Type.TEMPORAL, _COUNT, _moved, add_days,
           "That many days later. A null `count` is 0. Null outside the years 1 to 9999.",
           ("#2026-03-02#.add_days(-2)", "#2026-02-28#")),
    Method("add_months", Type.TEMPORAL, _COUNT, _moved, add_months,
           "As `add_days`. A day that the month lacks becomes its last.",
           ("#2024-01-31#.add_months(1)", "#2024-02-29#")),
    Method("add_years", Type.TEMPORAL, _COUNT, _moved, add_years,
           "Twelve months for each.", ("#2024-02-29#.add_years(1)", "#2025-02-28#")),
    Method("diff_days", Type.TEMPORAL, _OTHER, Type.INT, diff_days,
           "Whole days since `other`; negative if that is later. Beside a date-time, a date is its midnight.",
           ("#2026-03-02#.diff_days(#2026-02-27#)", "3"), shortcut=_days_between_dates),
    Method("diff_months", Type.TEMPORAL, _OTHER, Type.INT, diff_months,
           "Whole months since `other`. A month is complete when its starting day comes round.",
           ("#2026-03-14#.diff_months(#2026-01-15#)", "1")),
    Method("diff_years", Type.TEMPORAL, _OTHER, Type.INT, diff_years,
           "Whole years since `other`: an age.", ("#2026-03-02#.diff_years(#1980-06-01#)", "45")),
    *_formatting("format_date", "Text in a [date format](cxl.md#date-formats).",
                 ('#2026-03-02#.format_date("%-d %b %Y")', '"2 Mar 2026"')),
    *_formatting("format", "The same as `format_date`.", ('#2026-03-02#.format("%Y%m%d")', '"20260302"')),
]
# fmt: on
