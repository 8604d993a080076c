"""Caffe's protobuf messages, with its forks' additions."""
