"""Layers that read batches from files, or write them."""

from . import database, hdf5, images, masks, videos, windows  # noqa: F401
