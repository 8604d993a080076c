"""Rewrites older forms of nets and solvers in today's form. The caller's message is changed in place.

V1 nets have `layers`, with an enum as the type. V0 nets, the oldest, nest a `layer` block in each of those.
"""

from typing import Any

from ..core.errors import ParseError
from ..proto import caffe_pb2 as pb
from .path_fields import put_path

V1 = pb.V1LayerParameter

# The V1 types whose name is not simply their words joined.
V1_TYPE_NAMES = {
    "NONE": "",
    "ABSVAL": "AbsVal",
    "ARGMAX": "ArgMax",
    "BN": "BN",
    "BNLL": "BNLL",
    "CROP": "AutoCrop",
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "IM2COL": "Im2col",
    "LRN": "LRN",
    "MVN": "MVN",
    "RELU": "ReLU",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
    "TANH": "TanH",
}
V0_TYPE_NAMES = {
    "conv": "CONVOLUTION",
    "pool": "POOLING",
    "innerproduct": "INNER_PRODUCT",
    "images": "IMAGE_DATA",
}

# By V0 type: the block that takes its settings, and those that it takes. "old=new" renames one.
V0_TRANSFORM = "scale meanfile=mean_file cropsize=crop_size mirror"
V0_SETTINGS = {
    "conv": (
        "convolution_param",
        "num_output biasterm=bias_term weight_filler bias_filler pad kernelsize=kernel_size group stride",
    ),
    "innerproduct": ("inner_product_param", "num_output biasterm=bias_term weight_filler bias_filler"),
    "pool": ("pooling_param", "pad kernelsize=kernel_size stride pool"),
    "dropout": ("dropout_param", "dropout_ratio"),
    "lrn": ("lrn_param", "local_size alpha beta k"),
    "concat": ("concat_param", "concat_dim"),
    "infogain_loss": ("infogain_loss_param", "source"),
    "hdf5_data": ("hdf5_data_param", "source batchsize=batch_size"),
    "data": ("data_param", f"source batchsize=batch_size rand_skip {V0_TRANSFORM}"),
    "images": (
        "image_data_param",
        f"source batchsize=batch_size rand_skip shuffle_images=shuffle new_height new_width {V0_TRANSFORM}",
    ),
    "window_data": (
        "window_data_param",
        "source batchsize=batch_size det_fg_threshold=fg_threshold det_bg_threshold=bg_threshold "
        f"det_fg_fraction=fg_fraction det_context_pad=context_pad det_crop_mode=crop_mode {V0_TRANSFORM}",
    ),
}
SOLVER_TYPES = ("SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam")  # by the old enum's number


def upgrade_net(net: pb.NetParameter) -> pb.NetParameter:
    if net.layer and net.layers:
        raise ParseError(
            'the net has both "layer" and "layers"',
            hint='"layers" is the older form. Write every layer in one form or the other.',
        )
    if any(old.HasField("layer") for old in net.layers):
        upgrade_v0(net)
    net.layer.extend(map(from_v1, net.layers))
    del net.layers[:]
    upgrade_inputs(net)
    return net


def upgrade_solver(solver: pb.SolverParameter) -> pb.SolverParameter:
    if solver.HasField("solver_type"):
        if solver.HasField("type"):
            raise ParseError('the solver has both "type" and the older "solver_type"', hint='Keep "type".')
        solver.type = SOLVER_TYPES[solver.solver_type]
        solver.ClearField("solver_type")
    return solver


def put(message: Any, name: str, value: Any) -> None:
    """Set a field of any kind. A single value is added to a repeated field."""
    target = getattr(message, name)
    if isinstance(value, bytes):
        put_path(message, name, value)
    elif hasattr(target, "append"):
        target.extend(value if hasattr(value, "append") else [value])
    elif hasattr(target, "CopyFrom"):
        target.CopyFrom(value)
    else:
        setattr(message, name, value)


def upgrade_v0(net: pb.NetParameter) -> None:
    """A V0 net pads in layers of its own, which become a setting of the layers that read them."""
    padded: dict[str, tuple[str, int]] = {}
    layers = []
    for old in net.layers:
        if old.layer.type == "padding":
            if len(old.bottom) != 1 or len(old.top) != 1:
                raise ParseError(f'the padding layer "{old.layer.name}" must have one bottom and one top')
            padded[old.top[0]] = old.bottom[0], old.layer.pad
            continue
        if any(bottom in padded for bottom in old.bottom):
            if old.layer.type not in ("conv", "pool") or len(old.bottom) != 1:
                raise ParseError(f'only "conv" and "pool" may follow a padding layer, not "{old.layer.name}"')
            old.bottom[0], old.layer.pad = padded[old.bottom[0]]
        for top in old.top:
            padded.pop(top, None)
        layers.append(from_v0(old) if old.HasField("layer") else old)
    net.MergeFrom(pb.NetParameter(layers=layers))
    del net.layers[: len(net.layers) - len(layers)]


def from_v0(old: V1) -> V1:
    name, kind = old.layer.name, old.layer.type
    if (v1_type := V0_TYPE_NAMES.get(kind, kind.upper())) not in V1.LayerType.keys():  # noqa: SIM118
        raise ParseError(f'the V0 layer "{name}" has the unknown type "{kind}"')
    layer = V1(bottom=old.bottom, top=old.top, type=v1_type)
    block, settings = V0_SETTINGS.get(kind, ("", ""))
    renamed = {setting.split("=")[0]: setting.split("=")[-1] for setting in settings.split()}
    for field, value in old.layer.ListFields():
        if field.name in renamed:
            put(getattr(layer, block), renamed[field.name], value)
        elif field.name in ("name", "blobs", "blobs_lr", "weight_decay", "hdf5_output_param"):
            put(layer, field.name, value)
        elif field.name != "type":
            raise ParseError(f'the V0 layer "{name}" of type "{kind}" has no use for "{field.name}"')
    return layer


def from_v1(old: V1) -> pb.LayerParameter:
    kind = V1.LayerType.Name(old.type)
    layer = pb.LayerParameter(type=V1_TYPE_NAMES.get(kind, kind.title().replace("_", "")))
    per_parameter = {
        "param": "name",
        "blob_share_mode": "share_mode",
        "blobs_lr": "lr_mult",
        "weight_decay": "decay_mult",
    }
    for field, value in old.ListFields():
        if field.name in per_parameter:
            layer.param.extend(pb.ParamSpec() for _ in range(len(value) - len(layer.param)))
            for spec, item in zip(layer.param, value, strict=False):
                setattr(spec, per_parameter[field.name], item)
        elif field.name != "type":
            put(layer, field.name, value)
    for source in layer.data_param, layer.image_data_param, layer.window_data_param:
        for field, value in source.ListFields():
            if field.name in ("scale", "mean_file", "crop_size", "mirror"):
                put(layer.transform_param, field.name, value)
                source.ClearField(field.name)
    return layer


def upgrade_inputs(net: pb.NetParameter) -> None:
    """Turns the net's own `input` fields into an Input layer at its front."""
    dims, count = net.input_dim, len(net.input)
    if dims and (net.input_shape or len(dims) != 4 * count):
        raise ParseError(
            f'each "input" takes either one "input_shape" or four "input_dim", but there are {count} '
            f"inputs, {len(net.input_shape)} shapes and {len(dims)} dims"
        )
    shapes = [*net.input_shape, *(pb.BlobShape(dim=dims[i : i + 4]) for i in range(0, len(dims), 4))]
    # Caffe drops an input without a shape, so published nets have one left over beside their Input layer.
    made = () if shapes else {top for layer in net.layer for top in layer.top if top not in layer.bottom}
    if tops := [name for name in net.input if name not in made]:
        layer = pb.LayerParameter(name="input", type="Input", top=tops, input_param={"shape": shapes})
        net.layer.insert(0, layer)
    for name in "input", "input_shape", "input_dim":
        net.ClearField(name)
