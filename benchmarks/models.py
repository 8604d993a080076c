"""The files that contenders are given: weights, inputs, the expected output, and conversions."""

import json
import subprocess
from functools import cached_property
from pathlib import Path

import numpy as np

import caffe
from caffe.analysis.flops import count_flops
from caffe.formats import prototxt
from caffe.proto.caffe_pb2 import NetParameter

from . import nets, plain_onnx

WEIGHTED = "Convolution", "Deconvolution", "InnerProduct"


class Model:
    """One of our own nets, or a folder with a deploy.prototxt.

    The folder may hold weights.caffemodel, and a model.json whose `inputs` give each a `shape` and `values`.
    """

    def __init__(self, name: str, source: Path | None, work: Path) -> None:
        self.name, self.source, self.folder = name, source, work / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.prototxt = (source or self.folder) / "deploy.prototxt"
        if not source:
            prototxt.write(nets.net_named(name), self.prototxt)

    def _given(self, name: str) -> Path | None:
        return self.source / name if self.source and (self.source / name).exists() else None

    @property
    def spec(self) -> NetParameter:
        return prototxt.read_net(self.prototxt)

    def inputs(self, batch: int) -> dict[str, np.ndarray]:
        net, notes = caffe.Net(self.prototxt, caffe.TEST), self._given("model.json")
        recipes = json.loads(notes.read_text())["inputs"] if notes else {}
        inputs = {}
        for name in net.inputs:
            recipe = recipes.get(name, {})
            shape = recipe.get("shape", net.blobs[name].shape)
            shape = (batch, *shape[1:]) if len(net.inputs) == 1 else shape
            values = recipe.get("values") or np.random.RandomState(0).uniform(0, 1, shape)
            inputs[name] = np.resize(values, shape).astype(np.float32)
        return inputs

    def _net(self, inputs: dict[str, np.ndarray], **options) -> caffe.Net:
        net = caffe.Net(self.prototxt, caffe.TEST, **options)
        for name, values in inputs.items():
            net.blobs[name].write(values)
        net.reshape()
        return net

    @cached_property
    def weights(self) -> Path:
        path = self._given("weights.caffemodel") or self.folder / "weights.caffemodel"
        if not path.exists():
            net = self._net(self.inputs(1), engine="torch")
            seed_weights(net)
            net.save(path, expand_shared=True)
        return path

    @property
    def flops(self) -> int:
        return sum(map(count_flops, self._net(self.inputs(1)).wiring.layers))

    def job(self, batch: int = 1, converted_by: str | None = None) -> dict:
        """`converted_by` is the Python that converts it for ncnn and MNN. It also adds an ONNX file."""
        inputs = self.inputs(batch)
        net = self._net(inputs, weights=self.weights, engine="onnx")
        last = next(layer for layer in net._layer_names[::-1] if set(net.top_names[layer]) & set(net.outputs))
        job = {
            "name": self.name,
            "prototxt": self.prototxt,
            "weights": self.weights,
            "output": net.top_names[last][-1],
            "detects": net.layer_dict[last].type == "DetectionOutput",
            "inputs": self.folder / f"inputs{batch}.npz",
            "expected": self.folder / f"expected{batch}.npy",
            "onnx": self.folder / f"plain{batch}.onnx",
            "ncnn": self.folder / f"plain{batch}.ncnn",
            "mnn": self.folder / f"plain{batch}.mnn",
        }
        if not job["expected"].exists():
            np.savez(job["inputs"], **inputs)
            np.save(job["expected"], net.forward()[job["output"]])
        if converted_by and not job["onnx"].exists():
            plain_onnx.write(net, job["output"], job["onnx"])
            if batch == 1:
                convert_for_ncnn(converted_by, job["onnx"])
                convert_for_mnn(converted_by, job["onnx"], job["mnn"])
        return job


def convert_for_ncnn(python: str, path: Path) -> None:
    """With pnnx's program, since its Python module needs torch. If this fails, ncnn is left out."""
    where = "import sysconfig; print(sysconfig.get_path('platlib'), end='')"
    program = Path(subprocess.check_output([python, "-c", where], text=True), "pnnx", "pnnx")
    if program.exists():
        subprocess.run([program, path.name, "fp16=0"], cwd=path.parent, capture_output=True)


def convert_for_mnn(python: str, source: Path, result: Path) -> None:
    """Not with `MNN.tools`, which sends usage logs. If this fails, MNN is left out."""
    program = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    flags = "--framework", "ONNX", "--modelFile", source, "--MNNModel", result
    subprocess.run([python, "-c", program, *flags], capture_output=True)


def seed_weights(net: caffe.Net) -> None:
    """Random ones that keep every output near 1, since zeros and denormals may take other times."""
    random = np.random.default_rng(0)
    for index, layer in enumerate(net.layers):
        for number, blob in enumerate(layer.blobs):
            centred = layer.type in WEIGHTED or (layer.type, number) in [("BatchNorm", 0), ("Scale", 1)]
            blob.write((random.random(blob.shape, np.float32) - 0.5) * (0.2 if number else 1) + (not centred))
        net._forward(index, index)
        if layer.type in WEIGHTED:
            spread = np.sqrt(np.mean(np.square(net._blobs[net._top_ids(index)[0]].read()))) or 1
            for blob in layer.blobs:
                blob.data[...] /= spread
            net._forward(index, index)
