"""This process's place among those that train one net together."""

from dataclasses import dataclass


@dataclass
class Workers:
    count: int = 1
    rank: int = 0


workers = Workers()
