"""Whether a ResNet-20 with BatchNorm learns Fashion-MNIST as it does in Caffe and in PyTorch.

python -m benchmarks.learning FOLDER_WITH_THE_IDX_FILES --caffe PYTHON
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import caffe
from caffe import layers
from caffe.data.benchmark_sets import read_mnist
from caffe.formats import prototxt
from caffe.proto.caffe_pb2 import SolverParameter

from .nets import AVE, normed, relu
from .race import Pythons
from .tables import US, table

BATCH, PICTURES, EPOCHS, SEEDS = 50, 10_000, 3, 3


def resnet20(with_loss: bool) -> caffe.NetSpec:
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [BATCH, 1, 28, 28]})
    x = relu(normed(n.data, 16, 3))
    for width in 16, 32, 64:
        for stride in 1 if width == 16 else 2, 1, 1:
            y = normed(relu(normed(x, width, 3, stride)), width, 3)
            x = relu(layers.Eltwise(x if stride == 1 else normed(x, width, 1, stride), y))
    n.scores = layers.InnerProduct(layers.Pooling(x, pool=AVE, global_pooling=True), num_output=10)
    if with_loss:
        n.label = layers.Input(shape={"dim": [BATCH]})
        n.loss = layers.SoftmaxWithLoss(n.scores, n.label)
    else:
        n.prob = layers.Softmax(n.scores)
    return n


def write_job(folder: Path, data: dict, seed: int, steps: int, rate: float) -> dict:
    """Every runtime starts from the same weights, and gets the same batches."""
    job = {name: str(folder / name) for name in ("net", "prototxt", "solver", "weights", "data")}
    for name in "net", "prototxt":
        spec = resnet20(with_loss=name == "net").to_proto()
        for layer in spec.layer:
            if layer.type == "BatchNorm":
                layer.batch_norm_param.moving_average_fraction = 0.9  # PyTorch's default
        prototxt.write(spec, job[name])
    settings = {"lr_policy": "poly", "power": 1, "max_iter": steps, "momentum": 0.9, "weight_decay": 1e-4}
    prototxt.write(SolverParameter(net=job["net"], base_lr=rate, **settings), job["solver"])
    net, random = caffe.Net(job["prototxt"], caffe.TEST), np.random.default_rng(seed)
    for layer in net.layers:
        if layer.type in ("Convolution", "InnerProduct"):
            weights = layer.blobs[0].data
            weights[...] = random.normal(0, np.sqrt(2 / weights[0].size), weights.shape)
        elif layer.type == "BatchNorm":
            layer.blobs[1].data[...] = layer.blobs[2].data[...] = 1
    net.save(job["weights"])
    order = np.concatenate([random.permutation(PICTURES) for _ in range(EPOCHS)])
    with open(job["data"], "wb") as stream:
        np.savez(stream, batches=order.reshape(-1, BATCH)[:steps], **data)
    return job | {"output": "scores", "threads": caffe.get_num_threads()}


def learnt(pythons: Pythons, runtime: str, job: dict) -> dict:
    script = Path(__file__).with_name("learner.py")
    command = [pythons.of(runtime), script, json.dumps(job | {"runtime": runtime})]
    return json.loads(subprocess.check_output(command))


def read_set(folder: Path, name: str, count: int) -> tuple[np.ndarray, np.ndarray]:
    pictures, labels = read_mnist(
        *(str(folder / f"{name}-{x}-ubyte") for x in ("images-idx3", "labels-idx1"))
    )
    return np.float32(pictures[:count].reshape(-1, 1, 28, 28) / 128 - 0.5), np.float32(labels[:count])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.learning", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--caffe", help="a Python with the real Caffe")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="how many runs to compare with PyTorch")
    args = parser.parse_args()
    caffe.init_log(2)
    pythons, data = Pythons(sys.executable, args.caffe), {}
    data["pictures"], data["labels"] = read_set(args.folder, "train", PICTURES)
    data["test_pictures"], data["test_labels"] = read_set(args.folder, "t10k", 5000)
    with tempfile.TemporaryDirectory() as folder:
        if args.caffe:
            job, runtimes = write_job(Path(folder), data, 0, 50, 0.01), [US, "Caffe", "PyTorch"]
            losses = [learnt(pythons, runtime, job)["losses"] for runtime in runtimes]
            rows = ([step, *(f"{x[step - 1]:.5f}" for x in losses)] for step in (1, 2, 5, 10, 20, 30, 40, 50))
            table("Loss at step", runtimes, rows)
        rows = []
        for seed in range(args.seeds):
            job = write_job(Path(folder), data, seed, EPOCHS * PICTURES // BATCH, 0.05)
            rows.append([seed, *(f"{learnt(pythons, x, job)['accuracy']:.1%}" for x in (US, "PyTorch"))])
        table("Accuracy, seed", [US, "PyTorch"], rows)


if __name__ == "__main__":
    main()
