"""Torch's compiler, Inductor, fuses the steps between two convolutions or products into a kernel or two."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from .capture import TensorFunction

# Inductor's options. Any that the installed torch lacks are left out.
OPTIONS = {
    "layout_optimization": False,  # the session has chosen one
    "triton.cudagraphs": False,  # and makes its own capture
    "deterministic": True,
    # Layers round quotients to whole numbers, so Triton's approximate ones will not do.
    "eager_numerics.division_rounding": True,
}


def fused(function: TensorFunction, like: Sequence[Tensor]) -> TensorFunction:
    """The function, compiled for inputs of these shapes and layouts. No input's values get built in."""
    from torch import _inductor
    from torch.fx.experimental.proxy_tensor import make_fx

    known = set(_inductor.list_options())
    with repeatable(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as the advice to give up true float32
        trace = make_fx(lambda *inputs: function(inputs), tracing_mode="fake", _allow_non_fake_inputs=True)
        options = {name: value for name, value in OPTIONS.items() if name in known}
        compiled = _inductor.compile(trace(*like), list(like), options)
    return lambda inputs: compiled(*inputs)


@contextmanager
def repeatable() -> Iterator[None]:
    """Keeps Inductor from adding with atomics, and from choosing the order of a sum by timing it."""
    settings: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), settings.fill_uninitialized_memory
    torch.set_deterministic_debug_mode("warn")
    settings.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        settings.fill_uninitialized_memory = fills
