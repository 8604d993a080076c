"""PyYAML before version 6."""

import sys
from collections.abc import Callable
from typing import Any


def load(function: Callable, stream: Any, Loader: Any = None) -> Any:  # noqa: N803
    """Load with version 5's default loader, which knows Python's tuples and runs no code."""
    return function(stream, Loader or sys.modules["yaml"].FullLoader)
