"""Train a small CRNN to read numbers with CTC, which needs no positions of the digits.

    python examples/train_ctc.py [FOLDER]

It ends with `caffe predict` reading a new picture.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import NetParameter, SolverParameter

WIDTH, HEIGHT, STEPS = 64, 16, 16  # a step for every four columns
DIGITS, BLANK, LONGEST, BATCH = "0123456789", 10, 5, 32
FONT = ImageFont.load_default(14)


def drawn(text: str, random: np.random.Generator) -> Image.Image:
    picture = Image.fromarray(random.integers(0, 60, (HEIGHT, WIDTH), np.uint8))
    pen, left = ImageDraw.Draw(picture), random.integers(1, WIDTH - 11 * len(text))
    for digit in text:
        pen.text((left, random.integers(-2, 1)), digit, int(random.integers(160, 256)), FONT)
        left += random.integers(9, 12)
    return picture


def samples(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pictures, and their digits, padded with the blank."""
    numbers = [random.integers(10, size=random.integers(2, LONGEST + 1)) for _ in range(count)]
    pictures = [drawn("".join(map(str, digits)), random) for digits in numbers]
    labels = [np.pad(digits, (0, LONGEST - len(digits)), constant_values=BLANK) for digits in numbers]
    return np.float32(pictures)[:, None] / 255, np.float32(labels)


def reader(batch: int, training: bool) -> NetParameter:
    net = caffe.NetSpec()
    net.data = x = layers.Input(shape={"dim": [batch, 1, HEIGHT, WIDTH]})
    for name, channels in ("conv1", 16), ("conv2", 32):
        net[name] = layers.Convolution(
            x, num_output=channels, kernel_size=3, pad=1, weight_filler={"type": "msra"}
        )
        x = layers.Pooling(layers.ReLU(net[name], in_place=True), kernel_size=2, stride=2)
    by_step = layers.Permute(x, order=[3, 0, 1, 2])
    starts = layers.ContinuationIndicator(time_step=STEPS, batch_size=batch)
    filler = {"type": "xavier"}
    net.lstm = layers.LSTM(by_step, starts, recurrent_param={"num_output": 48, "weight_filler": filler})
    net.scores = layers.InnerProduct(net.lstm, num_output=BLANK + 1, axis=2, weight_filler=filler)
    if training:
        net.label = layers.Input(shape={"dim": [batch, LONGEST]})
        sizes = {"alphabet_size": BLANK + 1, "time_step": STEPS, "blank_label": BLANK}
        net.loss = layers.CtcLoss(net.scores, net.label, ctc_loss_param=sizes)
    else:
        net.text = layers.CTCGreedyDecoder(net.scores, ctc_decoder_param={"blank_index": BLANK})
    return net.to_proto()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("ctc_example"))
    parser.add_argument("--iterations", type=int, default=2500)
    args = parser.parse_args()
    random = np.random.default_rng(1)
    settings = {"type": "Adam", "base_lr": 0.003, "momentum": 0.9, "lr_policy": "poly", "power": 1}
    solver = caffe.get_solver(
        SolverParameter(
            net_param=reader(BATCH, training=True),
            max_iter=args.iterations,
            display=100,
            random_seed=1,
            **settings,
        )
    )
    for _ in range(args.iterations):
        solver.net.blobs["data"].data[...], solver.net.blobs["label"].data[...] = samples(BATCH, random)
        solver.step(1)

    pictures, labels = samples(500, random)
    tester = caffe.Net(reader(500, training=False), caffe.TEST)
    tester.share_with(solver.net)
    read = tester.forward(data=pictures)["text"][..., 0, 0]
    right = [np.array_equal(x[x >= 0], y[y != BLANK]) for x, y in zip(read, labels, strict=True)]
    print(f"Read exactly: {np.mean(right):.1%}", flush=True)

    args.folder.mkdir(exist_ok=True)
    solver.net.save(args.folder / "crnn.caffemodel")
    (args.folder / "deploy.prototxt").write_text(str(reader(1, training=False)))
    (args.folder / "digits.txt").write_text("\n".join(DIGITS))
    drawn("20077", random).save(args.folder / "number.png")
    model = "-model deploy.prototxt -weights crnn.caffemodel -scale 1/255"
    command = f"caffe predict {model} -labels digits.txt -output found number.png"
    subprocess.run([sys.executable, "-m", *command.split()], cwd=args.folder, check=True)


if __name__ == "__main__":
    main()
