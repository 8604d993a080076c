import numpy as np
import onnx
import onnxruntime
import pytest


class OnnxFile:
    """An exported file as a stranger sees it: through the checker and plain ONNX Runtime."""

    def __init__(self, path="net.onnx"):
        onnx.checker.check_model(path, full_check=True)
        self.model = onnx.load(path)
        assert [opset.domain for opset in self.model.opset_import] == [""]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.inputs = {port.name: port.shape for port in self.session.get_inputs()}
        self.outputs = {port.name: port.shape for port in self.session.get_outputs()}

    def __call__(self, **inputs):
        return dict(zip(self.outputs, self.session.run(None, inputs), strict=True))

    def agrees_with(self, net, **inputs):
        """Returns the file's outputs."""
        for name, values in inputs.items():
            net.blobs[name].write(values)
        wanted, found = net.forward(list(self.outputs)), self(**inputs)
        for name, values in found.items():
            assert (values.shape, values.dtype) == (wanted[name].shape, wanted[name].dtype), name
            np.testing.assert_allclose(values, wanted[name], 1e-4, 1e-4, err_msg=name)
        return found


@pytest.fixture
def onnx_file():
    return OnnxFile


@pytest.fixture
def exported():
    def export(net, **options):
        net.export_onnx("net.onnx", **options)
        return OnnxFile()

    return export
