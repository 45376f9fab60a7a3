import numpy as np
from conformance import Case

from .draw import close

PIXELS = [np.float32] * 8 + [np.float64, np.float16, np.uint8, np.int32]
KERNELS = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic".split()


def image(draw, dtype):
    return draw.array(dtype, [2, *draw.integers(1, 14, 2), draw.integer(1, 4)])


def resizes(draw):
    modes = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    for op in "ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea":
        for dtype in PIXELS * 2:
            mode = draw.choice(modes[:2] if op == "ResizeArea" else modes)
            size = np.int32(draw.integers(1, 20, 2))
            x = image(draw, dtype)
            if op == "ResizeArea" and 1 in x.shape[1:3]:
                mode = {}
            yield Case(op, [x, size], **mode, **close(np.float32, 4))
        yield Case(op, [image(draw, np.float32), np.int32([0, 2])], invalid=True)
    for kernel in KERNELS * 4:
        x, size = image(draw, draw.choice(PIXELS)), np.int32(draw.integers(1, 20, 2))
        moves = [draw.array(np.float32, [2], 0.3, 3), draw.array(np.float32, [2])]
        if draw.flag():
            moves = [np.float32(size) / np.float32(x.shape[1:3]), np.float32([0, 0])]
        attrs = {"kernel_type": kernel, "antialias": draw.flag()}
        yield Case("ScaleAndTranslate", [x, size, *moves], **attrs, **close(np.float32, 8))


def crops(draw):
    for dtype in PIXELS:
        count = draw.integer(0, 6)
        boxes = draw.choice(
            [draw.array(np.float32, [count, 4], -0.2, 1.2), draw.whole(np.float32, [count, 4], 0, 1)]
        )
        inputs = [
            image(draw, dtype),
            boxes,
            draw.array(np.int32, [count], 0, 1),
            np.int32(draw.integers(1, 7, 2)),
        ]
        attrs = {"method": draw.choice(["bilinear", "nearest"]), "extrapolation_value": 9.0}
        yield Case("CropAndResize", inputs, **attrs, **close(np.float32, 4))
    outside = [image(draw, np.float32), np.float32([[0, 0, 1, 1]]), np.int32([2]), np.int32([2, 2])]
    yield Case("CropAndResize", outside, invalid=True)


def suppressions(draw):
    for _ in range(16):
        count = draw.integer(0, 30)
        boxes, scores = draw.whole(np.float32, [count, 4], 0, 4), draw.whole(np.float32, [count], -2, 8) / 8
        most = np.int32(draw.integer(0, 12))
        thresholds = [np.float32(draw.choice([0, 0.25, 0.5, 1])), np.float32(draw.choice([-np.inf, 0, 0.25]))]
        inputs = [boxes, scores, most, *thresholds]
        yield Case("NonMaxSuppression", inputs[:3], iou_threshold=float(thresholds[0]))
        yield Case("NonMaxSuppressionV2", inputs[:4])
        yield Case("NonMaxSuppressionV3", inputs)
        yield Case("NonMaxSuppressionV4", inputs, pad_to_max_output_size=draw.flag())
        soft = [draw.array(np.float32, [count, 4]), draw.array(np.float32, [count], 0, 1), *inputs[2:]]
        sigma = np.float32(draw.choice([0, 0.3]))
        yield Case(
            "NonMaxSuppressionV5", [*soft, sigma], pad_to_max_output_size=draw.flag(), **close(np.float32)
        )
        yield Case(
            "NonMaxSuppressionWithOverlaps", [draw.whole(np.float32, [count, count], 0, 3) / 4, *inputs[1:]]
        )
        boxes = draw.array(np.float32, [2, count, draw.choice([1, 3]), 4], -0.2, 1.2)
        sizes = [np.int32(draw.integer(1, 5)), np.int32(draw.integer(1, 12))]
        combined = [boxes, draw.array(np.float32, [2, count, 3], 0, 1), *sizes, *thresholds]
        yield Case("CombinedNonMaxSuppression", combined, pad_per_class=draw.flag(), clip_boxes=draw.flag())
    yield Case(
        "NonMaxSuppressionV2",
        [np.zeros([2, 4], np.float32), np.float32([1]), most, thresholds[0]],
        invalid=True,
    )


def fake_quantizations(draw):
    for _ in range(16):
        x = draw.array(np.float32, [40, 3], -7, 7)
        low = draw.choice([draw.array(np.float32, [3], -6, 1), draw.whole(np.float32, [3], -6, 1)])
        high = draw.choice([low + draw.whole(np.float32, [3], 1, 9), np.abs(low) + np.float32(low >= 0)])
        attrs = {"num_bits": draw.choice([2, 4, 8]), "narrow_range": draw.flag()} | close(np.float32)
        yield Case("FakeQuantWithMinMaxArgs", [x], min=float(low[0]), max=float(high[0]), **attrs)
        yield Case("FakeQuantWithMinMaxVars", [x, low[0], high[0]], **attrs)
        yield Case("FakeQuantWithMinMaxVarsPerChannel", [x, low, high], **attrs)
        attrs |= {"signed_input": draw.flag(), "range_given": draw.flag(), "axis": draw.choice([-1, 1])}
        inputs = [x, low, high] if attrs["axis"] == 1 else [x, low[0], high[0]]
        # TensorFlow refuses given ranges along an axis in these two.
        measured = attrs | {"range_given": attrs["range_given"] and attrs["axis"] == -1}
        for op in "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4":
            yield Case(op, inputs, round_mode=draw.choice(["HALF_TO_EVEN", "HALF_UP"]), **measured)
        bits = np.int32(attrs.pop("num_bits"))
        yield Case("QuantizeAndDequantizeV3", [*inputs, bits], **attrs)
    ties, bounds = np.arange(-9, 9, 0.5, np.float32), np.float32([-8, 7])
    yield Case("FakeQuantWithMinMaxVars", [ties, *bounds], num_bits=4)
    for mode in "HALF_TO_EVEN", "HALF_UP":
        yield Case("QuantizeAndDequantizeV2", [ties, *bounds], num_bits=4, range_given=True, round_mode=mode)
    yield Case("FakeQuantWithMinMaxVars", [x, np.float32(0), np.float32(0)])
    yield Case("FakeQuantWithMinMaxArgs", [x], min=1.0, max=0.0, invalid=True)


FAMILIES = [resizes, crops, suppressions, fake_quantizations]
