"""For the types whose name forks gave several meanings. `model.meanings` says how one is chosen."""

from ..core import log
from .base import LayerType


class Ambiguous(LayerType):
    """The meaning that is taken for as long as nothing shows which is meant."""

    _warned = False

    def warn(self, message: str) -> None:
        """Once for each layer, however often it is reshaped, and not at all if its fork is settled."""
        if not (self._warned or self.spec.fork):
            self._warned = True
            log.logger.warning('Layer "%s" (%s): %s', self.spec.name, self.type, message)
