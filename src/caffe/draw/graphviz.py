"""Quoting for Graphviz's DOT language, and running its program. pydot is not used, since it is optional."""

import shutil
import subprocess

from ..core import log
from ..core.errors import MissingModuleError, SettingError

TEXT_FORMATS = ("dot", "gv", "raw")
LONGEST_LINE = 100


def quoted(*lines: str) -> str:
    """Return a DOT string that Graphviz shows literally, without reading escapes or entities in it."""
    shown = (
        log.printable(line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "...") for line in lines
    )
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in shown) + '"'


def rendered(text: str, extension: str) -> bytes:
    if (kind := extension.lower()) in TEXT_FORMATS:
        return text.encode()
    if (program := shutil.which("dot")) is None:
        raise MissingModuleError(
            f"a .{kind} picture needs the program dot, from Graphviz",
            hint="Install it with: apt install graphviz, brew install graphviz or winget install graphviz",
        )
    result = subprocess.run([program, f"-T{kind}"], input=text.encode(), capture_output=True)
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").strip()
        raise SettingError(f"Graphviz could not draw a .{kind} picture: {complaint}")
    return result.stdout
