"""Finds the subcommand, sets up the log, and turns an error into one line and an exit status.

A subcommand is a module here with `add_arguments(parser)` and `run(args)`, which may return a status. Its
docstring is its help.
"""

import importlib
import io
import keyword
import os
import sys
from contextlib import nullcontext

from .. import __version__
from ..core import log
from ..core.errors import CaffeError, SettingError, suggestion
from ..core.threads import set_num_threads
from ..old_projects.settings import Settings
from ..old_projects.starting.processes import set_up_for_layers
from .ending import without_lingering
from .failures import explaining_shortages
from .flags import HELP, Parser, positive
from .stopping import cleanly_stoppable

COMMANDS = {
    "Models": {
        "demo": "classify and train on a built-in sample",
        "summary": "list a net's layers, shapes, parameters and FLOPs",
        "predict": "run a model on pictures",
        "export": "write a model as ONNX, or as a prototxt and a caffemodel to deploy",
        "import": "turn an ONNX model into a prototxt and a caffemodel",
        "compare": "find the first blob in which two models differ",
        "time": "measure a net's speed",
        "draw_net": "draw a net",
    },
    "Training": {
        "train": "train or fine-tune a net",
        "test": "score a model on its test data",
        "plot": "draw the curves of training logs",
        "parse_log": "turn a training log into tables",
        "device_query": "describe the GPUs",
    },
    "Data": {
        "convert_imageset": "make a database from a list of images",
        "compute_image_mean": "average a database's images",
        "extract_features": "write a net's blobs to databases",
        "convert_mnist_data": "make a database from MNIST's files",
        "convert_mnist_siamese_data": "make a database of MNIST pairs",
        "convert_cifar_data": "make databases from CIFAR-10's files",
        "convert_annoset": "make a database of images with boxes",
        "create_label_map": "number the classes of a set of annotations",
        "get_image_size": "list the sizes of images",
    },
    "Old scripts and files": {
        "run": "run an old script or notebook as it is, Python 2 included",
        "link": "create build/tools in an old checkout",
        "upgrade_net_proto_text": "rewrite an old prototxt in today's form",
        "upgrade_net_proto_binary": "rewrite an old caffemodel in today's form",
        "upgrade_solver_proto_text": "rewrite an old solver in today's form",
    },
}
NAMES = [name for group in COMMANDS.values() for name in group]


def usage() -> str:
    lines = ["usage: caffe COMMAND [flags]"]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:28}{summary}" for name, summary in group.items())]
    return "\n".join([*lines, "", "Start with: caffe demo", "For a command's flags: caffe COMMAND --help"])


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its status.

    Without `argv` it also handles signals, and may end the process.
    """
    return run_as_process(sys.argv[1:]) if argv is None else status_of(list(argv))


def tool() -> int:
    """The entry point of each tool that has a command of its own, such as `convert_imageset`."""
    return run_as_process([os.path.basename(sys.argv[0]).split(".")[0], *sys.argv[1:]])


def run_as_process(words: list[str]) -> int:
    if (place := find_command(words)) is not None and words[place] == "run":
        return status_of(words)  # the script handles its own signals and threads
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr is, for names that the locale lacks
    return without_lingering(lambda: cleanly_stoppable(lambda: status_of(words)))


def status_of(words: list[str]) -> int:
    """Run a command, and report a CaffeError as one line of the log."""
    try:
        with explaining_shortages():
            status = dispatch(words)
            print(end="", flush=True)  # at exit, a failure to write could no longer be explained
        return status
    except CaffeError as error:
        log.logger.critical("%s", log.Block(" ".join(map(log.printable, str(error).split("\n")))))
        status = 1
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # whoever read the output, such as `head`, has seen enough
        status = 141
    try:
        print(end="", flush=True)
    except OSError:  # Python would try again at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def dispatch(words: list[str]) -> int:
    if (place := find_command(words)) is None:
        flags = {word.lstrip("-") for word in words if word.startswith("-")}
        if "version" in flags:
            print(f"caffe version {__version__}")
            return 0
        if words and not words[0].startswith("-"):
            hint = suggestion(words[0], NAMES) or "For a list, run: caffe --help"
            raise SettingError(f'there is no command "{words[0]}"', hint=hint)
        print(usage())
        return 0 if flags & set(HELP) else 1
    name = words.pop(place)
    module = f"{name}_" if keyword.iskeyword(name) else name
    command = importlib.import_module(f"{__package__}.{module}")
    parser = Parser(name, command.__doc__ or "")
    command.add_arguments(parser)
    add_common_flags(parser)
    args = parser.parse(words)
    args.command_line = [name, *words]  # for a command that starts copies of itself
    if args.version:
        return dispatch(["--version"])
    apply_common_flags(args.threads, args.minloglevel, args.log_dir, args.verbose)
    args.inherited = Settings.inherited().with_flags(args.python, args.layer_module)
    with nullcontext() if name == "run" else set_up_for_layers(args.inherited):
        return command.run(args) or 0


def find_command(words: list[str]) -> int | None:
    """Return the index of the subcommand. It may follow flags, whose values may look like subcommands."""
    if not words or not (words[0] in NAMES or words[0].startswith("-")):
        return None
    places = [index for index, word in enumerate(words) if word in NAMES]
    for place in places:
        may_be_a_value = place > 0 and words[place - 1].startswith("-") and "=" not in words[place - 1]
        if not may_be_a_value:
            return place
    return places[0] if places else None


def add_common_flags(parser: Parser) -> None:
    parser.flag("threads", "how many threads to use (default: every usable core)", type=positive, metavar="N")
    parser.switch("verbose", "on a terminal, also show the lines that describe a net")
    parser.flag(
        "layer_module",
        "a module or a .py file that registers layer types; may be repeated",
        action="append",
        default=[],
        metavar="MODULE",
    )
    parser.flag(
        "python", "the Python that old code was written for (default: detected)", type=int, choices=[2, 3]
    )
    parser.flag("minloglevel", None, type=int)
    parser.flag("log_dir", None)
    # The rest of glog's flags change nothing here: the log always goes to stderr.
    for name in "version", "logtostderr", "alsologtostderr", "colorlogtostderr":
        parser.switch(name, None)
    for name in "v", "stderrthreshold", "logbufsecs", "logbuflevel", "max_log_size":
        parser.flag(name, None, type=int)


def apply_common_flags(threads: int | None, level: int | None, folder: str | None, verbose: bool) -> None:
    if threads:
        set_num_threads(threads)
    if level is not None:
        log.set_level(level)
    if folder:
        log.copy_to_folder(folder)
    if sys.stderr.isatty() and not verbose:
        log.console.addFilter(lambda record: record.name != log.setup.name)
