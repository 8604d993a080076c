"""Time each layer's forward and backward, and then the whole forward as inference runs it.

Example:
  caffe time -model deploy.prototxt -iterations 10
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from statistics import median

import numpy as np

from ..core import log
from ..core.errors import CaffeError
from ..net import Net
from ..proto.caffe_pb2 import TEST, Phase
from ..runtime.timer import now
from .device_flags import accept_other_flags, add_device_flags, use_first_device
from .flags import Parser, comma_list, positive
from .model_flags import add_net_flags
from .model_loading import build_net

WARM_UP = 5  # forwards, by the end of which a net is tuned


def add_arguments(parser: Parser) -> None:
    parser.flag("model", "the prototxt", required=True, metavar="FILE")
    parser.flag("weights", "the files to load (default: the fillers)", type=comma_list, metavar="FILE")
    parser.flag("iterations", "how many passes (default: 50)", type=positive, default=50, metavar="N")
    parser.flag(
        "phase",
        "the phase in which to time the layers (default: TRAIN)",
        type=lambda text: text or "TRAIN",
        choices=Phase.keys(),
        default="TRAIN",
    )
    add_device_flags(parser)
    add_net_flags(parser)
    accept_other_flags(parser)


def run(args: argparse.Namespace) -> None:
    use_first_device(args)
    time_layers(loaded_net(args, Phase.Value(args.phase)), args.iterations)
    try:
        with log.quiet():  # readers of the log expect one net
            net = loaded_net(args, TEST)
        time_inference(net, args.iterations)
    except CaffeError as error:  # a prototxt need not have a TEST phase that works
        log.logger.warning("The tuned forward is not timed: %s", str(error))
    log.logger.info("*** Benchmark ends ***")


def loaded_net(args: argparse.Namespace, phase: int) -> Net:
    net = build_net(args, phase)
    if args.weights:
        net.copy_from_all(args.weights)
    return net


def milliseconds(work: Callable[..., object], *arguments: int) -> float:
    start = now()
    work(*arguments)
    return 1000 * (now() - start)


def time_layers(net: Net, iterations: int) -> None:
    runner, layers = net.runner, range(len(net.layers))

    def one_pass() -> list[tuple[float, float]]:
        net.clear_param_diffs()
        forwards = [milliseconds(runner.forward, i, i) for i in layers]
        backwards = [milliseconds(runner.backward, i, i) for i in reversed(layers)]
        return list(zip(forwards, reversed(backwards), strict=True))

    for _ in range(WARM_UP):
        one_pass()
    log.logger.info("*** Benchmark begins ***")
    log.logger.info("Testing for %d iterations.", iterations)
    passes = []
    for iteration in range(1, iterations + 1):
        passes.append(one_pass())
        log.setup.info("Iteration: %d forward-backward time: %g ms.", iteration, sum(map(sum, passes[-1])))
    means = np.reshape(passes, (iterations, len(layers), 2)).mean(axis=0)  # by layer: forward, backward
    log.logger.info("Average time per layer: ")
    for name, (forward_ms, backward_ms) in zip([wired.name for wired in runner.layers], means, strict=True):
        log.logger.info("%10s\tforward: %g ms.", name, forward_ms)
        log.logger.info("%10s\tbackward: %g ms.", name, backward_ms)
    forward_ms, backward_ms = means.sum(axis=0)
    log.logger.info("Average Forward pass: %g ms.", forward_ms)
    log.logger.info("Average Backward pass: %g ms.", backward_ms)
    log.logger.info("Average Forward-Backward: %g ms.", forward_ms + backward_ms)
    log.logger.info("Total Time: %g ms.", (forward_ms + backward_ms) * iterations)


def time_inference(net: Net, iterations: int) -> None:
    for _ in range(WARM_UP):
        net.forward()
    typical = median(milliseconds(net.forward) for _ in range(iterations))
    log.logger.info("Tuned forward: %g ms (the median, in the TEST phase, with layers fused).", typical)
    layers = defaultdict(list)
    for name, engines in net.runner.engines().items():
        for engine in engines:
            layers[engine].append(name)
    for engine, names in layers.items():
        log.logger.info("Engine %s ran %d layers: %s", engine, len(names), ", ".join(names))
