"""The jobs that time forwards."""

import tempfile
from statistics import median

import caffe

from .race import ON_KERNELS, ROUNDS, Contender, cold_starts, race
from .suite import Suite
from .tables import US, comparison, milliseconds, table

PEERS = ["OpenVINO", "ONNX Runtime", "ncnn", "MNN", "OpenCV", "Caffe"]


def forward(suite: Suite) -> None:
    """Batch 1, against every peer; also what tuning costs, with an empty and a warm cache of kernels."""
    races, rows = {}, []
    for model in suite.models("classifiers"):
        with tempfile.TemporaryDirectory() as cache:
            job = model.job(1, suite.pythons.peers) | {"cache": cache}
            with Contender(suite.pythons, US, job) as first:
                empty = first.report()
            races[model.name] = results = race(suite.pythons, [US, *PEERS], job)
        ours, theirs = results[US], results.get("OpenVINO")
        memory = [empty["peak"], ours.peak, f"{ours.peak / theirs.peak:.2f}" if theirs else ""]
        rows.append([f"`{model.name}`", f"{empty['slowest']:.2f}", f"{ours.slowest:.2f}", *memory])
    comparison("Batch 1, ms", races)
    pauses, peaks = ([f"{name}, {cache}" for cache in ("empty", "warm")] for name in ("Pause, s", "Peak MB"))
    table("Tuning, by the cache", [*pauses, *peaks, "Warm, over OpenVINO's"], rows)


def against_openvino(suite: Suite, title: str, batch: int, avx2: bool) -> None:
    jobs = (model.job(batch, suite.pythons.peers) | {"avx2": avx2} for model in suite.models("classifiers"))
    comparison(title, {job["name"]: race(suite.pythons, [US, "OpenVINO"], job) for job in jobs})


def batch(suite: Suite) -> None:
    """Batch 8, against OpenVINO."""
    against_openvino(suite, "Batch 8, ms", 8, avx2=False)


def avx2(suite: Suite) -> None:
    """Batch 1, with both us and OpenVINO limited to AVX2."""
    against_openvino(suite, "AVX2, batch 1, ms", 1, avx2=True)


def opencv(suite: Suite) -> None:
    """Every model for which OpenCV 4 gives the right output."""
    races = {model.name: race(suite.pythons, [US, "OpenCV"], model.job()) for model in suite.everything()}
    comparison("Every model, ms", races)


def pyramid(suite: Suite) -> None:
    """A new shape at each call."""
    kinds = {
        "the same 96 shapes again": {"sizes_recur": True},
        "new shapes each time": {"sizes_recur": False},
        "new shapes each time, AVX2": {"sizes_recur": False, "avx2": True},
    }
    races = {
        f"{model.name}, {kind}": race(suite.pythons, [US, "OpenCV", "Caffe"], model.job() | settings)
        for model in suite.models("pyramid")
        for kind, settings in kinds.items()
    }
    comparison("96 forwards, ms", races)


def shapes(suite: Suite) -> None:
    """The memory after ever more shapes that never recur."""
    counts, rows = [1000, 2000, 5000, 10000], []
    for model in suite.models("pyramid"):
        with Contender(suite.pythons, US, model.job() | {"shapes": counts}) as contender:
            rows.append([f"`{model.name}`", *(contender.report()["peak"] for _ in counts)])
    table("Peak MB, by shapes seen", [f"{count:,}" for count in counts], rows)


def cold(suite: Suite) -> None:
    """Import, load and one forward."""
    races, rows = {}, []
    for model in suite.models("cold"):
        results = cold_starts(suite.pythons, [US, ON_KERNELS, "OpenCV", "Caffe"], model.job())
        on_kernels, races[model.name] = results.pop(ON_KERNELS), results
        rows.append([f"`{model.name}`", f"{on_kernels.seconds / results[US].seconds:.2f}"])
    comparison("Cold start, ms", races)
    comparison("Cold start, peak MB", races, lambda result: result.peak)
    table('With engine="native" and a warm cache', ["Time, over the default's"], rows)


def growth(suite: Suite) -> None:
    """Time and memory at batches of 1, 10 and 100."""
    sizes, rows = (1, 10, 100), []
    for model in suite.models("growth"):
        results = [race(suite.pythons, [US], model.job(size))[US] for size in sizes]
        rows.append([f"`{model.name}`", *map(milliseconds, results), *(result.peak for result in results)])
    table("Batch size", [f"{size}, {unit}" for unit in ("ms", "peak MB") for size in sizes], rows)


def cores(suite: Suite) -> None:
    """Batch 1 on one thread, two, four and so on, against ONNX Runtime."""
    most = caffe.get_num_threads()
    jobs = {
        f"{model.name}, {threads}": model.job(1, suite.pythons.peers) | {"threads": threads}
        for model in suite.models("cores")
        for threads in sorted({most, *(1 << power for power in range(most.bit_length()))})
    }
    comparison(
        "By threads, ms", {name: race(suite.pythons, [US, "ONNX Runtime"], job) for name, job in jobs.items()}
    )


def crowd(suite: Suite) -> None:
    """Two processes at once, each with a thread for every core."""
    rows = []
    for model in suite.models("growth"):
        job = model.job()
        with Contender(suite.pythons, US, job) as first, Contender(suite.pythons, US, job) as second:
            alone, together = [], []
            first.report(), second.report()
            for _ in range(ROUNDS):
                alone += first.turn()["times"]
                first.start_turn(), second.start_turn()
                together.append([first.report()["times"], second.report()["times"]])
        # A mean, since a median would hide the forwards that were starved.
        slower = median(max(sum(times) / len(times) for times in both) for both in together)
        rows.append([f"`{model.name}`", 1000 * median(alone), 1000 * slower, f"{slower / median(alone):.2f}"])
    table("Two processes, ms", ["Alone", "Together", "Ratio"], rows)
