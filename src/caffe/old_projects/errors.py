"""What cannot be bridged."""

from ..core.errors import CaffeError


class OldCodeError(CaffeError):
    """An old project does something that has no equivalent today."""
