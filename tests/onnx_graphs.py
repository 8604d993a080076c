"""Short ways to write an ONNX file, and to run one without recaffe."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


class Graph:
    """graph.Relu(x) adds a node and gives its output's name. Arrays and lists become initializers."""

    def __init__(self, opset=17):
        self.opset, self.nodes, self.constants, self.inputs = opset, [], [], []

    def input(self, *shape, name="x", dtype=onnx.TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def constant(self, value):
        values = np.asarray(value)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        self.constants.append(numpy_helper.from_array(values, f"k{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, results=1, **attributes):
            names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            outputs = [f"{op.lower()}{len(self.nodes)}" + f"_{i}" * (i > 0) for i in range(results)]
            self.nodes.append(helper.make_node(op, names, outputs, f"node{len(self.nodes)}", **attributes))
            return outputs if results > 1 else outputs[0]

        return add

    def model(self, *outputs, **settings):
        ports = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, ports, self.constants)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=8, **settings
        )

    def save(self, *outputs, path="model.onnx"):
        onnx.save(self.model(*outputs), path)
        return path


def run_onnx(path, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return dict(zip([port.name for port in session.get_outputs()], session.run(None, inputs), strict=True))
