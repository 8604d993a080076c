"""A deploy net made into a training job, with records to read."""

import io
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from caffe.data.annotations import Truth, grouped
from caffe.data.databases import create_database
from caffe.formats import prototxt
from caffe.proto.caffe_pb2 import AnnotatedDatum, Datum, LayerParameter, NetParameter, SolverParameter

from .models import Model


def write_solver(model: Model, source: LayerParameter, **settings) -> Path:
    """The net is fed by this layer, and has a loss, batch statistics, momentum and decay."""
    net = model.spec
    source.name, source.top[:] = "data", [net.layer[0].top[0], "label"]
    net.layer[0].CopyFrom(source)
    net.layer.add(name="loss", top=["loss"], **take_off_head(net))
    for layer in net.layer:
        del layer.param[:]  # plain PyTorch has one rate for all
        layer.ClearField("batch_norm_param")
    prototxt.write(net, path := model.folder / "train.prototxt")
    settings |= {"lr_policy": "fixed", "base_lr": 1e-5, "momentum": 0.9, "weight_decay": 5e-4}
    prototxt.write(SolverParameter(net=str(path), **settings), path := model.folder / "solver.prototxt")
    return path


def take_off_head(net: NetParameter) -> dict:
    """Returns the loss that takes its place."""
    last = net.layer.pop()
    if last.type != "DetectionOutput":
        return {"type": "SoftmaxWithLoss", "bottom": [*last.bottom, "label"]}
    _flatten, _softmax, reshape = (net.layer.pop() for _ in range(3))
    return {
        "type": "MultiBoxLoss",
        "bottom": [last.bottom[0], reshape.bottom[0], last.bottom[2], "label"],
        "propagate_down": [True, True, False, False],
        "multibox_loss_param": {
            "num_classes": last.detection_output_param.num_classes,
            "code_type": "CENTER_SIZE",
        },
    }


def photo_like(random: np.random.Generator, channels: int, height: int, width: int) -> np.ndarray:
    """Smooth shapes under some grain, which compresses about as a photograph does."""
    coarse = random.integers(0, 200, (channels, 12, 12), np.uint8)
    smooth = np.stack([Image.fromarray(plane).resize((width, height)) for plane in coarse])
    return smooth + random.integers(0, 32, (height, width), np.uint8)


def jpeg(picture: np.ndarray, label: int) -> Datum:
    Image.fromarray(picture.transpose(1, 2, 0)).save(stream := io.BytesIO(), "JPEG", quality=90)
    return Datum(data=stream.getvalue(), encoded=True, label=label)


def database(model: Model, batch: int, records: Iterable) -> dict:
    shutil.rmtree(path := model.folder / "records", ignore_errors=True)
    with create_database(path, "lmdb") as put:
        for index, record in enumerate(records):
            put(b"%08d" % index, record.SerializeToString())
    return {"source": str(path), "backend": "LMDB", "batch_size": batch}


def input_shape(model: Model, batch: int) -> tuple[int, ...]:
    return next(iter(model.inputs(batch).values())).shape


def from_arrays(model: Model, batch: int) -> LayerParameter:
    return LayerParameter(
        type="Input", input_param={"shape": [{"dim": input_shape(model, batch)}, {"dim": [batch]}]}
    )


def from_raw_records(model: Model, batch: int) -> LayerParameter:
    random, (_, *shape) = np.random.default_rng(0), input_shape(model, 1)
    sizes = dict(zip(("channels", "height", "width"), shape, strict=True))
    records = (Datum(data=photo_like(random, *shape).tobytes(), label=i % 10, **sizes) for i in range(5000))
    return LayerParameter(
        type="Data", data_param=database(model, batch, records), transform_param={"scale": 1 / 256}
    )


def from_jpegs(model: Model, batch: int) -> LayerParameter:
    random = np.random.default_rng(0)
    records = (jpeg(photo_like(random, 3, 256, 256), i % 10) for i in range(500))
    transform = {
        "scale": 1 / 256,
        "crop_size": input_shape(model, 1)[-1],
        "mirror": True,
        "mean_value": [120],
    }
    return LayerParameter(type="Data", data_param=database(model, batch, records), transform_param=transform)


def from_annotated_jpegs(model: Model, batch: int) -> LayerParameter:
    """Pictures of VOC's size with three boxes each, and every kind of augmentation."""
    random, side = np.random.default_rng(0), input_shape(model, 1)[-1]

    def record() -> AnnotatedDatum:
        corners = random.uniform(0, 0.5, (3, 2))
        boxes = np.hstack([corners, corners + random.uniform(0.1, 0.5, (3, 2))])
        groups = grouped(Truth(1, box, False) for box in boxes.tolist())
        return AnnotatedDatum(
            datum=jpeg(photo_like(random, 3, 375, 500), 0), type="BBOX", annotation_group=groups
        )

    colours = {f"{name}_prob": 0.5 for name in ("brightness", "contrast", "hue", "saturation")}
    colours |= {"brightness_delta": 32, "hue_delta": 18, "contrast_lower": 0.5, "contrast_upper": 1.5}
    colours |= {"saturation_lower": 0.5, "saturation_upper": 1.5}
    crop = {"min_scale": 0.3, "min_aspect_ratio": 0.5, "max_aspect_ratio": 2}
    samplers = [
        {
            "sampler": crop,
            "sample_constraint": {"min_jaccard_overlap": overlap},
            "max_sample": 1,
            "max_trials": 50,
        }
        for overlap in (0.1, 0.3, 0.5, 0.7, 0.9)
    ]
    interpolations = ["LINEAR", "AREA", "NEAREST", "CUBIC", "LANCZOS4"]
    return LayerParameter(
        type="AnnotatedData",
        data_param=database(model, batch, (record() for _ in range(200))),
        annotated_data_param={"batch_sampler": [{"max_sample": 1, "max_trials": 1}, *samplers]},
        transform_param={
            "scale": 1 / 256,
            "mirror": True,
            "resize_param": {"height": side, "width": side, "interp_mode": interpolations},
            "emit_constraint": {"emit_type": "CENTER"},
            "distort_param": colours,
            "expand_param": {"prob": 0.5, "max_expand_ratio": 4},
        },
    )
