"""Rewrites the imports, attributes and indices whose meaning may have changed as calls of `helpers`."""

import ast
import os

from ..era import Era
from ..libraries import names
from ..python2.methods import METHOD_NAMES
from .trees import at, call, helper, store

CONVERSIONS = {"float", "int"}
PYTHON_2_CONVERSIONS = CONVERSIONS | {"BytesIO", "bytearray", "bytes", "long", "str", "unicode"}


class LibraryUses(ast.NodeTransformer):
    def __init__(self, era: Era, tree: ast.Module, path: str, package: str) -> None:
        self._era, self._folder, self._package = era, os.path.dirname(path), package
        aliases = [node for node in ast.walk(tree) if isinstance(node, ast.alias)]
        self._imported = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
        self._imports_siblings = era is Era.PYTHON_2 and package and "absolute_import" not in self._imported
        self._probed: set[str] = set()  # the errors that the enclosing `try` statements expect
        self.changed = False

    def _call(self, place: ast.AST, name: str, *arguments: ast.expr | str | int) -> ast.Call:
        self.changed = True
        return at(place, call(name, *arguments))

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """Note what a `try` catches: Python 3 code that can do without an old name must not be given it."""
        outer, body, node.body = self._probed, node.body, []
        if self._era is not Era.PYTHON_2:
            caught = (x for handler in node.handlers if handler.type for x in ast.walk(handler.type))
            self._probed = outer | {x.id for x in caught if isinstance(x, ast.Name)}
        tried = ast.Module(body, [])
        self.generic_visit(tried)
        self._probed = outer
        self.generic_visit(node)
        node.body = tried.body
        return node

    # Imports

    def _absolute(self, module: str) -> str:
        """Return a module's full name. In Python 2, a module of the same package came first."""
        sibling = os.path.join(self._folder, module.partition(".")[0])
        endings = ".py", ".pyx", ".so", "/__init__.py"
        if self._imports_siblings and any(os.path.exists(sibling + ending) for ending in endings):
            return f"{self._package}.{module}"
        return module

    def _probes_imports(self) -> bool:
        return bool(self._probed & {"ImportError", "ModuleNotFoundError"})

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            module = self._absolute(alias.name)
            if module == alias.name and (self._probes_imports() or not names.has_moved(self._era, module)):
                statements.append(at(node, ast.Import([alias])))
                continue
            first, _, rest = alias.name.partition(".")
            value = self._call(node, "module", int(self._era), module)
            if rest and not alias.asname:
                statements.append(at(node, ast.Expr(value)))
                value = self._call(node, "module", int(self._era), module.removesuffix(f".{rest}"))
            statements.append(at(node, ast.Assign([store(alias.asname or first)], value)))
        return statements

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.level or not node.module or node.module == "__future__" or self._probes_imports():
            return [node]
        module, statements = self._absolute(node.module), list[ast.stmt]()
        for alias in node.names:
            if alias.name == "*" and (self._era is Era.PYTHON_2 or names.has_changes(self._era, module)):
                statements.append(at(node, ast.Expr(self._call(node, "import_all", int(self._era), module))))
            elif names.has_moved(self._era, module) or names.has_changed(self._era, f"{module}.{alias.name}"):
                value = self._call(node, "imported", int(self._era), module, alias.name)
                statements.append(at(node, ast.Assign([store(alias.asname or alias.name)], value)))
            else:
                statements.append(at(node, ast.ImportFrom(module, [alias], 0)))
        return statements

    # Names

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        root = node.value
        while isinstance(root, ast.Attribute):
            root = root.value
        of_a_module = self._era is Era.PYTHON_2 or (isinstance(root, ast.Name) and root.id in self._imported)
        may_have_moved = of_a_module and node.attr in names.last_names(self._era)
        may_differ = may_have_moved or node.attr in METHOD_NAMES[self._era]
        self.generic_visit(node)
        if not may_differ or not isinstance(node.ctx, ast.Load) or "AttributeError" in self._probed:
            return node
        return self._call(node, "attribute", int(self._era), node.value, node.attr)

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        """Leave the pattern alone, since it can hold a dotted name but no call."""
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        """Give three results to code that unpacks three from OpenCV's `findContours`."""
        self.generic_visit(node)
        match node:
            case ast.Assign([ast.Tuple([_, _, _])], ast.Call(ast.Attribute(attr="findContours"), [_, *_])):
                node.value.func = at(node, ast.Call(helper("with_picture"), [node.value.func], []))  # type: ignore[attr-defined]
                self.changed = True
        return node

    # Floats and arrays where integers and numbers belong

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        self.generic_visit(node)
        if self._era is Era.PYTHON_2 and name in PYTHON_2_CONVERSIONS:
            node.func = self._call(node.func, "as_called_in_python_2", node.func)
        elif self._era is Era.EARLY_3 and name in CONVERSIONS:
            node.func = self._call(node.func, "taking_arrays", node.func)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if self._era is Era.MODERN or isinstance(node.ctx, ast.Del):
            return node
        if isinstance(node.ctx, ast.Store):
            node.value = self._call(node.value, "assignable", node.value)
            return node
        getter = "item_in_python_2" if self._era is Era.PYTHON_2 else "item"
        return self._call(node, getter, node.value, as_value(node.slice))


def as_value(index: ast.expr) -> ast.expr:
    """Rewrite an index, which may have slices, as an expression that can be passed to a function."""
    if isinstance(index, ast.Slice):
        return call("slice", *(x or ast.Constant(None) for x in (index.lower, index.upper, index.step)))
    if isinstance(index, ast.Tuple):
        return ast.Tuple(list(map(as_value, index.elts)), ast.Load())
    return index
