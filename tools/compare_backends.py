"""Run prototxts forward with seeded weights, and check that the backends agree.

python tools/compare_backends.py NET.prototxt...

"""

import sys

import numpy as np

import caffe
from caffe.conversion.checks import difference, sample_inputs
from caffe.layer_types import HostLayer

TOLERANCE = 1e-3  # of a blob's largest value
WEIGHTED = "Convolution", "Deconvolution", "InnerProduct", "Depthwise"


def seeded(path: str) -> caffe.Net:
    """Its weights keep every blob near 1, and it has run."""
    net, random = caffe.Net(path, caffe.TEST, engine="torch"), np.random.default_rng(0)
    shapes = {name: net.blobs[name].shape for name in net.inputs}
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


def worst_difference(path: str) -> tuple[float, str]:
    """Of the outputs and of what the host layers are given, for nets that run whole."""
    reference = seeded(path)
    hosts = [x for x in reference.wiring.layers if isinstance(x.layer, HostLayer) and x.bottoms]
    stop = hosts[0].number - 1 if hosts else len(reference.layers) - 1
    inputs = {name: reference.blobs[name].read().copy() for name in reference.inputs}
    found = []
    for engine in "torch", "onnx", "native":
        net = caffe.Net(path, caffe.TEST, engine=engine)
        net.share_with(reference)
        for name, values in inputs.items():
            net.blobs[name].write(values)
        net.forward()
        found.append({name: net.blobs[name].read().copy() for name in compared(net, stop)})
    return max(difference(name, x, other[name]) for other in found[1:] for name, x in found[0].items())


def compared(net: caffe.Net, stop: int) -> list[str]:
    """The outputs. If a host layer chose otherwise, they would differ, so then its bottoms too."""
    following = list(net.bottom_names.values())[stop + 1 : stop + 2]
    return [*net.outputs, *(name for names in following for name in names)]


def main() -> int:
    caffe.init_log(2)
    failed = False
    for path in sys.argv[1:]:
        try:
            share, text = worst_difference(path)
        except caffe.CaffeError as error:
            share, text = np.inf, str(error).splitlines()[0]
        failed |= share > TOLERANCE
        print("FAIL" if share > TOLERANCE else "ok  ", path, text, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
