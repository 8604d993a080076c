"""Race recaffe against its peers, and print the tables of docs/performance.md. Run nothing else meanwhile."""

import argparse
import compileall
import os
import sys
import tempfile
from pathlib import Path

import caffe

from . import gpu, inference, limits, training
from .race import Pythons
from .suite import Suite

INFERENCE = "forward", "batch", "avx2", "opencv", "pyramid", "shapes", "cold", "growth", "cores", "crowd"
JOBS = {name: getattr(inference, name) for name in INFERENCE}
JOBS |= {
    name: getattr(training, name)
    for name in ("step", "step_avx2", "step_tiny", "step_growth", "feeding", "scaling")
}
JOBS |= {"limits": limits.limits, "gpu": gpu.races, "gpu_feeding": gpu.feeding}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {name:13}{job.__doc__}" for name, job in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB")
    parser.add_argument(
        "--models", type=Path, help="a folder of models, each a folder with a deploy.prototxt"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="race these models alone")
    parser.add_argument(
        "--peers", default=sys.executable, help="a Python with OpenCV 4, OpenVINO, ncnn, pnnx and MNN"
    )
    parser.add_argument("--caffe", help="a Python with the real Caffe")
    parser.add_argument("--work", type=Path, help="where to keep weights and conversions for the next run")
    args = parser.parse_args()
    caffe.init_log(2)
    compileall.compile_dir(caffe.__path__[0], quiet=1)  # as pip does, unless the install is editable
    with tempfile.TemporaryDirectory() as temporary:
        work = (args.work or Path(temporary)).absolute()
        os.environ["RECAFFE_CACHE"] = str(Path(temporary, "cache"))  # which starts empty
        suite = Suite(
            Pythons(args.peers, args.caffe), args.models and args.models.absolute(), work, args.only
        )
        for name in args.jobs:
            JOBS[name](suite)


if __name__ == "__main__":
    main()
