"""What a file's text shows of the Python that it was written for."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from ..era import Era
from .syntax import futures_in, parse_python_2, parse_python_3

OLD_NAMES = {"basestring", "execfile", "long", "raw_input", "reduce", "reload", "unichr", "unicode", "xrange"}
OLD_METHODS = {"has_key": 1, "iteritems": 0, "iterkeys": 0, "itervalues": 0}  # with their counts of arguments
OLD_MODULES = {
    "ConfigParser",
    "Queue",
    "StringIO",
    "Tkinter",
    "__builtin__",
    "cPickle",
    "cStringIO",
    "urllib2",
}
NEW_MODULES = {"asyncio", "pathlib", "queue", "urllib.parse", "urllib.request"}
SINCE_3_6 = ast.JoinedStr, ast.AnnAssign, ast.NamedExpr, ast.Match
SINCE_3_0 = ast.Nonlocal, ast.YieldFrom, ast.MatMult, ast.AsyncFunctionDef
CODING = re.compile(r"\A(.*\n)?[ \t]*#.*coding[:=]")


def certain_era(text: str) -> Era | None:
    """Return the era that a file's text proves, or None if both Pythons could run it."""
    try:
        tree = parse_python_3(text, "")
    except SyntaxError:
        with suppress(SyntaxError):
            if not era_of_syntax(parse_python_2(text, "", futures_in(text))[0], prints_by_statement=False):
                return Era.PYTHON_2
        return Era.MODERN  # a mistake, which Python 3 will report
    if era := era_of_syntax(tree, prints_by_statement="print_function" not in futures_in(text)):
        return era
    if version := re.match(r"#!.*python([23])", text):
        return Era.PYTHON_2 if version[1] == "2" else Era.EARLY_3
    if uses_old_names(tree) or any(map(is_old_print, ast.walk(tree))):
        return Era.PYTHON_2
    return Era.EARLY_3 if imported(unguarded(tree)) & NEW_MODULES else None


def suggests_python_3(text: str) -> bool:
    """Python 2 would print a tuple for `print(a, b)`, and needed a coding line for anything but ASCII."""
    if not text.isascii() and not CODING.match(text):
        return True
    calls = (node for node in ast.walk(parse_python_3(text, "")) if calls_name(node, "print"))
    return "print_function" not in futures_in(text) and any(len(call.args) != 1 for call in calls)  # type: ignore[attr-defined]


def may_divide_integers(text: str) -> bool:
    """Whether the two Pythons may give other numbers, with no error to show it."""
    nodes = ast.walk(parse_python_3(text, ""))
    return "division" not in futures_in(text) and any(isinstance(node, ast.Div) for node in nodes)


def era_of_syntax(tree: ast.Module, prints_by_statement: bool) -> Era | None:
    """Return the era that a tree's newest syntax needs, or None if Python 2 has all of it."""
    nodes = list(ast.walk(tree))
    if any(isinstance(node, SINCE_3_6) for node in nodes):
        return Era.MODERN
    return Era.EARLY_3 if any(is_new(node, prints_by_statement) for node in nodes) else None


def is_new(node: ast.AST, prints_by_statement: bool) -> bool:
    match node:
        case ast.Call(func=ast.Name("print")) if prints_by_statement:
            return bool(node.keywords) or any(isinstance(x, ast.Starred) for x in node.args)
        case ast.Call(func=ast.Name("super")):
            return not node.args
        case ast.keyword(arg="exist_ok" | "metaclass"):
            return True
        case ast.Tuple(elts) | ast.List(elts):
            return any(isinstance(x, ast.Starred) for x in elts)
        case ast.Dict(keys):
            return None in keys
    marks = "annotation", "returns", "kwonlyargs", "posonlyargs", "cause"
    return isinstance(node, SINCE_3_0) or any(getattr(node, mark, None) for mark in marks)


def is_old_print(node: ast.AST) -> bool:
    """`print >>log, x` and `print ("{}").format(x)` parse as Python 3, and fail there."""
    match node:
        case ast.BinOp(ast.Name("print"), ast.RShift()):
            return True
        case ast.Attribute(value) | ast.BinOp(value):
            return calls_name(value, "print")
    return False


def uses_old_names(tree: ast.Module) -> bool:
    """Whether the code needs a builtin, a method or a module of Python 2 that it does not define itself."""
    nodes, used = list(unguarded(tree)), set()
    for node in nodes:
        match node:
            case ast.Name(name) if name in OLD_NAMES:
                used.add(name)
            # The count of arguments tells a dict's `iteritems()` from `six.iteritems(table)`.
            case ast.Call(ast.Attribute(attr=name), arguments) if len(arguments) == OLD_METHODS.get(name):
                used.add(name)
    own = set(map(bound_name, ast.walk(tree)))
    return bool(used - own or imported(iter(nodes)) & OLD_MODULES)


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, alias):
            return alias or name
    return None


def unguarded(node: ast.AST) -> Iterator[ast.AST]:
    """Walk a tree, skipping each `try` and `if` with which code for both Pythons tells them apart."""
    match node:
        case ast.Try(handlers=handlers):
            caught = " ".join(
                ast.unparse(handler.type) if handler.type else "NameError" for handler in handlers
            )
            if re.search("NameError|ImportError|ModuleNotFoundError|AttributeError|Exception", caught):
                return
        case ast.If(test) | ast.IfExp(test) if re.search("version|py(thon)?_?[23]", ast.unparse(test), re.I):
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from unguarded(child)


def imported(nodes: Iterator[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return names


def calls_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name
