"""Run a Python script whose `import caffe` gets this package, whatever it puts on its path.

If the script imports OpenCV 5, cv2.dnn reads Caffe models again.

Example:
  caffe run tools/demo.py --net vgg16
"""

import os
import runpy
import sys
import traceback
from argparse import Namespace
from importlib.machinery import ModuleSpec, PathFinder

from .. import dnn
from ..core import log
from ..formats.files import reading
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.passes_on = True
    parser.add_argument("script", metavar="SCRIPT", help="a Python file")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs="*", help="for the script")


def run(args: Namespace) -> int:
    with reading(args.script):
        pass  # a missing script is ours to report, and every later error the script's
    sys.argv = [args.script, *args.arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(args.script)))
    sys.meta_path.append(ForkModules())
    dnn.install()
    # Scripts set the level just before their `import caffe`, which by then does nothing.
    log.console.addFilter(lambda record: record.levelno >= log.LEVELS[log.level_in_environment()])
    try:
        runpy.run_path(args.script, run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals["__name__"] in (__name__, "runpy"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


class ForkModules:
    """Finds a module that a fork added to the package, such as SSD's `caffe.model_libs`, in its checkout."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.rpartition(".")[0] != "caffe":
            return None
        return PathFinder.find_spec(name, [os.path.join(folder, "caffe") for folder in sys.path])
