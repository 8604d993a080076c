"""What a layer type is. Most are a `MathLayer`; those that read files or decide shapes are a `HostLayer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..core import log
from ..core.blob import Blob, BlobVec
from ..core.device import Device
from ..core.errors import SettingError
from ..core.scope import Scope
from ..core.shapes import Shape
from ..formats.blobs import StoredBlob
from ..formats.prototxt import plain_values, to_text
from ..formats.weights import Neighbours, StoredLayer
from ..ir.ops import KEEP, Ops, T
from ..proto.caffe_pb2 import FillerParameter, LayerParameter
from .neighbourhood import Neighbourhood
from .traits import Traits

Count = int | tuple[int, int | None]  # exact, or least and most


@dataclass(frozen=True)
class Arity:
    bottoms: Count = 1
    tops: Count = 1
    paired: bool = False  # one top for each bottom

    def check(self, bottoms: int, tops: int) -> None:
        for noun, allowed, found in ("bottom", self.bottoms, bottoms), ("top", self.tops, tops):
            least, most = (allowed, allowed) if isinstance(allowed, int) else allowed
            if found < least or (most is not None and found > most):
                wanted = (
                    f"{least} or more" if most is None else least if least == most else f"{least} to {most}"
                )
                raise SettingError(f"it takes {wanted} {noun}{'s' * (wanted != 1)}, but has {found}")
        if self.paired and bottoms != tops:
            raise SettingError(f"it takes a top for each bottom, but has {bottoms} bottoms and {tops} tops")


class LayerType(Traits):
    """The constructor reads and checks the settings. A net holds one instance for each of its layers."""

    arity: ClassVar[Arity] = Arity()

    # Where forks gave the type's name several meanings: this one's, which a layer's `fork` field may choose.
    fork: ClassVar[str] = ""
    # Nothing tells it from another meaning, so weights load only once one is chosen.
    needs_choice: ClassVar[bool] = False

    destination: Device | None = None  # a layer that sets one is told where the net runs
    scope: Scope  # for state that a snapshot must hold. The net sets it right after construction.

    def __init__(self, spec: LayerParameter) -> None:
        self.spec = spec
        self.blobs = BlobVec()
        self.fixed_params: Sequence[int] = ()  # those that no solver changes
        self.saved_blobs: int | None = None  # how many a file holds, where one has shown that it is not all

    def __repr__(self) -> str:
        return f"<{self.type} layer {self.spec.name!r}>"

    @property
    def type(self) -> str:
        return self.spec.type

    @property
    def public(self) -> Any:
        """What `net.layers` shows for this layer."""
        return self

    def custom_settings(self, name: str) -> dict[str, Any]:
        """The fields of a `*_param` block, which the schema need not have. One given twice is a list."""
        texts = [block.text for block in self.spec.custom_param if block.name == name]
        texts += [to_text(block) for field, block in self.spec.ListFields() if field.name == name]
        return plain_values(" ".join(texts))

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        """Whether the net around a layer shows that it has this class's meaning."""
        return False

    def settled_by(self, stored: int) -> int | None:
        """The `saved_blobs` that so many stored blobs imply, if they tell which fork's layer is meant."""
        return None

    def gather_weights(self, own: StoredLayer, neighbours: Neighbours) -> list[StoredBlob]:
        """The blobs for `adapt_weights`. A file may split this layer's work between several."""
        return own.values

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        """A file's blobs for this layer, in the form that its parameters have. It changes nothing."""
        return stored


class MathLayer(LayerType):
    """Its shapes follow from its bottoms' shapes, and its math is written once, against `Ops`."""

    is_random = False  # whether `compute` calls `ops.uniform_like`
    shares_data = False  # its tops are its first bottom's memory, under other shapes
    shares_diff = False
    takes_empty = False  # whether it makes tops that have values from a bottom that has none

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        """Raises a ShapeError for bottoms that it cannot take. Shapes beyond the layer's tops are ignored."""
        return [bottoms[0]]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return []

    def param_fillers(self) -> Sequence[FillerParameter]:
        """One for each parameter. Any beyond these start as zeros."""
        return ()

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        """Values that carry over between forwards, but are not saved as weights. They follow the params."""
        return []

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        """The tops. It may be run again for the same forward, so it must change nothing."""
        raise NotImplementedError


class HostLayer(LayerType):
    """Works on Blobs, as Caffe's layers do. `reshape` runs once before each forward."""

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        pass

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        pass

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        raise NotImplementedError

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        """By default no gradient passes."""
        for blob, wanted in zip(bottom, propagate_down, strict=True):
            if wanted:
                blob.diff_memory.clear()


def place_of(spec: LayerParameter, source: str) -> str:
    return log.printable(f'{source}, layer "{spec.name}" ({spec.type})')


def require(condition: object, fact: str) -> None:
    if not condition:
        raise SettingError(fact)


def with_axes(ops: Ops[T], x: T, count: int) -> T:
    """x with axes of size 1 added at the end."""
    return ops.reshape(x, [KEEP] * len(x.shape) + [1] * (count - len(x.shape)))


def filler_or(block: Any, name: str, value: float) -> FillerParameter:
    """The filler that the block sets, or else a constant one."""
    return getattr(block, name) if block.HasField(name) else FillerParameter(value=value)
