"""Add an update rule, Lion, and fit a line with it.

Chen et al., "Symbolic Discovery of Optimization Algorithms" (2023).
"""

import numpy as np

import caffe
from caffe import layers
from caffe.proto.caffe_pb2 import SolverParameter


@caffe.update_rule("Lion", histories=1, elementwise=True)
def lion(op: caffe.Chain, step: caffe.Step, grad: caffe.Memory, mean: caffe.Memory) -> None:
    """Replaces the gradient g by the step: rate x sign(momentum m + (1 - momentum) g).

    The history m then becomes momentum2 m + (1 - momentum2) g. In each operation the destination comes last.
    """
    fast, slow, direction = step.solver.momentum, step.solver.momentum2, step.scratch
    (
        op.scale(fast, mean, direction)
        .axpy(1 - fast, grad, direction)
        .sign(direction, direction)
        .axpby(1 - slow, grad, slow, mean)
        .scale(step.rate, direction, grad)
    )


net = caffe.NetSpec()
net.x, net.y = layers.Input(shape={"dim": [64, 1]}, ntop=2)
net.line = layers.InnerProduct(net.x, num_output=1)
net.loss = layers.EuclideanLoss(net.line, net.y)

solver = caffe.get_solver(
    SolverParameter(
        net_param=net.to_proto(),
        type="Lion",
        momentum=0.9,
        momentum2=0.99,
        base_lr=0.05,
        lr_policy="poly",
        power=2,
        max_iter=1000,
    )
)
x = np.linspace(-1, 1, 64)[:, None]
solver.net.blobs["x"].data[...] = x
solver.net.blobs["y"].data[...] = 3 * x - 2
solver.step(1000)

slope, offset = (blob.data.item() for blob in solver.net.params["line"])
print(f"y = {slope:.2f} x {offset:+.2f}")
