"""Train two branches that share their weights to place similar clothes together, and plot the result.

It writes siamese.caffemodel, which holds each weight once, and embedding.png. It needs the [plot] extra.
"""

from importlib.resources import files

import numpy as np
from matplotlib.figure import Figure

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import SolverParameter

KINDS = {0: "T-shirt", 1: "trousers", 4: "coat", 7: "sneaker", 8: "bag"}
BATCH, ITERATIONS = 64, 300


def add_branch(net: caffe.NetSpec, side: str, batch: int) -> None:
    """Layers share a parameter by giving it the same name."""

    def learned(name: str, kind, bottom, **settings):
        shared = [{"name": f"{name} weights"}, {"name": f"{name} bias"}]
        net[f"{side}/{name}"] = top = kind(bottom, param=shared, weight_filler={"type": "xavier"}, **settings)
        return top

    net[side] = x = layers.Input(shape={"dim": [batch, 1, 28, 28]})
    x = learned("conv", layers.Convolution, x, num_output=16, kernel_size=5, stride=2)
    x = layers.ReLU(layers.Pooling(x, kernel_size=2, stride=2))
    x = layers.ReLU(learned("hidden", layers.InnerProduct, x, num_output=64))
    learned("point", layers.InnerProduct, x, num_output=2)


def clothes(part: str) -> tuple[np.ndarray, np.ndarray]:
    """Pictures and labels from the demo's sample of Fashion-MNIST (Zalando SE)."""
    sample = np.load(files("caffe.cli") / "demo_files" / "sample.npz")
    wanted = np.isin(sample[f"{part}_labels"], list(KINDS))
    return sample[f"{part}_pictures"][wanted, None] / np.float32(256), sample[f"{part}_labels"][wanted]


def train() -> None:
    net = caffe.NetSpec()
    add_branch(net, "left", BATCH)
    add_branch(net, "right", BATCH)
    net.alike = layers.Input(shape={"dim": [BATCH]})
    net.loss = layers.ContrastiveLoss(net["left/point"], net["right/point"], net.alike)
    settings = {"type": "Adam", "momentum": 0.9, "base_lr": 0.002, "lr_policy": "fixed", "random_seed": 1}
    solver = caffe.get_solver(SolverParameter(net_param=net.to_proto(), display=100, **settings))

    pictures, labels = clothes("train")
    random, blobs = np.random.default_rng(0), solver.net.blobs
    for _ in range(ITERATIONS):
        left, right = random.integers(len(labels), size=(2, BATCH))
        blobs["left"].data[...], blobs["right"].data[...] = pictures[left], pictures[right]
        blobs["alike"].data[...] = labels[left] == labels[right]
        solver.step(1)
    solver.net.save("siamese.caffemodel")


def plot() -> None:
    pictures, labels = clothes("test")
    branch = caffe.NetSpec()
    add_branch(branch, "right", len(labels))  # either branch loads alone, though only the left one is stored
    net = caffe.Net(branch.to_proto(), caffe.TEST, weights="siamese.caffemodel")
    points = net.forward(right=pictures)["right/point"]

    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    for label, name in KINDS.items():
        axes.scatter(*points[labels == label].T, s=8, label=name)
    axes.set_title("Pictures that the net has not seen")
    figure.legend(loc="outside right upper", markerscale=2)
    figure.savefig("embedding.png")

    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points))
    print(f"{np.mean(labels[distances.argmin(1)] == labels):.0%} lie nearest to a picture of their own kind")


if __name__ == "__main__":
    train()
    plot()
