"""The *traits* of a layer type: all that other packages may ask about it. They never look at its name."""

from collections.abc import Sequence
from enum import Flag, auto
from typing import ClassVar

from ..proto.caffe_pb2 import LayerParameter


class Reads(Flag):
    """Which blobs a layer's backward reads in Caffe. A later in-place layer may have overwritten those.

    A copy that the forward keeps for itself cannot be overwritten, so it does not count.
    """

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
    """A set of the two passes through a net."""

    NEITHER = 0
    FORWARD = auto()
    BACKWARD = auto()


class Traits:
    """A trait that is a `ClassVar` holds for the whole type. A constructor may set the others."""

    # Its part in a net

    is_input: ClassVar[bool] = False  # the caller fills its tops
    makes_up_data: ClassVar[bool] = False  # its tops come from fillers, and may stand in for inputs
    is_loss: ClassVar[bool] = False  # its first top is optional, and has loss weight 1
    is_metric: ClassVar[bool] = False  # it scores predictions against labels, so a deployed net drops it
    hides_bottoms: ClassVar[bool] = False  # it only keeps its bottoms from being outputs
    keeps_positions: ClassVar[bool] = False  # each cell of a top lies where the first bottom's does
    works_in_place: ClassVar[bool] = True  # if not, a top with its bottom's name is a new blob

    # Gradients

    label_bottoms: Sequence[int] = ()  # the bottoms that get no gradient, even with force_backward
    gives_every_gradient = False  # if its backward runs at all, it ignores propagate_down and lr_mult

    # What happens in Caffe when layers work in place

    backward_reads = Reads.NOTHING
    in_place_keeps = Keeps.NOTHING
    wrong_in_place = Pass.NEITHER  # the pass that Caffe gets wrong if this layer's top is its bottom

    # What an untrusted net must not do

    imports_module: ClassVar[bool] = False  # it imports a Python module that the prototxt names
    writes_files: ClassVar[bool] = False  # writing files is its whole job, unlike for `stop_saving`

    @classmethod
    def stop_saving(cls, spec: LayerParameter) -> bool:
        """Removes the settings that make the layer also write files. Returns whether it had any."""
        return False

    @classmethod
    def may_align(cls, spec: LayerParameter) -> bool:
        """Whether the layer, in any fork, chooses its crop so that its two bottoms line up in the input."""
        return False
