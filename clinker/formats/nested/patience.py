"""When a reader should try to make a new template for its records."""


class Patience:
    """It grows with each try, so that records of no one shape cost little more than they would without templates."""

    def __init__(self, first: int, most: int) -> None:
        self._missed, self._limit, self._most = 0, first, most

    def is_spent(self, missed: int) -> bool:
        """Count what had to be read without a template."""
        self._missed += missed
        return self._missed >= self._limit

    def renew(self) -> None:
        self._missed, self._limit = 0, min(2 * self._missed, self._most)
