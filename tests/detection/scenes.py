"""Random boxes, and nets of one detection layer."""

import numpy as np
from prototxt import inp, layer


def random_boxes(random, count):
    """Some cross the image's border."""
    centres, sizes = random.uniform(0.1, 0.9, (count, 2)), random.uniform(0.15, 0.5, (count, 2))
    return np.hstack([centres - sizes / 2, centres + sizes / 2]).astype(np.float32)


def prior_blob(boxes, variances=(0.1, 0.15, 0.2, 0.25)):
    return np.float32([boxes, np.broadcast_to(variances, np.shape(boxes))]).reshape(1, 2, -1)


def fields(settings):
    return " ".join(f"{name}: {value}" for name, value in settings.items())


def fed(build_net, kind, body, tops="y", header="", **bottoms):
    """A net of one layer, whose bottoms hold these values."""
    inputs = "".join(inp(name, *np.shape(values)) for name, values in bottoms.items())
    net = build_net(header + inputs + layer("l", kind, " ".join(bottoms), tops, body))
    for name, values in bottoms.items():
        net.blobs[name].data[...] = values
    return net
