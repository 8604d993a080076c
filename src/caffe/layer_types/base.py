"""The base classes of layer types. Most are a `MathLayer`, and those that need NumPy are a `HostLayer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from google.protobuf.message import Message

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


def bounds_of(count: Count) -> tuple[int, int | None]:
    return (count, count) if isinstance(count, int) else count


def in_words(count: Count) -> str:
    least, most = bounds_of(count)
    if most is None:
        return f"{least} or more"
    return str(least) if least == most else f"{least} to {most}"


@dataclass(frozen=True)
class Arity:
    """How many bottoms and tops a layer type takes.

    Each count is a number, or a pair of the least and the most, where a most of `None` means no limit. With
    `paired`, a layer must have one top for each bottom.
    """

    bottoms: Count = 1
    tops: Count = 1
    paired: bool = False

    def check(self, bottoms: int, tops: int) -> None:
        """Raises a SettingError if a layer may not have this many bottoms and tops."""
        for noun, allowed, found in ("bottom", self.bottoms, bottoms), ("top", self.tops, tops):
            least, most = bounds_of(allowed)
            if found < least or (most is not None and found > most):
                plural = "" if least == most == 1 else "s"
                raise SettingError(f"it takes {in_words(allowed)} {noun}{plural}, but has {found}")
        if self.paired and bottoms != tops:
            raise SettingError(f"it takes a top for each bottom, but has {bottoms} bottoms and {tops} tops")


class LayerType(Traits):
    """What `MathLayer` and `HostLayer` have in common. A net holds one instance for each of its layers.

    The constructor is given the layer's `LayerParameter`, and keeps it as `spec`. A subclass reads and checks
    its settings there. `blobs` holds the layer's parameters.
    """

    arity: ClassVar[Arity] = Arity()

    # Forks gave some type names several meanings. A layer's `fork` field chooses this class by this name.
    fork: ClassVar[str] = ""
    # Set if no setting tells this meaning from another. Weights then load only once `fork` has chosen.
    needs_choice: ClassVar[bool] = False

    destination: Device | None = (
        None  # if a class sets this, the net updates it to the device that it runs on
    )
    scope: Scope  # for state that a snapshot must hold. The net sets it right after construction.

    def __init__(self, spec: LayerParameter) -> None:
        self.spec = spec
        self.blobs = BlobVec()
        self.fixed_params: Sequence[int] = ()  # the indices of the blobs that no solver changes
        # How many blobs to save, once a weight file has shown that the layer's fork stores fewer than all.
        self.saved_blobs: int | None = None

    def __repr__(self) -> str:
        return f"<{self.type} layer {self.spec.name!r}>"

    @property
    def type(self) -> str:
        """The type's name, as the prototxt spells it."""
        return self.spec.type

    @property
    def public(self) -> Any:
        """The object that `net.layers` shows for this layer. For a Python layer it is the user's own."""
        return self

    def custom_settings(self, name: str) -> dict[str, Any]:
        """Returns the fields of the layer's block of this name as a dict, which is empty if there is none.

        The schema need not know the block. Values are numbers, booleans, strings and nested dicts. A field
        that is given more than once becomes a list.
        """
        texts = [block.text for block in self.spec.custom_param if block.name == name]
        texts += [to_text(block) for field, block in self.spec.ListFields() if field.name == name]
        return plain_values(" ".join(texts))

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        """Whether the layers around this one show that it has this class's meaning."""
        return False

    def settled_by(self, stored: int) -> int | None:
        """Returns the value for `saved_blobs`, if a file with this many blobs shows which fork is meant."""
        return None

    def gather_weights(self, own: StoredLayer, neighbours: Neighbours) -> list[StoredBlob]:
        """Returns the stored blobs for `adapt_weights`. A file may have spread them over several layers."""
        return own.values

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        """Returns a file's blobs in the order and the shapes of `blobs`. It must not change the layer."""
        return stored


class MathLayer(LayerType):
    """The base class for a layer type whose top shapes follow from its bottom shapes.

    A subclass writes its math once, in `compute`. Every backend runs that, and the backward pass and the
    export are derived from it. Make the class known with `caffe.register_layer`.
    """

    is_random = False  # whether `compute` calls `ops.uniform_like`
    shares_data = False  # whether its tops are views of the first bottom's data
    shares_diff = False  # and of its diff
    takes_empty = False  # whether an empty bottom may give a top that is not empty, as with a loss

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        """Returns a shape for each top. By default there is one, with the first bottom's shape.

        Raise a ShapeError for bottoms that do not fit: the net adds the names of the file and the layer.
        Shapes beyond the layer's number of tops are ignored.
        """
        return [bottoms[0]]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        """Returns the shapes of the blobs that are learned, saved and loaded. By default there are none."""
        return []

    def param_fillers(self) -> Sequence[FillerParameter]:
        """Returns a filler for each parameter, in order. Parameters without one start as zeros."""
        return ()

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        """Returns the shapes of the values that carry over between forwards, but are not saved as weights.

        They start as zeros, follow the parameters in `compute`'s `params`, and change through `ops.assign`.
        """
        return []

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        """Returns the tops, built from the bottoms and the parameters with the operations of `ops`.

        The arguments have shapes but no values, because `ops` only records a graph. This method may run once
        for many forwards, or again for the same one, so it must not change the layer.
        """
        raise NotImplementedError


class HostLayer(LayerType):
    """The base class for a layer type that works on blobs with NumPy, as Caffe's layers do.

    Use it to read files, or where shapes depend on values. It runs on the CPU and cannot be exported. Make
    the class known with `caffe.register_layer`.
    """

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Runs once, when the net is built. Open files and append parameters to `blobs` here."""

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Gives the tops their shapes. It runs after `setup`, and before every forward."""

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Writes the tops' data. Every subclass must define it."""
        raise NotImplementedError

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        """Writes the diff of each bottom whose `propagate_down` is true. By default those become zeros."""
        for blob, wanted in zip(bottom, propagate_down, strict=True):
            if wanted:
                blob.diff_memory.clear()


def place_of(spec: LayerParameter, source: str) -> str:
    """The start of an error message: the file, and the layer's name and type."""
    return log.printable(f'{source}, layer "{spec.name}" ({spec.type})')


def require(condition: object, fact: str) -> None:
    """Raises a SettingError with this message unless the condition holds."""
    if not condition:
        raise SettingError(fact)


def with_axes(ops: Ops[T], x: T, count: int) -> T:
    """x with trailing axes of size 1, so that it has `count` axes."""
    return ops.reshape(x, [KEEP] * len(x.shape) + [1] * (count - len(x.shape)))


def given_fields(block: Message) -> dict[str, Any]:
    """The fields that the prototxt sets in a block, by name. Those left at their defaults are absent."""
    return {field.name: value for field, value in block.ListFields()}


def filler_or(block: Any, name: str, value: float) -> FillerParameter:
    """The filler that the block sets, or else a constant one."""
    return getattr(block, name) if block.HasField(name) else FillerParameter(value=value)
