"""Writing a net in *stock* layers: the types and fields of Caffe 1.0. ONNX import and deploy pairs use it.

A *draft* is a layer that is not yet in a net, and a *wire* is its top. Each function here takes wires, drafts
the layers that it needs, and returns a wire. Shapes are fixed. Only the drafts that an output needs are kept,
so a function may skip a wire and use what that wire was made from.
"""
