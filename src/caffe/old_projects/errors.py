"""The error for old code that cannot be made to run."""

from ..core.errors import CaffeError


class OldCodeError(CaffeError):
    """An old project does something that has no equivalent today."""
