"""Run prototxts forward with seeded weights, and check that the backends agree.

python tools/compare_backends.py NET.prototxt...

Rounding may tip a close choice, as of an ArgMax. So if the outputs differ, each layer is compared on its own.
"""

import sys

import numpy as np

import caffe
from caffe.conversion.checks import difference, sample_inputs

TOLERANCE = 1e-3  # of a blob's largest value
WEIGHTED = "Convolution", "Deconvolution", "InnerProduct", "Depthwise"


def seeded(path: str) -> caffe.Net:
    """Its weights keep every blob near 1, and it has run."""
    net, random = caffe.Net(path, caffe.TEST, engine="torch"), np.random.default_rng(0)
    shapes = {name: net.blobs[name].shape for name in net.inputs}
    shapes |= {
        name: (1, 5) for name in shapes if name == "rois" and shapes[name][1] != 5
    }  # a script sizes it
    shapes = {name: (1, *x[1:]) if len(shapes) == 1 and len(x) == 4 else x for name, x in shapes.items()}
    for name, values in sample_inputs(net, shapes).items():
        net.blobs[name].write(values)
    try:
        net.reshape()
    except caffe.ShapeError:  # its batch size is built in
        net = caffe.Net(path, caffe.TEST, engine="torch")
        for name, values in sample_inputs(net, {x: net.blobs[x].shape for x in net.inputs}).items():
            net.blobs[name].write(values)
    for wired in net.wiring.layers:
        blobs, is_product = wired.layer.blobs, any(kind in wired.layer.type for kind in WEIGHTED)
        for blob in blobs:
            is_filter = is_product or sum(size > 1 for size in blob.shape) > 1
            blob.write(random.random(blob.shape, np.float32) + (-0.5 if is_filter else 0.5))
        net.runner.forward(wired.number, wired.number)
        if is_product and (spread := np.sqrt(np.mean(np.square(wired.tops[0].read(), dtype=float)))):
            for blob in blobs:
                blob.data[...] /= spread
            net.runner.forward(wired.number, wired.number)
    return net


def worst_difference(path: str, by_layer: bool) -> tuple[float, str]:
    """Of the outputs. `by_layer`, of every top instead, with all the backends given the same bottoms."""
    reference = seeded(path)
    nets = [caffe.Net(path, caffe.TEST, engine=engine) for engine in ("torch", "onnx", "native")]
    for net in nets:
        net.share_with(reference)
        for name in net.inputs:
            net.blobs[name].write(reference.blobs[name].read())
    if not by_layer:
        first, *others = (net.forward() for net in nets)
        return max(difference(name, x, other[name]) for other in others for name, x in first.items())
    found = []
    for first, *others in zip(*(net.wiring.layers for net in nets), strict=True):
        for net in nets:
            net.runner.forward(first.number, first.number)
        for other in others:
            for wanted, top in zip(first.tops, other.tops, strict=True):
                found.append(difference(first.name, wanted.read(), top.read()))
                top.write(wanted.read())
    return max(found)


def main() -> int:
    caffe.init_log(2)
    failed = False
    for path in sys.argv[1:]:
        try:
            share, text = worst_difference(path, by_layer=False)
            if share > TOLERANCE:
                share, text = worst_difference(path, by_layer=True)
                text += " (layer by layer)"
        except caffe.CaffeError as error:
            share, text = np.inf, str(error).splitlines()[0]
        failed |= share > TOLERANCE
        print("FAIL" if share > TOLERANCE else "ok  ", path, text, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
