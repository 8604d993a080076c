"""Learn face embeddings with a margin or a centre loss, and tell apart people who were never trained on.

    python examples/train_embeddings.py [--loss margin|centre]

The faces are drawn. A person is a set of proportions, and each picture has its own light, place and mouth.
"""

import argparse

import numpy as np
from PIL import Image, ImageDraw

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import NetParameter, SolverParameter

SIDE, BATCH = 32, 64
TRAITS = 7  # the proportions that make up a person
PEOPLE, STRANGERS = 200, 100  # to train on, and to test on
LENGTH = 16  # of an embedding


def face(traits: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draws a face from traits between 0 and 1. It is drawn at three times its size, for smooth edges."""
    width, gap, eye, brow, nose, mouth, hair = traits
    (x, y), light = random.uniform(42, 54, 2), random.uniform(130, 255)
    picture = Image.new("L", (3 * SIDE, 3 * SIDE), int(random.integers(30, 90)))
    pen = ImageDraw.Draw(picture)
    head = x - 26 - 12 * width, y - 40, x + 26 + 12 * width, y + 40
    pen.ellipse(head, int(light))
    pen.chord(head, 245 - 35 * hair, 295 + 35 * hair, 0)
    for side in -1, 1:
        pen.circle((x + side * (9 + 11 * gap), y - 2 - 10 * brow), 2 + 5 * eye, 0)
    pen.line((x, y, x, y + 4 + 12 * nose), int(light / 3), 4)
    pen.ellipse((x - 6 - 12 * mouth, y + 22, x + 6 + 12 * mouth, y + random.uniform(25, 32)), 0)
    return np.float32(picture.reduce(3))[None] / 128 - 1 + random.normal(0, 0.05, (1, SIDE, SIDE))


def embedder(loss: str | None) -> NetParameter:
    net, filler = caffe.NetSpec(), {"type": "msra"}
    net.data = x = layers.Input(shape={"dim": [BATCH, 1, SIDE, SIDE]})
    for number, channels in enumerate([16, 32, 48]):
        net[f"conv{number}"] = x = layers.Convolution(
            x, num_output=channels, kernel_size=3, pad=1, weight_filler=filler
        )
        x = layers.Pooling(layers.ReLU(x, in_place=True), kernel_size=2, stride=2)
    net.features = layers.InnerProduct(x, num_output=LENGTH, weight_filler={"type": "xavier"})
    # Without the BatchNorm, all faces would start with nearly the same embedding.
    net.embedding = layers.BatchNorm(net.features, moving_average_fraction=0.9)
    if not loss:
        return net.to_proto()
    net.label = layers.Input(shape={"dim": [BATCH]})
    if loss == "margin":  # AM-Softmax: the right person's cosine must lead by 0.2
        unit = layers.Normalize(net.embedding, normalize_param={"normalize_type": "L2"})
        cosines = layers.InnerProduct(
            unit, num_output=PEOPLE, normalize=True, bias_term=False, weight_filler=filler
        )
        scores = layers.Power(layers.LabelSpecificAdd(cosines, net.label, bias=-0.2), scale=16)
    else:  # a plain classifier, whose embeddings are also pulled towards their person's centre
        scores = layers.InnerProduct(net.embedding, num_output=PEOPLE, weight_filler={"type": "xavier"})
        net.spread = layers.CenterLoss(net.embedding, net.label, num_output=PEOPLE, loss_weight=0.01)
    net.loss = layers.SoftmaxWithLoss(scores, net.label)
    return net.to_proto()


def recognised(net: caffe.Net, random: np.random.Generator) -> float:
    """The share of strangers whose second picture is nearer to their first than to anyone else's."""
    strangers = random.random((STRANGERS, TRAITS))
    first, second = (
        net.forward_all(data=np.float32([face(traits, random) for traits in strangers]))["embedding"]
        for _ in range(2)
    )
    cosines = second @ (first / np.linalg.norm(first, axis=1, keepdims=True)).T
    return float(np.mean(cosines.argmax(1) == np.arange(STRANGERS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--loss", choices=["margin", "centre"], default="margin")
    parser.add_argument("--iterations", type=int, default=1000)
    args = parser.parse_args()
    random = np.random.default_rng(1)
    settings = {"type": "Adam", "base_lr": 0.005, "momentum": 0.9, "lr_policy": "poly", "power": 1}
    solver = caffe.get_solver(
        SolverParameter(
            net_param=embedder(args.loss), max_iter=args.iterations, display=100, random_seed=1, **settings
        )
    )
    people = random.random((PEOPLE, TRAITS))
    tester = caffe.Net(embedder(None), caffe.TEST)
    tester.share_with(solver.net)
    print(f"Strangers recognised before training: {recognised(tester, random):.0%}", flush=True)
    for _ in range(args.iterations):
        solver.net.blobs["label"].data[...] = chosen = random.integers(PEOPLE, size=BATCH)
        solver.net.blobs["data"].data[...] = [face(people[number], random) for number in chosen]
        solver.step(1)
    print(f"Strangers recognised after training: {recognised(tester, random):.0%}")


if __name__ == "__main__":
    main()
