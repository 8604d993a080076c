"""Every error that bad input can cause. Whoever finds a fault states it, and callers add the place."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

from . import limits


class CaffeError(RuntimeError):
    """The base of every error that bad input causes. It is a `RuntimeError`, as pycaffe's errors are.

    `fact` says what is wrong, `place` names the file or layer, and `hint` says what to do. The message is
    "place: fact.", with the hint on a line of its own.
    """

    def __init__(self, fact: str, *, hint: str = "", place: str = "") -> None:
        super().__init__(fact)
        self.fact, self.hint, self.place = fact, hint, place

    def __str__(self) -> str:
        sentence = f"{self.place}: {self.fact}" if self.place else self.fact
        return "\n".join(filter(None, [sentence if sentence.endswith(".") else sentence + ".", self.hint]))


class FileError(CaffeError):
    """A file cannot be opened, read or written."""


class ParseError(CaffeError):
    """A file is damaged, or is not what it was given as."""


class SettingError(CaffeError, ValueError):
    """A net, a solver or a call asks for something impossible."""


class ShapeError(CaffeError, ValueError):
    """A blob or an array has a shape that its layer or the call cannot take."""


class WeightsError(CaffeError):
    """Stored weights do not belong to this net."""


class DataError(CaffeError):
    """A record, an image or a label cannot be used."""


class LimitError(CaffeError):
    """Something is larger than a stated limit."""


class DivergenceError(CaffeError):
    """Training produced a loss that is not finite, or a snapshot would have stored such values."""


class ExportError(CaffeError):
    """A net has no equivalent in the format asked for."""


class MissingModuleError(CaffeError, ImportError):
    """An extra is not installed, or a Python layer's module cannot be found."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where the errors raised in this block happened, unless they already do."""
    try:
        yield
    except CaffeError as error:
        error.place = error.place or place
        raise


def raise_all(errors: Iterable[CaffeError], source: str) -> None:
    """Raises one error that lists each distinct fault of a file, if it has any. The first gives the type."""
    distinct: dict[str, CaffeError] = {}
    for error in errors:
        if len(distinct) == limits.LISTED_FAULTS:
            break
        distinct.setdefault(error.fact, error)
    if not distinct:
        return
    first, *others = distinct.values()
    if not others:
        raise first
    lines = (str(error).removeprefix(f"{source}, ").replace("\n", " ") for error in distinct.values())
    raise type(first)(
        f"{len(distinct)} things that it needs are unknown or missing",
        hint="\n".join(f"  {line}" for line in lines),
        place=source,
    )


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower()[:100], by_lower_case, n=1)
    return f'Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else ""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that the base install lacks."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingModuleError(
            f'{purpose} needs the module "{error.name}", which comes with the [{extra}] extra',
            hint=f'In a checkout of recaffe, run: pip install ".[{extra}]"',
        ) from error
