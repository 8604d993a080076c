"""Opens a net for inference, and works out its input's shape if nothing states it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from ..core import log
from ..core.errors import CaffeError, SettingError, ShapeError
from ..core.scope import Scope
from ..core.shapes import Shape, checked_shape
from ..formats.weight_files import read_weight_file
from ..formats.weights import StoredLayer
from ..proto.caffe_pb2 import TEST, TRAIN, NetParameter
from .deploy import deploy_form
from .inputs import UnknownShapeError, require_declared_shapes
from .plan import make_plan
from .recovery import recovered_net
from .sizing import Sizing
from .wiring import Wiring

CHANNELS = 3, 1  # of a picture


@dataclass(frozen=True)
class Opening:
    """A net to open, and all that may tell its input's shape.

    `picture_size` gives the height and the width of a picture that the net is meant to take.
    """

    net: NetParameter
    source: str
    stored: list[StoredLayer]
    input_shapes: Mapping[str, Shape] = field(default_factory=dict)
    outputs: Sequence[str] | None = None
    allow_python_layers: bool = True
    picture_size: Callable[[], Shape] | None = None

    def deployed(self) -> NetParameter:
        """The net's deploy form. If an input's shape has to be inferred, a warning says so."""
        try:
            return self._declared()
        except UnknownShapeError as unknown:
            with log.quiet():
                shape = next(self._likely_shapes(unknown), None)
            if shape is None:
                if not self.stored:
                    unknown.hint += " For some nets, -weights tells it."
                raise
            log.logger.warning(
                'No data gives the shape of "%s", so %s is used. To choose another, give -input_shape.',
                unknown.name,
                shape,
            )
            return self._form({unknown.name: shape})

    def _form(self, more_shapes: Mapping[str, Shape], phase: int = TEST) -> NetParameter:
        return deploy_form(
            self.net,
            self.source,
            self.input_shapes,
            self.outputs,
            self.allow_python_layers,
            more_shapes,
            phase,
        )

    def _declared(self) -> NetParameter:
        """The deploy form with the stated shapes. One may be missing if the net can be built without it."""
        net = self._form({})
        try:
            require_declared_shapes(net.layer, self.source)
        except UnknownShapeError:
            with log.quiet():
                self._wiring({})
        return net

    def _wiring(self, more_shapes: Mapping[str, Shape], phase: int = TEST) -> Wiring:
        net = self._form(more_shapes, phase)
        try:
            return Wiring(make_plan(net, self.source, self.allow_python_layers), Scope())
        except ShapeError:
            require_declared_shapes(net.layer, self.source)
            raise

    def _likely_shapes(self, unknown: UnknownShapeError) -> Iterator[Shape]:
        """Yields shapes for the input, the likeliest first.

        That is the shape of the TRAIN phase's data, and then those that fit the weights: the given picture's
        or else a vector's, and a square picture's.
        """
        with suppress(CaffeError, KeyError):
            wiring = self._wiring({}, TRAIN)
            blobs = dict(zip(wiring.plan.blob_names, wiring.blobs, strict=True))
            yield unknown.batch, *blobs[unknown.name].shape[1:]
        if self.stored:
            sizing = Sizing(lambda item: self._wiring({unknown.name: (1, *item)}), self.stored)
            first = sizing.vectors()
            if self.picture_size:
                size = self.picture_size()
                first = filter(sizing.fits, [(channels, *size) for channels in CHANNELS])
            for item in chain(first, *map(sizing.squares, CHANNELS)):
                yield unknown.batch, *item


def open_alone(
    path: str, phase: int, input_shapes: Mapping[str, Sequence[int]], allow_python_layers: bool
) -> tuple[NetParameter, list[StoredLayer]]:
    """A caffemodel's net and weights. In TRAIN the net is the one that was saved, with its data layers."""
    stored, net = read_weight_file(path), recovered_net(path)
    if phase == TRAIN:
        if input_shapes:
            raise SettingError("input_shapes is for caffe.TEST, since a TRAIN net keeps its data layers")
        net.state.phase = TRAIN
        return net, stored
    shapes = {name: checked_shape(shape) for name, shape in input_shapes.items()}
    try:
        return Opening(net, path, stored, shapes, None, allow_python_layers).deployed(), stored
    except UnknownShapeError as unknown:
        unknown.hint = f'Give it to caffe.Net, as in input_shapes={{"{unknown.name}": (1, 3, 224, 224)}}.'
        raise
