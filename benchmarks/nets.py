"""Nets of the usual families, for a benchmark that needs no files. They are not any published model."""

from caffe import layers, params, to_proto
from caffe.proto.caffe_pb2 import NetParameter

MAX, AVE = params.Pooling.MAX, params.Pooling.AVE


def picture(channels, side):
    return layers.Input(shape={"dim": [1, channels, side, side]})


def conv(x, outputs, kernel, stride=1, **settings):
    settings.setdefault("pad", kernel // 2)
    return layers.Convolution(x, num_output=outputs, kernel_size=kernel, stride=stride, **settings)


def relu(x):
    return layers.ReLU(x, in_place=True)


def normed(x, outputs, kernel, stride=1, **settings):
    y = layers.BatchNorm(conv(x, outputs, kernel, stride, bias_term=False, **settings), in_place=True)
    return layers.Scale(y, bias_term=True, in_place=True)


def pool(x, kernel=2, stride=2, kind=MAX, **settings):
    return layers.Pooling(x, pool=kind, kernel_size=kernel, stride=stride, **settings)


def classes(x, count, *hidden):
    for width in hidden:
        x = relu(layers.InnerProduct(x, num_output=width))
    return layers.Softmax(layers.InnerProduct(x, num_output=count))


def pooled_classes(x):
    return classes(layers.Pooling(x, pool=AVE, global_pooling=True), 1000)


def digits():
    return classes(pool(conv(pool(conv(picture(1, 28), 24, 5, pad=0)), 48, 5, pad=0)), 10, 400)


def tiny():
    """Ten weights, so that a step is nothing but overhead."""
    return classes(layers.Input(shape={"dim": [1, 1]}), 2, 2)


def thumbnails():
    x = picture(3, 32)
    for width in 32, 48, 64:
        x = pool(relu(conv(x, width, 5)), 3)
    return classes(x, 10, 96)


def wide():
    x = picture(3, 224)
    for width, kernel, stride in (80, 9, 4), (224, 5, 1):
        x = pool(layers.LRN(relu(conv(x, width, kernel, stride)), local_size=5, alpha=1e-4), 3)
    for width in 352, 352, 224:
        x = relu(conv(x, width, 3))
    return classes(pool(x, 3), 1000, 3072, 3072)


def stacked():
    x = picture(3, 192)
    for width in 48, 96, 192, 384, 384:
        x = pool(relu(conv(relu(conv(x, width, 3)), width, 3)))
    return classes(x, 1000, 2048)


def branching():
    x = relu(conv(pool(relu(conv(picture(3, 224), 64, 7, 2)), 3), 128, 3))
    for width in 64, 112, 160:
        x = pool(x, 3)
        for _ in range(2):
            reduced = [
                relu(conv(relu(conv(x, width // part, 1)), 2 * width // part, k))
                for k, part in [(3, 1), (5, 4)]
            ]
            x = layers.Concat(
                relu(conv(x, width, 1)), *reduced, relu(conv(pool(x, 3, 1, pad=1), width // 2, 1))
            )
    return pooled_classes(x)


def residual():
    x = pool(relu(normed(picture(3, 224), 64, 7, 2)), 3)
    for width, first_stride in (64, 1), (128, 2), (256, 2), (512, 2):
        for block, stride in enumerate([first_stride, 1, 1]):
            y = normed(relu(normed(relu(normed(x, width, 1, stride)), width, 3)), 4 * width, 1)
            x = relu(layers.Eltwise(x if block else normed(x, 4 * width, 1, stride), y))
    return pooled_classes(x)


def separable():
    x, channels = relu(normed(picture(3, 224), 32, 3, 2)), 32
    for width in 64, 128, 256, 512:
        for stride in 2, 1, 1:
            x, channels = relu(normed(relu(normed(x, channels, 3, stride, group=channels)), width, 1)), width
    return pooled_classes(x)


def scanner():
    """Fully convolutional, for the image pyramid."""
    x = pool(layers.PReLU(conv(picture(3, 16), 12, 3, pad=0)))
    for width in 16, 28:
        x = layers.PReLU(conv(x, width, 3, pad=0))
    return layers.Softmax(conv(x, 2, 1))


NETS = {
    build.__name__: build
    for build in (tiny, digits, thumbnails, wide, stacked, branching, residual, separable, scanner)
}


def net_named(name: str) -> NetParameter:
    return to_proto(NETS[name]())
