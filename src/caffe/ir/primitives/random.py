"""Random numbers that are a function of a key and a position, and so need no generator.

This is the Squares generator (Widynski, 2020): four rounds of squaring a 64-bit integer and swapping its
halves. It needs only products, sums and shifts, which every backend has.
"""

from ...core.shapes import Shape
from ..graph import Value
from ..table import Primitive, primitive

DRAW_STRIDE = 1 << 40  # between the counters of one layer's draws
RANDOM_BITS = 24  # as many as a float holds


@primitive("uniform")
class UniformOp(Primitive):
    """Numbers in [0, 1). In integers that wrap at 64 bits, element i in row-major order is:

    y = (draw DRAW_STRIDE + i) key;  z = y + key
    x = swap(y^2 + y);  x = swap(x^2 + z);  x = swap(x^2 + y)
    the top RANDOM_BITS of x^2 + z, as a fraction
    """

    index_args = (0,)

    def shape(self, key: Value, shape: Shape, draw: int) -> Shape:
        return shape
