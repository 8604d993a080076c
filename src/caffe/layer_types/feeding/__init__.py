"""Layers that read batches from files, or write them."""
