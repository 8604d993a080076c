"""Windows over one or three spatial axes, as the windows over two that the kernels take."""

from dataclasses import replace

from ....ir.windows import Window

VOLUME_AXES = 5  # batch, channels, depth, height and width


def one_column_wide(window: Window) -> Window:
    """Its first axis alone, sliding down a map."""
    kernel, stride, pad, dilation = (
        x[0] for x in (window.kernel, window.stride, window.pad, window.dilation)
    )
    return replace(window, kernel=(kernel, 1), stride=(stride, 1), pad=(pad, 0), dilation=(dilation, 1))


def within_frame(window: Window) -> Window:
    """A 3-D window without its depth."""
    return Window(window.kernel[1:], window.stride[1:], window.pad[1:], window.dilation[1:], window.rounding)
