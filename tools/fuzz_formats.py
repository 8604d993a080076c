"""Fuzz a parser of prototxts, weights or snapshots, guided by coverage. It needs `pip install atheris`.

    python tools/fuzz_formats.py net -max_total_time=600

Without arguments it lists the formats. Flags go to libFuzzer, which saves an input that raises anything but a
CaffeError as crash-*. To replay one, give its path after the format.
"""

import io
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))

with atheris.instrument_imports(include=["caffe.formats", "caffe.model"], exclude=["caffe.proto"]):
    from caffe.core.errors import CaffeError
    from caffe.formats import caffemodel, legacy, prototxt, solverstate
    from caffe.model.plan import make_plan
    from caffe.proto.caffe_pb2 import SolverParameter


def net(data: bytes, _: Path) -> None:
    spec = prototxt.parse_net(data, "fuzz")
    for layer in spec.layer:
        for block in layer.custom_param:
            prototxt.plain_values(block.text)
    make_plan(spec, "fuzz", allow_python_layers=False)


def solver(data: bytes, _: Path) -> None:
    legacy.upgrade_solver(prototxt.parse(data, SolverParameter, "fuzz"))


def weights(data: bytes, _: Path) -> None:
    caffemodel.read_caffemodel(io.BytesIO(data))


def state(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    solverstate.read_state(scratch)


# By name: the parser, and the files under tests/ that it starts from.
FORMATS = {
    "net": (net, "cases/stock/nets/**/*.prototxt"),
    "solver": (solver, "cases/stock/solvers/*.prototxt"),
    "weights": (weights, "**/*.caffemodel"),
    "state": (state, "**/*.solverstate"),
}


def main(name: str = "", *words: str) -> None:
    if name not in FORMATS:
        sys.exit(f"usage: fuzz_formats.py {'|'.join(FORMATS)} [libFuzzer's flags]")
    parse, samples = FORMATS[name]
    with tempfile.TemporaryDirectory() as temporary:
        (corpus := Path(temporary, "corpus")).mkdir()
        for number, sample in enumerate((ROOT / "tests").glob(samples)):
            (corpus / str(number)).write_bytes(sample.read_bytes())

        def survives(data: bytes) -> None:
            with suppress(CaffeError):
                parse(data, Path(temporary, "input"))

        replays = any(not word.startswith("-") for word in words)
        flags = ["-timeout=10", "-max_len=4096", *words, *[str(corpus)] * (not replays)]
        atheris.Setup([sys.argv[0], *flags], survives)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
