"""The parts of `caffe predict`."""
