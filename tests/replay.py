"""Plays a recorded case through pycaffe. tests/cases/stock/README.md gives the format."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import caffe

CASES = Path(__file__).parent / "cases"

# What a "structure" step can ask about a net. Order always matters.
STRUCTURE = {
    "blobs": lambda net: [[name, list(blob.shape)] for name, blob in net.blobs.items()],
    "params": lambda net: [[name, [list(x.shape) for x in blobs]] for name, blobs in net.params.items()],
    "inputs": lambda net: list(net.inputs),
    "outputs": lambda net: list(net.outputs),
    "layers": lambda net: [
        [name, layer.type, list(net.bottom_names[name]), list(net.top_names[name])]
        for name, layer in net.layer_dict.items()
    ],
    "loss_weights": lambda net: [
        [name, round(float(weight), 5)] for name, weight in net.blob_loss_weights.items() if weight
    ],
}


@dataclass
class Case:
    prototxt: Path
    steps: list[dict]
    arrays: list[dict[str, np.ndarray]]  # for each step, by reference
    rtol: float
    atol: float

    @classmethod
    def load(cls, path: Path) -> "Case":
        with np.load(path) as archive:
            case = json.loads(str(archive["case"]))
            arrays = [{} for _ in case["steps"]]
            for key in archive.files:
                if key != "case":
                    step, reference = key.split(":", 1)
                    arrays[int(step)][reference] = archive[key]
        return cls(path.with_suffix(".prototxt"), case["steps"], arrays, case["rtol"], case["atol"])


def assert_close(got, want, rtol, atol=0.0, what=""):
    """Sums cancel, so an element may also be off in proportion to its neighbours."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype), what
    if want.size:
        spread = max(np.abs(want, dtype=np.float64).mean(), 0.1)
        np.testing.assert_allclose(got, want, rtol, atol + rtol * spread, equal_nan=False, err_msg=what)


def replay(case: Case, engine: str | None = None) -> None:
    """Runs in the current folder, which gets copies of the case's files."""
    shutil.copyfile(case.prototxt, case.prototxt.name)
    if (files := case.prototxt.parent / "files").is_dir():
        shutil.copytree(files, "files", copy_function=shutil.copyfile, dirs_exist_ok=True)
    player = Player(case, engine)
    for index, (step, arrays) in enumerate(zip(case.steps, case.arrays, strict=True)):
        options = dict(step)
        try:
            getattr(player, f"op_{options.pop('op')}")(arrays, **options)
        except Exception as error:
            error.add_note(f"In step {index}: {step}")
            raise


class Player:
    """A step's op "x" is the method `op_x`."""

    def __init__(self, case, engine):
        self.case, self.engine = case, engine
        self.net = self.solver = None

    def pick(self, test_net):
        return self.net if test_net is None else self.solver.test_nets[test_net]

    def view(self, reference, test_net=None):
        """The array behind data:BLOB, diff:BLOB, param:LAYER:I or param_diff:LAYER:I."""
        net = self.pick(test_net)
        field, name = reference.split(":", 1)
        if field in ("data", "diff"):
            return getattr(net.blobs[name], field)
        layer, index = name.rsplit(":", 1)
        return getattr(net.params[layer][int(index)], "data" if field == "param" else "diff")

    def op_net(self, _, phase, file=None, **options):
        self.net = self.solver = None
        path = file or self.case.prototxt.name
        self.net = caffe.Net(path, getattr(caffe, phase), engine=self.engine, **options)

    def op_solver(self, _, constructor="get_solver"):
        self.net = self.solver = None
        self.solver = getattr(caffe, constructor)(self.case.prototxt.name, engine=self.engine)
        self.net = self.solver.net

    def op_set(self, arrays, test_net=None):
        for reference, values in arrays.items():
            target = self.view(reference, test_net)
            assert target.shape == values.shape, reference
            target[...] = values

    def op_set_input_arrays(self, arrays, test_net=None):
        self.pick(test_net).set_input_arrays(arrays["data"], arrays["labels"])

    def op_reshape_blob(self, _, blob, shape):
        self.net.blobs[blob].reshape(*shape)

    def op_call(self, _, method, args=()):
        getattr(self.net, method)(*args)

    def op_forward(self, arrays, returns=None, **options):
        result = self.net.forward(**options, **arrays)
        assert returns is None or sorted(result) == returns

    def op_backward(self, arrays, returns=None, **options):
        result = self.net.backward(**options, **arrays)
        assert returns is None or sorted(result) == returns

    def op_solver_call(self, _, method, iter_after, args=()):
        getattr(self.solver, method)(*args)
        assert self.solver.iter == iter_after

    def op_structure(self, _, test_net=None, **facts):
        assert {fact: STRUCTURE[fact](self.pick(test_net)) for fact in facts} == facts

    def op_expect(self, arrays, test_net=None):
        for reference, want in arrays.items():
            assert_close(self.view(reference, test_net), want, self.case.rtol, self.case.atol, reference)
