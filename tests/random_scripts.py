"""What a user might do with a random net, as steps for the real Caffe to record."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from random_nets import RandomNet

import caffe


def parameter_values(net, random):
    """By layer and index. They keep the blobs near unit size, and BatchNorm's statistics positive."""
    values = {}
    for name, blobs in net.params.items():
        for index, blob in enumerate(blobs):
            if name.startswith("batchnorm"):
                drawn = random.uniform(0.5, 2, blob.shape)
            else:
                drawn = random.standard_normal(blob.shape) / np.sqrt(np.prod(blob.shape[1:]))
            values[name, index] = np.asarray(drawn, np.float32)
    return values


class Script:
    """Our own net follows along, only to know names and shapes."""

    def __init__(self, seed):
        self.plan = plan = RandomNet(seed, size=3 + seed % 7)
        self.net, self.random = plan.build(), np.random.default_rng(seed)
        phase = "TRAIN" if plan.phase == caffe.TRAIN else "TEST"
        self.steps, self.arrays = [{"op": "net", "phase": phase}, {"op": "structure"}], {}
        self.set({f"param:{name}:{i}": x for (name, i), x in parameter_values(self.net, self.random).items()})
        for _ in range(plan.pick(1, 2, 4)):
            self.one_round()
            if plan.chance(0.4):
                self.resize()

    def save(self, stem: Path):
        stem.with_suffix(".prototxt").write_text(self.plan.text)
        stem.with_suffix(".json").write_text(json.dumps(self.steps))
        np.savez(stem.with_suffix(".in.npz"), **self.arrays)

    def set(self, arrays):
        self.arrays.update((f"{len(self.steps)}:{reference}", x) for reference, x in arrays.items())
        self.steps.append({"op": "set", "references": list(arrays)})

    def expect(self, field, param_field):
        """Not always everything, since reading a blob changes what later forwards produce at once."""
        share = self.plan.pick(1, 1, 0.3)
        references = [f"{field}:{name}" for name in self.net.blobs]
        for name, blobs in self.net.params.items():
            references += (f"{param_field}:{name}:{index}" for index in range(len(blobs)))
        self.steps.append({"op": "expect", "references": [x for x in references if self.plan.chance(share)]})

    def one_round(self):
        plan, net = self.plan, self.net
        self.set({f"data:{x}": plan.values(x, net.blobs[x].shape, self.random) for x in plan.inputs})
        layers, middle = list(net.layer_dict), plan.random.randrange(len(net.layers))
        halves = plan.chance(0.3) and middle
        if halves:
            self.steps += [
                {"op": "forward", "end": layers[middle - 1]},
                {"op": "forward", "start": layers[middle]},
            ]
        else:
            self.steps.append({"op": "forward"})
        self.expect("data", "param")
        if plan.chance(0.8):
            self.set(self.diffs())
            if halves:
                self.steps += [
                    {"op": "backward", "end": layers[middle]},
                    {"op": "backward", "start": layers[middle - 1]},
                ]
            else:
                self.steps.append({"op": "backward"})
            self.expect("diff", "param_diff")

    def diffs(self):
        """Caffe's Flatten shares its diff only if it runs backward, and two layers fail to add to theirs."""
        tops = [name for name in self.net.outputs if self.plan.forced or not name.startswith("flatten")]
        diffs = {f"diff:{x}": self.random.standard_normal(self.net.blobs[x].shape, np.float32) for x in tops}
        for name, blobs in self.net.params.items():
            if name.startswith(("scale", "parameter")):
                diffs[f"param_diff:{name}:0"] = np.zeros(blobs[0].shape, np.float32)
        return diffs

    def resize(self):
        """Another size on one axis of the first input, and of the others that match it there."""
        shapes = {name: self.net.blobs[name].shape for name in self.plan.inputs}
        axis = self.plan.random.randrange(len(first := shapes["in0"]))
        size, other = first[axis] + self.plan.pick(1, 2), self.plan.build()
        for name, shape in shapes.items():
            grows = shape[axis : axis + 1] == first[axis : axis + 1]
            other.blobs[name].reshape(*((*shape[:axis], size, *shape[axis + 1 :]) if grows else shape))
        # Caffe sets a loss weight, and sizes the buffers of these layers, only once.
        if not any(word in self.plan.text for word in ("loss_weight", "recurrent_param", "Contrastive")):
            with suppress(caffe.ShapeError):
                other.reshape()
                self.net = other
                self.steps += (
                    {"op": "reshape_blob", "blob": x, "shape": other.blobs[x].shape} for x in shapes
                )
