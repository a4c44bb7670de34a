"""What generated code calls to put a record in its time windows."""

from datetime import date, datetime, timedelta
from typing import Any, NoReturn

from clinker.cxl.runtime import wrong_type
from clinker.diagnostics import RecordError

_EPOCH = datetime(1970, 1, 1)


def event_time(value: Any) -> datetime | None:
    if value is None or isinstance(value, datetime):
        return value
    if not isinstance(value, date):
        wrong_type(value, "a watermark needs a date or a date-time")
    return datetime(value.year, value.month, value.day)


def no_event_time() -> NoReturn:
    raise RecordError("the record has no event time, so it is in no window", hint="filter such records out upstream")


def windows_at(time: datetime, size: timedelta, slide: timedelta) -> list[tuple[datetime, datetime]]:
    """The start and end of each window that holds a time, earliest first."""
    into_last = (time - _EPOCH) % slide
    starts = (time - into_last - slide * back for back in reversed(range(-((into_last - size) // slide))))
    return [(start, start + size) for start in starts]


def still_open(
    windows: list[tuple[datetime, datetime]], lateness: timedelta, *watermarks: datetime | None
) -> list[tuple[datetime, datetime]]:
    """No window closes until every source has a watermark past it. A record fails if all of its own have closed."""
    if not (windows and all(watermarks)):
        return windows
    watermark = min(filter(None, watermarks))
    if kept := [(start, end) for start, end in windows if watermark - end < lateness]:
        return kept
    hint = "raise `allowed_lateness`; without it and `delay`, no record is late"
    raise RecordError("the record came after its window had closed", code="E415", category="late_record", hint=hint)
