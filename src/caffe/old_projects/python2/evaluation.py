"""`exec`, `eval` and `execfile`, whose text is Python 2 as well."""

import dis
import inspect
import sys
from types import CodeType, FrameType
from typing import Any

from ..era import Era
from ..errors import OldCodeError
from ..projects import source_of
from ..translation.compiling import compiled, prepare
from .strings import as_text


def exec_statement(source: Any, *namespaces: Any) -> None:
    if isinstance(source, tuple):
        source, *namespaces = source  # type: ignore[assignment]
    text = source.read() if hasattr(source, "read") else source
    code = text if isinstance(text, CodeType) else compiled(as_text(text), "<string>", Era.PYTHON_2)
    frame = sys._getframe(1)
    if not namespaces and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        refuse_new_locals(code, frame)
    evaluated(code, frame, *namespaces)


def refuse_new_locals(code: CodeType, frame: FrameType) -> None:
    """Raise if `exec` would set a variable of a function, which Python 3 would silently not do."""
    function = frame.f_code
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME" and step.argval in (*function.co_varnames, *function.co_names):
            raise OldCodeError(
                f'exec sets "{step.argval}" within a function, which Python 3 cannot do',
                hint="Assign to it directly, or give exec a dict and take the value from that.",
                place=f"{function.co_filename}, line {frame.f_lineno}",
            )


def evaluate(source: Any, *namespaces: Any) -> Any:
    if not isinstance(source, CodeType):
        source = compiled(as_text(source).strip(), "<string>", Era.PYTHON_2, as_expression=True)
    return evaluated(source, sys._getframe(1), *namespaces)


def execute_file(path: str, *namespaces: Any) -> None:
    code = compiled(source_of(path), path, Era.PYTHON_2)
    evaluated(code, sys._getframe(1), *namespaces)


def read_value(prompt: Any = "") -> Any:
    """`input`."""
    code = compiled(input(prompt).strip(), "<string>", Era.PYTHON_2, as_expression=True)
    return evaluated(code, sys._getframe(1))


def evaluated(code: CodeType, caller: FrameType, outer: Any = None, inner: Any = None) -> Any:
    if outer is None:
        outer, inner = caller.f_globals, caller.f_locals if inner is None else inner
    # A caller that has taken the builtins away must not get Python 2's.
    restricted = outer.get("__builtins__", False) in (None, {})
    prepare(outer, Era.EARLY_3 if restricted else Era.PYTHON_2)
    return eval(code, outer, inner)
