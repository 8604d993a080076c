"""What a net is run on: pictures, the frames of videos, and arrays."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from ...core.errors import DataError, FileError, MissingModuleError
from ...core.shapes import Floats
from ...data.images import Pixels, read_image
from ...formats.arrays import read_npy, read_npz
from ...model.inputs import FIRST

VIDEOS = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"
ARRAYS = ".npy", ".npz"


@dataclass(frozen=True)
class Sample:
    path: str
    picture: Pixels | None = None
    arrays: dict[str, Floats] = field(default_factory=dict)  # by input
    frame: int | None = None


def samples_in(path: str, every: int = 1) -> Iterator[Sample]:
    if path.lower().endswith(VIDEOS):
        yield from frames_of(path, every)
    elif path.lower().endswith(".npz"):
        yield Sample(path, arrays=read_npz(path))
    elif path.lower().endswith(".npy"):
        yield Sample(path, arrays={FIRST: read_npy(path)})
    else:
        yield Sample(path, read_image(path))


def frames_of(path: str, every: int) -> Iterator[Sample]:
    if not os.path.isfile(path):  # OpenCV would also open a URL
        raise FileError(f"Could not open file {path}: there is no such file")
    try:
        import cv2
    except ImportError as error:
        raise MissingModuleError(
            "reading a video needs OpenCV", hint="Run: pip install opencv-python-headless", place=path
        ) from error
    video = cv2.VideoCapture(os.path.abspath(path))
    try:
        for number in count():
            found, picture = video.read()
            if not found:
                break
            if number % every == 0:
                yield Sample(path, picture, frame=number)
    finally:
        video.release()
    if number == 0:
        raise DataError("OpenCV finds no frame in this video", place=path)
