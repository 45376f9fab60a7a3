import numpy as np
from conformance import BFLOAT16, Case, run_in_tensorflow

from .draw import FLOATS, INDICES, WIDE_FLOATS, close


class Geometry:
    """A random window over `rank` spatial axes."""

    def __init__(self, draw, rank, *, channels_first=False, dilated=False, explicit=False):
        self.channels_first, self.rank = channels_first, rank
        self.size = draw.integers(1, 3, rank)
        self.strides = draw.integers(1, 3, rank) if draw.flag() else [1] * rank
        self.dilations = draw.integers(1, 2, rank) if dilated else [1] * rank
        self.input = [
            (k - 1) * d + draw.integer(1, 6) for k, d in zip(self.size, self.dilations, strict=True)
        ]
        self.batch = draw.integer(1, 2)
        self.padding = {"padding": draw.choice(["SAME", "VALID", "EXPLICIT"][: 2 + explicit])}
        if self.padding["padding"] == "EXPLICIT":
            pairs = self.ordered([0, 0], [draw.integers(0, k - 1, 2) for k in self.size], [0, 0])
            self.padding["explicit_paddings"] = [amount for pair in pairs for amount in pair]

    def ordered(self, batch, spatial, channels):
        return [batch, channels, *spatial] if self.channels_first else [batch, *spatial, channels]

    def per_axis(self, spatial):
        return self.ordered(1, spatial, 1)

    def image(self, channels):
        return self.ordered(self.batch, self.input, channels)

    def attrs(self):
        layout = "".join(self.ordered("N", "DHW"[-self.rank :], "C"))
        return {"strides": self.per_axis(self.strides), "data_format": layout, **self.padding}


def with_transpose(draw, forward, op, dtype):
    """The case, and the one that takes something of its output's shape back to its input's."""
    image, weights = forward.inputs
    if forward.attrs["padding"] == "EXPLICIT" and dtype in (np.float32, BFLOAT16, np.float16):
        return [forward]  # TensorFlow gives these types to oneDNN, whose transposes lack explicit padding.
    if max(forward.attrs.get("dilations", [1])) > 1 and dtype is not np.float32:
        return [forward]  # And only oneDNN's transposes dilate.
    gradient = draw.whole(dtype, run_in_tensorflow(forward)[0].shape)
    return [forward, Case(op, [np.int32(image.shape), weights, gradient], **forward.attrs, **close(dtype, 8))]


def convolutions(draw):
    for dtype in [np.float32] * 30 + [*FLOATS, np.float64, np.int32] * 3:
        first = dtype is np.float32 and draw.flag()
        window = Geometry(draw, 2, channels_first=first, dilated=draw.flag(), explicit=True)
        attrs = window.attrs() | {"dilations": window.per_axis(window.dilations)} | close(dtype, 8)
        inputs, outputs = draw.integers(1, 4, 2)
        x, weights = (
            draw.whole(dtype, window.image(inputs)),
            draw.whole(dtype, [*window.size, inputs, outputs]),
        )
        yield from with_transpose(draw, Case("Conv2D", [x, weights], **attrs), "Conv2DBackpropInput", dtype)
        if dtype is np.float32:
            grouped = [
                draw.whole(dtype, window.image(inputs * 3)),
                np.tile(weights, 3) + np.arange(outputs * 3, dtype=dtype),
            ]
            yield Case("Conv2D", grouped, **attrs)
    for dtype in [np.float32] * 8 + WIDE_FLOATS * 2:
        window = Geometry(draw, 3, channels_first=dtype is np.float32 and draw.flag())
        if window.padding["padding"] == "SAME":  # TensorFlow's builds disagree on longer strides.
            window.strides = [min(s, k + 1) for s, k in zip(window.strides, window.size, strict=True)]
        inputs = [draw.whole(dtype, window.image(2)), draw.whole(dtype, [*window.size, 2, 3])]
        yield from with_transpose(
            draw, Case("Conv3D", inputs, **window.attrs()), "Conv3DBackpropInputV2", dtype
        )
    same = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    for size in 1, 3:
        inputs = [
            draw.array(np.float32, [2, 40, 41, 32]),
            draw.array(np.float32, [size, size, 32, 24], -0.1, 0.1),
        ]
        yield from with_transpose(
            draw, Case("Conv2D", inputs, **same, atol=2e-5), "Conv2DBackpropInput", np.float32
        )
    x, weights = draw.whole(np.float32, [1, 4, 4, 3]), draw.whole(np.float32, [2, 2, 3, 3])
    yield Case("Conv2D", [x[:0], weights], **same)
    yield Case("Conv2DBackpropInput", [np.int32([4, 4]), weights, x], **same)
    yield Case("Conv2DBackpropInput", [np.int32([1, 5, 4, 3]), weights, x], **same, invalid=True)
    yield Case("Conv2D", [x, weights[:, :, :2]], **same, invalid=True)
    yield Case("Conv2D", [x, weights], strides=[1, 0, 1, 1], padding="SAME", invalid=True)


def depthwise_convolutions(draw):
    for dtype in [np.float32] * 16 + FLOATS * 2:
        window = Geometry(draw, 2, channels_first=dtype is np.float32 and draw.flag(), explicit=True)
        window.strides = window.strides[:1] * 2
        channels, multiplier = draw.integer(1, 9), draw.integer(1, 3)
        inputs = [
            draw.whole(dtype, window.image(channels)),
            draw.whole(dtype, [*window.size, channels, multiplier]),
        ]
        forward = Case("DepthwiseConv2dNative", inputs, **window.attrs())
        yield from with_transpose(draw, forward, "DepthwiseConv2dNativeBackpropInput", dtype)
    x, weights = draw.whole(np.float32, [1, 7, 7, 3]), draw.whole(np.float32, [2, 2, 3, 2])
    same = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    yield Case("DepthwiseConv2dNative", [x, weights], dilations=[1, 2, 3, 1], **same)
    yield Case("DepthwiseConv2dNative", [x, weights[:, :, :1]], **same, invalid=True)


def pools(draw):
    types = {"MaxPool": FLOATS + INDICES + [np.uint8], "AvgPool": FLOATS, "MaxPool3D": [], "AvgPool3D": []}
    for op, dtypes in types.items():
        for dtype in [np.float32] * 12 + dtypes:
            first = dtype is np.float32 and draw.flag()
            window = Geometry(
                draw, 3 if "3D" in op else 2, channels_first=first, explicit=op == "MaxPool" and not first
            )
            x = draw.array(dtype, window.image(draw.integer(1, 9)))
            yield Case(op, [x], ksize=window.per_axis(window.size), **window.attrs(), **close(dtype, 2))
    for dtype in WIDE_FLOATS * 4:
        window = Geometry(draw, 2, dilated=True)
        x = draw.whole(dtype, window.image(3))
        size, strides, rates = map(window.per_axis, (window.size, window.strides, window.dilations))
        yield Case("MaxPoolV2", [x, np.int32(size), np.int32(strides)], **window.padding)
        common = {"strides": strides, **window.padding}
        yield Case("MaxPoolWithArgmax", [x], ksize=size, include_batch_in_index=draw.flag(), **common)
        yield Case("Dilation2D", [x, draw.array(dtype, [*window.size, 3])], rates=rates, **common)
    for op in "MaxPool", "AvgPool":
        x = draw.spiked(draw.array(np.float32, [1, 6, 6, 9]))
        yield Case(op, [x], ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="SAME", **close(np.float32))
    x = draw.array(np.float64, [2, 3, 3, 6])
    yield Case("MaxPool", [x], ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID")
    yield Case("MaxPool", [x], ksize=[1, 1, 1, 4], strides=[1, 1, 1, 4], padding="VALID", invalid=True)
    yield Case("MaxPool", [x], ksize=[1, 5, 5, 1], strides=[1, 1, 1, 1], padding="VALID", invalid=True)
    yield Case("AvgPool", [x[:0]], ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="VALID")


def normalizations(draw):
    types = {
        "FusedBatchNorm": [],
        "FusedBatchNormV2": [np.float16],
        "FusedBatchNormV3": [np.float16, BFLOAT16],
    }
    for op, dtypes in types.items():
        for dtype in [np.float32] * 12 + dtypes * 2:
            layout = draw.choice(["NHWC", "NCHW", "NDHWC", "NCDHW"][: 4 if op.endswith("V3") else 2])
            x = draw.array(dtype, draw.integers(2, 4, len(layout)))
            vectors = [draw.array(np.float32, [x.shape[layout.index("C")]], 0.1, 2) for _ in range(4)]
            training, factor = draw.flag(), draw.choice([1.0, 0.3])
            if training and factor == 1 and draw.flag():
                vectors[2:] = [np.float32([])] * 2
            attrs = {"data_format": layout, "is_training": training, "exponential_avg_factor": factor}
            yield Case(op, [x, *vectors], epsilon=0.01, outputs=3, **attrs, **close(dtype, 8))
        x, short = draw.array(np.float32, [1, 2, 2, 3]), np.float32([1, 1])
        yield Case(op, [x, *[short] * 4], is_training=False, invalid=True)
    for beta in 0.5, 0.75, 1.0:
        attrs = {"depth_radius": draw.integer(0, 5), "bias": 2.0, "alpha": 0.3, "beta": beta}
        yield Case("LRN", [draw.array(np.float32, [2, 3, 2, 7])], **attrs, **close(np.float32, 4))


FAMILIES = [convolutions, depthwise_convolutions, pools, normalizations]
