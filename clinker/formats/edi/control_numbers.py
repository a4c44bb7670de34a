"""Keeping the control numbers inside one envelope distinct."""

_PAGE = 1024
_MOST_DIGITS = 32


class ControlNumbers:
    """The numbers used so far. They mostly come in runs, so each is one bit, and a million sets cost little."""

    def __init__(self) -> None:
        self._pages: dict[int, int] = {}
        self._names: set[str] = set()
        # Every positive number below this is used.
        self._lowest = 1

    def add(self, control: str) -> bool:
        """Note a control number. False if it was already used."""
        control = control.strip()
        if control.isdecimal() and len(control) <= _MOST_DIGITS:
            return self._add_number(int(control))
        is_new = control not in self._names
        self._names.add(control)
        return is_new

    def _add_number(self, number: int) -> bool:
        page, bit = divmod(number, _PAGE)
        bits = self._pages.get(page, 0)
        self._pages[page] = bits | 1 << bit
        return not bits >> bit & 1

    def distinct(self, control: str) -> str:
        """Use `control`, or if that would repeat, the smallest unused positive number, at the same width."""
        if self.add(control):
            return control
        while not self._add_number(self._lowest):
            self._lowest += 1
        return str(self._lowest).zfill(len(control))
