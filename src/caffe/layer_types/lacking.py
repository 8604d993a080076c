"""Finds every layer type, block and module that a net needs and that is missing, so one error lists all."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec

from ..core.errors import CaffeError, located
from ..formats import prototxt
from ..proto.caffe_pb2 import LayerParameter
from .base import place_of
from .python import Python, missing_module
from .registry import registry


def lacks(specs: Iterable[LayerParameter], source: str, modules: bool = True) -> list[CaffeError]:
    """Returns an error for each unknown type or block, and for each Python layer whose module is missing.

    It imports none of those modules. Since importing one may extend the path for the next, modules that seem
    to be missing after that are reported only beside a certain error.
    """
    errors: list[CaffeError] = []
    unknown: set[str] = set()
    is_certain = has_imported = False
    for spec in specs:
        if spec.type in unknown:
            continue
        if not registry.classes(spec.type):
            unknown.add(spec.type)
        imports = registry.kind_of(spec).imports_module
        try:
            with located(place_of(spec, source)):
                if not imports:
                    registry.find(spec)
                elif modules and is_absent(spec.python_param.module) and registry.find(spec) is Python:
                    raise missing_module(spec.python_param.module)
        except CaffeError as error:
            errors.append(error)
            is_certain |= not (imports and has_imported)
        has_imported |= imports and not is_absent(spec.python_param.module)
    return errors if is_certain else []


def is_absent(module: str) -> bool:
    """Whether a module's top-level package is missing. Looking further would run the package's code."""
    package = module.partition(".")[0]
    return bool(package) and package not in sys.modules and find_spec(package) is None


prototxt.layer_checks.append(lacks)
