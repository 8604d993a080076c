"""The peers' conversion: one standard operator for each layer. A wrong one fails the check of outputs."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import caffe

from .plain_layers import PlainLayer, plain_layers

SAME_NAME = {"ReLU": "Relu", "Eltwise": "Add", "Dropout": "Identity", "Sigmoid": "Sigmoid"}


def operator(layer: PlainLayer) -> tuple[str, list[np.ndarray], dict]:
    """Its type, its constant inputs and its attributes."""
    settings, params = layer.settings, layer.params
    if "kernel" in settings:
        window = {
            "kernel_shape": settings["kernel"],
            "strides": settings["stride"],
            "pads": settings["pad"] * 2,
        }
    match layer.kind:
        case "Convolution":
            return "Conv", params, window | {"group": settings["groups"]}
        case "Pooling" if layer.shape[2:] == (1, 1) and not settings["max"]:
            return "GlobalAveragePool", [], {}
        case "Pooling":
            window["ceil_mode"] = int(max(settings["stride"]) > 1)
            return (
                ("MaxPool", [], window)
                if settings["max"]
                else ("AveragePool", [], window | {"count_include_pad": int(any(settings["pad"]))})
            )
        case "InnerProduct":
            return "Gemm", params, {"transB": 1}
        case "LRN":
            return "LRN", [], {name.replace("k", "bias"): value for name, value in settings.items()}
        case "BatchNorm":
            return "BatchNormalization", params[2:] + params[:2], {"epsilon": settings["eps"]}
        case "PReLU":
            return "PRelu", [params[0].reshape(-1, *[1] * (len(layer.shape) - 2))], {}
        case "Concat" | "Softmax":
            return layer.kind, [], {"axis": 1}
        case "Flatten" | "Reshape":
            return "Reshape", [np.int64(layer.shape)], {}
    return SAME_NAME.get(layer.kind, layer.kind), params, {}


def write(net: caffe.Net, output: str, path: Path) -> None:
    nodes, constants = [], []
    for layer in plain_layers(net, output):
        kind, arrays, attributes = operator(layer)
        names = [f"{layer.output}_{index}" for index in range(len(arrays))]
        constants += map(numpy_helper.from_array, arrays, names)
        if kind == "Gemm":
            nodes.append(helper.make_node("Flatten", layer.inputs, [f"{layer.output}_flat"]))
            layer.inputs = nodes[-1].output
        nodes.append(helper.make_node(kind, [*layer.inputs, *names], [layer.output], **attributes))
    inputs = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, net.blobs[name].shape)
        for name in net.inputs
    ]
    outputs = [helper.make_tensor_value_info(layer.output, onnx.TensorProto.FLOAT, layer.shape)]
    graph = helper.make_graph(nodes, "plain", inputs, outputs, constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
