"""Databases, images, transforms and prefetching."""
