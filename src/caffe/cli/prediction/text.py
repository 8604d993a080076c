"""Reads the scores of a net that was trained with CTC (connectionist temporal classification) as text."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...core.errors import SettingError
from ...core.shapes import Floats
from ...layer_types import registry
from ...layer_types.forks.ctc import Alphabet, CTCGreedyDecoder, CtcLosses, TextScore
from ...layer_types.labels import softmax
from ...proto.caffe_pb2 import LayerParameter
from .labels import Labels


class TextReader(NamedTuple):
    alphabet: Alphabet
    item_axis: int | None = None  # None: whichever of the first two has the batch's size

    def read(self, values: Floats, batch: int, index: int, labels: Labels) -> tuple[str, float]:
        """Return one item's text, and the mean probability of the best class at each step."""
        axes = [axis for axis in (1, 0) if values.shape[axis : axis + 1] == (batch,)]
        axis = next(iter(axes), None) if self.item_axis is None else self.item_axis
        if axis is None or (scores := np.squeeze(values.take(index, axis))).ndim != 2:
            raise SettingError(
                f"text needs scores for each step and class, but the output has the shape {values.shape}",
                hint="Choose another blob with -outputs.",
            )
        blank, classes = self.alphabet.blank_of(scores.shape[1]), scores.shape[1]
        names = labels.leaving_out(blank, classes)
        # A labels file cannot name a space, since its blank lines are skipped. So a missing name is one.
        characters = [names.name(number, " ") for number in self.alphabet.spell(scores)]
        are_chances = scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=1e-3)
        chances = scores if are_chances else softmax(scores.T).T
        return ("" if labels.path else " ").join(characters), float(chances.max(1).mean())


def text_reader(readers: Iterable[LayerParameter]) -> TextReader | None:
    """Return a reader if one of the layers that take the scores is a CTC layer, and otherwise None."""
    for spec in readers:
        if issubclass(kind := registry.kind_of(spec), CTCGreedyDecoder | CtcLosses | TextScore):
            layer = kind(spec)
            return TextReader(layer.alphabet, layer.item_axis if isinstance(layer, TextScore) else 1)
    return None
