"""Runs Graphs on torch: the way to a GPU, and to `to_torch`."""
