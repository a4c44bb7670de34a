import random
from datetime import datetime, timedelta

import pytest

from clinker.cxl.date_formats import date_formatter, date_parser, date_time_formatter, date_time_parser
from clinker.diagnostics import RecordError

_chance = random.Random(1)
MOMENTS = [datetime(1970, 1, 1) + timedelta(seconds=_chance.randrange(99 * 365 * 86400)) for _ in range(150)]
MOMENTS += [datetime(year, 1, 1) + timedelta(days) for year in range(2020, 2028) for days in range(-3, 4)]


@pytest.mark.parametrize("letter", "YymbBdjaAwuUWGVHIMSp")
def test_formatting_agrees_with_strftime(letter):
    for moment in MOMENTS:
        assert date_time_formatter(f"%{letter}")(moment) == moment.strftime(f"%{letter}")


@pytest.mark.parametrize(
    ("form", "wanted"),
    [
        ("%C %g %q %h %e|%k|%l %P", "20 26 1 Jan  3| 5| 5 am"),
        ("%-d %_m %0e %-j", "3  1 03 3"),
        ("%f %.f %.3f %.6f %.9f %3f %6f %9f", "250000000 .250 .250 .250000 .250000000 250 250000 250000000"),
        ("%x %v %X %R %r", "01/03/27  3-Jan-2027 05:04:09 05:04 05:04:09 AM"),
        ("%c%t%%%n{0}", "Sun Jan  3 05:04:09 2027\t%\n{0}"),
    ],
)
def test_formatting(form, wanted):
    assert date_time_formatter(form)(datetime(2027, 1, 3, 5, 4, 9, 250_000)) == wanted


@pytest.mark.parametrize(
    "day", ["%Y%m%d", "%m/%d/%Y", "%D", "%C%y%j", "%G-W%V-%u", "%g %V %a", "%Y %U %w", "%Y %W %A", "%-d %B %Y", "%v"]
)
def test_what_is_written_reads_back(day):
    for moment in MOMENTS:
        assert date_parser(day)(date_formatter(day)(moment.date())) == moment.date()
        for form in (f"{day} %T%.f", f"%r {day}", f"%s {day}"):
            assert date_time_parser(form)(date_time_formatter(form)(moment)) == moment


@pytest.mark.parametrize(
    ("form", "text", "wanted"),
    [
        ("%F %R", "2026-3-2   9:05", "2026-03-02T09:05"),
        ("%F %R", " 2026-03-0209:05", "2026-03-02T09:05"),
        ("%d %B %Y %I:%M%p", "2 mAR 2026 12:00am", "2026-03-02T00:00"),
        ("%FT%T%.f", "2026-03-02T09:05:01.1234569", "2026-03-02T09:05:01.123456"),
        ("%FT%T.%f", "2026-03-02T09:05:01.5000", "2026-03-02T09:05:01.000005"),
        ("%+", "2026-03-02T09:05:01-05:00", "2026-03-02T09:05:01"),
        ("%Y%m%d%H%M%z", "202603020905+0100", "2026-03-02T09:05"),
        ("%s", "-1", "1969-12-31T23:59:59"),
    ],
)
def test_parsing(form, text, wanted):
    assert date_time_parser(form)(text) == datetime.fromisoformat(wanted)
    assert date_parser(form)(text) == datetime.fromisoformat(wanted).date()


@pytest.mark.parametrize(
    ("parser", "form", "text"),
    [
        (date_parser, "%Y%m%d", "20260230"),
        (date_parser, "%Y%m%d", "2026W011"),
        (date_parser, "%Y%m%d", "20260302\n"),
        (date_parser, "%Y%m%d", "\u0662\u0660260302"),
        (date_parser, "%Y%m%d", "00000101"),
        (date_parser, "%m/%d/%Y", "3/4/26"),
        (date_parser, "%m/%d", "03/04"),
        (date_parser, "%Y %j", "2026 366"),
        (date_parser, "%F %d", "2026-03-02 03"),
        (date_parser, "%F Q%q", "2026-03-02 Q2"),
        (date_parser, "%d %b %Y", "2 \u017fep 2026"),
        (date_time_parser, "%F", "2026-03-02"),
        (date_time_parser, "%F %H", "2026-03-02 09"),
        (date_time_parser, "%F %I:%M", "2026-03-02 09:05"),
        (date_time_parser, "%F %R", "2026-03-02 24:00"),
        (date_time_parser, "%F %R %p", "2026-03-02 13:00 AM"),
        (date_time_parser, "%FT%T%.f", "2026-03-02T09:05:01Z"),
        (date_time_parser, "%s", "999999999999"),
    ],
)
def test_text_that_does_not_fit(parser, form, text):
    parse = parser(form)
    with pytest.raises(RecordError, match="cannot convert") as caught:
        parse(text)
    assert (caught.value.category, caught.value.value) == ("type_coercion_failure", text)


@pytest.mark.parametrize("form", ["%", "%Q", "%-", "%-b", "%.2f", "%Z", "%Y" * 101])
@pytest.mark.parametrize("prepare", [date_parser, date_time_parser, date_formatter, date_time_formatter])
def test_a_bad_format_is_refused_when_it_is_prepared(prepare, form):
    with pytest.raises(RecordError, match="the date format"):
        prepare(form)
