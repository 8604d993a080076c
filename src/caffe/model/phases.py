"""Which layers a net has in a given state."""

from ..core.errors import SettingError
from ..proto.caffe_pb2 import LayerParameter, NetState, NetStateRule


def meets(state: NetState, rule: NetStateRule) -> bool:
    return (
        (not rule.HasField("phase") or rule.phase == state.phase)
        and (not rule.HasField("min_level") or state.level >= rule.min_level)
        and (not rule.HasField("max_level") or state.level <= rule.max_level)
        and set(rule.stage) <= set(state.stage)
        and not set(rule.not_stage) & set(state.stage)
    )


def is_included(layer: LayerParameter, state: NetState) -> bool:
    if layer.include and layer.exclude:
        raise SettingError("it may have include rules or exclude rules, but not both")
    if layer.include:
        return any(meets(state, rule) for rule in layer.include)
    return not any(meets(state, rule) for rule in layer.exclude)
