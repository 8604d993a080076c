"""Blobs and their memory, the math chain, scopes, fillers, errors and the log."""
