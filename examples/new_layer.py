"""Add a layer type, with a setting of its own and a learned parameter, and run a prototxt that uses it."""

import tempfile
from pathlib import Path

import numpy as np

import caffe
from caffe.proto.caffe_pb2 import FillerParameter


@caffe.register_layer("GeM")
class GeneralizedMean(caffe.MathLayer):
    """y = g mean(x^`power`)^(1 / `power`) over each map. The gain g is learned for each channel."""

    def __init__(self, spec):
        super().__init__(spec)
        self.power = self.custom_settings("gem_param").get("power", 3)

    def top_shapes(self, x):
        if len(x) != 4:
            raise caffe.ShapeError(f"it takes a bottom with 4 axes, but the shape is {x}")
        return [(*x[:2], 1, 1)]

    def param_shapes(self, x):
        return [(x[1],)]

    def param_fillers(self):
        return [FillerParameter(type="constant", value=1)]

    def compute(self, ops, bottoms, params):
        """Written once: every engine runs this, and backward and export follow from it."""
        (x,), (gain,) = bottoms, params
        mean = ops.mean(ops.pow(ops.maximum(x, 1e-6), self.power), (2, 3))
        return [ops.affine(ops.pow(mean, 1 / self.power), gain, None, 1)]


NET = """
layer { name: "x" type: "Input" top: "x" input_param { shape { dim: [1, 2, 2, 2] } } }
layer { name: "pool" type: "GeM" bottom: "x" top: "y" gem_param { power: 2 } }
"""

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "gem.prototxt")
    path.write_text(NET)
    net = caffe.Net(path, caffe.TEST)

maps = np.float32([[[[1, 1], [7, 7]], [[0, 0], [0, 4]]]])
print("Root mean square of each map:", net.forward(x=maps)["y"].ravel().round(3))  # [5. 2.]
