"""Seeded random nets of the stock layers, with odd settings, in-place layers, splits and shared weights."""

from contextlib import suppress
from math import prod
from random import Random

import numpy as np
from prototxt import inp, layer

import caffe
from caffe.formats.prototxt import parse_net

# Caffe's backward of any other layer may read the top, which an in-place layer would have overwritten.
MAY_BE_OVERWRITTEN = {"Convolution", "Deconvolution", "InnerProduct", "BatchNorm", "Scale", "Bias", "Pooling"}
IN_PLACE = {"ReLU", "PReLU", "Sigmoid", "TanH", "BatchNorm", "Scale", "Bias"}
SCRIBBLING = {"Scale", "HingeLoss"}  # Caffe leaves scratch values in a bottom's diff that nobody wants
SHARING_DIFFS = {"Reshape", "Concat", "Slice", "LSTM", "RNN", "Parameter", "SPP"}  # Caffe's Flatten undoes it
NO_GRADIENT = {"Accuracy", "ArgMax", "Threshold", "Embed"}  # Caffe aborts when asked for one


def block(name, **fields):
    """A list repeats its field, a dict is a block, and None leaves the field out."""
    parts = []
    for field, given in fields.items():
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            parts.append(block(field, **value) if isinstance(value, dict) else f"{field}: {value}")
    return f"{name} {{ {' '.join(parts)} }}"


class RandomNet:
    """Each method `with_x` proposes a layer on one blob, and is undone if that blob does not suit it.

    With `true_gradient`, nothing is used whose backward is not the derivative of the net's losses.
    """

    def __init__(self, seed, size=6, true_gradient=False):
        self.random, self.true_gradient = Random(seed), true_gradient
        self.phase = self.pick(caffe.TRAIN, caffe.TEST)
        self.forced = true_gradient or self.chance(0.6)
        self.text = "force_backward: true\n" * self.forced
        self.shapes, self.makers = {}, {}  # of the blobs that later layers may read
        self.inputs = {}  # for each: how many whole values it may hold, or None for any real number
        self.count = 0
        self.input(
            *(self.random.randint(1, most) for most in (3, 4, 9, 9, 4)[: self.pick(4, 4, 4, 4, 2, 3, 5)])
        )
        recipes = [getattr(self, name) for name in dir(self) if name.startswith("with_")]
        recipes += [self.with_convolution, self.with_pooling, self.with_activation] * 2
        while size:
            size -= self.attempt(self.random.choice(recipes))
        for _ in range(self.pick(0, 1, 1, 2)):
            self.attempt(self.with_loss)

    def values(self, name, shape, random: np.random.Generator):
        if (limit := self.inputs[name]) is None:
            return random.standard_normal(shape).astype(np.float32)
        return random.integers(limit, size=shape).astype(np.float32)

    # Building

    def attempt(self, recipe):
        before = self.text, dict(self.shapes), dict(self.makers), dict(self.inputs)
        names = list(self.shapes)
        x = names[-1] if self.chance(0.7) else self.random.choice(names)
        with suppress(caffe.CaffeError, Unsuitable):
            recipe(x, self.shapes[x])
            return True
        self.text, self.shapes, self.makers, self.inputs = before
        return False

    def build(self, engine="onnx"):
        return caffe.Net(parse_net(self.text.encode(), "random"), self.phase, engine=engine)

    def input(self, *shape, limit=None):
        self.inputs[name := f"in{len(self.inputs)}"] = limit
        self.text += inp(name, *shape)
        if limit is None:
            self.shapes[name], self.makers[name] = shape, "Input"
        return name

    def add(self, kind, bottoms, body="", tops=1, final=False):
        """Returns the first top. No later layer reads the tops of one that is `final`."""
        need(not (self.forced and kind in NO_GRADIENT))
        need(self.forced or kind not in SCRIBBLING or self.learns(bottoms[0]))
        need(kind != "Flatten" or self.makers[bottoms[0]] not in SHARING_DIFFS)
        self.count += 1
        name, x = f"{kind.lower()}{self.count}", bottoms[0] if bottoms else ""
        names = [f"{name}_{index}" for index in range(tops)]
        unread = self.text.split(f'top: "{x}"')[-1].count(f'bottom: "{x}"') == 0
        if kind in IN_PLACE and self.makers.get(x) in MAY_BE_OVERWRITTEN and unread and self.chance(0.6):
            names, self.makers[x] = [x], ""
        elif tops and kind not in NO_GRADIENT and self.chance(0.12):
            body += f" loss_weight: {[self.pick(0.5, -2, 1)] + [0] * (tops - 1)}"
            self.makers.update(dict.fromkeys(names, "" if kind in MAY_BE_OVERWRITTEN else kind))
        if not self.true_gradient and bottoms and kind not in SCRIBBLING and self.chance(0.06):
            passes = [bottom in self.shapes and kind not in NO_GRADIENT for bottom in bottoms]
            body += "".join(f" propagate_down: {yes and self.chance(0.5)}" for yes in passes)
        self.text += layer(name, kind, " ".join(bottoms), " ".join(names), body)
        net = self.build()
        need(all(0 < net.blobs[top].count < 3000 for top in names))
        if not final:
            self.shapes.update((top, net.blobs[top].shape) for top in names)
            self.makers.update((top, kind) for top in names if top not in self.makers or top == x)
        return names[0] if names else None

    def learned(self, kind, bottoms, body, tops=1):
        """A layer with parameters: perhaps a frozen one, perhaps with a twin that shares them."""
        if self.chance(0.2):
            body += "".join(f' param {{ name: "shared{self.count}_{i}" }}' for i in range(self.pick(1, 2)))
            self.add(kind, [self.like(x) if x in self.shapes else x for x in bottoms], body, tops)
        elif self.chance(0.2):
            body += " param { lr_mult: 0 }" * self.pick(1, 2)
        self.add(kind, bottoms, body, tops)
        need(body.count(" param {") <= len(self.build().layer_dict[f"{kind.lower()}{self.count}"].blobs))

    def learns(self, x):
        return self.makers[x] in ("Convolution", "InnerProduct", "BatchNorm") and "lr_mult" not in self.text

    def like(self, x):
        """A blob of the same shape: an old one, x itself, or a new input."""
        same = [name for name, shape in self.shapes.items() if shape == self.shapes[x]]
        return self.random.choice(same) if self.chance(0.6) else self.input(*self.shapes[x])

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, *choices):
        return self.pick(*choices) if self.chance(0.5) else None

    def axis(self, shape):
        need(shape)
        return self.random.randrange(-len(shape), len(shape))

    def sizes(self, name, axes, *choices):
        """A kernel, stride or pad, in one of its spellings."""
        if axes == 2 and self.chance(0.3):
            stem = name.removesuffix("_size")
            return {f"{stem}_h": self.pick(*choices), f"{stem}_w": self.pick(*choices)}
        return {name: self.pick(*choices)}

    # Recipes

    def with_activation(self, x, shape):
        kind = self.pick("ReLU", "ReLU", "ELU", "Sigmoid", "TanH", "AbsVal", "BNLL", "Threshold", "Dropout")
        settings = {
            "ReLU": block("relu_param", negative_slope=self.maybe(0.1, 2)),
            "ELU": block("elu_param", alpha=self.maybe(0, 0.5, 2)),
            "Threshold": block("threshold_param", threshold=self.maybe(-0.3, 0.4)),
            "Dropout": "phase: TEST",
        }
        self.add(kind, [x], settings.get(kind, ""))

    def with_power(self, x, shape):
        kind = self.pick("Power", "Exp", "Log")
        fields = {"scale": self.maybe(0.5, 2), "shift": self.pick(0.5, 1)}
        if kind == "Power":
            fields["power"] = self.maybe(0, 2, 3, 0.5, -1, 1.7)
        else:
            fields["base"] = self.maybe(2, 0.5)
        self.add(kind, [self.add("Sigmoid", [x])], block(f"{kind.lower()}_param", **fields))

    def with_prelu(self, x, shape):
        need(len(shape) < 5)
        self.learned("PReLU", [x], block("prelu_param", channel_shared=self.maybe(True)))

    def with_convolution(self, x, shape):
        kind = self.pick("Convolution", "Convolution", "Deconvolution", "Im2col")
        axis = 1 if self.chance(0.8) else self.axis(shape)
        need(axis < len(shape))
        axes, group = len(shape[axis:]) - 1, self.pick(1, 1, 2, shape[axis])
        fields = {"axis": axis, "dilation": self.maybe(1, 2, [self.pick(1, 2, 3) for _ in range(axes)])}
        fields |= self.sizes("kernel_size", axes, 1, 2, 3, 3, 5)
        fields |= self.sizes("stride", axes, 1, 1, 2, 3) | self.sizes("pad", axes, 0, 0, 1, 2, 4)
        if kind == "Im2col":
            need(axis == 1 and axes in (1, 2))
            self.add(kind, [x], block("convolution_param", **fields))
            return
        fields |= {"group": group, "num_output": group * self.pick(1, 2, 3), "bias_term": self.maybe(False)}
        bottoms = [x, self.like(x)] if self.chance(0.1) else [x]
        self.learned(kind, bottoms, block("convolution_param", **fields), len(bottoms))

    def with_pooling(self, x, shape):
        need(len(shape) == 4)
        fields = {"pool": self.pick("MAX", "AVE")}
        if self.chance(0.15):
            fields["global_pooling"] = True
        else:
            fields |= self.sizes("kernel_size", 2, 1, 2, 3, 3, 4, 5) | self.sizes("pad", 2, 0, 0, 1, 2, 3)
            fields |= self.sizes("stride", 2, 1, 2, 2, 3)
        masked = fields["pool"] == "MAX" and not self.true_gradient and self.chance(0.2)
        y = self.add("Pooling", [x], block("pooling_param", **fields), 1 + masked)
        self.shapes.pop(y[:-1] + "1", None)
        for size, count, side in zip(shape[2:], self.shapes[y][2:], "hw", strict=True):
            stride, pad = (fields.get(f"{name}_{side}", fields.get(name, 0)) for name in ("stride", "pad"))
            need((count - 1) * stride < size + pad)  # an empty window has no sensible value

    def with_pyramid(self, x, shape):
        self.add("SPP", [x], block("spp_param", pyramid_height=self.pick(1, 2, 3), pool=self.maybe("AVE")))

    def with_inner_product(self, x, shape):
        fields = {"axis": self.maybe(self.axis(shape)), "transpose": self.maybe(True)}
        settings = block(
            "inner_product_param", num_output=self.pick(1, 3, 8), bias_term=self.maybe(False), **fields
        )
        self.learned("InnerProduct", [x], settings)

    def with_embed(self, x, shape):
        settings = block("embed_param", num_output=3, input_dim=4, bias_term=self.maybe(False))
        self.learned("Embed", [self.input(*shape[:2], limit=4)], settings)

    def with_parameter(self, x, shape):
        learned = self.add("Parameter", [], block("parameter_param", shape={"dim": [*shape]}))
        self.add("Eltwise", [x, learned])

    def with_normalization(self, x, shape):
        kind = self.pick("BatchNorm", "BatchNorm", "LRN", "MVN", "Softmax")
        need(1 < len(shape) < 5 and (kind in ("LRN", "Softmax") or min(prod(shape[2:]), prod(shape[1:])) > 3))
        region = self.maybe("WITHIN_CHANNEL")
        settings = {
            "BatchNorm": block(
                "batch_norm_param", use_global_stats=self.maybe(True, False), eps=self.pick(0.1, 0.01)
            ),
            "LRN": block(
                "lrn_param",
                local_size=self.maybe(1, 3, 7),
                beta=self.maybe(0.5),
                k=self.maybe(2),
                norm_region=region,
            ),
            "MVN": block("mvn_param", across_channels=self.maybe(True), normalize_variance=self.maybe(False)),
            "Softmax": block("softmax_param", axis=self.maybe(self.axis(shape))),
        }
        self.add(kind, [x], settings[kind])

    def with_broadcast(self, x, shape):
        kind, axis = self.pick("Scale", "Bias"), self.pick(1, self.axis(shape))
        fields = {"axis": axis, "bias_term": self.maybe(True) if kind == "Scale" else None}
        bottoms = [x]
        if self.chance(0.4):
            bottoms.append(self.input(*shape[axis:][: self.pick(0, 1, 2, 5)]))
        else:
            fields["num_axes"] = self.maybe(0, -1, 2)
        add = self.add if kind == "Scale" else self.learned  # Caffe's Scale may overwrite a shared diff
        add(kind, bottoms, block(f"{kind.lower()}_param", **fields))

    def with_eltwise(self, x, shape):
        bottoms = [x, *(self.like(x) for _ in range(self.pick(1, 1, 2)))]
        operation = self.pick("SUM", "SUM", "PROD", "MAX")
        coeff = self.maybe([self.pick(1, -1, 0.5, 0) for _ in bottoms]) if operation != "PROD" else None
        self.add("Eltwise", bottoms, block("eltwise_param", operation=operation, coeff=coeff))

    def with_reduction(self, x, shape):
        fields = {"operation": self.pick("SUM", "ASUM", "SUMSQ", "MEAN"), "coeff": self.maybe(0.1, -0.5)}
        self.add("Reduction", [x], block("reduction_param", axis=self.axis(shape), **fields))

    def with_concat(self, x, shape):
        bottoms = [x, *(self.like(x) for _ in range(self.pick(0, 1, 1, 2)))]
        self.add("Concat", bottoms, block("concat_param", axis=self.axis(shape)))

    def with_slice(self, x, shape):
        axis, tops = self.axis(shape), self.pick(1, 2, 2, 3)
        need(tops <= shape[axis])
        points = self.maybe(sorted(self.random.sample(range(1, shape[axis]), tops - 1)))
        self.add("Slice", [x], block("slice_param", axis=axis, slice_point=points), tops)

    def with_split(self, x, shape):
        self.add("Split", [x], tops=self.pick(1, 2, 3))

    def with_silence(self, x, shape):
        self.add("Silence", [x], tops=0)

    def with_view(self, x, shape):
        if self.chance(0.5):
            self.add(
                "Flatten",
                [x],
                block("flatten_param", axis=self.axis(shape), end_axis=self.maybe(self.axis(shape))),
            )
            return
        sizes = [self.pick(0, 0, 1, 2, 3) for _ in range(self.pick(0, 1, 2, 3))]
        sizes.insert(self.random.randint(0, len(sizes)), -1)
        fields = {"axis": self.maybe(self.axis(shape)), "num_axes": self.maybe(0, 1, 2)}
        self.add("Reshape", [x], block("reshape_param", shape={"dim": sizes}, **fields))

    def with_tile(self, x, shape):
        self.add("Tile", [x], block("tile_param", axis=self.axis(shape), tiles=self.pick(1, 2, 3)))

    def with_crop(self, x, shape):
        axis, like = self.axis(shape), [self.random.randint(1, size) for size in shape]
        offsets = [self.random.randint(0, a - b) for a, b in zip(shape[axis:], like[axis:], strict=True)]
        settings = block("crop_param", axis=axis, offset=self.pick(None, min(offsets), offsets))
        self.add("Crop", [x, self.input(*like, limit=1)], settings)

    def with_selection(self, x, shape):
        need(shape and not self.forced)
        self.add("BatchReindex", [x, self.input(self.pick(1, 4), limit=shape[0])])

    def with_recurrence(self, x, shape):
        need(len(shape) > 2 and not self.true_gradient)
        kind, exposed = self.pick("LSTM", "RNN"), self.chance(0.3)
        bottoms = [x, self.input(*shape[:2], limit=2)]
        if self.chance(0.3):
            bottoms.append(self.input(shape[1], 3))
        states = exposed * (1 + (kind == "LSTM"))
        bottoms += [self.input(1, shape[1], 2, limit=2) for _ in range(states)]
        self.learned(kind, bottoms, block("recurrent_param", num_output=2, expose_hidden=exposed), 1 + states)

    def with_ranking(self, x, shape):
        axis, top_k = self.axis(shape), self.maybe(2)
        if self.chance(0.5):
            settings = block("argmax_param", axis=self.maybe(axis), top_k=top_k, out_max_val=self.maybe(True))
            self.add("ArgMax", [x], settings, final=True)
        else:
            settings = block("accuracy_param", axis=axis, top_k=top_k)
            self.add("Accuracy", [x, self.labels(shape, axis)], settings, self.pick(1, 2), final=True)

    def labels(self, shape, axis):
        return self.input(*shape[:axis], 1, *shape[axis:][1:], limit=shape[axis])

    def with_loss(self, x, shape):
        axis = self.pick(1, self.axis(shape))
        need(1 < len(shape) < 5 and axis % len(shape))
        settings = block(
            "loss_param",
            ignore_label=self.maybe(0, 1, -1),
            normalize=self.maybe(True, False),
            normalization=self.maybe("FULL", "VALID", "BATCH_SIZE", "NONE"),
        )
        per_item = shape[0], prod(shape[1:])
        match kind := self.pick(
            "SoftmaxWith",
            "SoftmaxWith",
            "Infogain",
            "SigmoidCrossEntropy",
            "Euclidean",
            "Hinge",
            "MultinomialLogistic",
            "Contrastive",
        ):
            case "SoftmaxWith":
                bottoms = [x, self.labels(shape, axis)]
                settings += block("softmax_param", axis=axis)
            case "Infogain":
                bottoms = [x, self.labels(shape, axis), self.input(1, 1, shape[axis], shape[axis], limit=3)]
                settings += block("infogain_loss_param", axis=axis)
                need(not self.forced and "normalize:" not in settings)
            case "SigmoidCrossEntropy":
                bottoms = [x, self.input(*shape, limit=2)]
            case "Euclidean":
                bottoms = [x, self.like(x)]
            case "Hinge":
                bottoms = [x, self.labels(per_item, 1)]
                settings = block("hinge_loss_param", norm=self.maybe("L2"))
            case "MultinomialLogistic":
                bottoms = [self.add("Sigmoid", [x]), self.labels(per_item, 1)]
            case _:
                flat = self.add("Flatten", [x])
                bottoms = [flat, self.input(*per_item), self.input(shape[0], limit=2)]
                settings = block(
                    "contrastive_loss_param", margin=self.pick(1, 9), legacy_version=self.maybe(True)
                )
        self.add(f"{kind}Loss", bottoms, settings, final=self.chance(0.9))


class Unsuitable(Exception):  # noqa: N818
    """The blob, or the net so far, does not suit the layer that was drawn."""


def need(condition):
    if not condition:
        raise Unsuitable
