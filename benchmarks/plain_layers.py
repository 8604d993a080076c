"""A net's layers in plain terms, from which the peers' models are built without our own rewrites."""

from dataclasses import dataclass, field

import numpy as np

import caffe


@dataclass
class PlainLayer:
    kind: str
    inputs: list[str]
    output: str  # a new name, even in place
    shape: tuple[int, ...]
    params: list[np.ndarray]
    settings: dict = field(default_factory=dict)


def plain_layers(net: caffe.Net, output: str) -> list[PlainLayer]:
    """The last one gives the output. A Scale becomes the last two params of the BatchNorm before it."""
    found: list[PlainLayer] = []
    latest = {name: name for name in net.inputs}
    last = max(index for index, layer in enumerate(net.layers) if output in layer.spec.top)
    for index, layer in enumerate(net.layers[: last + 1]):
        spec, bottoms = layer.spec, [net._blob_names[blob] for blob in net._bottom_ids(index)]
        inputs = [latest[name] for name in bottoms]
        if layer.type == "Split":
            latest.update(dict.fromkeys(spec.top, inputs[0]))
        elif (
            layer.type == "Scale" and found and (found[-1].kind, [found[-1].output]) == ("BatchNorm", inputs)
        ):
            latest[spec.top[0]] = inputs[0]
            found[-1].params[2 : 2 + len(layer.blobs)] = [blob.read() for blob in layer.blobs]
        elif layer.type != "Input":
            top = net._blob_names[net._top_ids(index)[0]]
            latest[top] = f"y{index}"
            params = [blob.read() for blob in layer.blobs]
            if layer.type == "BatchNorm":  # mean, variance, scale and bias
                params = [params[0] / params[2], params[1] / params[2], params[0] * 0 + 1, params[0] * 0]
            settings = settings_of(layer, net.blobs[bottoms[0]].shape)
            found.append(PlainLayer(layer.type, inputs, latest[top], net.blobs[top].shape, params, settings))
    return found


def settings_of(layer, bottom: tuple[int, ...]) -> dict:
    spec = layer.spec
    match layer.type:
        case "Convolution":
            return window_of(spec.convolution_param) | {"groups": spec.convolution_param.group}
        case "Pooling":
            settings = spec.pooling_param
            whole = {"kernel": bottom[2:]} if settings.global_pooling else {}
            return window_of(settings) | whole | {"max": settings.pool == settings.MAX}
        case "LRN":
            lrn = spec.lrn_param
            return {"size": lrn.local_size, "alpha": lrn.alpha, "beta": lrn.beta, "k": lrn.k}
        case "BatchNorm":
            return {"eps": spec.batch_norm_param.eps}
        case "Dropout":
            return {"ratio": spec.dropout_param.dropout_ratio}
    return {}


def window_of(settings) -> dict:
    def pair(name: str, short: str, default: int) -> tuple[int, int]:
        if settings.HasField(f"{short}_h") or settings.HasField(f"{short}_w"):
            return getattr(settings, f"{short}_h"), getattr(settings, f"{short}_w")
        values = np.ravel(getattr(settings, name)).tolist() or [default]
        return values[0], values[-1]

    return {
        "kernel": pair("kernel_size", "kernel", 1),
        "stride": pair("stride", "stride", 1),
        "pad": pair("pad", "pad", 0),
    }
