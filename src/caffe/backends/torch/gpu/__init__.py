"""Graphs on a GPU: interpreted at first, then captured, and at last fused."""
