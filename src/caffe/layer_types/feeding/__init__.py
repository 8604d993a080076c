"""Layers that read batches from files, or write them."""

from . import database  # noqa: F401
