"""Traced graphs as standard ONNX operators, for ONNX Runtime and for export."""
