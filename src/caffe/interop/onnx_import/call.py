"""One node, as the function that translates it sees it, and the table of those functions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backends.onnx import model_pb2 as pb
from ...core.errors import ExportError
from ...core.shapes import Shape
from ..stock.drafts import Wire, as_wire
from ..stock.vocabulary import Forks
from .reading import as_array
from .runtime import Evaluator, InputType


class Rounded(NamedTuple):
    """A wire whose fractions ONNX has dropped. Only Embed can take it, since no other layer rounds."""

    source: Wire
    node: pb.Node


Content = NDArray | Wire | Rounded | list[Any]  # a constant, a blob, or a sequence of either


class RoundingError(ExportError):
    def __init__(self, rounded: Rounded) -> None:
        super().__init__("Caffe cannot round")
        self.node = rounded.node


@dataclass(frozen=True)
class OperatorCall:
    """A node to translate. ONNX Runtime has run it, so its inputs are valid and its `results` are known."""

    node: pb.Node
    contents: Sequence[Content | None]
    dtypes: Sequence[np.dtype | None]
    results: Sequence[InputType]
    needed: Collection[str]
    evaluator: Evaluator
    forks: Forks

    @property
    def opset(self) -> int:
        return self.evaluator.opset

    @property
    def shape(self) -> Shape:
        return self.results[0].shape

    @property
    def x(self) -> Wire:
        return self.wire(0)

    def operand(self, index: int) -> Any:
        """A wire, an array, or None for an input that is left out."""
        content = self.contents[index] if index < len(self.contents) else None
        if isinstance(content, Rounded):
            raise RoundingError(content)
        return content

    @property
    def operands(self) -> list[Any]:
        return [self.operand(index) for index in range(len(self.contents))]

    def wire(self, index: int) -> Wire:
        return as_wire(self.operand(index))

    def constant(self, index: int, noun: str) -> Any:
        if isinstance(content := self.operand(index), Wire):
            raise ExportError(f"in Caffe its {noun} cannot depend on the net's input")
        return content

    def attribute(self, name: str, default: Any = None) -> Any:
        return next((attribute_value(x) for x in self.node.attribute if x.name == name), default)

    def setting(self, name: str, index: int, default: Any = None) -> Any:
        """A setting that is an attribute in older opsets, and an input in newer ones. Arrays become lists."""
        given = self.constant(index, name)
        return self.attribute(name, default) if given is None else given.tolist()

    def axis(self, default: int, rank: int | None = None) -> int:
        return self.attribute("axis", default) % (rank or len(self.x.shape))

    def needs(self, output: int) -> bool:
        return output < len(self.node.output) and self.node.output[output] in self.needed

    def require(self, condition: object, fact: str) -> None:
        if not condition:
            raise ExportError(fact)


def attribute_value(attribute: pb.Attribute) -> Any:
    match attribute.type:
        case attribute.TENSOR:
            return as_array(attribute.t)
        case attribute.STRING:
            return attribute.s.decode(errors="replace")
        case attribute.STRINGS:
            return [text.decode(errors="replace") for text in attribute.strings]
        case attribute.INTS | attribute.FLOATS:
            return [*attribute.ints, *attribute.floats]
        case attribute.INT:
            return attribute.i
        case attribute.GRAPH:
            return attribute.g
    return attribute.f


Translator = Callable[[OperatorCall], Any]  # gives the content of its one output, or a tuple for several
TRANSLATORS: dict[str, Translator] = {}


def translates(*names: str) -> Callable[[Translator], Translator]:
    def add(function: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(names, function))
        return function

    return add
