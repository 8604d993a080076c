"""Rewrites Python 2's syntax as Python 3's, keeping every statement on its line.

fissix parses. Its fixers are not used, since they add lines, and guess where meaning depends on types.
"""

import ast
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

HELPERS = "__old__"  # the name under which translated code finds `helpers`
FUTURE = re.compile(r"^from\s+__future__\s+import(\s*\([^)]*\)|(?:\\\n|[^\n;#])*)", re.M)
ESCAPE = re.compile(r"\\(x[89a-fA-F][0-9a-fA-F]|[23][0-7]{2}|.)", re.S)


def futures_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", " ".join(FUTURE.findall(text))))


def without_futures(text: str) -> str:
    return FUTURE.sub(lambda found: "pass" + "\n" * found[0].count("\n"), text)


def parse_python_3(text: str, path: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of escapes such as "\d", which used to be fine
        return ast.parse(text, path)


def parse_python_2(text: str, path: str, futures: frozenset[str]) -> tuple[ast.Module, dict[str, str]]:
    """Return the tree, and the text of each pattern by the name that has replaced it.

    A *pattern* is a tuple parameter such as `(x, y)`, or the target of an `except`. `Meaning` assigns to it.
    """
    from fissix import pytree
    from fissix.pgen2 import driver, parse, tokenize

    rules = grammar(print_statement="print_function" not in futures)
    try:
        tree = driver.Driver(rules, convert=pytree.convert).parse_string(text + "\n")
    except parse.ParseError as error:
        raise syntax_error(text, path, error.context[1][0]) from None
    except tokenize.TokenError as error:
        raise syntax_error(text, path, error.args[1][0]) from None
    except IndentationError as error:
        raise syntax_error(text, path, error.lineno or 1) from None
    editor = Editor(unicode_literals="unicode_literals" in futures)
    for node in list(tree.post_order()):
        node.kind = rules.number2symbol.get(node.type) or tokenize.tok_name[node.type].lower()
        if edit := getattr(editor, node.kind, None):
            edit(node)
    for leaf in tree.leaves():
        leaf.prefix = leaf.prefix.expandtabs(8)
    edited = str(tree)
    module = parse_python_3(edited, path)
    forget_columns(module, text, edited)
    return module, editor.patterns


@cache
def grammar(print_statement: bool) -> Any:
    """Build Python 2's grammar here, since fissix's own copy needs a cache folder that it can write to."""
    import fissix.pgen2.pgen

    rules = fissix.pgen2.pgen.generate_grammar(str(Path(fissix.__file__).with_name("Grammar.txt")))
    del rules.keywords["nonlocal"]
    if not print_statement:
        del rules.keywords["print"]
    return rules


def syntax_error(text: str, path: str, line: int) -> SyntaxError:
    return SyntaxError("invalid syntax", (path, line, None, "".join(text.split("\n")[line - 1 : line])))


def forget_columns(module: ast.Module, text: str, edited: str) -> None:
    """Drop the columns of edited lines, where a traceback's carets would point at the wrong words."""
    pairs = zip(text.split("\n"), edited.split("\n"), strict=False)
    changed = {number for number, (old, new) in enumerate(pairs, 1) if old != new}
    for node in ast.walk(module):
        if isinstance(node, ast.expr | ast.stmt) and {node.lineno, node.end_lineno} & changed:
            node.col_offset = node.end_col_offset = -1


def surround(node: Any, before: str, after: str) -> None:
    leaves = list(node.leaves())
    leaves[0].value = before + leaves[0].value
    leaves[-1].value += after


def is_word(node: Any, word: str) -> bool:
    return getattr(node, "value", None) == word


class Editor:
    """Edits a parse tree in place. Each method is named after the token or grammar rule that it edits."""

    def __init__(self, unicode_literals: bool) -> None:
        self._unicode_literals = unicode_literals
        self.patterns: dict[str, str] = {}

    def name(self, leaf: Any) -> None:
        if leaf.value in ("async", "await", "nonlocal"):
            leaf.value += "_"

    def indent(self, leaf: Any) -> None:
        leaf.value = leaf.value.expandtabs(8)

    def notequal(self, leaf: Any) -> None:
        leaf.value = "!="

    def number(self, leaf: Any) -> None:
        leaf.value = re.sub(r"^0(?=\d+$)", "0o", leaf.value.rstrip("lL"))

    def string(self, leaf: Any) -> None:
        body = leaf.value.lstrip("uUbBrR")
        prefix = leaf.value.removesuffix(body).lower()
        if prefix == "ur":
            prefix, body = "r", re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), body)
        elif "b" in prefix and not body.isascii():
            prefix = prefix.replace("b", "")
        elif not prefix and not self._unicode_literals:
            body = ESCAPE.sub(as_in_a_byte_string, body)
        leaf.value = prefix + body

    def atom(self, node: Any) -> None:
        if is_word(node.children[0], "`"):
            node.children[0].value, node.children[-1].value = "repr((", "))"

    def testlist_safe(self, node: Any) -> None:
        surround(node, "(", ")")

    def simple_stmt(self, node: Any) -> None:
        for child in node.children:
            if is_word(child, "print"):
                child.value = f"{HELPERS}.print_items(True, None)"

    def print_stmt(self, node: Any) -> None:
        keyword, first = node.children[:2]
        keyword.value = f"{HELPERS}.print_items({not is_word(node.children[-1], ',')},"
        if is_word(first, ">>"):
            first.value = ""
        else:
            keyword.value += " None,"
        surround(node, "", ")")

    def exec_stmt(self, node: Any) -> None:
        node.children[0].value = f"{HELPERS}.exec_statement("
        if len(node.children) > 2:
            node.children[2].value = ","
        surround(node, "", ")")

    def raise_stmt(self, node: Any) -> None:
        if len(node.children) > 2 and is_word(node.children[2], ","):
            node.children[0].value = f"raise {HELPERS}.exception("
            surround(node, "", ")")

    def except_clause(self, node: Any) -> None:
        if len(node.children) == 4:
            node.children[2].value = " as "
            self._name_pattern(node.children[3])

    def tfpdef(self, node: Any) -> None:
        if not any(self._is_pattern(outer) for outer in (node.parent, node.parent.parent)):
            self._name_pattern(node)

    vfpdef = tfpdef

    @staticmethod
    def _is_pattern(node: Any) -> bool:
        return node.type in {grammar(True).symbol2number[name] for name in ("tfpdef", "vfpdef")}

    def _name_pattern(self, node: Any) -> None:
        leaves, name = list(node.leaves()), f"__old_{len(self.patterns)}__"
        self.patterns[name] = " ".join(leaf.value for leaf in leaves)
        for leaf in leaves:
            leaf.value = ""
        leaves[0].value = name


def as_in_a_byte_string(escape: re.Match[str]) -> str:
    """Rewrite an escape for a `str` of Python 2, where `\\u` was no escape and `\\xff` was a byte."""
    code = escape[1]
    if len(code) == 3:
        return f"\\udc{code[1:] if code[0] == 'x' else format(int(code, 8), 'x')}"
    return f"\\\\{code}" if code in "uUN" else escape[0]
