"""Makes and walks the nodes of syntax trees."""

import ast
from collections.abc import Iterator
from typing import TypeVar

from .syntax import HELPERS

N = TypeVar("N", bound=ast.AST)
SCOPES = ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp, ast.SetComp, ast.DictComp


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def helper(name: str) -> ast.expr:
    return ast.Attribute(load(HELPERS), name, ast.Load())


def call(name: str, *arguments: ast.expr | str | int) -> ast.Call:
    """Return a call of a function in `helpers`."""
    return ast.Call(helper(name), [x if isinstance(x, ast.expr) else ast.Constant(x) for x in arguments], [])


def at(place: ast.AST, node: N) -> N:
    """Give a node the position that `place` has in the user's file, and return it."""
    return ast.copy_location(node, place)


def target(pattern: str) -> ast.expr:
    """Parse the target of an assignment, without positions."""
    (assignment,) = ast.parse(f"{pattern} = 0").body
    assert isinstance(assignment, ast.Assign)
    for node in ast.walk(assignment):
        for name in node._attributes:
            delattr(node, name)
    return assignment.targets[0]


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node's descendants, without entering the scopes within it."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, SCOPES):
            yield from in_scope(child)
