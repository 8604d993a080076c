"""Running a converted net beside its source, on made-up inputs."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..core import log
from ..core.errors import ExportError
from ..core.scope import Scope
from ..core.shapes import Floats, Shape
from ..formats import prototxt
from ..interop.onnx_import.runtime import InputType
from ..interop.onnx_import.source import OnnxSource
from ..interop.stock.pair import DeployPair
from ..layer_types import HostLayer
from ..layer_types.activations import Threshold
from ..layer_types.detection.proposal import Proposals
from ..layer_types.forks.regions import RegionPooling
from ..layer_types.ranking import ArgMax
from ..net import Net
from ..proto.caffe_pb2 import TEST

TOLERANCE, FLOAT16_TOLERANCE = 1e-3, 2e-2
FLOAT16 = 10  # ONNX's number for that element type


def built(pair: DeployPair, source: str, allow_python_layers: bool = True) -> Net:
    """The pair as a net. It is parsed from the prototxt's text, as it will be by whoever reads the files."""
    spec = prototxt.parse_net(prototxt.to_text(pair.spec).encode(), source)
    spec.state.phase = TEST
    with log.quiet():
        net = Net.from_spec(spec, source, Scope(), allow_python_layers=allow_python_layers)
        net.load_layers(pair.layers)
    return net


def check_import(source: OnnxSource, pair: DeployPair, net: Net, tolerance: float | None) -> str:
    """Compares the net with ONNX Runtime, and returns the largest difference in words."""
    if tolerance is None:
        is_half = any(tensor.data_type == FLOAT16 for tensor in source.constants.values())
        is_half |= any(port.dtype == np.float16 for port in source.inputs.values())
        tolerance = FLOAT16_TOLERANCE if is_half else TOLERANCE
    wanted = source.run(inputs := noise_for(source.inputs, signed=True))
    if not all(np.isfinite(x).all() for x in wanted.values()):  # as after a root or a logarithm
        wanted = source.run(inputs := noise_for(source.inputs, signed=False))
    fed = {name: inputs[name].astype(np.float32) for name in net.inputs}
    found = first_forward(net, fed, list(pair.outputs.values()))
    forget_state(net)
    share, text = max(
        (difference if x.dtype.kind == "f" else disagreement)(name, x, found[pair.outputs[name]])
        for name, x in wanted.items()
    )
    require_within(tolerance, share, f"ONNX Runtime's by {text}", source.path)
    return text


def noise_for(ports: Mapping[str, InputType], signed: bool) -> dict[str, NDArray]:
    """Random inputs. Bytes get pixel values, and other integers get 0 or 1, which are valid indices."""
    random = np.random.default_rng(0)

    def noise(shape: Shape, dtype: np.dtype) -> NDArray:
        if dtype.kind == "f":
            return np.asarray(random.uniform(-2, 2, shape) if signed else random.random(shape), dtype)
        return np.asarray(random.integers(256 if dtype == np.uint8 else 2, size=shape), dtype)

    return {name: noise(*port) for name, port in ports.items()}


def check_pair(net: Net, pair: DeployPair, tolerance: float) -> str:
    """Compares the pair with a net in its deploy form. Returns the largest difference in words."""
    other = built(pair, net.plan.source, net.plan.allow_python_layers)
    inputs = sample_inputs(net, {name: net.input_blobs[name].shape for name in net.inputs})

    def compared(names: Mapping[str, str]) -> tuple[float, str]:
        found = first_forward(other, {name: inputs[name] for name in other.inputs}, list(names.values()))
        return largest_difference(first_forward(net, inputs, list(names)), [found[x] for x in names.values()])

    share, text = compared(pair.outputs)
    if share > tolerance and (earlier := before_choices(net, other, pair.outputs)):
        log.logger.warning(
            "The difference is %s. Rounding may have tipped a close choice, so comparing earlier blobs.",
            text,
        )
        share, text = compared(earlier)
    require_within(tolerance, share, f"the net's by {text}", net.plan.source)
    return text


def before_choices(net: Net, other: Net, outputs: Mapping[str, str]) -> dict[str, str]:
    """The blobs to compare if rounding may have changed a choice, such as the order of two boxes.

    They are the bottoms of the first layers that choose, and the outputs that no choice affects.
    """
    choosing = {
        x.name for x in net.wiring.layers if x.bottoms and isinstance(x.layer, HostLayer | ArgMax | Threshold)
    }
    theirs = {spec.name: spec for spec in other.spec.layer}
    chosen: set[str] = set()
    names: dict[str, str] = {}
    for spec in net.spec.layer:
        if spec.name in choosing and spec.name in theirs:
            pairs = zip(spec.bottom, theirs[spec.name].bottom, strict=True)
            names |= {own: twin for own, twin in pairs if own not in chosen}
        if spec.name in choosing or not chosen.isdisjoint(spec.bottom):
            chosen.update(spec.top)
    return names and names | {own: twin for own, twin in outputs.items() if own not in chosen}


def require_within(tolerance: float, share: float, difference: str, source: str) -> None:
    if not share <= tolerance:
        raise ExportError(
            f"the results differ from {difference}, which is over the tolerance of {tolerance:g}",
            place=source,
        )


def sample_inputs(net: Net, shapes: dict[str, Shape]) -> dict[str, Floats]:
    """Noise from 0 to 1, which is also a valid index. A detector's `im_info` and regions fit its picture."""
    random = np.random.default_rng(0)
    inputs = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
    height, width = next((shape[2:] for shape in shapes.values() if len(shape) == 4), (1, 1))
    for wired in net.wiring.layers:
        name = wired.planned.spec.bottom[-1] if wired.bottoms else ""
        if name in inputs and isinstance(wired.layer, Proposals):
            inputs[name].flat[:] = [height, width, 1]
        elif name in inputs and isinstance(wired.layer, RegionPooling) and inputs[name].size % 5 == 0:
            regions = inputs[name].reshape(-1, 5)
            regions[:] = (regions + np.array([0, 0, 0, 1, 1])) * [0, width, height, width, height] / 2
    return inputs


def first_forward(net: Net, inputs: dict[str, Floats], outputs: list[str]) -> dict[str, Floats]:
    """The outputs of a forward from a zero recurrent state, which is where an exported file starts."""
    for name, values in inputs.items():
        net.input_blobs[name].write(values)
    forget_state(net)
    results = net.forward(outputs)
    return {name: results[name].copy() for name in outputs}


def forget_state(net: Net) -> None:
    for wired in net.wiring.layers:
        for state in getattr(wired, "states", ()):
            state.data_memory.clear()


def largest_difference(wanted: dict[str, Floats], found: list[Floats]) -> tuple[float, str]:
    """The largest difference as a share of its output's largest value, and the same in words."""
    return max(difference(name, x, y) for (name, x), y in zip(wanted.items(), found, strict=True))


def difference(name: str, wanted: Floats, found: Floats) -> tuple[float, str]:
    if wanted.shape != found.shape:
        return np.inf, f'"{name}" has the shape {found.shape}, and not {wanted.shape}'
    unequal = (wanted != found) & ~(np.isnan(wanted) & np.isnan(found))
    gaps = np.abs(wanted[unequal].astype(np.float64) - found[unequal])
    gap = float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))
    largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    return gap / (largest or 1), f'{gap:.3g}, in "{name}", whose values reach {largest:.3g}'


def disagreement(name: str, wanted: NDArray, found: Floats) -> tuple[float, str]:
    """The share of whole numbers, such as classes, that differ. Rounding may change a few close choices."""
    share = float(np.mean(wanted != found))
    return share, f'{share:.3%} of the whole numbers in "{name}"'
