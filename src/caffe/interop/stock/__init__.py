"""Writing a net in the layers and fields that Caffe 1.0 has. ONNX import and deploy pairs both build on it.

Each function here takes wires and returns one, and drafts the layers between them. Shapes are fixed. Only the
layers that an output needs are kept, so a function may look through a wire to what it was made from.
"""
