"""How a hole's value becomes text. A value that does not fit raises `RecordError`: it is never cut or rounded."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from msgspec import Struct

from clinker.diagnostics import RecordError, shown
from clinker.formats.writing import MISFIT
from clinker.values import Type, int_text, to_text

Speller = Callable[[Any], str]
_MOST_DIGITS = 1000


class HoleForm(Struct, frozen=True):
    """What follows a hole's colon."""

    width: int = 0
    # `<`, `>`, or "" for text on the left and numbers on the right.
    align: str = ""
    zeros: bool = False
    is_signed: bool = False
    places: int | None = None
    # Whether the decimal mark is left out.
    is_implied: bool = False


def misfit(message: str, hint: str = "") -> RecordError:
    return RecordError(message, code="E420", category=MISFIT, hint=hint)


def refuse_lost_terms(*terms: object) -> None:
    """For the terms of a sum that is null."""
    if (kept := next((term for term in terms if term is not None), None)) is not None:
        hint = 'give what may be null a default, as in `(x ?? 0)` or `(x ?? "")`'
        raise misfit(f"one side of a `+` or `-` is null, so {shown(to_text(kept))} would be lost", hint)


class Spelling:
    """Subclasses say what is special in their format's text, and what to do about it."""

    # The inside of a pattern's `[]` for the ASCII that may stand as it is, and the characters that are taken from that.
    plain, delimiters = " -~", ""
    decimal_mark, booleans = ".", ("N", "Y")
    # Whether 10.50 is written 10.5.
    drops_zeros = False
    # Whether every hole is filled out to its width.
    is_fixed = False

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    @property
    def special(self) -> str:
        """A pattern for a character that needs `escaped`."""
        plain = set(re.findall(f"[{self.plain}]", "".join(map(chr, range(128))))) - set(self.delimiters)
        return f"[^{re.escape(''.join(sorted(plain)))}]"

    def escaped(self, text: str) -> str:
        self.refuse_any(text, "[\x00-\x1f\x7f-\x9f]", "which cannot be written here")
        return self.encodable(text)

    def refuse_any(self, text: str, pattern: str, why: str, hint: str = "replace it in a transform") -> None:
        if found := re.search(pattern, text):
            raise misfit(f"{shown(text)} holds {shown(found[0])}, {why}", hint)

    def can_encode(self, text: str) -> bool:
        """Some codecs substitute without an error: Shift JIS writes an overline as `~`."""
        return text.encode(self.encoding, "ignore").decode(self.encoding, "ignore") == text

    def encodable(self, text: str) -> str:
        if not self.can_encode(text):
            odd = next((character for character in text if not self.can_encode(character)), text)
            message = f"{shown(text)} holds {shown(odd)}, which {self.encoding} does not have"
            raise misfit(message, "replace it in a transform")
        return text

    def size_of(self, text: str) -> int:
        return len(text)

    def date_text(self, day: date) -> str:
        return day.isoformat().replace("-", "")

    def moment_text(self, moment: datetime) -> str:
        return f"{self.date_text(moment.date())}{moment:%H%M%S}"

    def trimmed(self, segment: str) -> str:
        return segment


def speller(spelling: Spelling, form: HoleForm, kinds: int) -> Speller:
    """The function for one hole, whose values are of some `Type`. Null is empty."""
    text, number = _text_speller(spelling, form), _number_speller(spelling, form)
    if Type(kinds).present == Type.STRING:
        return text
    if Type(kinds).present in Type.INT | Type.DECIMAL:
        return number
    spellers: dict[type, Speller] = {
        int: number,
        Decimal: number,
        bool: lambda flag: text(spelling.booleans[flag]),
        date: lru_cache(4096)(lambda day: text(spelling.date_text(day))),
        datetime: lambda moment: text(spelling.moment_text(moment)),
    }

    def other(value: Any) -> str:
        if isinstance(value, float):
            return number(Decimal(repr(float(value))))
        if isinstance(value, list | dict):
            raise misfit("an array or a map cannot fill a hole", "join its items into a string")
        return text(value)

    return spellers[date] if kinds == Type.DATE.value else lambda value: spellers.get(type(value), other)(value)


def _text_speller(spelling: Spelling, form: HoleForm) -> Speller:
    find_special, width = re.compile(spelling.special).search, form.width
    fill = "0" if form.zeros else " "
    pads, pads_left = (
        spelling.is_fixed or form.zeros or bool(form.align),
        form.align == ">" or (form.zeros and not form.align),
    )

    def free(value: str | None) -> str:
        return (spelling.escaped(value) if find_special(value) else value) if value else ""

    def sized(value: str | None) -> str:
        if not value:
            return " " * width * spelling.is_fixed
        if form.places is not None:
            raise misfit(f"{shown(value)} is not a number, so it has no decimal places")
        text, size = (spelling.escaped(value), spelling.size_of(value)) if find_special(value) else (value, len(value))
        if size > width:
            raise misfit(
                f"{shown(value)} has {size} characters, and there is room for {width}",
                "shorten it yourself, if that is right",
            )
        padding = fill * (width - size) * pads
        return padding + text if pads_left else text + padding

    return sized if width or form.places is not None else free


def _number_speller(spelling: Spelling, form: HoleForm) -> Speller:
    mark, drops_zeros, places = spelling.decimal_mark, spelling.drops_zeros, form.places
    # A sign or a mark may be one of a partner's delimiters.
    is_usual = mark == "." and not set("-.") & set(spelling.delimiters)

    def digits_of(value: int | Decimal) -> str:
        if type(value) is int:
            return int_text(value)
        assert isinstance(value, Decimal)
        if not value.is_finite() or abs(value.adjusted()) > _MOST_DIGITS:
            raise misfit(f"{shown(value)} cannot be written as a number")
        return f"{value:f}" if value else f"{abs(value):f}"

    def general(value: int | Decimal | None) -> str:
        if value is None:
            return " " * form.width * spelling.is_fixed
        whole, _, fraction = digits_of(value).partition(".")
        if places is not None or drops_zeros:
            fraction = fraction.rstrip("0")
        if places is not None:
            if len(fraction) > places:
                raise misfit(
                    f"{shown(value)} has more than {places} decimal places",
                    f"write `.round({places})`, if that is right",
                )
            fraction = fraction.ljust(places, "0")
        sign, whole = "-" * (whole[0] == "-"), whole.lstrip("-")
        text = ((whole + fraction).lstrip("0") or "0") if form.is_implied else whole + mark * bool(fraction) + fraction
        text = _fitted(spelling, form, value, sign, text) if form.width else sign + text
        return text if is_usual else spelling.escaped(text)

    def plain(value: int | Decimal | None) -> str:
        text = str(value)
        if "E" in text or not "0" <= text[0] <= "9":
            return general(value)
        return text.rstrip("0").rstrip(".") if drops_zeros and text[-1] == "0" and "." in text else text

    def placed(value: int | Decimal | None) -> str:
        text = str(value)
        if text[point : point + 1 or None] != "." or "E" in text or not "1" <= text[0] <= "9":
            return general(value)
        return text.replace(".", "") if form.is_implied else text

    point = -1 - (places or 0)
    return general if form.width or not is_usual or places == 0 else placed if places else plain


def _fitted(spelling: Spelling, form: HoleForm, value: int | Decimal, sign: str, digits: str) -> str:
    """Where values are delimited, a number's sign and mark do not count towards its length."""
    if sign and spelling.is_fixed and not form.is_signed:
        raise misfit(f"{shown(value)} is negative", f"if the field takes a sign, write `:-{form.width}`")
    room = form.width - (len(sign + digits) if spelling.is_fixed else sum(map(str.isdigit, digits)))
    if room < 0:
        raise misfit(f"{shown(value)} does not fit in {form.width} characters")
    if form.align and not form.zeros:
        return " " * room + sign + digits if form.align == ">" else sign + digits + " " * room
    return sign + "0" * room * (spelling.is_fixed or form.zeros) + digits
