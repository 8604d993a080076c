"""A PyTorch module as an ONNX file."""

import importlib.util
import warnings
from collections.abc import Mapping
from typing import Any

from ...backends.torch.loading import import_torch
from ...core.errors import ExportError, MissingModuleError, SettingError

OPSET = 17


def write_onnx(module: Any, example: Any, path: str) -> None:
    """Exports in `eval` mode. The tensors are "data" and "output", with numbers if there are several."""
    import_torch("from_torch")
    if not importlib.util.find_spec("onnx"):
        raise MissingModuleError('PyTorch\'s exporter needs the module "onnx"', hint="Run: pip install onnx")
    import torch

    given = example if isinstance(example, tuple | list) else [example]
    if not isinstance(module, torch.nn.Module) or not all(hasattr(x, "shape") for x in given):
        raise SettingError("from_torch takes a torch.nn.Module, and a tensor or a tuple of them to run it on")
    inputs, modes = tuple(map(torch.as_tensor, given)), {part: part.training for part in module.modules()}
    try:
        with torch.no_grad():
            outputs = count_tensors(module.eval()(*inputs))
        names: dict[str, Any] = {
            "input_names": numbered("data", len(inputs)),
            "output_names": numbered("output", outputs),
        }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            try:  # the tracing exporter is many times as fast, and needs no further package
                torch.onnx.export(module, inputs, path, dynamo=False, opset_version=OPSET, **names)
            except RuntimeError as error:
                if not importlib.util.find_spec("onnxscript"):
                    hint = "With the package onnxscript installed, its newer exporter is tried too."
                    raise ExportError(f"PyTorch cannot export the module: {error}", hint=hint) from error
                torch.onnx.export(module, inputs, path, dynamo=True, verbose=False, **names)
    finally:
        for part, mode in modes.items():
            part.training = mode


def count_tensors(result: Any) -> int:
    parts = list(result.values()) if isinstance(result, Mapping) else result
    return sum(map(count_tensors, parts)) if isinstance(parts, tuple | list) else int(result is not None)


def numbered(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}{number}" for number in range(count)]
