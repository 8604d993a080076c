"""Layers that Caffe's forks added for object detectors."""

from . import output, priors, proposal  # noqa: F401
