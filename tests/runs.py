"""Plays a run: a net or a solver, and what a script does with it. It works with either `caffe`.

Values come from seeds, and an array that is read is kept as two numbers, so hundreds of runs fit a small
file. The real Caffe's Python 3.6 runs this as a program, to add what it reads to the runs on its input.
"""

import json
import os
import sys

import numpy as np

import caffe

TOLERANCE = 2e-4
NUDGE = 2e-6  # a run that amplifies this beyond the tolerance says nothing about anyone's arithmetic
LARGEST = 1e4


def fingerprint(values):
    """The shape, the length as a vector, and the product with a random vector."""
    flat = values.astype(np.float64).ravel()
    numbers = np.linalg.norm(flat), flat.dot(np.random.RandomState(0).standard_normal(flat.size))
    return [list(values.shape), *(float(f"{x:.6g}") for x in numbers)]


def agree(found, wanted, tolerance=TOLERANCE):
    slack = tolerance * (wanted[1] + 0.1 * np.sqrt(np.prod(wanted[0])))
    return found[0] == wanted[0] and all(abs(found[i] - wanted[i]) <= slack for i in (1, 2))


class RunPlayer:
    """A step is a method's name and its arguments. A reference is as in tests/cases/stock/README.md."""

    def __init__(self, run, nudge=0, **options):
        with open("net.prototxt", "w") as file:
            file.write(run["net"])
        if run["solver"]:
            with open("solver.prototxt", "w") as file:
                file.write('net: "net.prototxt" ' + run["solver"])
            self.solver = caffe.get_solver("solver.prototxt", **options)
            self.net = self.solver.net
        else:
            self.net = caffe.Net("net.prototxt", run["phase"], **options)
        self.nudge, self.held, self.random = nudge, [], np.random.RandomState(run["seed"])

    def play(self, step):
        """Returns what the step shows, if anything."""
        return getattr(self, step[0])(*step[1:])

    def view(self, reference):
        field, name, *index = reference.split(":")
        blob = self.net.params[name][int(index[0])] if index else self.net.blobs[name]
        return blob.diff if field.endswith("diff") else blob.data

    def set(self, reference, kind):
        """The kind is a way to draw the values, or the number of whole values to choose from."""
        view, random = self.view(reference), self.random
        if isinstance(kind, int):
            view[...] = random.randint(kind, size=view.shape)
            return
        factors, normal = random.uniform(0.5, 1.5, view.shape), random.standard_normal(view.shape)
        weights = normal / np.sqrt(np.prod(view.shape[1:]))
        values = {"normal": normal, "weights": weights, "positive": factors, "rescaled": view * factors}[kind]
        view[...] = values * (1 + self.nudge * random.standard_normal(view.shape))

    def hold(self, reference):
        self.held.append(self.view(reference))

    def read(self, *references):
        return [fingerprint(self.view(reference)) for reference in references]

    def forward(self, options):
        return sorted(self.net.forward(**options))

    def backward(self, options):
        return sorted(self.net.backward(**options))

    def reshape(self, shapes):
        for name, shape in shapes.items():
            self.net.blobs[name].reshape(*shape)

    def step(self, count):
        self.solver.step(count)

    def clear_param_diffs(self):
        self.net.clear_param_diffs()


def record(run):
    """Prints the run with what each step shows, unless Caffe's own numbers are out of range or unsteady."""
    plain, nudged = (list(map(RunPlayer(run, nudge).play, run["steps"])) for nudge in (0, NUDGE))
    reads = (zip(a, b) for step, a, b in zip(run["steps"], plain, nudged) if step[0] == "read")  # noqa: B905
    if all(a[1] < LARGEST and agree(b, a, TOLERANCE / 2) for pairs in reads for a, b in pairs):
        print(json.dumps(dict(run, shown=plain), separators=",:"), flush=True)


if __name__ == "__main__":
    for line in sys.stdin.readlines():
        if os.fork() == 0:  # Caffe aborts on some nets that we run
            try:
                record(json.loads(line))
            finally:
                os._exit(0)
        os.wait()
