"""Short ways to write the layers of a test's net."""

import numpy as np

FILLERS = 'weight_filler { type: "gaussian" std: 0.5 } bias_filler { type: "gaussian" std: 0.5 }'


def layer(name, kind, bottoms="", tops=None, body=""):
    """Bottoms and tops are separated by spaces. The top is named after the layer by default."""
    wires = [f'bottom: "{bottom}"' for bottom in bottoms.split()]
    wires += [f'top: "{top}"' for top in (name if tops is None else tops).split()]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(wires)} {body} }}\n'


def inp(name, *shape):
    return layer(name, "Input", body=f"input_param {{ shape {{ dim: {list(shape)} }} }}")


def fc(name, bottom, outputs, body=""):
    settings = f"inner_product_param {{ num_output: {outputs} {FILLERS} }}"
    return layer(name, "InnerProduct", bottom, body=f"{body} {settings}")


def conv(name, bottom, outputs, kernel=1, settings=""):
    body = f"convolution_param {{ num_output: {outputs} kernel_size: {kernel} {settings} {FILLERS} }}"
    return layer(name, "Convolution", bottom, body=body)


def rand(*shape, seed=0):
    return np.random.RandomState(seed).standard_normal(shape).astype(np.float32)
