"""This process's place among those that train one net together."""

from dataclasses import dataclass

from .errors import CaffeError


class LostWorkerError(CaffeError):
    """Another worker has ended, or does not answer."""


@dataclass
class Workers:
    count: int = 1
    rank: int = 0


workers = Workers()
