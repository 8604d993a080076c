"""Run a script, a notebook or a shell script of Caffe's time as it is, even if it is Python 2.

Its `import caffe` gets this package, whatever it puts on its path, and its files are never changed.
If it imports OpenCV 5, cv2.dnn reads Caffe models again.

Examples:
  caffe run tools/demo.py --net vgg16
  caffe run -m package.module
  caffe run -figures out examples/net_surgery.ipynb
  caffe run experiments/scripts/train.sh
"""

import os
import sys
import traceback
from argparse import Namespace

from ..core.errors import CaffeError
from ..formats.files import reading
from ..old_projects.importing import import_layer_modules
from ..old_projects.starting import failures, notebooks, processes, scripts, shell
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.passes_on = True
    parser.add_argument("script", metavar="SCRIPT", help="a Python file, a notebook or a shell script")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs="*", help="for the script")
    parser.switch("m", "SCRIPT is a module's name")
    parser.switch("c", "SCRIPT is Python code")
    parser.flag("figures", "where to save a notebook's figures", metavar="DIR")


def run(args: Namespace) -> int:
    is_file = not args.m and not args.c
    sys.argv = ["-c" if args.c else args.script, *args.arguments]
    if is_file:
        with reading(args.script) as stream:
            first_line = stream.readline(256) if stream.seekable() else b""  # a pipe can be read only once
        if interpreter := shell.interpreter_of(args.script, first_line):
            args.inherited.pass_on()
            return shell.run_shell_script([*interpreter, *sys.argv])
    sys.path.insert(0, os.path.dirname(os.path.realpath(args.script)) if is_file else os.getcwd())
    processes.set_up_for_script(args.inherited)
    try:
        import_layer_modules(args.inherited)
        start(args)
    except Exception as error:
        failures.remove_our_frames(error)
        if isinstance(error, CaffeError) and not error.__traceback__:
            raise  # none of the script has run
        sys.stdout.flush()
        traceback.print_exception(error)
        if explanation := failures.explanation(error):
            raise explanation from None
        return 1
    return 0


def start(args: Namespace) -> None:
    if args.m:
        scripts.run_module(args.script)
    elif args.c:
        scripts.run_text(args.script, "<string>", scripts.new_main())
    elif args.script.endswith(".ipynb"):
        notebooks.run_notebook(args.script, args.figures)
    else:
        scripts.run_file(args.script)
