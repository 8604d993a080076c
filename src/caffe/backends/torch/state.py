"""Torch's settings hold for a whole thread or process, so we set ours for a run and restore the caller's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from ...core.forking import around_fork
from ...core.threads import get_num_threads

was_forked = False


def note_fork() -> None:
    """A forked child uses one thread, since OpenMP would wait for ever for the parent's other threads."""
    global was_forked
    was_forked = True
    torch.set_num_threads(1)


around_fork(after_in_child=note_fork)


@contextmanager
def own_state(on_gpu: bool, precision: str) -> Iterator[None]:
    """No autograd, no autocast, our thread count, and the precision that was asked for."""
    libraries: Any = torch.backends
    # Torch may round the operands of float32 products, and by default does so in a GPU's convolutions.
    products = [libraries.mkldnn.matmul, libraries.mkldnn.conv]
    if on_gpu:
        products = [libraries.cuda.matmul, libraries.cudnn.conv]
    wanted = ("tf32",) if on_gpu and precision == "tf32" else ("ieee", "none")
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.no_grad())
        stack.enter_context(torch.autocast("cuda" if on_gpu else "cpu", enabled=False))
        for settings in products:
            if (theirs := settings.fp32_precision) not in wanted:
                stack.callback(setattr, settings, "fp32_precision", theirs)
                settings.fp32_precision = wanted[0]
        if on_gpu:  # for repeatable results, cuDNN must not choose algorithms by timing them
            for name, ours in ("benchmark", False), ("deterministic", True):
                stack.callback(setattr, libraries.cudnn, name, getattr(libraries.cudnn, name))
                setattr(libraries.cudnn, name, ours)
        if (threads := 1 if was_forked else get_num_threads()) != torch.get_num_threads():
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        yield
