"""What a script might do with a random net, in any order, as runs for the real Caffe to record.

`python tests/random_scripts.py DIR`, with the real Caffe's install, records tests/cases/runs.jsonl.xz anew.
"""

import json
import lzma
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from random_nets import RandomNet, block, need

import caffe

RECORDED = Path(__file__).parent / "cases" / "runs.jsonl.xz"
RECORDED_SEEDS = range(330)
RULES = (
    'type: "SGD" momentum: 0.9',
    'type: "Nesterov" momentum: 0.5',
    'type: "AdaGrad" delta: 0.1',
    'type: "RMSProp" rms_decay: 0.9 delta: 0.1',
    'type: "AdaDelta" momentum: 0.9 delta: 0.1',
    'type: "Adam" momentum: 0.9 delta: 0.1',
)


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


class ScriptedNet(RandomNet):
    """With more of the layers whose backward reads something of its own."""

    def add(self, kind, *args, **options):
        """Caffe's Flatten shares its diff only if it runs backward, and its loss weight is in that diff."""
        top = super().add(kind, *args, **options)
        need(kind != "Flatten" or self.forced or "loss_weight" not in self.text.splitlines()[-1])
        return top

    def with_parameter(self, x, shape):
        """In Caffe its top is the parameter's own memory."""
        need(False)

    def with_unstable_product(self, x, shape):
        settings = block("eltwise_param", operation="PROD", stable_prod_grad=False)
        self.add("Eltwise", [x, self.input(*shape)], settings)

    def with_lstm_unit(self, x, shape):
        need(len(shape) > 1)
        cell = self.add("Reshape", [x], block("reshape_param", shape={"dim": [1, shape[0], -1]}))
        gates = self.input(1, shape[0], 4 * self.shapes[cell][2])
        self.add("LSTMUnit", [cell, gates, self.input(1, shape[0], limit=2)], tops=2)

    def with_norm_scale_and_relu(self, x, shape):
        need(len(shape) in (2, 4) and np.prod(shape) > 3 * shape[1])
        x = self.add("BatchNorm", [x], block("batch_norm_param", eps=0.1))
        self.makers[x] = "BatchNorm"
        x = self.add("Scale", [x], block("scale_param", bias_term=True))
        self.makers[x] = "Scale"
        self.add("ReLU", [x])


class Script:
    """Our own net follows along, only to know names and shapes.

    A whole forward comes first, and after each reshape, since Caffe's own buffers hold nothing until then.
    """

    def __init__(self, seed):
        self.seed, self.plan = seed, ScriptedNet(seed, size=2 + seed % 5)
        plan = self.plan
        self.net, self.steps, self.solver = plan.build(), [], ""
        self.has_shrunk = False  # growing again would show whatever was left beyond the end
        if plan.phase == caffe.TRAIN and self.net.params and plan.chance(0.8):
            self.solver = self.solver_settings()
        for reference in self.references("param"):
            self.edit(reference)
        self.feed()
        actions = [self.forward, self.backward, self.edit_and_backward, self.edit_and_backward]
        actions += [self.edit_some, self.hold, self.resize, self.clear, *[self.step] * 2 * bool(self.solver)]
        # Caffe's HingeLoss keeps its margins in its bottom's diff, and its Flatten shares one only late.
        self.is_orderly = self.has('"HingeLoss"', '"Flatten"')
        if self.is_orderly:
            actions = [self.edit_and_backward, *[self.step] * bool(self.solver)]
        for _ in range(plan.pick(3, 5, 7)):
            plan.random.choice(actions)()
            self.read(plan.pick(0, 0, 0.2, 1))  # a read changes what later passes produce at once
        self.edit_and_backward()
        self.read(1)

    def run(self):
        run = {"seed": self.seed, "net": self.plan.text, "phase": self.plan.phase, "solver": self.solver}
        return run | {"steps": self.steps}

    def has(self, *words):
        return any(word in self.plan.text for word in words)

    def solver_settings(self):
        plan = self.plan
        extras = ["weight_decay: 0.1", "clip_gradients: 0.5", *["iter_size: 2"] * (not self.has('"Scale"'))]
        settings = [plan.pick(*RULES), *(extra for extra in extras if plan.chance(0.3))]
        return " ".join(['base_lr: 0.02 lr_policy: "exp" gamma: 0.9 solver_mode: CPU', *settings])

    def references(self, *fields):
        found = [f"{field}:{name}" for field in fields if "param" not in field for name in self.net.blobs]
        for name, blobs in self.net.params.items():
            found += (f"{x}:{name}:{i}" for x in fields if "param" in x for i in range(len(blobs)))
        return found

    def edit(self, reference):
        field, name, *_ = reference.split(":")
        if field == "param":
            kind = "positive" if name.startswith("batchnorm") else "weights"
        elif field != "data":
            kind = "normal"
        elif (source := name.split("_")[0]) in self.plan.inputs:
            kind = self.plan.inputs[source] or "normal"
        else:
            kind = "rescaled" if self.has('"Log"', '"Power"', "Multinomial") else "normal"
        self.steps.append(["set", reference, kind])

    def feed(self):
        for name in self.plan.inputs:
            self.edit(f"data:{name}")
        self.steps.append(["forward", {}])

    def span(self, first, last):
        """The whole net, or a range of it with either end left out."""
        ends = sorted(self.plan.random.choices(range(len(self.net.layers)), k=2))
        names = list(self.net.layer_dict)
        return {key: names[i] for key, i in zip((first, last), ends, strict=True) if self.plan.chance(0.4)}

    # Actions

    def forward(self):
        self.steps.append(["forward", self.span("start", "end")])

    def backward(self, edits=False):
        # The backward of Caffe's Scale in place spoils its copy of the bottom, so it works only once.
        if self.is_orderly or re.search(r'"Scale" bottom: (\S+) (bottom: \S+ )?top: \1', self.plan.text):
            self.feed()
        if edits:
            self.edit_some()
        for name in self.net.outputs:
            if self.plan.chance(0.7) and (self.plan.forced or not name.startswith("flatten")):
                self.edit(f"diff:{name}")
        if self.has('"Scale"'):  # Caffe's may overwrite its parameter's diff
            self.clear()
        self.steps.append(["backward", {} if self.is_orderly else self.span("end", "start")])

    def edit_some(self):
        share, fields = self.plan.pick(0.1, 0.3, 0.6), ["param", "param_diff"]
        fields += ["diff"] * (not self.is_orderly) + ["data"] * (not self.shares_steps())
        labels = [f"diff:{name}" for name, limit in self.plan.inputs.items() if limit]
        for reference in self.references(*fields):
            # Caffe never writes the diff of a bottom that gets no gradient, and we clear it.
            if self.plan.chance(share) and reference.split("_")[0] not in labels:
                self.edit(reference)

    def shares_steps(self):
        """With one step or an exposed state, Caffe's recurrent layers keep inner values in their blobs."""
        tops = (blob for name, blob in self.net.blobs.items() if name.startswith(("lstm", "rnn")))
        return self.has("recurrent_param") and any(top.shape[0] == 1 for top in tops)

    def edit_and_backward(self):
        self.backward(edits=True)

    def hold(self):
        self.steps.append(["hold", self.plan.pick(*self.references("data", "diff", "param", "param_diff"))])

    def clear(self):
        self.steps.append(["clear_param_diffs"])

    def step(self):
        self.steps.append(["step", self.plan.pick(1, 1, 2)])

    def read(self, share):
        references = self.references("data", "diff", "param", "param_diff")
        if chosen := [reference for reference in references if self.plan.chance(share)]:
            self.steps.append(["read", *chosen])

    def resize(self):
        """Another size on one axis of the first input, and of the others that match it there."""
        shapes = {name: self.net.blobs[name].shape for name in self.plan.inputs}
        axis = self.plan.random.randrange(len(first := shapes["in0"]))
        size, other = max(first[axis] + self.plan.pick(1, 2, -1 if axis == 0 else 1), 1), self.plan.build()
        for name, shape in shapes.items():
            follows = shape[axis : axis + 1] == first[axis : axis + 1]
            other.blobs[name].reshape(*((*shape[:axis], size, *shape[axis + 1 :]) if follows else shape))
        # Caffe sets a loss weight, and sizes the buffers of these layers, only once.
        if not self.has("loss_weight", "recurrent_param", "Contrastive") and not self.has_shrunk:
            with suppress(caffe.CaffeError):
                other.reshape()
                self.net, self.has_shrunk = other, size < first[axis]
                self.steps.append(["reshape", {name: other.blobs[name].shape for name in shapes}])
                self.feed()


def recorded(seeds, reference):
    """A line of JSON for each run that the real Caffe, installed in this folder, plays to its end."""
    lines = "".join(json.dumps(Script(seed).run()) + "\n" for seed in seeds)
    command = [f"{reference}/bin/python", "-I", Path(__file__).resolve().with_name("runs.py")]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            command, input=lines, cwd=folder, capture_output=True, text=True, check=True
        ).stdout


if __name__ == "__main__":
    RECORDED.write_bytes(lzma.compress(recorded(RECORDED_SEEDS, Path(sys.argv[1]).resolve()).encode()))
