"""Runs a model: which layers form one Graph, which blobs it produces, and on which backend."""
