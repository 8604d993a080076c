"""The parts of `caffe compare`. A *side* is one of the two things that it compares."""
