"""Runs the passes of the translation in order, and prepares the namespace that their result needs."""

import ast
import re
import warnings
from types import CodeType
from typing import Any

from ..era import Era
from .library_uses import LibraryUses
from .meaning import Meaning
from .syntax import HELPERS, futures_in, parse_python_2, parse_python_3


def translated(
    text: str,
    path: str,
    era: Era,
    package: str = "",
    as_expression: bool = False,
    futures: frozenset[str] = frozenset(),
) -> CodeType | None:
    """Return the translated code, or None for Python 3 that can run as it is."""
    if era is Era.PYTHON_2:
        futures |= futures_in(text)
        tree, patterns = parse_python_2(text, path, futures)
        Meaning(patterns, divides_truly="division" in futures).visit(tree)
    elif re.search(r"^\s*(import|from) numba\b", text, re.M):
        return None  # Numba could not compile the calls of our helpers
    else:
        tree = parse_python_3(text, path)
    uses = LibraryUses(era, tree, path, package)
    uses.visit(tree)
    if era is not Era.PYTHON_2 and not uses.changed:
        return None
    ast.fix_missing_locations(tree)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of `x is 1`
        match tree.body:
            case [ast.Expr(value)] if as_expression:
                return compile(ast.Expression(value), path, "eval", dont_inherit=True)
        return compile(tree, path, "exec", dont_inherit=True)


def compiled(text: str, path: str, era: Era, **settings: Any) -> CodeType:
    return translated(text, path, era, **settings) or compile(text, path, "exec", dont_inherit=True)


def prepare(namespace: dict[str, Any], era: Era) -> None:
    """Add the helpers to a namespace, and for Python 2 its builtins, before translated code runs there."""
    from .. import helpers
    from ..python2.builtins import python_2_builtins

    if era is Era.PYTHON_2:
        namespace["__builtins__"] = vars(python_2_builtins())
    namespace[HELPERS] = helpers


def execute(text: str, path: str, era: Era, namespace: dict[str, Any]) -> None:
    if code := translated(text, path, era, namespace.get("__package__") or ""):
        prepare(namespace, era)
    exec(code or compile(text, path, "exec", dont_inherit=True), namespace)
