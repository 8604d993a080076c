"""Train or fine-tune a net. Ctrl-C and SIGTERM take a snapshot before they stop it.

Examples:
  caffe train -solver solver.prototxt
  caffe train -solver solver.prototxt -weights pretrained.caffemodel -snapshot latest -gpu all
"""

import argparse
import os
import signal
from dataclasses import dataclass

from ..core import log
from ..core.errors import FileError, SettingError
from ..core.threads import get_num_threads, set_num_threads
from ..core.workers import workers
from ..formats.path_fields import put_path
from ..proto.caffe_pb2 import SolverParameter
from ..runtime import mode
from ..solvers import Solver, get_solver, parallel, settings, snapshots
from ..solvers.signals import ON_SIGTERM, Request
from . import launcher
from .device_flags import accept_other_flags, add_device_flags, gpus_asked_for, use_device
from .flags import Parser, comma_list, positive
from .model_flags import add_net_flags
from .watchers import watching

EFFECTS = {"stop": Request.STOP, "snapshot": Request.SNAPSHOT, "none": Request.NONE}


@dataclass(frozen=True)
class WorkerPlace:
    """A worker's number and the count of workers, in the whole job and on its own machine."""

    rank: int = 0
    count: int = 1
    local_rank: int = 0
    local_count: int = 1
    store: str | None = None  # the file through which local workers find each other


def add_arguments(parser: Parser) -> None:
    parser.flag("solver", "the solver's prototxt", required=True, metavar="FILE")
    parser.flag("weights", "the files to fine-tune from, loaded in order", type=comma_list, metavar="FILE")
    parser.flag("snapshot", "a solverstate to resume from, or latest", metavar="FILE")
    add_device_flags(parser)
    parser.flag("workers", "how many processes (default: one for each GPU)", type=positive, metavar="N")
    parser.flag(
        "timeout",
        f"how long to wait for another worker (default: {parallel.TIMEOUT:g})",
        type=positive,
        default=parallel.TIMEOUT,
        metavar="SECONDS",
    )
    parser.flag("tensorboard", "also write what is logged to this folder", metavar="DIR")
    parser.flag("sigint_effect", "what Ctrl-C does (default: stop)", choices=list(EFFECTS), default="stop")
    parser.flag(
        "sighup_effect", "what SIGHUP does (default: snapshot)", choices=list(EFFECTS), default="snapshot"
    )
    add_net_flags(parser)
    parser.flag("meet", None)  # the launcher gives these two to its workers
    parser.flag("rank", None, type=int)
    accept_other_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.weights and args.snapshot not in (None, "", "latest"):
        raise SettingError("give -snapshot to resume or -weights to fine-tune, but not both")
    gpus = gpus_asked_for(args)
    count = args.workers or len(gpus) or 1
    if len(set(gpus)) < len(gpus) or (gpus and count != len(gpus)):
        raise SettingError(f"each of the {count} workers needs a GPU of its own, but -gpu names {gpus}")
    if args.meet:
        place = WorkerPlace(args.rank, count, args.rank, count, os.path.join(args.meet, "store"))
        return launcher.as_worker(lambda: train(args, gpus, place), args.meet, args.rank)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        names = "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"
        rank, size, local_rank, local_size = (int(os.environ[name]) for name in names)
        return train(args, gpus, WorkerPlace(rank, size, local_rank, local_size))
    return launcher.launch(args.command_line, count) if count > 1 else train(args, gpus, WorkerPlace())


def train(args: argparse.Namespace, gpus: list[int], place: WorkerPlace) -> int:
    workers.rank, workers.count = place.rank, place.count
    if place.rank:
        log.set_level(2)
    if place.local_count > 1 and not args.threads:
        set_num_threads(max(get_num_threads() // place.local_count, 1))
    solver_file = settings.read(args.solver)
    param = solver_file.param
    param.train_state.stage.extend(args.stage)
    if args.level is not None:
        param.train_state.level = args.level
    if args.weights or args.snapshot not in (None, "", "latest"):
        del param.weights[:]
        for path in args.weights or ():
            put_path(param, "weights", os.fsencode(path))
    use_device(gpu_for(place, gpus, param), args.precision)
    solver = get_solver(solver_file, allow_python_layers=args.allow_python_layers)
    check_folder(solver)
    team = resume_and_join(solver, args, place)
    effects = {signal.SIGINT: EFFECTS[args.sigint_effect], signal.SIGTERM: ON_SIGTERM}
    if hasattr(signal, "SIGHUP"):
        effects[signal.SIGHUP] = EFFECTS[args.sighup_effect]
    with watching(solver, args.tensorboard):
        asked = solver.solve_under(effects)
    if team:
        team.close()
    log.logger.info("Optimization Done.")
    return launcher.TERMINATED if asked & Request.TERMINATE else 0


def check_folder(solver: Solver) -> None:
    """Check that snapshots can be written. If only a signal could ask for one, warn and go on."""
    try:
        solver.keeper.check_folder()
    except FileError as error:
        if solver.param.snapshot or solver.param.snapshot_after_train:
            raise
        log.logger.warning("%s. So a signal cannot save this run.", error.fact)


def gpu_for(place: WorkerPlace, gpus: list[int], param: SolverParameter) -> int | None:
    """Return this worker's GPU, or None.

    Without -gpu the solver's `solver_mode` decides. If that is not set, a GPU is used only if there is one.
    """
    if place.local_count > len(gpus) > 0:
        raise SettingError(f"there are {place.local_count} workers here, but -gpu names only {gpus}")
    if gpus:
        return gpus[place.local_rank]
    if param.solver_mode == param.GPU and (param.HasField("solver_mode") or mode.gpu_count(warn=False)):
        return param.device_id + place.local_rank
    return None


def resume_and_join(solver: Solver, args: argparse.Namespace, place: WorkerPlace) -> parallel.NCCL | None:
    """Resume from the snapshot, if one is given, and join the other workers.

    Only rank 0 reads the snapshot, so that machines need not share a disk.
    """
    team = parallel.NCCL(solver, place.store, timeout=args.timeout) if place.count > 1 else None
    snapshot = None
    if args.snapshot and not place.rank:
        latest = args.snapshot == "latest"
        snapshot = snapshots.read_latest(solver.keeper.prefix) if latest else snapshots.read(args.snapshot)
        if snapshot:
            solver.keeper.resume(snapshot)
        else:
            log.logger.info("There is no snapshot of %s yet, so training starts afresh", solver.keeper.prefix)
    if team:
        team.bcast(snapshot.state.message.variable if snapshot else ())
        solver.add_callback(team)
        if solver.param.layer_wise_reduce:
            solver.net.after_backward(team)
    return team
