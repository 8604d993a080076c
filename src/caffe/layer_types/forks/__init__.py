"""Layer types from Caffe's forks, apart from those that work on boxes, which are in `detection`."""

from . import (  # noqa: F401
    batch_statistics,
    flow,
    pointwise,
    rearranging,
    regions,
    resampling,
    sequences,
    sliding,
    smooth_l1,
    unit_length,
)
