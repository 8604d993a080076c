"""Starts recaffe's commands.

A Caffe tree on PYTHONPATH would hide our `caffe` package, so the commands start from this module outside it.
"""

import os
import pkgutil
import sys
from typing import Any


def call(function: str, *arguments: Any) -> Any:
    """Call a function of recaffe, named as "module:function".

    Its import skips any other `caffe` on the path.
    """
    path = list(sys.path)
    sys.path[:] = [folder for folder in path if not holds_pycaffe(folder)]
    try:
        found = pkgutil.resolve_name(function)
    finally:
        sys.path[:] = path
    return found(*arguments)


def holds_pycaffe(folder: str) -> bool:
    """Whether the folder has a `caffe` package that is not recaffe's."""
    package = os.path.join(folder, "caffe")
    return os.path.isdir(package) and not os.path.isdir(os.path.join(package, "old_projects"))


def main() -> int:
    return call("caffe.cli.main:main")


def tool() -> int:
    return call("caffe.cli.main:tool")


if __name__ == "__main__":
    sys.exit(main())
