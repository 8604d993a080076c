"""OpenCV 2 and 3."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import integers, whole

# OpenCV 2's constants began with CV_. Today's have the same ending, after one of these.
PREFIXES = "", "COLOR_", "LINE_", "CHAIN_", "MORPH_", "DIST_", "HISTCMP_", "CASCADE_", "TERM_CRITERIA_"
IRREGULAR = {
    "CV_FOURCC": "VideoWriter_fourcc",
    "FOURCC": "VideoWriter_fourcc",
    "BoxPoints": "boxPoints",
    "CV_INTER_NN": "INTER_NEAREST",
}


def old_name(name: str) -> Any:
    """Return today's equivalent of a name in `cv2.cv`."""
    cv2 = sys.modules["cv2"]
    ending = name.removeprefix("CV_").replace("LOAD_IMAGE", "IMREAD").removeprefix("HAAR_")
    choices = [IRREGULAR.get(name, name), *(prefix + ending for prefix in PREFIXES if ending != name)]
    for choice in choices:
        if hasattr(cv2, choice):
            return getattr(cv2, choice)
    raise AttributeError(f"OpenCV {cv2.__version__} has nothing in place of OpenCV 2's {name}")


def with_integer_points(function: Callable, *args: Any, **keywords: Any) -> Any:
    """Points, sizes and radii could be floats, and were cut to integers."""
    try:
        return function(*args, **keywords)
    except sys.modules["cv2"].error as error:
        if "Overload resolution failed" not in str(error):
            raise

    def cut(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return integers(tuple(value))
        takes_floats = function.__name__ in ("ellipse", "putText", "resize")
        return value if takes_floats or isinstance(value, np.ndarray) else whole(value)

    return function(*map(cut, args), **{name: cut(value) for name, value in keywords.items()})


def with_picture(find_contours: Callable) -> Callable:
    """Make `findContours` return three results, the first of which was the picture in OpenCV 3."""
    return lambda picture, *args, **keywords: (picture, *find_contours(picture, *args, **keywords)[-2:])
