"""The training loop."""

import os
import signal
from collections.abc import Callable, Mapping
from functools import partial
from math import isfinite
from typing import Any, ClassVar

from ..analysis import divergence
from ..analysis.debug_info import DebugInfo
from ..core import log
from ..core.errors import DivergenceError, SettingError, located
from ..core.random import set_random_seed
from ..core.scope import Scope
from ..core.workers import workers
from ..formats import prototxt
from ..formats.files import FilePath
from ..formats.weight_files import listed_files, read_weight_file
from ..model.loading import Loading
from ..model.sharing import share_weights
from ..net import Net
from ..proto.caffe_pb2 import NetParameter
from ..runtime.placement import Engine
from ..runtime.segment import Commit
from . import settings, snapshots, variables
from .keeping import Keeper
from .lookahead import Lookahead
from .reports import Reports
from .rules import rule_named
from .scores import forward_loss, outputs_of, scores_of, test_scores
from .settings import SolverSource
from .signals import Request, Requests, unclaimed_signals
from .state import TRAIN_NET, TrainingState
from .team import Team
from .update import Updater


class Solver:
    """Trains a net as a solver file or a `SolverParameter` says. A subclass overrides its `type`.

    `net` is the training net, `test_nets` are the nets that it is tested with, and `param` holds the
    settings. `engine` may be "onnx", "native" or "torch". By default the solver takes the fastest that this
    machine has.

    A `Python` layer imports a module of the file's choosing, so turn `allow_python_layers` off for a net that
    you do not trust.
    """

    _type: ClassVar[str] = ""

    def __init__(
        self, solver_file: SolverSource, *, engine: Engine | None = None, allow_python_layers: bool = True
    ) -> None:
        self.param, self._source = settings.read(solver_file)
        self.param.type = self._type or self.param.type
        self.state, self._team = TrainingState(), Team()
        self.requests, self.reports = Requests(), Reports()
        self.scope = self.state.scope
        self._on_start: list[Callable[[], object]] = []
        self._on_gradients_ready: list[Callable[[], object]] = []
        with located(self._source):
            rule = rule_named(self.param.type)
            settings.check(self.param)
        log.setup.info("Initializing solver from parameters: \n%s", log.Block(prototxt.to_text(self.param)))
        if self.param.random_seed >= 0:
            set_random_seed(self.param.random_seed)
        self._build_nets(engine, allow_python_layers)
        self._updater = Updater(self.param, rule, self.net.wiring.parameters)
        self.keeper = Keeper(self.net, self.state, self.param, self._source, self.reports)

    def _build_nets(self, engine: Engine | None, python: bool) -> None:
        def build(name: str, spec: NetParameter, source: str) -> Net:
            return Net.from_spec(spec, source, self.scope.new_scope(name), engine, python, in_solver=True)

        self.net = build(TRAIN_NET, *settings.train_net(self.param, self._source))
        tests = enumerate(settings.test_nets(self.param, self._source))
        self.test_nets = [build(f"test {index}", *found) for index, found in tests]
        self._load_weights(
            [path for entry in self.param.weights for path in listed_files(os.fsdecode(entry))]
        )
        for net in self.net, *self.test_nets:
            net.runner.inspector = DebugInfo(net.wiring) if self.param.debug_info else None

    def _load_weights(self, paths: list[str]) -> None:
        """A test net takes from the files only the layers that it does not share."""
        nets = [self.net, *self.test_nets]
        names = {name for net in nets for name in net.params}
        for path in paths:
            self.reports.line("Finetuning from %s", path)
        for net in nets:
            owned = net.wiring.parameters.owned
            if net is not self.net:
                share_training_weights(net.scope)
                owned = [parameter for parameter in owned if not parameter.loaded]
            if paths and (owned or net is self.net):
                loading = Loading(net.wiring.parameters, owned)
                for path in paths:
                    with located(path):
                        loading.add(read_weight_file(path), of_other_nets=names)
                loading.warn_of_missing()

    def __repr__(self) -> str:
        return (
            f"<{self.type} solver of {self.net.plan.name!r}: iteration {self.iter:,} of "
            f"{self.param.max_iter:,}, at rate {self.lr:g}>"
        )

    @property
    def type(self) -> str:
        """The name of the update rule, such as "SGD"."""
        return self.param.type

    @property
    def iter(self) -> int:
        """How many updates have been made."""
        return self.state.iteration.value

    @property
    def lr(self) -> float:
        """The learning rate of the next update, before each parameter's `lr_mult`."""
        return self.state.schedule.rate_ahead(self.param, self.iter)

    def add_callback(self, on_start: Any, on_gradients_ready: Callable[[], object] | None = None) -> None:
        """Call `on_start()` at the start of each iteration, and `on_gradients_ready()` before its update.

        Given an `NCCL` alone, train together with its other workers.
        """
        if isinstance(on_start, Team):
            self._team = on_start
        elif callable(on_start) and callable(on_gradients_ready):
            self._on_start.append(on_start)
            self._on_gradients_ready.append(on_gradients_ready)
        else:
            raise SettingError("add_callback takes two functions, or an NCCL")

    def share_weights(self, net: Net) -> None:
        """Make `net` use the training net's parameters from now on, in layers that have the same names."""
        net.share_with(self.net)

    # Training

    def solve(self, resume_file: FilePath | None = None) -> None:
        """Train until `max_iter`, after restoring the solverstate `resume_file` if one is given.

        At the end it snapshots, unless `snapshot_after_train` is off, and tests if a test is due. A loss that
        is not finite raises a `DivergenceError`.
        """
        if resume_file is not None:
            self.restore(resume_file)
        self._guarded(self._solve)

    def step(self, iters: int) -> None:
        """Run `iters` iterations, with the tests and snapshots that fall within them.

        It does not stop at `max_iter`. A loss that is not finite raises a `DivergenceError`.
        """
        self._guarded(lambda: self._run(self.iter + iters))

    def apply_update(self) -> None:
        """Update the weights from the diffs as they are, and count an iteration."""
        self._update(None)

    def _update(self, commit: Commit | None) -> None:
        """If the step's graph has computed the update already, `commit` stores it. Otherwise it is None."""
        losses, schedule = self.state.losses, self.state.schedule
        schedule.advance_for_update(self.param, self.iter, losses.smoothed if losses else None)
        if self._is_due(self.param.display):
            self.reports.rate(self.iter, schedule.rate(self.param, self.iter))
        if commit is None:
            self.net.wiring.parameters.require_known_fillers()
            self._updater.prepare(self.iter, schedule.rate(self.param, self.iter))
        self._updater.finish(self.net.runner, commit)
        self.state.iteration.value += 1

    def solve_under(self, effects: Mapping[signal.Signals, Request]) -> Request:
        """Like `solve`, but each of these signals makes its request. Returns those that ended the run."""
        with self.requests.from_signals(effects):
            met = self._solve()
        return met | self.requests.take()

    def _guarded(self, train: Callable[[], Request]) -> None:
        """Runs `train` with Ctrl-C put off until an iteration ends, and SIGTERM until after a snapshot."""
        try:
            with self.requests.from_signals(unclaimed_signals()):
                met = train()
        except BaseException:
            if not self.requests.waiting & Request.TERMINATE:
                self.requests.take()  # the error has stopped this run, and the next must not stop too
            raise
        if late := self.requests.take():
            met |= late
        if Request.TERMINATE in met:
            signal.raise_signal(signal.SIGTERM)
        if Request.INTERRUPT in met:
            raise KeyboardInterrupt

    def _solve(self) -> Request:
        param, report = self.param, self.reports.line
        report("Solving %s", self.net.plan.name)
        report("Learning Rate Policy: %s", param.lr_policy)
        if param.snapshot_after_train:
            self.keeper.check_folder()
        request = self._run(param.max_iter)
        if param.snapshot_after_train and not request & Request.SNAPSHOT:
            self.keeper.write(self._team)
        if request & Request.STOP:
            report("Optimization stopped early.")
            return request
        if self._is_due(param.display):
            if not isfinite(loss := forward_loss(self.net)):
                raise self._divergence(loss, Team())  # the workers have not pooled this loss
            self.state.losses.add(loss, param.average_loss)
            report("Iteration %d, loss = %g", self.iter, self.state.losses.smoothed)
        if self._is_due(param.test_interval):
            self._test()
        report("Optimization Done.")
        return request

    def _run(self, stop: int) -> Request:
        """Trains until iteration `stop`. Returns the requests that were met after the last iteration."""
        self.net.wiring.parameters.require_known_fillers()
        if self.param.snapshot:
            self.keeper.check_folder()
        error_for = partial(self._divergence, team=self._team)
        ahead = Lookahead(self.net, self.param, self.state, self._updater, self.reports, error_for)
        try:
            return self._loop(stop, ahead)
        finally:
            ahead.settle()

    def _loop(self, stop: int, ahead: Lookahead) -> Request:
        request = Request.NONE
        while self.iter < stop and Request.STOP not in request:
            tests = self._is_due(self.param.test_interval) and (self.iter or self.param.test_initialization)
            if tests:
                ahead.settle()
            if tests and not self._test():
                request = self.requests.take()
            else:
                request = self._iterate(ahead)
                if self._is_due(self.param.snapshot):
                    request |= Request.SNAPSHOT
            if Request.SNAPSHOT in request:
                ahead.settle()
                self.keeper.write(self._team)
        return request

    def _iterate(self, ahead: Lookahead) -> Request:
        param, net, losses = self.param, self.net, self.state.losses
        displays = self._is_due(param.display)
        net.runner.inspector = DebugInfo(net.wiring) if displays and param.debug_info else None
        may_queue = ahead.is_possible and not (displays or self._on_start) and self._is_one_graph()
        if may_queue and ahead.step():
            return self.requests.take()
        ahead.settle()
        net.clear_param_diffs()
        for callback in self._on_start:
            callback()
        commit = None
        if self._is_one_graph():
            commit = net.runner.forward_and_backward(self._updater.prepare(self.iter, self.lr))
            loss, request = net.runner.loss(0, len(net.layers) - 1), self.requests.take()
        else:
            loss, request = self._team.agree(self._accumulate_gradients(), self.requests.take())
        if not isfinite(loss):
            raise self._divergence(loss, self._team)
        losses.add(loss, param.average_loss)
        if displays:
            self.reports.loss(self.iter, losses.smoothed, param.display)
            self.reports.outputs(self.iter, None, scores_of(net, outputs_of(net)))
        for callback in self._on_gradients_ready:
            callback()
        self._update(commit)
        self.reports.progress(self.iter, losses.smoothed)
        if workers.count == 1 and self.requests.waiting:  # several workers act only on what all have heard
            request |= self.requests.take()
        return request

    def _is_one_graph(self) -> bool:
        """Whether the update can join the backward's graph, as nothing needs the gradients or loss first."""
        others = self._on_gradients_ready or self.net.runner.is_watched or type(self._team) is not Team
        plain = self.param.iter_size == 1 and self.param.lr_policy != "plateau"
        return plain and self._updater.is_traced and not others

    def _accumulate_gradients(self) -> float:
        """Runs `iter_size` batches, and returns their mean loss.

        It stops at a loss that is not finite, so that the blobs still show where that came from.
        """
        runner, last, total = self.net.runner, len(self.net.layers) - 1, 0.0
        for left in reversed(range(self.param.iter_size)):
            if not left:
                self._team.before_last_backward()
            if runner.is_watched:
                runner.forward(0, last)
                runner.backward(last, 0)
            else:
                runner.forward_and_backward()
            total += runner.loss(0, last)
            if not isfinite(total):
                break
        return total / self.param.iter_size

    def _divergence(self, loss: float, team: Team) -> DivergenceError:
        causes = filter(None, team.gather(divergence.culprit(self.net.runner).encode()))
        return DivergenceError(
            f"at iteration {self.iter} the loss is {loss}"
            + next((f": {cause.decode()}" for cause in causes), ""),
            hint="Lower base_lr, set clip_gradients, or check the data. Earlier snapshots are intact.",
            place=self._source,
        )

    def _test(self) -> bool:
        """Runs the test nets. If asked to stop, it rewinds their data for a resumed run and returns false."""
        if workers.rank or not self.test_nets:
            return True
        rewind = variables.restorer(self.scope, variables.stored(self.scope))
        for index, net in enumerate(self.test_nets):
            self.reports.line("Iteration %d, Testing net (#%d)", self.iter, index)
            share_training_weights(net.scope)
            result = test_scores(net, self.param, self.param.test_iter[index], self._must_stop)
            if result is None:
                rewind()
                return False
            if self.param.test_compute_loss:
                self.reports.line("Test loss: %g", result.loss)
            self.reports.outputs(self.iter, index, result.scores)
        return True

    def _must_stop(self) -> bool:
        """Whether to break off a test. Several workers never do, since they must all stop at one point."""
        return workers.count == 1 and bool(self.requests.waiting & Request.STOP)

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self.iter % interval == 0

    # Snapshots

    def snapshot(self) -> None:
        """Write a caffemodel and a solverstate under `snapshot_prefix`. Of several workers, rank 0 does."""
        self.keeper.write(Team())

    def restore(self, resume_file: FilePath) -> None:
        """Resume from a solverstate, ours or Caffe's, and load the weights that it names.

        If the files cannot be used, it raises a `CaffeError` and changes nothing.
        """
        self.keeper.resume(snapshots.read(resume_file))


def share_training_weights(test_net: Scope) -> None:
    """Gives a test net the training net's weights, which it finds through the solver's scope."""
    if found := test_net.find_var(TRAIN_NET):
        share_weights(test_net, found.get(Scope))


class SGDSolver(Solver):
    """Stochastic gradient descent with `momentum`, whatever `type` the solver file gives."""

    _type = "SGD"


class NesterovSolver(Solver):
    """Nesterov's accelerated gradient, whatever `type` the solver file gives."""

    _type = "Nesterov"


class AdaGradSolver(Solver):
    """AdaGrad, whatever `type` the solver file gives. It takes no `momentum`."""

    _type = "AdaGrad"


class RMSPropSolver(Solver):
    """RMSProp with `rms_decay`, whatever `type` the solver file gives. It takes no `momentum`."""

    _type = "RMSProp"


class AdaDeltaSolver(Solver):
    """AdaDelta, whatever `type` the solver file gives. `momentum` is the decay of its running means."""

    _type = "AdaDelta"


class AdamSolver(Solver):
    """Adam, whatever `type` the solver file gives. Its betas are `momentum` (default 0) and `momentum2`."""

    _type = "Adam"


def get_solver(
    solver_file: SolverSource, *, engine: Engine | None = None, allow_python_layers: bool = True
) -> Solver:
    """Return a solver of the class that the file's `type` names. It takes what `Solver` takes.

    A type that was added with `update_rule` gives a plain `Solver`.
    """
    solver = settings.read(solver_file)
    classes = {kind._type: kind for kind in Solver.__subclasses__() if kind.__module__ == __name__}
    return classes.get(solver.param.type, Solver)(
        solver, engine=engine, allow_python_layers=allow_python_layers
    )
