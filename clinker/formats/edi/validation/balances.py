"""The level `balance`: totals, counts and check digits. These need no guide."""

import re
from decimal import ROUND_HALF_UP, Decimal

from clinker.diagnostics import shown
from clinker.formats.edi.envelopes import same_control
from clinker.formats.edi.loops.model import Position
from clinker.formats.edi.loops.syntax import Segment
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.watching import Spot, WatchedWalk, Watcher

_NUMBER = re.compile(r"-?(?:[0-9]{1,18}\.?[0-9]{0,18}|\.[0-9]{1,18})").fullmatch
_ZERO = Decimal(0)
# How many units a price is for, by its code in IT105 or PO105.
_PRICE_BASES = {"PN": 10, "PD": 12, "HP": 100, "HF": 100, "TP": 1000, "TF": 1000}
# What the prefix 80840 adds to an NPI's Luhn sum.
_NPI_PREFIX = 24


class _Total:
    """An amount that a segment states, and the sum so far of what it should equal."""

    def __init__(self, owner: "_Adder", segment: Segment, at: int, start: Decimal = _ZERO) -> None:
        self.owner, self.segment, self.at, self.sum = owner, segment, at, start
        self.spot: Spot = owner.host.spot(segment[0])
        self.stated = owner.amount(segment, at)

    def check(self, what: str) -> None:
        if self.stated != self.sum and not (self.stated + self.sum).is_nan():
            self.owner.flag("total", self.segment, self.at, f"but {what} {shown(self.sum)}", self.spot)


class _Adder(Watcher):
    def part(self, segment: Segment, at: int, component: int) -> str:
        return self.host.syntax.part(element_at(segment, at), Position(at, component))

    def amount(self, segment: Segment, at: int, component: int = 0) -> Decimal:
        """One that is not a number is reported, and is NaN so that no sum of it is reported too."""
        text = self.part(segment, at, component).replace(",", "." if component else ",")
        if _NUMBER(text):
            return Decimal(text)
        if text:
            self.flag("total", segment, at, "which cannot be added up, since it is not a number")
        return Decimal("NaN") if text else _ZERO

    def amounts(self, segment: Segment, first: int, step: int) -> Decimal:
        return sum((self.amount(segment, at) for at in range(first, len(segment), step)), _ZERO)


class ClaimCharges(_Adder):
    """An 837's claim against its lines."""

    _CHARGES = {"SV1": 2, "SV2": 3, "SV3": 2}
    tags = frozenset({"CLM", *_CHARGES})
    claim: _Total | None = None

    def see(self, segment: Segment) -> None:
        if segment[0] == "CLM":
            self.end()
            self.claim = _Total(self, segment, 2)
        elif self.claim:
            self.claim.sum += self.amount(segment, self._CHARGES[segment[0]])

    def end(self) -> None:
        if self.claim:
            self.claim.check("the charges of its lines add up to")


class Remittance(_Adder):
    """An 835's services, claims and payment."""

    tags = frozenset({"BPR", "CLP", "SVC", "CAS", "PLB"})
    payment: _Total | None = None
    claim: _Total | None = None
    service: _Total | None = None

    def see(self, segment: Segment) -> None:
        match segment[0]:
            case "BPR":
                self.payment = _Total(self, segment, 2)
            case "CLP":
                self._end_claim()
                self.claim = _Total(self, segment, 4, self.amount(segment, 3))
                self._pay(self.claim.stated)
            case "SVC":
                self._end_service()
                self.service = _Total(self, segment, 3, self.amount(segment, 2))
            case "CAS":
                adjusted = self.amounts(segment, 3, 3)
                for total in filter(None, (self.claim, self.service)):
                    total.sum -= adjusted
            case "PLB":
                self._pay(-self.amounts(segment, 4, 2))

    def _pay(self, amount: Decimal) -> None:
        if self.payment:
            self.payment.sum += amount

    def _end_service(self) -> None:
        if self.service:
            self.service.check("the service's charge less its adjustments is")
        self.service = None

    def _end_claim(self) -> None:
        self._end_service()
        if self.claim:
            self.claim.check("the claim's charge less all its adjustments is")

    def end(self) -> None:
        self._end_claim()
        if self.payment:
            self.payment.check("the claims' payments less the provider's adjustments are")


def _in_cents(amount: Decimal) -> Decimal:
    return (amount * 100).to_integral_value(ROUND_HALF_UP)


class LineTotals(_Adder):
    """An 810's or 850's amount, line count and hash total. Senders round each line, or only the sum."""

    tags = frozenset({"IT1", "PO1", "SAC", "TXI", "TDS", "CTT", "AMT"})

    def __init__(self, host: WatchedWalk) -> None:
        super().__init__(host)
        self.lines = self.hash = 0
        self.exact = self.rounded = self.charges = _ZERO
        # By whether they stand in the summary, where they repeat those of the lines.
        self.taxes: dict[bool, Decimal] = {}
        self.is_summary = False
        self.total: _Total | None = None

    def see(self, segment: Segment) -> None:
        match segment:
            case ["IT1" | "PO1", *_]:
                amount = self.amount(segment, 2) * self.amount(segment, 4) / _PRICE_BASES.get(element_at(segment, 5), 1)
                self.lines, self.exact, self.rounded = (
                    self.lines + 1,
                    self.exact + amount,
                    self.rounded + _in_cents(amount),
                )
                self.hash += int(re.sub("[^0-9]", "", element_at(segment, 2))[-10:] or 0)
            case ["SAC", "A" | "C" as kind, *_]:
                self.charges += abs(self.amount(segment, 5)) * (1 if kind == "C" else -1)
            case ["TXI", *_]:
                self.taxes[self.is_summary] = self.taxes.get(self.is_summary, _ZERO) + self.amount(segment, 2)
            case ["TDS", *_]:
                self.total, self.is_summary = _Total(self, segment, 1), True
            case ["AMT", "TT", *_] if self.is_summary and not self.total:
                self.total = _Total(self, segment, 2)
            case ["CTT", *_]:
                self._count(segment)

    def _count(self, segment: Segment) -> None:
        self.is_summary = True
        if not same_control(element_at(segment, 1), str(self.lines)):
            self.flag("total", segment, 1, f"but there are {self.lines} lines")
        stated, right = element_at(segment, 2), str(self.hash)[-10:]
        if stated and not same_control(re.sub("[-.]", "", stated), right):
            self.flag("total", segment, 2, f"but the hash total of the quantities is {shown(right)}")

    def end(self) -> None:
        if total := self.total:
            is_order, taxes = total.segment[0] == "AMT", self.taxes.get(True, self.taxes.get(False, _ZERO))
            extras = [self.charges + _in_cents(taxes), *[_ZERO] * is_order]
            cents = [lines + extra for extra in extras for lines in (_in_cents(self.exact), self.rounded)]
            sums = [each.scaleb(-2) for each in cents] if is_order else cents
            total.sum = total.stated if total.stated in sums else sums[0]
            total.check(f"the lines, charges, allowances and taxes add up{'' if is_order else ', in cents,'} to")


class InvoiceTotals(_Adder):
    """An INVOIC's line count, and its total of the lines' amounts."""

    tags = frozenset({"LIN", "MOA", "UNS", "CNT"})
    lines = priced = 0
    is_summary = False
    sum = _ZERO

    def see(self, segment: Segment) -> None:
        match segment[0], self.part(segment, 1, 1):
            case "LIN", _:
                self.lines += 1
            case "UNS", "S":
                self.is_summary = True
            case "MOA", "203" if self.priced < self.lines and not self.is_summary:
                self.sum, self.priced = self.sum + self.amount(segment, 1, 2), self.lines
            case "MOA", "79" if self.is_summary and self.priced:
                if (stated := self.amount(segment, 1, 2)) != self.sum and not (stated + self.sum).is_nan():
                    self.flag("total", segment, 1, f"but the lines' amounts add up to {shown(self.sum)}")
            case "CNT", "2" if not same_control(self.part(segment, 1, 2), str(self.lines)):
                self.flag("total", segment, 1, f"but there are {self.lines} lines")


class ProviderNumbers(Watcher):
    """The check digit of each National Provider Identifier."""

    _QUALIFIERS = {"NM1": 8, "N1": 3}
    tags = frozenset(_QUALIFIERS)

    def see(self, segment: Segment) -> None:
        at = self._QUALIFIERS[segment[0]]
        if element_at(segment, at) == "XX" and (number := element_at(segment, at + 1)) and not _is_npi(number):
            self.flag(
                "check_digit", segment, at + 1, "which is no NPI: one has ten digits, and the last checks the rest"
            )


def _is_npi(text: str) -> bool:
    if not re.fullmatch("[0-9]{10}", text):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in text[::2])
    return (_NPI_PREFIX + doubled + sum(map(int, text[1::2]))) % 10 == 0


# By standard and type of message.
BALANCES: dict[tuple[str, str], list[type[Watcher]]] = {
    **{("x12", kind): [ProviderNumbers] for kind in ("270", "271", "276", "277", "278", "834")},
    ("x12", "837"): [ClaimCharges, ProviderNumbers],
    ("x12", "835"): [Remittance, ProviderNumbers],
    ("x12", "810"): [LineTotals],
    ("x12", "850"): [LineTotals],
    ("edifact", "INVOIC"): [InvoiceTotals],
}
