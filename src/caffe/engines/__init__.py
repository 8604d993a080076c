"""The three ways to run layers' math. Only modules below here import ONNX Runtime, llvmlite or torch."""
