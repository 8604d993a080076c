"""Running an exported file beside its net, on made-up inputs."""

import numpy as np

from ..core import log
from ..core.errors import ExportError
from ..core.shapes import Floats, Shape
from ..interop.onnx_export import Exported, run_file
from ..layer_types.detection.proposal import Proposals
from ..layer_types.forks.regions import RegionPooling
from ..net import Net


def check(net: Net, exported: Exported, shapes: list[Shape], path: str, tolerance: float) -> None:
    inputs = sample_inputs(net, dict(zip(exported.inputs, shapes, strict=True)))
    wanted = first_forward(net, inputs, list(exported.outputs))
    feeds = {exported.inputs[name].name: values for name, values in inputs.items()}
    share, text = largest_difference(wanted, run_file(path, feeds))
    if share > tolerance and exported.chooses:
        log.logger.warning(
            "The difference is %s. Rounding may have tipped a close choice, so comparing again without the "
            "runtime's graph optimizations.",
            text,
        )
        share, text = largest_difference(wanted, run_file(path, feeds, optimized=False))
    print(log.printable(f"Largest difference from the net at {', '.join(map(str, shapes))}: {text}"))
    if not share <= tolerance:
        raise ExportError(f"it differs from the net by more than the tolerance of {tolerance:g}", place=path)


def sample_inputs(net: Net, shapes: dict[str, Shape]) -> dict[str, Floats]:
    """Noise from 0 to 1, which is also a valid index. A detector's `im_info` and regions fit its picture."""
    random = np.random.default_rng(0)
    inputs = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
    height, width = next((shape[2:] for shape in shapes.values() if len(shape) == 4), (1, 1))
    for wired in net.wiring.layers:
        name = wired.planned.spec.bottom[-1] if wired.bottoms else ""
        if name in inputs and isinstance(wired.layer, Proposals):
            inputs[name].flat[:] = [height, width, 1]
        elif name in inputs and isinstance(wired.layer, RegionPooling):
            regions = inputs[name].reshape(-1, 5)
            regions[:] = (regions + np.array([0, 0, 0, 1, 1])) * [0, width, height, width, height] / 2
    return inputs


def first_forward(net: Net, inputs: dict[str, Floats], outputs: list[str]) -> dict[str, Floats]:
    """As the file does, it starts from no recurrent state."""
    for name, values in inputs.items():
        net.input_blobs[name].write(values)
    for wired in net.wiring.layers:
        for state in getattr(wired, "states", ()):
            state.data_memory.clear()
    results = net.forward(outputs)
    return {name: results[name].copy() for name in outputs}


def largest_difference(wanted: dict[str, Floats], found: list[Floats]) -> tuple[float, str]:
    """As a share of its output's largest value, and in words."""
    return max(difference(name, x, y) for (name, x), y in zip(wanted.items(), found, strict=True))


def difference(name: str, wanted: Floats, found: Floats) -> tuple[float, str]:
    if wanted.shape != found.shape:
        return np.inf, f'"{name}" has the shape {found.shape}, and not {wanted.shape}'
    unequal = (wanted != found) & ~(np.isnan(wanted) & np.isnan(found))
    gaps = np.abs(wanted[unequal].astype(np.float64) - found[unequal])
    gap = float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))
    largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    return gap / (largest or 1), f'{gap:.3g}, in "{name}", whose values reach {largest:.3g}'
