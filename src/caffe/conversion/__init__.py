"""Importing nets from ONNX and PyTorch, and writing deploy pairs. Each is checked against its source."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core import log
from ..core.errors import ExportError
from ..core.scope import Scope
from ..core.shapes import Shape, checked_shape
from ..formats.files import FilePath
from ..interop.deploy_pair import deploy_pair
from ..interop.onnx_import.from_torch import write_onnx
from ..interop.onnx_import.source import OnnxSource
from ..interop.onnx_import.translation import translated
from ..interop.stock.pair import prototxt_beside, refuse_overwriting
from ..interop.stock.vocabulary import allowed_forks
from ..interop.twins import source_shapes
from ..model.deploy import deploy_form
from ..model.loading import listed
from ..net import Net
from .checks import TOLERANCE, built, check_import, check_pair

Shapes = Mapping[str, Sequence[int]]


def from_onnx(
    path: FilePath,
    *,
    input_shapes: Shapes | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    fork_layers: Iterable[str] = (),
    tolerance: float | None = None,
) -> Net:
    """Reads an ONNX file, and returns a TEST net of Caffe 1.0's layers, for one size of input.

    `input_shapes` gives shapes that the file leaves open. An open batch size becomes 1 without it. `inputs`
    and `outputs` cut the graph at those tensors. `fork_layers` names the forks' layers that the net may have.

    Raises an ExportError that lists the nodes that Caffe cannot express. It also runs the net beside ONNX
    Runtime, on noise, and raises one if an output differs by more than `tolerance`, as a share of its largest
    value. The default is 0.001, or 0.02 for a model in float16.
    """
    source = OnnxSource(path, as_shapes(input_shapes), as_names(inputs), as_names(outputs))
    pair = translated(source, allowed_forks(fork_layers))
    net = built(pair, source.path)
    log.logger.info("Largest difference from ONNX Runtime: %s", check_import(source, pair, net, tolerance))
    return net


def from_torch(
    module: Any, example: Any, *, fork_layers: Iterable[str] = (), tolerance: float | None = None
) -> Net:
    """Returns a TEST net that computes what a PyTorch module does in `eval` mode.

    `example` is a tensor or a tuple of tensors, and fixes the inputs' shapes. The inputs are called `data`
    and the outputs `output`, with numbers if there are several. The module goes through ONNX, so this needs
    the package `onnx`, and the keywords and errors are those of `from_onnx`.
    """
    with tempfile.TemporaryDirectory() as folder:
        write_onnx(module, example, path := os.path.join(folder, f"{type(module).__name__}.onnx"))
        try:
            return from_onnx(path, fork_layers=fork_layers, tolerance=tolerance)
        except ExportError as error:
            error.place = type(module).__name__
            error.hint = error.hint and "To leave them out, wrap the module in one that stops before them."
            raise


def export_pair(
    net: Net,
    path: FilePath,
    *,
    input_shapes: Shapes | None = None,
    outputs: Sequence[str] | None = None,
    fork_layers: Iterable[str] = (),
    keep_batch_norm: bool = False,
    tolerance: float = TOLERANCE,
) -> None:
    """Writes the net's TEST phase in Caffe 1.0's layers, as `path` (NAME.caffemodel) and NAME.prototxt.

    Data layers become inputs, whose shapes `input_shapes` may give, and losses are dropped. `outputs` names
    the blobs to stop at. `fork_layers` names the forks' layers that may stay. BatchNorm and Scale are folded
    into the layer before them, unless `keep_batch_norm` is set.

    The pair is first run beside the net, on noise. If an output differs by more than `tolerance`, as a share
    of its largest value, that is an ExportError and nothing is written. The files that the net came from are
    never overwritten.
    """
    source, python, names = net.plan.source, net.plan.allow_python_layers, as_names(outputs)
    refuse_overwriting([path, prototxt_beside(path)], [source, *net.weight_files])
    spec = deploy_form(net.spec, source, as_shapes(input_shapes), names, python, source_shapes(net.wiring))
    with log.quiet():
        deployed = Net.from_spec(spec, source, Scope(), allow_python_layers=python)
    if missing := [x.wired.name for x in deployed.wiring.parameters.owned if x.wired.name not in net.params]:
        raise ExportError(
            f"the net's phase has no weights for {listed(missing)}", hint="Load it as caffe.TEST."
        )
    deployed.share_with(net)
    forks = allowed_forks(fork_layers)
    pair = deploy_pair(spec, deployed.wiring, names or deployed.outputs, forks, keep_batch_norm)
    log.logger.info("Largest difference from the net: %s", check_pair(deployed, pair, tolerance))
    pair.write(path)


def as_shapes(shapes: Shapes | None) -> dict[str, Shape]:
    return {name: checked_shape(shape) for name, shape in (shapes or {}).items()}


def as_names(names: Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names
