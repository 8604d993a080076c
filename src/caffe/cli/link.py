"""Create build/tools/caffe and the other programs that a checkout's scripts call. Nothing is overwritten.

Example:
  caffe link ~/src/py-faster-rcnn/caffe-fast-rcnn
"""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FileError
from ..formats.files import reason, writing
from .flags import Parser
from .main import COMMANDS, NAMES

EXAMPLES = {
    "convert_mnist_data": "mnist",
    "convert_mnist_siamese_data": "siamese",
    "convert_cifar_data": "cifar10",
}
# The checkout's own python/ folder is often on PYTHONPATH, where it would hide this package.
START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from caffe.cli.main import main; "
    "del sys.path[0]; sys.exit(main())"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument("checkout", metavar="DIR", type=Path, help="the root of a Caffe tree")


def run(args: Namespace) -> None:
    created = 0
    for name, command in programs():
        path = args.checkout / "build" / name
        if os.path.lexists(path):
            print(f"Kept {path}, which exists")
        else:
            write_program(path, command)
            created += 1
    print(f"Created {created} programs under {args.checkout / 'build'}")


def programs() -> Iterator[tuple[str, list[str]]]:
    """Yield each program's path within `build`, and the subcommand that it runs."""
    tools = [*COMMANDS["Data"], *(name for name in NAMES if name.startswith("upgrade_"))]
    for suffix in "", ".bin":
        yield f"tools/caffe{suffix}", []
        for tool in tools:
            folder = f"examples/{EXAMPLES[tool]}" if tool in EXAMPLES else "tools"
            yield f"{folder}/{tool}{suffix}", [tool]


def write_program(path: Path, command: list[str]) -> None:
    words = [sys.executable, "-P", "-c", START, str(Path(__file__).parents[2]), *command]
    try:
        # A checkout's build is often a link to a folder that has not been made.
        path.parent.resolve().mkdir(parents=True, exist_ok=True)
        with writing(path) as stream:
            stream.write(os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'))
        path.chmod(0o755)
    except OSError as error:
        raise FileError(f"Could not write file {path}: {reason(error)}") from error
