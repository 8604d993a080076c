"""Layers that Caffe's forks added for object detectors."""
