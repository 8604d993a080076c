"""Shows a script's failure in the user's own lines, and says what to do if the cause is the script's age."""

import re
import sys
import traceback
from pathlib import Path
from types import ModuleType, TracebackType

from ..built.extensions import build_hint
from ..errors import OldCodeError
from ..projects import is_own
from ..translation.syntax import HELPERS

OURS = re.compile(r"(caffe\.(old_projects|cli\.run)|runpy|importlib)\b")
WAS_A_LIST = re.compile(r"'(zip|map|filter|range|dict_keys|dict_values|dict_items)'")
DISTRIBUTIONS = {
    "Cython": "cython",
    "IPython": "ipython",
    "cv2": "opencv-python",
    "easydict": "easydict",
    "h5py": "h5py",
    "lmdb": "lmdb",
    "matplotlib": "matplotlib",
    "onnx": "onnx",
    "pandas": "pandas",
    "scipy": "scipy",
    "six": "six",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def remove_our_frames(error: BaseException) -> None:
    """Remove the translator's frames from the traceback of an error, and of each error that led to it."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link and id(link) not in seen:
        seen.add(id(link))
        link.__traceback__ = users_frames(link.__traceback__)
        link = link.__cause__ or link.__context__


def users_frames(entry: TracebackType | None) -> TracebackType | None:
    kept = []
    while entry:
        if not OURS.match(str(entry.tb_frame.f_globals.get("__name__"))):
            kept.append(entry)
        entry = entry.tb_next
    result = None
    for entry in reversed(kept):
        result = TracebackType(result, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return result


def explanation(error: BaseException) -> OldCodeError | None:
    """Return an error that names the file, the cause and what to do, if the cause is a known one."""
    if isinstance(error, OldCodeError):
        return error
    own = [(x, line) for x, line in traceback.walk_tb(error.__traceback__) if is_own(x.f_code.co_filename)]
    if not own:
        return None
    frame, line = own[-1]
    path = frame.f_code.co_filename
    if found := diagnosis(error, is_translated=HELPERS in frame.f_globals, folder=Path(path).parent):
        cause, hint = found
        return OldCodeError(cause, hint=hint, place=f"{path}, line {line}")
    return None


def diagnosis(error: BaseException, is_translated: bool, folder: Path) -> tuple[str, str] | None:
    """Return the cause of an error and what to do about it, or None."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return missing_module(error.name, folder)
    if isinstance(error, ImportError) and (error.path or "").endswith(".so") and is_own(error.path or ""):
        return (
            f"{error.path} was built for another Python or another machine",
            "Delete it, and build it again.",
        )
    if isinstance(error, TypeError | AttributeError) and (lazy := WAS_A_LIST.search(str(error))):
        return f"this uses a {lazy[1]} as the list that it was in Python 2", "Run it with: -python 2"
    return library_change(error) if is_translated else None


def library_change(error: BaseException) -> tuple[str, str] | None:
    """Diagnose an error in old code that is probably due to a change in a library or in Python."""
    if (
        isinstance(error, AttributeError)
        and isinstance(error.obj, ModuleType)
        and not is_own_module(error.obj)
    ):
        return (
            f"today's {error.obj.__name__} has no {error.name}",
            "Its release notes say what to call instead.",
        )
    if isinstance(error, ImportError) and error.name and not (error.path and is_own(error.path)):
        return (
            f"today's {error.name} lacks what this line imports",
            "Its release notes say what to call instead.",
        )
    if isinstance(error, TypeError) and (
        gone := re.match(r"(\S+)\(\) got an unexpected .* ('\w+')", str(error))
    ):
        return f"today's {gone[1]} takes no {gone[2]}", "Its release notes say what to pass instead."
    if isinstance(error, TypeError) and re.search(r"\bbytes|\bbyte string|\bencoded\b", str(error)):
        return (
            "text and bytes are two types today, and this call needs the other",
            'Add .encode() or .decode("utf-8").',
        )
    return None


def is_own_module(module: ModuleType) -> bool:
    path = vars(module).get("__file__")
    return path is not None and is_own(path)


def missing_module(name: str, folder: Path) -> tuple[str, str]:
    first, last = name.partition(".")[0], name.rpartition(".")[2]
    if first == "caffe":
        return f"{name} is a fork's own module", "Add the fork's python folder to PYTHONPATH."
    relative = name.replace(".", "/")
    for source in folder / f"{last}.pyx", *(Path(x, f"{relative}.pyx") for x in sys.path):
        if source.exists():
            return f"{name} is written in Cython, and has not been built", build_hint(source)
    if name in DISTRIBUTIONS:
        return f"it needs {name}, which is not installed", f"Run: pip install {DISTRIBUTIONS[name]}"
    return (
        f"it needs {name}, which was not found",
        "Install it, or add the folder that holds it to PYTHONPATH.",
    )
