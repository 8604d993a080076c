"""Which layers only score a net's predictions, and which blobs those predictions are."""

from ..layer_types import LayerType, registry
from ..proto.caffe_pb2 import LayerParameter
from .inputs import is_data_layer
from .plan import Origin


def is_opaque(kind: type[LayerType]) -> bool:
    """Whether its class says nothing of what it does: the type is unknown, or its code is in a module."""
    return kind is LayerType or kind.imports_module


class Scoring:
    """Finds the losses and metrics among the layers, by their numbers.

    The `certain` ones declare it, by their class or a `loss_weight`. The `presumed` ones are not built in,
    and are only wired as a loss or a metric would be.
    """

    def __init__(
        self, layers: list[LayerParameter], bottoms: list[list[Origin]], with_weights: set[int]
    ) -> None:
        self._layers, self._bottoms = layers, bottoms
        self._kinds = kinds = [registry.kind_of(spec) for spec in layers]
        self._tops = [[(number, top) for top in range(len(spec.top))] for number, spec in enumerate(layers)]
        self._learned = self._downstream(with_weights)
        self._from_data = self._downstream(
            {number for number, spec in enumerate(layers) if is_data_layer(spec)}
        )
        self._features = self._reaching(with_weights)  # a blob that feeds weights is no label
        self._used = {
            x for kind, own in zip(kinds, bottoms, strict=True) if not kind.hides_bottoms for x in own
        }
        self.certain = {
            number
            for number, kind in enumerate(kinds)
            if kind.is_loss or kind.is_metric or (kind.writes_files and not layers[number].top)
        }
        self._scored = {origin for number in self.certain for origin in bottoms[number]}
        foreign = [n for n, kind in enumerate(kinds) if is_opaque(kind) or kind not in registry.built_in]
        self.certain.update(filter(self._is_weighted_as_loss, foreign))
        self.presumed = set(filter(self._is_wired_as_score, foreign)) - self.certain

    def _downstream(self, first: set[int]) -> set[int]:
        """These layers, and all that depend on them."""
        found = set(first)
        for number, origins in enumerate(self._bottoms):
            if any(layer in found for layer, _ in origins):
                found.add(number)
        return found

    def _reaching(self, last: set[int]) -> set[Origin]:
        """The blobs that these layers need."""
        found: set[Origin] = set()
        for number in reversed(range(len(self._layers))):
            if number in last or not found.isdisjoint(self._tops[number]):
                found.update(self._bottoms[number])
        return found

    def _reads_label(self, number: int) -> bool:
        """Whether one of the layer's bottoms seems to be a label.

        It is if a known loss reads it. For an opaque layer, coming from a data layer is enough. A registered
        class gets no such benefit, since it could have declared itself a loss.
        """
        return any(
            origin in self._scored or (is_opaque(self._kinds[number]) and origin[0] in self._from_data)
            for origin in self._bottoms[number]
            if origin[0] not in self._learned and origin not in self._features
        )

    def _is_weighted_as_loss(self, number: int) -> bool:
        weights = zip(self._tops[number], self._layers[number].loss_weight, strict=False)
        losses = {top for top, weight in weights if weight}
        used = self._used.intersection(self._tops[number])
        if not any(self._layers[number].loss_weight) or used - losses:
            return False
        return self._reads_label(number) or (is_opaque(self._kinds[number]) and not used)

    def _is_wired_as_score(self, number: int) -> bool:
        """Whether nothing uses its tops, and it either has none or compares a learned blob with a label."""
        tops, origins = self._tops[number], self._bottoms[number]
        compares = self._reads_label(number) and any(layer in self._learned for layer, _ in origins)
        return self._used.isdisjoint(tops) and (compares or not (tops or self._kinds[number].hides_bottoms))

    def predictions(self) -> set[Origin]:
        """The net's outputs without the labels, and with each loss or metric replaced by what it judges."""
        dropped: set[int] = set()
        labels: set[Origin] = set()
        wanted: set[Origin] = set()
        read = {origin for origins in self._bottoms for origin in origins}
        for number, (spec, origins) in enumerate(zip(self._layers, self._bottoms, strict=True)):
            tops = self._tops[number]
            if is_data_layer(spec):
                labels.update(set(tops[1:]) - self._features)
            elif origins and labels.issuperset(origins) and number not in self._learned:
                labels.update(tops)
            if any(layer in dropped for layer, _ in origins):
                dropped.add(number)
            elif origins and (number in self.certain or number in self.presumed):
                dropped.add(number)
                wanted.update(self._judged(number))
            elif not is_data_layer(spec):
                wanted.update(set(tops) - read - labels)
        if not any(self._bottoms[layer] for layer, _ in wanted):  # without its losses, nothing is left
            return {top for tops in self._tops for top in tops} - read
        return wanted

    def _judged(self, number: int) -> list[Origin]:
        """Which bottoms are predictions. Some losses take the target first, and some have none."""
        origins, labels = self._bottoms[number], self._kinds[number].label_bottoms
        found = [x for index, x in enumerate(origins) if x[0] in self._learned and index not in labels]
        return found or origins[:1]
