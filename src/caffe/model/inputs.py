"""Input layers in place of data layers, with shapes from the caller, the settings or the data itself."""

from collections.abc import Iterable, Mapping, Sequence

from ..core.blob import Blob
from ..core.errors import CaffeError, SettingError, located, suggestion
from ..core.scope import Scope
from ..core.shapes import Shape, checked_shape
from ..data.clips import clip_channels
from ..data.transform import crop_of
from ..formats.blobs import read_blob_file
from ..layer_types import HostLayer, MathLayer, registry
from ..layer_types.base import place_of
from ..layer_types.sources import one_per_top
from ..proto.caffe_pb2 import LayerParameter
from .plan import find_kind

FIRST = ""  # stands for the first input's name


class UnknownShapeError(SettingError):
    """The prototxt does not give the shape of the input `name`, nor does any data that can be read."""

    name: str
    batch: int


def unknown_shape(spec: LayerParameter, top: int, reason: str) -> UnknownShapeError:
    name = spec.top[top]
    error = UnknownShapeError(
        f'the shape of "{name}" {reason}',
        hint=f"Give it as batch, channels, height, width, as in -input_shape {name}=1,3,224,224.",
    )
    error.name, error.batch = name, batch_size(spec)
    return error


def require_declared_shapes(layers: Iterable[LayerParameter], source: str) -> None:
    """Some deploy prototxts leave it to their scripts to shape the inputs."""
    for spec in layers:
        for top, shape in enumerate(spec.input_param.shape):
            if not min(shape.dim, default=0):
                with located(place_of(spec, source)):
                    raise unknown_shape(spec, top, "is not declared")


def is_data_layer(spec: LayerParameter) -> bool:
    kind = registry.kind_of(spec)
    is_source = bool(spec.top) and not spec.bottom and not (kind.is_input or kind.makes_up_data)
    return is_source and not issubclass(kind, MathLayer)


def as_inputs(
    layers: list[tuple[LayerParameter, list[int]]],
    shapes: Mapping[str, Shape],
    known: Mapping[str, Shape],
    source: str,
    allow_python_layers: bool,
) -> list[LayerParameter]:
    """Replaces the data layers by Input layers. Each layer comes with the indices of its needed tops.

    Only those tops become inputs. A shape comes from `shapes`, or else from `known`, or else from the layer.
    """
    fed = [spec for spec, _ in layers if registry.kind_of(spec).is_input or is_data_layer(spec)]
    # Beside real inputs, DummyData is a constant of the model.
    made_up = [spec for spec, _ in layers if registry.kind_of(spec).makes_up_data]
    fed += [spec for spec in made_up if not fed or not shapes.keys().isdisjoint(spec.top)]
    fed_ids = set(map(id, fed))  # messages cannot be hashed
    with located(source):
        inputs = [spec.top[top] for spec, tops in layers if id(spec) in fed_ids for top in tops]
        shapes = {**known, **by_name(shapes, inputs)}
    result = []
    for spec, tops in layers:
        with located(place_of(spec, source)):
            is_fed = id(spec) in fed_ids
            result.append(input_layer(spec, tops, shapes, allow_python_layers) if is_fed else spec)
    return result


def by_name(shapes: Mapping[str, Shape], inputs: list[str]) -> dict[str, Shape]:
    """Checks that each shape is for an input, and replaces FIRST by the first input's name."""
    named = {inputs[0] if name == FIRST and inputs else name: checked_shape(shapes[name]) for name in shapes}
    for name in named:
        if name not in inputs:
            raise SettingError(
                f'a shape is given for "{name}", but the inputs are {inputs}', hint=suggestion(name, inputs)
            )
    return named


def input_layer(
    spec: LayerParameter, tops: Sequence[int], given: Mapping[str, Shape], allow_python_layers: bool = True
) -> LayerParameter:
    layer = LayerParameter(name=spec.name, type="Input", top=[spec.top[index] for index in tops])
    if spec.HasField("transform_param"):
        layer.transform_param.CopyFrom(spec.transform_param)
    missing = [index for index in tops if spec.top[index] not in given]
    own = own_shapes(spec, missing, allow_python_layers) if missing else []
    for index in tops:
        layer.input_param.shape.add(dim=own[index] if index in missing else given[spec.top[index]])
    return layer


def own_shapes(spec: LayerParameter, tops: list[int], allow_python_layers: bool) -> list[Shape]:
    """The shapes of a source's tops, at least of those asked for. Its data is opened only if it must be."""
    if registry.kind_of(spec).is_input:
        return one_per_top(
            [tuple(shape.dim) for shape in spec.input_param.shape] or [()], len(spec.top), "shape"
        )
    size, channels = (picture_size(spec), picture_channels(spec)) if tops == [0] else (None, None)
    if size and channels:
        return [(batch_size(spec), channels, *size)]
    try:
        return measured_shapes(spec, allow_python_layers)
    except CaffeError as error:
        if tops == [0] and (mean := mean_shape(spec)):
            return [(batch_size(spec), mean[0], *(size or mean[1:]))]
        if size:
            return [(batch_size(spec), 3, *size)]
        reason = f"must come from its data, and reading that failed: {error.fact}"
        raise unknown_shape(spec, tops[0], reason) from error


def batch_size(spec: LayerParameter) -> int:
    lists = spec.image_data_param, spec.dense_image_data_param, spec.video_data_param
    blocks = spec.data_param, *lists, spec.window_data_param, spec.memory_data_param
    return next((block.batch_size for block in blocks if block.HasField("batch_size")), 1)


def picture_size(spec: LayerParameter) -> Shape | None:
    transform, dense = spec.transform_param, spec.dense_image_data_param
    sizes = [
        crop_of(transform),
        (dense.crop_height, dense.crop_width),
        (transform.resize_param.height, transform.resize_param.width),
        *((x.new_height, x.new_width) for x in (spec.image_data_param, dense, spec.video_data_param)),
    ]
    return next((size for size in sizes if all(size)), None)


def picture_channels(spec: LayerParameter) -> int | None:
    transform = spec.transform_param
    if spec.HasField("image_data_param"):
        return 3 if spec.image_data_param.is_color else 1
    if spec.HasField("dense_image_data_param"):
        return 3 if spec.dense_image_data_param.is_color else 1
    if spec.HasField("video_data_param"):
        return clip_channels(spec.video_data_param)
    if len(transform.mean_value) > 1:
        return len(transform.mean_value)
    if transform.force_gray:
        return 1
    return 3 if transform.force_color or spec.HasField("window_data_param") else None


def mean_shape(spec: LayerParameter) -> Shape | None:
    """A mean file has the shape of the pictures that it was computed from."""
    try:
        shape = read_blob_file(spec.transform_param.mean_file).data.shape
    except CaffeError:
        return None
    return shape[-3:] if len(shape) >= 3 else None


def measured_shapes(spec: LayerParameter, allow_python_layers: bool) -> list[Shape]:
    """Sets the layer up, which opens its data, and returns the shapes of its tops."""
    kind = find_kind(spec, allow_python_layers)
    kind.arity.check(0, len(spec.top))
    layer, tops = kind(spec), [Blob() for _ in spec.top]
    assert isinstance(layer, HostLayer)
    layer.scope = Scope()
    layer.setup([], tops)
    layer.reshape([], tops)
    return [top.shape for top in tops]
