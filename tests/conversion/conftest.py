import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from caffe.formats import prototxt

with open(Path(__file__).parents[1] / "cases" / "schema" / "stock_fields.tsv", newline="") as stream:
    FIELDS = {(row[0], row[1]) for row in csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)}
AFTER_RELEASE_1 = "round_mode", "swish_param", "clip_param"
TYPES = (
    "AbsVal ArgMax BNLL BatchNorm Bias Concat Convolution Crop Deconvolution ELU Eltwise Embed Exp Flatten "
    "InnerProduct Input LRN LSTM Log PReLU Parameter Pooling Power ReLU Reduction Reshape Scale Sigmoid "
    "Silence Slice Softmax TanH Threshold Tile"
)
IN_REAL_CAFFE = """
import sys, numpy as np, caffe
for stem in sys.argv[1:]:
    net = caffe.Net(stem + ".prototxt", caffe.TEST, weights=stem + ".caffemodel")
    for name, values in np.load(stem + ".in.npz").items():
        net.blobs[name].data[...] = values
    np.savez(stem + ".out.npz", **net.forward())
"""


def foreign(message):
    for field, value in message.ListFields():
        if (message.DESCRIPTOR.name, field.name) not in FIELDS or field.name in AFTER_RELEASE_1:
            yield field.name
        elif field.message_type:
            for part in value if hasattr(value, "append") else [value]:
                yield from foreign(part)


@pytest.fixture
def beyond_caffe_1():
    """Gives the types and fields of a net, or of its prototxt, that release 1.0 lacks."""

    def find(net):
        layers = (prototxt.read_net(net) if isinstance(net, str) else net.spec).layer
        return {x for spec in layers for x in (foreign(spec) if spec.type in TYPES.split() else [spec.type])}

    return find


@pytest.fixture
def real_caffe():
    """real_caffe({stem: inputs}) runs those pairs, and gives each one's outputs."""
    if not (reference := os.environ.get("RECAFFE_REFERENCE")):
        pytest.skip("$RECAFFE_REFERENCE does not name an install of the real Caffe")

    def run(pairs):
        for stem, inputs in pairs.items():
            np.savez(f"{stem}.in.npz", **inputs)
        words = [Path(reference, "bin", "python"), "-E", "-c", IN_REAL_CAFFE, *pairs]
        done = subprocess.run(
            words, capture_output=True, text=True, env=os.environ | {"GLOG_minloglevel": "2"}
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return {stem: dict(np.load(f"{stem}.out.npz")) for stem in pairs}

    return run
