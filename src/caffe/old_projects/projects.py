"""Which files are a project's own, and which Python the project was written for."""

import os
import sysconfig
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from functools import cache, partial
from importlib.util import decode_source
from itertools import islice
from pathlib import Path

from ..core import log
from .era import Era
from .errors import OldCodeError
from .translation.evidence import certain_era, may_divide_integers, suggests_python_3
from .translation.syntax import futures_in, parse_python_2, parse_python_3

ROOT_MARKS = ".git", ".hg", "LICENSE", "LICENSE.md", "LICENSE.txt", "pyproject.toml"
FILES_READ, FOLDERS_READ = 200, 500  # at most, to decide a project's era
CLEAR_LEAD = 5  # once one Python is this many files ahead, no more are read
# Found now, because sysconfig imports a module, and must not do that from inside our import hook.
STANDARD_FOLDERS = {Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).parents[1].resolve()}


def source_of(path: str | Path) -> str:
    try:
        return decode_source(Path(path).read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise OldCodeError(
            "it is not in UTF-8, nor in an encoding that it names",
            hint='Save it as UTF-8, or name its encoding in a first line such as "# coding: gbk".',
            place=str(path),
        ) from error


def is_own(path: str) -> bool:
    """Whether a file is the user's, and not part of the standard library, an installed package or recaffe."""
    return not is_library(Path(os.path.abspath(path)).parent)


@cache
def is_library(folder: Path) -> bool:
    if folder.name in ("site-packages", "dist-packages") or folder.resolve() in STANDARD_FOLDERS:
        return True
    if folder.parent == folder:
        return False
    # `pip install --target` puts a package in any folder, with a record of the install beside it.
    is_package = (folder / "__init__.py").exists()
    return is_library(folder.parent) or (is_package and folder.name in installed_in(folder.parent))


@cache
def installed_in(folder: Path) -> set[str]:
    records = (record.read_text(errors="replace") for record in folder.glob("*.dist-info/RECORD"))
    return {line.partition("/")[0] for record in records for line in record.splitlines()}


def is_shared_folder(folder: Path) -> bool:
    """Whether unrelated files gather here: the temporary folder, the home folder or one above it."""
    return folder == Path(tempfile.gettempdir()) or Path(os.path.expanduser("~")).is_relative_to(folder)


def is_root(folder: Path) -> bool:
    """Whether a folder is the top of a project."""
    return not is_shared_folder(folder) and any(os.path.exists(folder / mark) for mark in ROOT_MARKS)


def own_sources(root: Path) -> Iterator[Path]:
    """Yield a project's Python files, nearest first. A checkout within it, such as its Caffe, is skipped."""
    waiting = deque([root])
    for _ in range(FOLDERS_READ):
        if not waiting:
            return
        folder = waiting.popleft()
        _, folders, files = next(os.walk(folder), ("", [], []))
        yield from (folder / name for name in sorted(files) if name.endswith(".py"))
        waiting += (folder / name for name in sorted(folders) if belongs_to_project(folder / name))


def belongs_to_project(folder: Path) -> bool:
    if folder.name.startswith(".") or os.path.exists(folder / "pyvenv.cfg"):
        return False
    return not is_root(folder) and not is_library(folder)


class Projects:
    """Decides the era of each file, and logs why. `python` is the `-python` flag, which overrules that."""

    def __init__(self, python: int | None) -> None:
        self._python, self._start = python, Path.cwd()
        self._eras: dict[Path, Era | None] = {}  # by root; None where no file shows its age
        self._announced: set[Path] = set()
        self._first: Era | None = None  # of the first file, which is the script

    def era_of(self, path: str, text: str) -> Era:
        """Return a file's era: its own if only one Python can run it, and otherwise its project's."""
        root = self.root_of(path)
        if (era := certain_era(text)) is None:
            era = Era.PYTHON_2 if self._python == 2 else self._era_of_project(root)
            is_a_guess = era is Era.EARLY_3 and not self._python and self._is_undecided(root)
            if is_a_guess and may_divide_integers(text):
                self._announce(root, "nothing shows which Python this is for, so 1 / 2 is 0.5, as in 3", 2)
        elif era is Era.PYTHON_2 and self._python == 3 and parses_today(text):
            era = Era.EARLY_3
        if era is Era.MODERN and not parses_today(text):
            refuse_broken_python_2(text, path)
        if self._first is None:
            self._first = era
        if era is Era.PYTHON_2 and root not in self._announced and not self._python:
            self._announce(root, f"{os.path.basename(path)} is Python 2, and runs as such", 3)
        return era

    def root_of(self, path: str) -> Path:
        """Return the top of a file's project. A lone file in a shared folder is a project by itself."""
        file = Path(os.path.abspath(path))
        if root := next(filter(is_root, file.parents), None):
            return root
        if file.is_relative_to(self._start) and not is_shared_folder(self._start):
            return self._start
        top = next((x for x in file.parents if not (x / "__init__.py").exists()), file.parent)
        return file if is_shared_folder(top) else top

    def _is_undecided(self, root: Path) -> bool:
        return self._eras[root] is None and root not in self._announced

    def _era_of_project(self, root: Path) -> Era:
        if root not in self._eras:
            self._eras[root] = self._vote(root)
        era = self._eras[root]
        if era is None and not is_root(root):  # such as a lib folder beside the one where the script is
            era = self._first
        if era is None or (era is Era.PYTHON_2 and self._python == 3):
            return Era.EARLY_3
        return era

    def _vote(self, root: Path) -> Era | None:
        """Return the era that most of a project's files show, or None if none shows any."""
        votes, example = Counter[Era](), None
        for file in islice(own_sources(root), FILES_READ):
            try:
                text = source_of(file)
            except (OSError, OldCodeError):
                continue
            era = certain_era(text)
            if era is not None or suggests_python_3(text):
                votes[Era.EARLY_3 if era is None else era] += 1
            example = example or (file.relative_to(root) if era is Era.PYTHON_2 else None)
            old, new = votes[Era.PYTHON_2], votes.total() - votes[Era.PYTHON_2]
            if abs(old - new) >= CLEAR_LEAD:
                break
        if not votes:
            return None
        if old and not self._python:
            version, other = (2, 3) if old > new else (3, 2)
            counts = f"Files for Python 2: {old}, such as {example}. For Python 3: {new}"
            self._announce(root, f"this project runs as Python {version}. {counts}", other)
        return Era.PYTHON_2 if old > new else max(votes)

    def _announce(self, root: Path, decision: str, other: int) -> None:
        self._announced.add(root)
        log.logger.info("%s: %s. To overrule that: -python %d", str(root), decision, other)


def refuse_broken_python_2(text: str, path: str) -> None:
    """Report a syntax error in Python 2 code at its own line. Python 3 would blame the first print."""
    lines = []
    for parse in partial(parse_python_3, text, path), partial(parse_python_2, text, path, futures_in(text)):
        try:
            parse()
        except SyntaxError as error:
            lines.append(error.lineno or 0)
    if len(lines) == 2 and lines[1] > lines[0]:
        place = f"{path}, line {lines[1]}"
        raise OldCodeError("this is neither Python 2 nor Python 3", hint="Mend its syntax.", place=place)


def parses_today(text: str) -> bool:
    try:
        parse_python_3(text, "")
    except SyntaxError:
        return False
    return True
