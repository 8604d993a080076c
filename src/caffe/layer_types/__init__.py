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

registry.built_in.update(kind for name in registry.names() for kind in registry.classes(name))

__all__ = ["Arity", "HostLayer", "LayerType", "MathLayer", "register", "registry"]
