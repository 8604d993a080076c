"""Every layer type, one module for each family. Importing a module registers its types."""

from . import (  # noqa: F401
    activations,
    arithmetic,
    convolution,
    dense,
    detection,
    dropout,
    feeding,
    forks,
    lacking,
    losses,
    normalization,
    pooling,
    python,
    ranking,
    recurrent,
    routing,
    shaping,
    sources,
)
from .base import Arity, HostLayer, LayerType, MathLayer
from .registry import register, registry

registry.mark_built_in()

__all__ = ["Arity", "HostLayer", "LayerType", "MathLayer", "register", "registry"]
