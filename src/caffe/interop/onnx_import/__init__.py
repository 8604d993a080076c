"""Reading an ONNX file, and saying what it computes in Caffe's layers."""
