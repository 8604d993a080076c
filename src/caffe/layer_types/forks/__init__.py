"""Layer types from Caffe's forks, apart from those that work on boxes, which are in `detection`."""
