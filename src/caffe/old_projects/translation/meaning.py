"""Gives a tree of Python 2 its old meaning: operators, scopes, classes and exceptions."""

import ast
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from ..python2.strings import as_bytes, text_if_valid
from .trees import at, call, helper, in_scope, load, store, target

ARITHMETIC: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Mod: "modulo",
    ast.Pow: "power",
    ast.LShift: "shift",
}
COMPARISONS: dict[type, str] = {
    ast.Lt: "less",
    ast.LtE: "at_most",
    ast.Gt: "greater",
    ast.GtE: "at_least",
    ast.Eq: "equal",
    ast.NotEq: "unequal",
    ast.In: "is_in",
    ast.NotIn: "is_not_in",
}


class Meaning(ast.NodeTransformer):
    """`patterns` comes from `parse_python_2`, and `divides_truly` from an import of `division`."""

    def __init__(self, patterns: dict[str, str], divides_truly: bool) -> None:
        self._arithmetic = ARITHMETIC | ({ast.Div: "divide_truly"} if divides_truly else {})
        self._patterns = patterns

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        """Join the escaped bytes of a literal into text if they are UTF-8, and otherwise into bytes."""
        if isinstance(node.value, str) and any("\udc80" <= c <= "\udcff" for c in node.value):
            node.value = text_if_valid(as_bytes(node.value))
        return node

    # Operators

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = self._arithmetic.get(type(node.op))
        return at(node, call(name, node.left, node.right)) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        """`a[i] += x` becomes an assignment, in which `a` and `i` are still computed once."""
        self.generic_visit(node)
        operator = self._arithmetic.get(type(node.op)) or type(node.op).__name__
        kept: dict[str, ast.expr] = {}

        def once(part: Any) -> Any:
            match part:
                case None | ast.Name() | ast.Constant():
                    return part
                case ast.Slice(lower, upper, step):
                    return ast.Slice(once(lower), once(upper), once(step))
                case ast.Tuple(parts):
                    return ast.Tuple(list(map(once, parts)), ast.Load())
            kept[name := f"__old_part_{len(kept)}__"] = part
            return load(name)

        def reference(context: ast.expr_context) -> ast.expr:
            """Return a copy of the target, since a later pass edits each use in place."""
            place = deepcopy(node.target)
            place.ctx = context
            return place

        for field in "value", "slice":
            if hasattr(node.target, field):
                setattr(node.target, field, once(getattr(node.target, field)))
        statements: list[ast.stmt] = [ast.Assign([store(name)], part) for name, part in kept.items()]
        result = call("in_place", operator, reference(ast.Load()), node.value)
        statements.append(ast.Assign([reference(ast.Store())], result))
        statements += (ast.Delete([ast.Name(name, ast.Del())]) for name in kept)
        return [at(node, statement) for statement in statements]

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        names = [COMPARISONS.get(type(op), "") for op in node.ops]
        if len(names) == 1 and names[0]:
            return at(node, call(names[0], node.left, node.comparators[0]))
        if all(name and not name.startswith("is_") for name in names):
            node.left = call("Ordered", node.left)
            node.comparators = [call("Ordered", x) for x in node.comparators]
        return node

    # Scopes

    def visit_Module(self, node: ast.Module) -> ast.AST:
        leak_loop_variables(node)
        for statement in in_scope(node):
            if isinstance(statement, ast.Global):
                statement.__class__ = ast.Pass  # type: ignore[assignment]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        leak_loop_variables(node)
        self.generic_visit(node)
        start = int(ast.get_docstring(node) is not None)
        opening: list[ast.stmt] = []
        for statement in in_scope(node):
            if isinstance(statement, ast.Global):  # it could follow a use of the name
                opening.append(ast.Global(statement.names))
                statement.__class__ = ast.Pass  # type: ignore[assignment]
        opening += (ast.Assign([pattern], load(name)) for name, pattern in self._patterns_in(node.args))
        body = node.body[start:]
        if any(isinstance(part, ast.Yield) for part in in_scope(node)):
            # A StopIteration simply ended a generator.
            handler = ast.ExceptHandler(load("StopIteration"), None, [ast.Return()])
            body = [at(node, ast.Try(body, [handler], [], []))]
        node.body[start:] = [*(at(node, statement) for statement in opening), *body]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        """Unpack tuple parameters in a comprehension of one item, since a lambda cannot assign."""
        self.generic_visit(node)
        loops = [
            ast.comprehension(pattern, ast.List([load(name)], ast.Load()), [], 0)
            for name, pattern in self._patterns_in(node.args)
        ]
        if loops:
            node.body = ast.Subscript(ast.ListComp(node.body, loops), ast.Constant(0), ast.Load())
        return node

    def _patterns_in(self, arguments: ast.arguments) -> list[tuple[str, ast.expr]]:
        return [(x.arg, target(self._patterns[x.arg])) for x in arguments.args if x.arg in self._patterns]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """Assign the error to its name, so that it outlives the clause and can be unpacked."""
        self.generic_visit(node)
        if node.name:
            pattern, error = target(self._patterns[node.name]), load(node.name)
            value = ast.Attribute(error, "args", ast.Load()) if isinstance(pattern, ast.Tuple) else error
            node.body.insert(0, at(node, ast.Assign([pattern], value)))
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        for statement in node.body:
            match statement:
                case ast.Assign([ast.Name("__metaclass__")], value):
                    node.keywords.append(ast.keyword("metaclass", deepcopy(value)))
        node.decorator_list.append(helper("with_todays_methods"))
        return node


def leak_loop_variables(scope: ast.Module | ast.FunctionDef) -> None:
    """Let a list comprehension set its variables in the enclosing scope, if that scope reads them.

    `[f(x) for x in xs]` becomes `[f(x) for __old_x__ in xs if (x := __old_x__,)]`.
    """
    parts = list(in_scope(scope))
    loops = [x for x in parts if isinstance(x, ast.ListComp)]
    iterables = [x.iter for x in parts if isinstance(x, ast.comprehension)]
    # Only outermost comprehensions are changed. Python allows no `:=` within another's iterable.
    nested: set[ast.AST] = set(iterables)
    for outer in *iterables, *loops:
        nested.update(in_scope(outer))
    read = {x.id for x in names_among(parts, ast.Load) if x not in nested}
    for loop in loops:
        if loop not in nested:
            leak(loop, read)


def leak(loop: ast.ListComp, wanted: set[str]) -> None:
    bindings = Counter(x.id for x in names_among(ast.walk(loop), ast.Store))
    for clause in loop.generators:
        for variable in names_among(ast.walk(clause.target), ast.Store):
            if variable.id in wanted and bindings[variable.id] == 1:
                name, variable.id = variable.id, f"__old_{variable.id}__"
                assignment = ast.NamedExpr(store(name), load(variable.id))
                clause.ifs.insert(0, ast.Tuple([assignment], ast.Load()))  # a tuple of one is true


def names_among(nodes: Iterable[ast.AST], context: type[ast.expr_context]) -> list[ast.Name]:
    return [x for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, context)]
