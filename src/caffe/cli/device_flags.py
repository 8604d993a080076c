"""The flags that say where a net runs, which `train`, `test`, `time` and `device_query` share."""

import argparse

from ..core import log
from ..runtime import mode
from .flags import Parser, comma_list


def gpu_list(text: str) -> list[int] | str:
    return text if text == "all" else [int(item) for item in comma_list(text)]


def add_device_flags(parser: Parser) -> None:
    parser.flag("gpu", "the GPUs to use, or all", type=gpu_list, default=[], metavar="0,1")
    parser.flag(
        "precision",
        "the precision of convolutions and products on torch (default: fp32)",
        choices=mode.PRECISIONS,
    )


def accept_other_flags(parser: Parser) -> None:
    """Accept and ignore the flags of Caffe's other commands, since Caffe does and scripts pass them."""
    others = "solver model weights snapshot iterations phase level stage sigint_effect sighup_effect"
    for name in others.split():
        if not parser.has_flag(name):
            parser.flag(name, None)


def gpus_asked_for(args: argparse.Namespace) -> list[int]:
    return list(range(mode.gpu_count())) if args.gpu == "all" else args.gpu


def use_first_device(args: argparse.Namespace) -> None:
    """Use the first GPU that `-gpu` names, or else the CPU."""
    use_device(next(iter(gpus_asked_for(args)), None), args.precision)


def use_device(gpu: int | None, precision: str | None) -> None:
    mode.set_precision(precision or "fp32")
    if gpu is None:
        mode.set_mode_cpu()
    else:
        mode.set_device(gpu)
        mode.set_mode_gpu()
    if mode.mode.on_gpu:
        log.logger.info("Using GPU %d", gpu)
    else:
        log.logger.info("Use CPU.")
