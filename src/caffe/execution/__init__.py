"""Runs a plan: segments and host layers, blobs on demand, and the choice of engine."""
