"""Train a small YOLOv3 from scratch on drawn shapes, score it, and let `caffe predict` draw its boxes.

    python examples/train_yolo.py [FOLDER]

It needs the [data] extra.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from shapes import CLASSES, prepare

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import NetParameter, SolverParameter

SIDE, MEAN, SCALE = 96, 128, 1 / 64
ANCHORS = [18, 22, 24, 28, 28, 38, 34, 42]  # widths and heights, in pixels of the input
MAPS = {"coarse": (16, [2, 3]), "fine": (8, [0, 1])}  # each one's stride, and its anchors
TEST_BATCH = 8


def feed(source: Path, training: bool) -> tuple:
    size = {"height": SIDE, "width": SIDE}
    return layers.AnnotatedData(
        ntop=2,
        data_param={"source": str(source), "backend": "LMDB", "batch_size": 16 if training else TEST_BATCH},
        transform_param={"mean_value": MEAN, "scale": SCALE, "mirror": training, "resize_param": size},
        annotated_data_param={"yolo_data_type": 1, "yolo_data_jitter": 0.1} if training else {},
    )


def add_maps(net: caffe.NetSpec) -> None:
    """Adds the layers from `data` to the two maps. The fine one also sees the coarse features, upsampled."""

    def unit(name: str, x: object, channels: int, stride: int = 1) -> object:
        window = {"kernel_size": 3, "pad": 1, "stride": stride}
        net[name] = layers.Convolution(
            x, num_output=channels, bias_term=False, weight_filler={"type": "msra"}, **window
        )
        net[f"{name}_bn"] = layers.BatchNorm(net[name], moving_average_fraction=0.9, in_place=True)
        net[f"{name}_scale"] = layers.Scale(net[f"{name}_bn"], bias_term=True, in_place=True)
        net[f"{name}_relu"] = layers.ReLU(net[f"{name}_scale"], negative_slope=0.1, in_place=True)
        return net[f"{name}_relu"]

    fine = unit("conv4", unit("conv3", unit("conv2", unit("conv1", net.data, 16, 2), 24, 2), 48, 2), 48)
    coarse = unit("conv6", unit("conv5", fine, 64, 2), 64)
    joined = unit("conv7", layers.Concat(layers.Upsample(coarse, scale=2), fine), 48)
    for name, features in ("coarse", coarse), ("fine", joined):
        channels = len(MAPS[name][1]) * (5 + len(CLASSES))
        filler = {"type": "gaussian", "std": 0.01}
        net[name] = layers.Convolution(features, num_output=channels, kernel_size=1, weight_filler=filler)


def detector(folder: Path, purpose: str) -> NetParameter:
    """The net to "train", "test" or "deploy"."""
    net = caffe.NetSpec()
    if purpose == "deploy":
        net.data = layers.Input(shape={"dim": [1, 3, SIDE, SIDE]})
    else:
        net.data, net.truth = feed(folder / f"{purpose}_lmdb", purpose == "train")
    add_maps(net)
    if purpose == "train":
        for name, (stride, mask) in MAPS.items():
            settings = {
                "num_class": len(CLASSES),
                "num": len(mask),
                "thresh": 0.6,
                "iou_thresh": 1,
                "coord_scale": 1,
            }
            net[f"{name}_loss"] = layers.Yolov3(
                net[name], net.truth, biases=ANCHORS, mask=mask, anchors_scale=stride, **settings
            )
        return net.to_proto()
    net.detections = layers.Yolov3DetectionOutput(
        *(net[name] for name in MAPS),
        num_classes=len(CLASSES),
        num_box=2,
        biases=ANCHORS,
        mask=[anchor for _, mask in MAPS.values() for anchor in mask],
        anchors_scale=[stride for stride, _ in MAPS.values()],
        confidence_threshold=0.05,
    )
    if purpose == "test":
        net.mAP = layers.DetectionEvaluate(net.detections, net.truth, num_classes=len(CLASSES) + 1)
    return net.to_proto()


def train(folder: Path, iterations: int, test_pictures: int) -> None:
    """The solver logs the mAP of the test pictures at the end."""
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
        test_iter=[test_pictures // TEST_BATCH],
        test_interval=iterations,
        test_initialization=False,
        eval_type="detection",
        ap_version="MaxIntegral",
        snapshot_prefix=str(folder / "yolo"),
        random_seed=1,
    )
    caffe.get_solver(settings).solve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("yolo_example"), help="a new one")
    parser.add_argument("--iterations", type=int, default=600)
    parser.add_argument("--pictures", type=int, default=1600, help="how many to train on")
    args = parser.parse_args()
    if args.folder.exists() and any(args.folder.iterdir()):
        parser.error(f"{args.folder} is not empty")
    test_pictures = max(args.pictures // 8 // TEST_BATCH, 1) * TEST_BATCH
    prepare(args.folder, args.pictures, test_pictures)
    train(args.folder, args.iterations, test_pictures)
    model = (
        f"-model deploy.prototxt -weights yolo_iter_{args.iterations}.caffemodel -mean {MEAN} -scale {SCALE}"
    )
    command = f"caffe predict {model} -labels classes.txt -threshold 0.25 -output found test/0.jpg test/1.jpg"
    subprocess.run([sys.executable, "-m", *command.split()], cwd=args.folder, check=True)


if __name__ == "__main__":
    main()
