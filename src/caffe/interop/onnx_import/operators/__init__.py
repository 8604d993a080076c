"""A function for each ONNX operator that Caffe's layers can express."""

from . import elementwise, movement, products, recurrent, reductions, resizing, windows

__all__ = ["elementwise", "movement", "products", "recurrent", "reductions", "resizing", "windows"]
