"""What the rest of the package may know of a layer type. It asks these, and never looks at a type's name."""

from collections.abc import Sequence
from enum import Flag, auto
from typing import ClassVar

from ..proto.caffe_pb2 import LayerParameter


class Reads(Flag):
    """The blobs that Caffe's backward reads, as they are by then. A copy that the forward keeps is safe."""

    NOTHING = 0
    BOTTOM = auto()
    BOTTOM_SIGN = auto()  # only whether each value is above 0
    TOP = auto()  # a value matters only where the top has a gradient
    WHOLE_TOP = auto()  # every value matters


class Keeps(Flag):
    """What is still true of a blob once a layer has overwritten it in place."""

    NOTHING = 0
    SIGNS = auto()  # whether a value is above 0, wherever a gradient passes
    PASSING = auto()  # the value itself, wherever a gradient passes
    OTHERS = auto()  # the values where none passes
    EVERYTHING = SIGNS | PASSING | OTHERS


class Pass(Flag):
    NEITHER = 0
    FORWARD = auto()
    BACKWARD = auto()


class Traits:
    """A `ClassVar` holds for the whole type. A constructor may set the others from its layer's settings."""

    # Its part in a net

    is_input: ClassVar[bool] = False  # the caller fills its tops
    makes_up_data: ClassVar[bool] = False  # its tops come from fillers, and may stand in for inputs
    is_loss: ClassVar[bool] = False  # its first top is optional, and has loss weight 1
    is_metric: ClassVar[bool] = False  # it scores predictions against labels, so a deployed net drops it
    hides_bottoms: ClassVar[bool] = False  # it only keeps its bottoms from being outputs
    keeps_positions: ClassVar[bool] = False  # each cell of a top lies where the first bottom's does
    works_in_place: ClassVar[bool] = True  # if not, a top with its bottom's name is a new blob

    # Gradients

    label_bottoms: Sequence[int] = ()  # which not even force_backward gives a gradient
    gives_every_gradient = False  # once it runs backward at all, whatever propagate_down and lr_mult say

    # What happens in Caffe when layers work in place

    backward_reads = Reads.NOTHING
    in_place_keeps = Keeps.NOTHING
    wrong_in_place = Pass.NEITHER  # the pass that Caffe gets wrong if this layer's top is its bottom

    # What an untrusted net must not do

    imports_module: ClassVar[bool] = False  # one that the prototxt names
    writes_files: ClassVar[bool] = False  # and cannot do its job otherwise

    @classmethod
    def stop_saving(cls, spec: LayerParameter) -> bool:
        """Removes the settings that make it write files on the side. Returns whether it would have."""
        return False

    @classmethod
    def may_align(cls, spec: LayerParameter) -> bool:
        """Whether it crops by where its bottoms' cells lie in the input, or would do so in a fork."""
        return False
