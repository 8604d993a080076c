"""The shape of an input, from weights that were trained on it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache

from ..core.errors import LimitError, ShapeError
from ..core.shapes import Shape
from ..formats.blobs import StoredBlob
from ..formats.weights import StoredLayer
from ..layer_types.dense import InnerProduct
from .wiring import Wiring

SIDES = range(1, 1025)  # of the square pictures that are tried


class Sizing:
    """Searches for input shapes that fit the stored weights. An item is an input without its batch axis.

    `build` wires the net for an item's shape. That is cheap, since blobs take no memory until they are used.
    """

    def __init__(self, build: Callable[[Shape], Wiring], stored: list[StoredLayer]) -> None:
        self._build = build
        self._counts = {
            layer.name: layer.blobs[0].data.size
            for layer in stored
            if layer.blobs and isinstance(layer.blobs[0], StoredBlob)
        }

    def excess(self, item: Shape) -> int:
        """Below 0 if the item is too small for the stored weights, 0 if it fits, and above 0 if too large."""
        try:
            wired_layers = self._build(item).layers
        except ShapeError:
            return -1
        except LimitError:
            return 1
        for wired in wired_layers:
            if wired.layer.blobs and wired.name in self._counts:
                difference = wired.layer.blobs[0].count - self._counts[wired.name]
                if difference:
                    return difference
        return 0

    def fits(self, item: Shape) -> bool:
        return self.excess(item) == 0

    def vectors(self) -> Iterator[Shape]:
        """Yields the shape of the vector that fits, if the net starts with an InnerProduct."""
        try:
            first = next((wired for wired in self._build((1,)).layers if wired.layer.blobs), None)
        except ShapeError:
            return
        if first and isinstance(first.layer, InnerProduct) and first.name in self._counts:
            yield from filter(self.fits, [(self._counts[first.name] // first.layer.blobs[0].count,)])

    def squares(self, channels: int) -> Iterator[Shape]:
        """Yields the shape of the square picture that fits, if the weights limit its size.

        Strides let several sides fit, such as 25 to 28 for LeNet. People choose round numbers, so this takes
        the side that is divisible by the highest power of two.
        """

        @cache
        def excess(side: int) -> int:
            return self.excess((channels, side, side))

        if excess(SIDES[-1]) > 0:
            sides = SIDES[bisect_left(SIDES, 0, key=excess) : bisect_right(SIDES, 0, key=excess)]
            if sides and not excess(side := max(sides, key=lambda side: side & -side)):
                yield channels, side, side
