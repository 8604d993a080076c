"""Gives a tree of Python 2 its old meaning: operators, scopes, classes and exceptions."""

import ast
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
    def __init__(self, patterns: dict[str, str], divides_truly: bool) -> None:
        self._arithmetic = ARITHMETIC | ({ast.Div: "divide_truly"} if divides_truly else {})
        self._patterns = patterns

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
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
            """With parts of its own, since a later pass changes them in place."""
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
        if any(
            isinstance(part, ast.Yield) for part in in_scope(node)
        ):  # StopIteration just ended a generator
            body = [
                at(
                    node,
                    ast.Try(body, [ast.ExceptHandler(load("StopIteration"), None, [ast.Return()])], [], []),
                )
            ]
        node.body[start:] = [*(at(node, statement) for statement in opening), *body]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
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
        """The error outlives the clause, and can be unpacked."""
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
    """A list comprehension's variables were those of its scope. Here they are, wherever that is read."""
    parts = list(in_scope(scope))
    loops = [x for x in parts if isinstance(x, ast.ListComp)]
    barred = [*(x.iter for x in parts if isinstance(x, ast.comprehension)), *loops]
    nested = {id(part) for outer in barred for part in in_scope(outer)} | {
        id(x) for x in barred[: -len(loops)]
    }
    read = {
        x.id for x in parts if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load) and id(x) not in nested
    }
    for loop in loops:
        variables = [x for x in ast.walk(loop) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]
        names = [x.id for x in variables]
        for clause in loop.generators if id(loop) not in nested else []:
            for variable in ast.walk(clause.target):
                if isinstance(variable, ast.Name) and variable.id in read and names.count(variable.id) == 1:
                    name, variable.id = variable.id, f"__old_{variable.id}__"
                    assignment = ast.NamedExpr(store(name), load(variable.id))
                    clause.ifs.insert(0, ast.Tuple([assignment], ast.Load()))  # a tuple of one is true
