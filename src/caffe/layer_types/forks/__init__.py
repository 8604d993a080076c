"""Layers that Caffe's forks added for classifiers, segmentation, video and text."""
