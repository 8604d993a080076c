"""Warnings for the type names that have several meanings. `model.meanings` says how one is chosen."""

from ..core import log
from .base import LayerType


class Ambiguous(LayerType):
    """A mixin for the default meaning of such a name, which is used when nothing shows another."""

    _warned = False

    def warn(self, message: str) -> None:
        """Logs a warning once for this layer, unless its `fork` field has chosen a meaning."""
        if not (self._warned or self.spec.fork):
            self._warned = True
            log.logger.warning('Layer "%s" (%s): %s', self.spec.name, self.type, message)
