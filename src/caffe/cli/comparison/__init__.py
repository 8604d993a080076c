"""The parts of `caffe compare`."""
