"""Layer types from Caffe's forks, apart from the box coders and losses of `detection`."""

from . import rearranging, unit_length  # noqa: F401
