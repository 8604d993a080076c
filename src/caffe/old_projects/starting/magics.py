"""What IPython adds to Python in a notebook: `!command`, `%magic` and `%%magic`.

IPython is not used, because it is a heavy install and cannot run a cell of Python 2.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from ..era import Era
from ..errors import OldCodeError
from ..projects import source_of
from ..translation.compiling import compiled, prepare
from ..translation.syntax import futures_in, without_futures

KERNEL = "__kernel__"  # the name under which a cell finds the NotebookShell
# Its groups are the indentation, an optional "names =", the mark and the rest.
MAGIC = re.compile(r"(\s*)((?:[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?)(!(?!=)|%)\s*(.*)", re.S)
HELP = re.compile(r"\s*(\?+[\w.]+|[\w.]+\?+)\s*")
BARE_COMMAND = re.compile(r"(cd|ls|cat|mkdir|pwd)( +[\w./~$\"'-][^=(]*)?")
STRING_OR_COMMENT = re.compile(r"""#.*|('''|\"\"\"|'|")(?:\\.|(?!\1)[^\\]|\\\n)*(\1)?""")
PROGRAMS = {"cat", "cp", "ls", "mkdir", "mv", "pwd", "rm", "rmdir"}
WITHOUT_EFFECT = {
    "autoreload",
    "autosave",
    "config",
    "load_ext",
    "matplotlib",
    "pdb",
    "precision",
    "reload_ext",
}
PYLAB = "import numpy, matplotlib, pylab; from matplotlib import pyplot; from pylab import *"


def is_unfinished(code: str) -> bool:
    """Whether the next line is within a string, within brackets or after a backslash."""
    bare = STRING_OR_COMMENT.sub(lambda x: "(" if x[1] and not x[2] else "", code)
    return sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}")) or bare.endswith("\\")


def as_python(cell: str) -> str:
    """Replace a cell's magics by calls of the NotebookShell, keeping the line numbers."""
    if whole := re.match(r"(\s*)%%(\w+)(.*)\n?", cell):
        blank, name, argument = whole.groups()
        if name in ("time", "timeit", "capture"):
            return blank + "\n" + as_python(cell[whole.end() :])
        return f"{blank}{KERNEL}.cell_magic({name!r}, {argument.strip()!r}, {cell[whole.end() :]!r})"
    lines, statement = [], ""  # the statement is the unfinished one that the next line would continue
    waiting = textwrap.dedent(cell).split("\n")[::-1]
    if len(waiting) == 1 and BARE_COMMAND.fullmatch(cell.strip()):
        waiting = [f"%{cell.strip()}"]
    while waiting:
        line, padding = waiting.pop(), ""
        if not statement and MAGIC.match(line):
            while line.endswith("\\") and waiting:
                line, padding = line[:-1] + waiting.pop(), padding + "\n"
            line = as_call(*MAGIC.match(line).groups()) + padding  # type: ignore[union-attr]
        elif not statement and HELP.fullmatch(line):
            line = ""
        lines.append(line)
        statement = f"{statement}\n{line}" if is_unfinished(f"{statement}\n{line}") else ""
    return "\n".join(lines)


def as_call(indent: str, assignment: str, mark: str, rest: str) -> str:
    name, _, argument = rest.partition(" ")
    if mark == "%" and name in ("time", "timeit"):  # the statement runs once
        return indent + assignment + re.sub(r"^(\s*-([nrp]\s*\d+|[qotc]\b))*\s*", "", argument)
    if mark == "!" or name in PROGRAMS:
        return f"{indent}{assignment}{KERNEL}.command({rest!r}, {bool(assignment)})"
    return f"{indent}{assignment}{KERNEL}.line_magic({name!r}, {argument.strip()!r})"


class NotebookShell:
    """Runs a notebook's cells in one namespace, and carries out their magics."""

    def __init__(self, era: Era, namespace: dict[str, Any]) -> None:
        self._era, self._namespace, self._place = era, namespace, ""
        self._futures: frozenset[str] = frozenset()
        prepare(namespace, era)
        namespace[KERNEL] = self

    def run(self, cell: str, name: str) -> None:
        """Run a cell. An import from `__future__` holds for the later cells too."""
        self._place, text = name, as_python(cell)
        self._futures |= futures_in(text)
        exec(compiled(without_futures(text), name, self._era, futures=self._futures), self._namespace)

    def command(self, text: str, captures: bool) -> list[str] | None:
        """Run a shell command. As in IPython, one that fails does not stop the notebook."""
        sys.stdout.flush()
        output = subprocess.PIPE if captures else None
        done = subprocess.run(
            self._expanded(text), shell=True, stdout=output, executable=shutil.which("bash")
        )
        return os.fsdecode(done.stdout).splitlines() if captures else None

    def line_magic(self, name: str, argument: str) -> None:
        argument = self._expanded(argument)
        if name == "cd":
            os.chdir(os.path.expanduser(" ".join(shlex.split(argument)) or "~"))
        elif name in ("env", "set_env") and len(pair := re.split(r"\s*=\s*|\s+", argument, maxsplit=1)) == 2:
            os.environ[pair[0]] = pair[1]
        elif name == "pylab":
            exec(compiled(PYLAB, self._place, self._era), self._namespace)
        elif name == "run" and (words := shlex.split(argument)) and not words[0].startswith("-"):
            sys.argv, self._namespace["__file__"] = words, os.path.abspath(words[0])
            exec(compiled(source_of(words[0]), words[0], self._era), self._namespace)
        elif name not in WITHOUT_EFFECT:
            raise self._unknown(f"%{name} {argument}".strip())

    def cell_magic(self, name: str, argument: str, body: str) -> None:
        words = shlex.split(self._expanded(argument))
        if name in ("bash", "sh"):
            sys.stdout.flush()
            subprocess.run([name, "-c", body], check=True)
        elif name in ("file", "writefile") and words:
            with Path(words[-1]).open("a" if "-a" in words else "w", encoding="utf-8") as file:
                file.write(body if body.endswith("\n") else body + "\n")
        elif name not in ("html", "javascript", "latex", "markdown"):
            raise self._unknown(f"%%{name}")

    def _unknown(self, magic: str) -> OldCodeError:
        return OldCodeError(
            f"{magic} needs IPython",
            hint="Take the line out, or write it in plain Python.",
            place=self._place,
        )

    def _expanded(self, text: str) -> str:
        """Fill in `$name` and `{expression}`. What Python does not know is left to the shell."""
        variables = sys._getframe(2).f_locals

        def value(match: re.Match[str]) -> str:
            if match[0] == "$$":
                return "$"
            try:
                return str(eval(match[1] or match[2], self._namespace, variables))
            except (NameError, SyntaxError):
                return match[0]

        return re.sub(r"\$\$|\$([A-Za-z_]\w*)|(?<!\$)\{([^{}]+)\}", value, text)
