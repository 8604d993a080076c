"""Starts recaffe's programs. It is outside the package, since a Caffe tree on PYTHONPATH hides that."""

import os
import pkgutil
import sys
from typing import Any


def call(function: str, *arguments: Any) -> Any:
    """Calls a function of recaffe, named as "module:function", past any other `caffe` on the path."""
    path = list(sys.path)
    sys.path[:] = [folder for folder in path if not holds_pycaffe(folder)]
    try:
        found = pkgutil.resolve_name(function)
    finally:
        sys.path[:] = path
    return found(*arguments)


def holds_pycaffe(folder: str) -> bool:
    package = os.path.join(folder, "caffe")
    return os.path.isdir(package) and not os.path.isdir(os.path.join(package, "old_projects"))


def main() -> int:
    return call("caffe.cli.main:main")


def tool() -> int:
    return call("caffe.cli.main:tool")


if __name__ == "__main__":
    sys.exit(main())
