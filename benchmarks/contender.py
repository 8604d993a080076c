"""One runtime in a process of its own. It takes its job as JSON, and runs a turn for each line on stdin.

This file also runs under the real Caffe's Python 3.6, and imports only the runtime that it is asked for.
"""

import itertools
import json
import os
import sys
import time

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["GLOG_minloglevel"] = "2"  # noqa: SIM112
# These send usage logs. Now importing them fails, even where they are installed.
sys.modules["openvino_telemetry"] = sys.modules["MNN.tools"] = None

TOLERANCES = {"fp32": 2e-3, "tf32": 5e-2, "bf16": 2e-1}  # of the output's largest magnitude
TURN = 0.5  # seconds
WARM_UP = 4
AVX2_ONLY = {  # ONNX Runtime, ncnn and MNN have no such setting
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512_SKX,AVX512_ICL",
}


def pycaffe(job):
    import caffe

    if job.get("gpu"):
        caffe.set_mode_gpu()
        caffe.set_precision(job["precision"])
    options = {"engine": "native"} if job["runtime"] == "recaffe on its kernels" else {}
    if job["runtime"].startswith("recaffe"):
        caffe.set_num_threads(job["threads"])
    if job.get("avx2") and job["runtime"] == "recaffe":
        from caffe.backends.native.codegen import host, target

        host.limit_to(target.AVX2)
    net = caffe.Net(job["prototxt"], caffe.TEST, weights=job["weights"], **options)

    def forward(inputs):
        for name, values in inputs.items():
            net.blobs[name].reshape(*values.shape)
            net.blobs[name].data[...] = values
        return net.forward()[job["output"]]

    return forward


def opencv(job):
    import cv2

    cv2.setNumThreads(job["threads"])
    net = cv2.dnn.readNetFromCaffe(job["prototxt"], job["weights"])
    names = list(net.getUnconnectedOutLayersNames())

    def forward(inputs):
        for name, values in inputs.items():
            net.setInput(values, name)
        return net.forward(names)[-1]

    return forward


def onnxruntime(job):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job["threads"]
    session = onnxruntime.InferenceSession(job["onnx"], options)
    return lambda inputs: session.run(None, inputs)[-1]


def openvino(job):
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": job["threads"]}
    request = openvino.Core().compile_model(job["onnx"], "CPU", settings).create_infer_request()
    return lambda inputs: request.infer(inputs)[0]


def ncnn(job):
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = job["threads"]
    for option in "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage":
        setattr(net.opt, "use_" + option, False)
    net.load_param(job["ncnn"] + ".param")
    net.load_model(job["ncnn"] + ".bin")

    def forward(inputs):
        ((image,),) = inputs.values()
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image))
            return np.array(extractor.extract("out0")[1])

    return forward


def mnn(job):
    import MNN

    interpreter = MNN.Interpreter(job["mnn"])
    session = interpreter.createSession({"backend": "CPU", "numThread": job["threads"], "precision": "high"})
    source, result = interpreter.getSessionInput(session), interpreter.getSessionOutput(session)
    dtype, order = MNN.Halide_Type_Float, MNN.Tensor_DimensionType_Caffe
    copy = MNN.Tensor(result.getShape(), dtype, np.zeros(result.getShape(), np.float32), order)

    def forward(inputs):
        (images,) = inputs.values()
        source.copyFrom(MNN.Tensor(images.shape, dtype, images, order))
        interpreter.runSession(session)
        result.copyToHostTensor(copy)
        return copy.getNumpyData()

    return forward


def pytorch(job):
    from plain_torch import evaluator

    return evaluator(job)


def pycaffe_trainer(job):
    import caffe

    solver = caffe.SGDSolver(job["solver"])
    solver.net.copy_from(job["weights"])

    def step(inputs):
        for name, values in inputs.items():
            solver.net.blobs[name].data[...] = values
        solver.step(1)
        return float(solver.net.blobs["loss"].data)

    return step


def pytorch_trainer(job):
    from plain_torch import trainer

    return trainer(job)


MANNERS = {
    "PyTorch": "plain",
    "Tuned PyTorch": "tuned",
    "Graphed PyTorch": "graphed",
    "Compiled PyTorch": "compiled",
}
RUNTIMES = {
    "recaffe": pycaffe,
    "recaffe on its kernels": pycaffe,
    "Caffe": pycaffe,
    "OpenCV": opencv,
    "ONNX Runtime": onnxruntime,
    "OpenVINO": openvino,
    "ncnn": ncnn,
    "MNN": mnn,
    **dict.fromkeys(MANNERS, pytorch),
}
TRAINERS = {
    "recaffe": pycaffe_trainer,
    "Caffe": pycaffe_trainer,
    **dict.fromkeys(MANNERS, pytorch_trainer),
}


def check(found, expected, job):
    if job["detects"]:  # runtimes order and pad their rows differently, so the best score stands for them
        found, expected = (rows.reshape(-1, 7)[:, 2].max(keepdims=True).clip(0) for rows in (found, expected))
    error = abs(found.ravel() - expected.ravel()).max() / max(abs(expected).max(), 1e-20)
    if not error < TOLERANCES[job.get("precision", "fp32")]:
        sys.exit(f"its output is off by {error:.1e}")


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def pyramids(forward, name, sizes_recur):
    """Each call runs eight scales of twelve pictures of different sizes."""
    sizes, picture = np.random.RandomState(0), np.random.RandomState(1).uniform(-1, 1, (1, 3, 640, 640))
    picture = picture.astype(np.float32)

    def run(_):
        if sizes_recur:
            sizes.seed(0)
        for height, width in sizes.randint(300, 640, (12, 2)):
            for scale in 0.6 * 0.709 ** np.arange(8):
                forward({name: picture[:, :, : int(height * scale), : int(width * scale)].copy()})

    return run


def ever_new_shapes(forward, name, counts):
    """Runs shapes that never recur, the largest first. Yields each of the counts when it is reached."""
    sides = np.random.RandomState(0).permutation(200 * 200)[: max(counts)]
    forward({name: np.ones((1, 3, 220, 220), np.float32)})
    for count, number in enumerate(sides, 1):
        forward({name: np.ones((1, 3, 20 + number // 200, 20 + number % 200), np.float32)})
        if count in counts:
            yield count


def peak_megabytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def main(job):
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # some runtimes print

    def say(**facts):
        print(json.dumps(dict(facts, peak=peak_megabytes())), file=report, flush=True)

    if job.get("avx2"):
        os.environ.update(AVX2_ONLY)
    if job.get("cache"):
        os.environ["RECAFFE_CACHE"] = job["cache"]
    job["manner"] = MANNERS.get(job["runtime"])
    inputs, expected = dict(np.load(job["inputs"])), np.load(job["expected"])
    work = RUNTIMES[job["runtime"]](job)
    check(work(inputs), expected, job)
    if job.get("cold"):
        return say()
    if job.get("solver"):
        work = TRAINERS[job["runtime"]](job)
        inputs["label"] = np.arange(len(expected), dtype=np.float32) % 2
        first = seconds(work, inputs)
        loss = work(inputs)
        for _ in range(job.get("warm_up", 0)):
            work(inputs)
        say(loss=loss, slowest=first)
    elif "shapes" in job:
        for report_after in ever_new_shapes(work, *inputs, job["shapes"]):
            say(shapes=report_after)
        return None
    elif "sizes_recur" in job:
        work = pyramids(work, *inputs, job["sizes_recur"])
        say(slowest=max(seconds(work, inputs) for _ in range(WARM_UP)))
    else:
        slowest = max(seconds(work, inputs) for _ in range(job.get("warm_up", WARM_UP)))
        check(work(inputs), expected, job)
        say(slowest=slowest)
    # Two inputs take turns, so that no cached result can win.
    batches = itertools.cycle(
        [inputs, {name: x[..., ::-1].copy() if x.ndim == 4 else x for name, x in inputs.items()}]
    )
    for _ in sys.stdin:
        times = []
        while sum(times) < TURN:
            times.append(seconds(work, next(batches)))
        say(times=times)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
