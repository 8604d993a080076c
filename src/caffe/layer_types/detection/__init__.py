"""Layers that Caffe's forks added for object detectors."""

from . import evaluate, loss, output, priors, proposal  # noqa: F401
