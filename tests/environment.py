"""The environment of the tests and their child processes. What a developer exports changes no result."""

import atexit
import os
import re
import signal
import tempfile

# What the product, its libraries or Python would heed. PYTHONPATH and CUDA_* say what to test, and stay.
HEEDED = re.compile(
    r"(GLOG|OMP|GOMP|KMP|MKL|OPENBLAS|ORT|TORCH|TORCHELASTIC|GLOO|HDF5|PILLOW|TQDM|PROTOCOL_BUFFERS|LC)_.*"
    r"|(LOCAL_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|MPLBACKEND|MATPLOTLIBRC|LANG|LANGUAGE|COLUMNS|LINES"
    r"|PYTHON(IOENCODING|UTF8|COERCECLOCALE|WARNINGS|DEVMODE|OPTIMIZE|SAFEPATH|UNBUFFERED|INSPECT|VERBOSE)"
    r"|(FORCE|NO)_COLOR|PYTHON_COLORS"
)
OWN = {
    "LC_ALL": "C.UTF-8",
    "OMP_WAIT_POLICY": "PASSIVE",  # on a busy machine, spinning slows torch a hundredfold
    "ORT_DISABLE_TELEMETRY": "1",
}


def settle():
    for name in list(filter(HEEDED.fullmatch, os.environ)):
        del os.environ[name]
    os.environ.update(OWN)
    # The workers of one run share a cache of kernels, which starts empty.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        atexit.register((cache := tempfile.TemporaryDirectory()).cleanup)
        os.environ["RECAFFE_CACHE"] = cache.name
    # Under nohup or as a background job these are ignored. A child would inherit that, but not a handler.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


settle()
