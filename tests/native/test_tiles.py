"""The product's inner loop on its own, at every depth around a whole number of vectors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import rand

from caffe.backends.native.kernels.tiles import RegisterTile
from caffe.backends.native.kernels.winograd import multiply
from caffe.backends.native.schedule.arena import Address
from caffe.backends.native.session import shared_library

from .guards import GuardedArena
from .test_kernels import every_target


@pytest.mark.parametrize("rows", [1, 9])
@every_target
def test_a_product_adds_its_terms_in_order_and_reads_nothing_beyond_a_row(target, rows):
    width, arena = target.panel_vectors * target.lanes, GuardedArena(at_start=False)
    kernel = shared_library(target).get(multiply, RegisterTile.of(target, rows, width), "in order")
    for depth in range(1, 14):
        # Products with a power of two are exact, so only the order of the additions decides the rounding.
        x, w = rand(rows, depth), np.exp2(np.round(3 * rand(depth, width, seed=1)))
        y = arena.zeros(rows, width)

        kernel(
            count=rows,
            positions=1,
            source=arena.keep(x),
            row_stride=depth,
            position_stride=0,
            depth=depth,
            weights=arena.keep(w),
            result=Address.of(y),
            upcoming_step=width,
        ).run()

        assert_array_equal(y, np.cumsum(x[:, :, None] * w, axis=1, dtype=np.float32)[:, -1])
    assert arena.intact()
