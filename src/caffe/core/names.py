"""Names that must all differ."""

from collections.abc import Sequence


class Names:
    """Hands out unique names. A name that is taken gets a number, as in "conv_1"."""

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
        """Claims several names. A repeated one never gets a numbered name that is wished for later."""
        first = {wish: self.claim(wish) for wish in dict.fromkeys(wishes) if wish not in self._counts}
        return [first.pop(wish, "") or self.claim(wish) for wish in wishes]
