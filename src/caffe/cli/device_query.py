"""Describe the GPUs that torch can use.

Example:
  caffe device_query -gpu 0
"""

import argparse

from ..core import log
from ..core.errors import SettingError
from ..runtime import mode
from .device_flags import accept_other_flags, gpu_list, gpus_asked_for
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.flag("gpu", "the GPUs to describe (default: all)", type=gpu_list, default="all", metavar="0,1")
    accept_other_flags(parser)


def run(args: argparse.Namespace) -> None:
    if not mode.gpu_count():
        if args.gpu not in ("all", []):
            raise SettingError(f"there is no GPU {args.gpu[0]} to describe")
        return
    from ..backends.torch.device import gpu_facts

    for gpu in gpus_asked_for(args):
        mode.set_device(gpu)
        for fact, value in gpu_facts(gpu).items():
            log.logger.info("%-30s %s", f"{fact}:", value)
