"""Score a model: run its TEST phase, and log the mean of each output.

Example:
  caffe test -model train_val.prototxt -weights net_iter_10000.caffemodel -iterations 100
"""

import argparse

from ..core import log
from ..proto.caffe_pb2 import TEST, SolverParameter
from ..solvers.detection_scores import AP_VERSIONS
from ..solvers.scores import outputs_of, scores_of, test_scores
from .device_flags import accept_other_flags, add_device_flags, use_first_device
from .flags import Parser, comma_list, positive
from .model_flags import add_net_flags
from .model_loading import build_net
from .progress import progress_bar


def add_arguments(parser: Parser) -> None:
    parser.flag("model", "the prototxt", required=True, metavar="FILE")
    parser.flag("weights", "the files to load, in order", required=True, type=comma_list, metavar="FILE")
    parser.flag("iterations", "how many batches (default: 50)", type=positive, default=50, metavar="N")
    parser.flag("ap_version", "score a detector by its mean average precision", choices=list(AP_VERSIONS))
    add_device_flags(parser)
    add_net_flags(parser)
    accept_other_flags(parser)


def run(args: argparse.Namespace) -> None:
    use_first_device(args)
    net = build_net(args, TEST)
    net.copy_from_all(args.weights or [""])
    scoring = SolverParameter(eval_type="detection", ap_version=args.ap_version) if args.ap_version else None
    log.logger.info("Running for %d iterations.", args.iterations)
    batches = iter(range(args.iterations))
    with progress_bar(args.iterations, "batch") as bar:

        def after_batch() -> bool:
            batch = next(batches)
            bar.update()
            if not scoring:
                for score in scores_of(net, outputs_of(net)):
                    log.setup.info("Batch %d, %s = %g", batch, score.name, score.value)
            return False  # do not stop early

        result = test_scores(net, scoring or SolverParameter(), args.iterations, after_batch)
    assert result
    log.logger.info("Loss: %g", result.loss)
    for score in result.scores:
        log.logger.info("%s", score.text)
