"""Train a small SSD from scratch: draw a data set, convert it, train, score, draw the detections and export.

    python examples/train_ssd.py [FOLDER]

It needs the [data] extra. docs/detection.md says how to use pictures of your own.
"""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw
from shapes import CLASSES, PICTURE, prepare

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import NetParameter, SolverParameter

SIDE = 96  # of the net's input
MEAN, SCALE = 128, 1 / 64
TEST_BATCH = 8


def feed(source: Path, training: bool) -> tuple:
    transform = {"mean_value": MEAN, "scale": SCALE, "resize_param": {"height": SIDE, "width": SIDE}}
    samplers = []
    if training:
        transform |= {
            "mirror": True,
            "emit_constraint": {"emit_type": "CENTER"},
            "expand_param": {"prob": 0.3, "max_expand_ratio": 1.4},
            "distort_param": {"brightness_prob": 0.5, "brightness_delta": 24, "random_order_prob": 0.5},
        }
        crop = {"sampler": {"min_scale": 0.7}, "sample_constraint": {"min_object_coverage": 0.9}}
        samplers = [{"max_sample": 1, "max_trials": 1}, {"max_sample": 1, "max_trials": 20, **crop}]
    return layers.AnnotatedData(
        ntop=2,
        data_param={"source": str(source), "backend": "LMDB", "batch_size": 16 if training else TEST_BATCH},
        transform_param=transform,
        annotated_data_param={"batch_sampler": samplers},
    )


def add_predictions(net: caffe.NetSpec) -> None:
    """Adds the layers from `data` to the offsets, scores and priors of two feature maps."""

    def conv(name: str, bottom: object, channels: int, **settings: object) -> object:
        net[name] = layers.Convolution(bottom, num_output=channels, kernel_size=3, pad=1, **settings)
        return net[name]

    def stage(name: str, x: object, *widths: int) -> object:
        for index, channels in enumerate(widths):
            layer = f"{name}_{index + 1}"
            x = conv(
                layer, x, channels, stride=1 if index else 2, bias_term=False, weight_filler={"type": "msra"}
            )
            net[f"{layer}_bn"] = x = layers.BatchNorm(x, moving_average_fraction=0.9, in_place=True)
            net[f"{layer}_scale"] = x = layers.Scale(x, bias_term=True, in_place=True)
            net[f"{layer}_relu"] = x = layers.ReLU(x, in_place=True)
        return x

    def head(name: str, features: object, per_prior: int) -> object:
        """A convolution that predicts `per_prior` values for each of a cell's four priors."""
        x = conv(name, features, 4 * per_prior, weight_filler={"type": "gaussian", "std": 0.01})
        return layers.Flatten(layers.Permute(x, order=[0, 2, 3, 1]))

    fine = stage("conv3", stage("conv2", stage("conv1", net.data, 16), 24), 48, 48)
    maps = {"fine": (fine, 18, 30), "coarse": (stage("conv4", fine, 64, 64), 36, 56)}
    shapes = {"aspect_ratio": 2, "variance": [0.1, 0.1, 0.2, 0.2]}  # two squares, a wide box and a tall one
    offsets, scores, priors = [], [], []
    for name, (features, low, high) in maps.items():
        offsets.append(head(f"{name}_offsets", features, 4))
        scores.append(head(f"{name}_scores", features, len(CLASSES) + 1))
        priors.append(layers.PriorBox(features, net.data, min_size=low, max_size=high, **shapes))
    net.offsets, net.scores = layers.Concat(*offsets), layers.Concat(*scores)
    net.priors = layers.Concat(*priors, axis=2)


def detector(folder: Path, purpose: str) -> NetParameter:
    """The net to "train", "test" or "deploy"."""
    net, coding = caffe.NetSpec(), {"num_classes": len(CLASSES) + 1, "code_type": "CENTER_SIZE"}
    if purpose == "deploy":
        net.data = layers.Input(shape={"dim": [1, 3, SIDE, SIDE]})
    else:
        net.data, net.truth = feed(folder / f"{purpose}_lmdb", purpose == "train")
    add_predictions(net)
    if purpose == "train":
        bottoms = net.offsets, net.scores, net.priors, net.truth
        net.loss = layers.MultiBoxLoss(*bottoms, propagate_down=[True, True, False, False], **coding)
        return net.to_proto()
    by_prior = layers.Reshape(net.scores, shape={"dim": [0, -1, len(CLASSES) + 1]})
    chances = layers.Flatten(layers.Softmax(by_prior, axis=2))
    limits = {
        "confidence_threshold": 0.05,
        "nms_param": {"nms_threshold": 0.45, "top_k": 100},
        "keep_top_k": 20,
    }
    net.detections = layers.DetectionOutput(net.offsets, chances, net.priors, **coding, **limits)
    if purpose == "test":
        net.mAP = layers.DetectionEvaluate(net.detections, net.truth, num_classes=len(CLASSES) + 1)
    return net.to_proto()


def train(folder: Path, iterations: int, test_pictures: int) -> caffe.Net:
    """The solver logs the mAP of the test pictures, halfway and at the end."""
    for purpose in "train", "test", "deploy":
        (folder / f"{purpose}.prototxt").write_text(str(detector(folder, purpose)))
    settings = SolverParameter(
        train_net=str(folder / "train.prototxt"),
        test_net=[str(folder / "test.prototxt")],
        type="Adam",
        base_lr=0.004,
        momentum=0.9,
        lr_policy="poly",
        power=1,
        max_iter=iterations,
        display=100,
        average_loss=20,
        test_iter=[test_pictures // TEST_BATCH],
        test_interval=iterations // 2,
        test_initialization=False,
        eval_type="detection",
        ap_version="MaxIntegral",
        show_per_class_result=True,
        snapshot_prefix=str(folder / "ssd"),
        solver_mode="CPU",
        random_seed=1,
    )
    (folder / "solver.prototxt").write_text(str(settings))
    caffe.get_solver(folder / "solver.prototxt").solve()
    return caffe.Net(
        folder / "deploy.prototxt", caffe.TEST, weights=folder / f"ssd_iter_{iterations}.caffemodel"
    )


def draw_detections(net: caffe.Net, pictures: list[Path], path: Path) -> None:
    """Draws the pictures with their boxes on a sheet of four columns, each at twice its size."""
    width, height = (2 * side for side in PICTURE)
    sheet = Image.new("RGB", (4 * width, len(pictures) // 4 * height))
    for index, source in enumerate(pictures):
        picture = Image.open(source).resize((width, height))
        bgr = caffe.io.resize_image(caffe.io.load_image(source), (SIDE, SIDE))[..., ::-1] * 255
        found = net.forward(data=(bgr.transpose(2, 0, 1)[None] - MEAN) * SCALE)["detections"][0, 0]
        pen = ImageDraw.Draw(picture)
        for _, label, score, *box in found[found[:, 2] > 0.5]:
            x1, y1, x2, y2 = (corner * side for corner, side in zip(box, [width, height] * 2, strict=True))
            pen.rectangle((x1, y1, x2, y2), outline="white", width=2)
            caption = (max(x1, 0) + 1, max(y1 - 12, 0)), f"{CLASSES[int(label) - 1]} {score:.2f}"
            pen.rectangle(pen.textbbox(*caption), "white", "white", 2)
            pen.text(*caption, "black")
        sheet.paste(picture, (index % 4 * width, index // 4 * height))
    sheet.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("ssd_example"), help="a new one")
    parser.add_argument("--iterations", type=int, default=400)
    parser.add_argument("--pictures", type=int, default=1600, help="how many to train on")
    args = parser.parse_args()
    if args.folder.exists() and any(args.folder.iterdir()):
        parser.error(f"{args.folder} is not empty")
    test_pictures = max(args.pictures // 8 // TEST_BATCH, 1) * TEST_BATCH
    prepare(args.folder, args.pictures, test_pictures)
    net = train(args.folder, args.iterations, test_pictures)
    draw_detections(
        net, [args.folder / "test" / f"{n}.jpg" for n in range(8)], args.folder / "detections.png"
    )
    net.export_onnx(args.folder / "ssd.onnx")
    print(f"Wrote {args.folder / 'detections.png'} and {args.folder / 'ssd.onnx'}")


if __name__ == "__main__":
    main()
