"""Layers that Caffe's forks added for object detectors."""

from . import cascade, evaluate, feeding, loss, output, priors, proposal, refined, text_boxes, yolo, yolo_loss  # noqa: F401
