"""Layers that Caffe's forks added for object detectors."""

from . import evaluate, feeding, loss, output, priors, proposal  # noqa: F401
