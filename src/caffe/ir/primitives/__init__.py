"""The table's entries, by family. `Ops` says what each of its own primitives computes."""

from . import (  # noqa: F401
    elementwise,
    indexing,
    markers,
    movement,
    normalization,
    pooling,
    products,
    random,
    reductions,
    resampling,
)
