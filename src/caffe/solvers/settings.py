"""What a solver file asks for: its checks, and the nets that it names."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..core.errors import SettingError, suggestion
from ..formats import legacy, prototxt
from ..formats.files import FilePath
from ..layer_types.base import require
from ..proto.caffe_pb2 import TEST, TRAIN, NetParameter, NetState, SolverParameter
from .detection_scores import AP_VERSIONS
from .rates import POLICIES, STAGED

TRAIN_NET_FIELDS = "net", "net_param", "train_net", "train_net_param"
CHOICES = {
    "lr_policy": (*POLICIES, STAGED),
    "regularization_type": ("L1", "L2"),
    "eval_type": ("classification", "detection"),
    "ap_version": tuple(AP_VERSIONS),
}
LEAST = {"iter_size": 1, "average_loss": 1, "display": 0, "snapshot": 0, "max_iter": 0}
# By solver type, the decays of running means, which must be in [0, 1).
FRACTIONS = {"RMSProp": ["rms_decay"], "Adam": ["momentum", "momentum2"]}

NetSource = tuple[NetParameter, str]  # the net in its state, and what to call it in messages


class SolverFile(NamedTuple):
    param: SolverParameter
    path: str  # for messages, and as the default snapshot_prefix


SolverSource = FilePath | SolverParameter | SolverFile


def read(source: SolverSource) -> SolverFile:
    if isinstance(source, SolverFile):
        return source
    if isinstance(source, SolverParameter):
        param = SolverParameter()
        param.CopyFrom(source)
        return SolverFile(legacy.upgrade_solver(param), "solver")
    return SolverFile(prototxt.read_solver(source), os.fsdecode(source))


def check(param: SolverParameter) -> None:
    for field, choices in CHOICES.items():
        if (value := getattr(param, field)) not in choices:
            raise SettingError(
                f"{field} must be one of {', '.join(choices)}, but is "
                + (f'"{value}"' if value else "not set"),
                hint=suggestion(value, choices),
            )
    if param.lr_policy == STAGED:
        require(
            0 < len(param.stagelr) == len(param.stageiter), f"{STAGED} needs a stageiter for each stagelr"
        )
    for field, least in LEAST.items():
        value = getattr(param, field)
        require(value >= least, f"{field} must be at least {least}, not {value}")
    for field in FRACTIONS.get(param.type, ()):
        value = getattr(param, field)
        require(0 <= value < 1, f"{field} must be at least 0 and below 1 for {param.type}, not {value:g}")
    if param.type in ("AdaGrad", "RMSProp"):
        require(not param.momentum, f"{param.type} takes no momentum, but it is {param.momentum:g}")
    for policy, field in ("step", "stepsize"), ("poly", "max_iter"):
        if param.lr_policy == policy:
            require(getattr(param, field) > 0, f'lr_policy "{policy}" needs a positive {field}')
    given = [field for field in TRAIN_NET_FIELDS if param.HasField(field)]
    require(
        len(given) == 1,
        f"it must have exactly one of {', '.join(TRAIN_NET_FIELDS)}, but has {' and '.join(given) or 'none'}",
    )
    check_tests(param)


def check_tests(param: SolverParameter) -> None:
    named, tests = len(param.test_net_param) + len(param.test_net), len(param.test_iter)
    shared = param.HasField("net") or param.HasField("net_param")
    require(
        tests >= named if shared else tests == named,
        f"each test net needs one test_iter, but there are {named} test nets and {tests} test_iter",
    )
    require(
        len(param.test_state) in (0, tests),
        f"each test net needs one test_state or none does, but there are {len(param.test_state)} for {tests}",
    )
    require(min(param.test_iter, default=0) >= 0, f"test_iter cannot be negative: {list(param.test_iter)}")
    require(not tests or param.test_interval > 0, "with test_iter, it needs a positive test_interval")


def train_net(param: SolverParameter, source: str) -> NetSource:
    field = next(field for field in TRAIN_NET_FIELDS if param.HasField(field))
    return in_state(getattr(param, field), source, NetState(phase=TRAIN), param.train_state)


def test_nets(param: SolverParameter, source: str) -> Iterator[NetSource]:
    """The test nets in Caffe's order: inline ones, files, then `net` for each test_iter that is left."""
    given: list[NetParameter | str] = [*param.test_net_param, *param.test_net]
    for index in range(len(param.test_iter)):
        net = given[index] if index < len(given) else param.net or param.net_param
        state = param.test_state[index] if param.test_state else NetState()
        yield in_state(net, source, NetState(phase=TEST), state)


def in_state(net: NetParameter | str, source: str, state: NetState, override: NetState) -> NetSource:
    """Reads the net and sets its state: `state`, then the net's own, then `override`. Stages add up."""
    if isinstance(net, str | bytes):
        source = os.fsdecode(net)
        spec = prototxt.read_net(source)
    else:
        spec = NetParameter()
        spec.CopyFrom(net)
        legacy.upgrade_net(spec)
    state.MergeFrom(spec.state)
    state.MergeFrom(override)
    spec.state.CopyFrom(state)
    return spec, source
