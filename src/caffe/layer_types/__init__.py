"""Every layer type, one module for each family. The registry imports a module when a net needs it."""

from . import lacking  # noqa: F401  (adds its check to the prototxt parser)
from .base import Arity, HostLayer, LayerType, MathLayer
from .registry import registry

__all__ = ["Arity", "HostLayer", "LayerType", "MathLayer", "registry"]
