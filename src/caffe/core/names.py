"""Names that must all differ."""

from collections.abc import Sequence


class Names:
    """Gives each name out once. A later wish for it gets a number."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {"": 1}

    def claim(self, wish: str) -> str:
        name = wish
        while name in self._counts:
            name = f"{wish}_{self._counts[wish]}"
            self._counts[wish] += 1
        self._counts[name] = 1
        return name

    def claim_all(self, wishes: Sequence[str]) -> list[str]:
        """A name that has to change takes none that comes later."""
        first = {wish: self.claim(wish) for wish in dict.fromkeys(wishes) if wish not in self._counts}
        return [first.pop(wish, "") or self.claim(wish) for wish in wishes]
