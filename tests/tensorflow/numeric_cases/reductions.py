import numpy as np
import tensorflow as tf
from conformance import Case

from .draw import FLOATS, INDICES, NUMBERS, WIDE_FLOATS, close, edge_values


def some_axes(draw, rank):
    axes = draw.rng.permutation(rank)[: draw.integer(0, rank)]
    return np.array([axis - draw.choice([0, rank]) for axis in axes], draw.choice(INDICES))


def reductions(draw):
    types = dict.fromkeys(["Sum", "Prod", "Min", "Max", "Mean"], NUMBERS)
    types |= {"All": [np.bool_] * 6, "Any": [np.bool_] * 6, "EuclideanNorm": WIDE_FLOATS + INDICES}
    for op, dtypes in types.items():
        for dtype in dtypes * 2:
            x = (
                draw.array(dtype, draw.shape())
                if dtype in WIDE_FLOATS
                else draw.whole(dtype, draw.shape(0, 3), -1, 2)
            )
            yield Case(op, [x, some_axes(draw, x.ndim)], keep_dims=draw.flag(), **close(dtype, 8))
        for dtype in dtypes:
            yield Case(op, [draw.array(dtype, [2, 0]), np.int32(1)])
        for axes in [2], [0, 0], [0, -2]:
            yield Case(op, [draw.array(dtypes[0], [2, 3]), np.int32(axes)], invalid=True)
    for op in "Sum", "Prod", "Min", "Max", "Mean":
        for axis in 0, 1:
            x = draw.spiked(draw.array(np.float32, [9, 10]))
            yield Case(op, [x, np.int32(axis)], **close(np.float32, 8))
        for dtype in np.int8, np.uint8, np.int32:
            yield Case(op, [np.tile(edge_values(dtype)[1:], [3, 1]), np.int32(0)])
    yield Case("Sum", [draw.array(np.float32, [200_000], 0, 1), np.int32(0)], rtol=1e-5)
    for dtype in FLOATS:
        yield Case("L2Loss", [draw.whole(dtype, draw.shape(0, 2))], **close(dtype))


def extremes(draw):
    for op in "ArgMax", "ArgMin":
        for dtype in [*NUMBERS, np.bool_]:
            x = draw.whole(dtype, draw.shape(1, empty=False))
            axis = draw.choice(INDICES)(draw.integer(-x.ndim, x.ndim - 1))
            yield Case(op, [x, axis], output_type=draw.choice([tf.int32, tf.int64]))
        for axis in 0, 1:
            yield Case(op, [draw.spiked(draw.array(np.float32, [20, 3])), np.int32(axis)])
        yield Case(op, [np.zeros([2, 0], np.float32), np.int32(1)], invalid=True)
        yield Case(op, [np.zeros([2, 0], np.float32), np.int32(0)])
        yield Case(op, [np.zeros([2], np.float32), np.int32(1)], invalid=True)


def scans(draw):
    for op, dtypes in ("Cumsum", NUMBERS), ("Cumprod", NUMBERS), ("CumulativeLogsumexp", WIDE_FLOATS * 4):
        for dtype in dtypes:
            x = draw.whole(dtype, draw.shape(1))
            x = draw.spiked(x, [-np.inf]) if dtype in WIDE_FLOATS else x
            axis = np.int32(draw.integer(-x.ndim, x.ndim - 1))
            yield Case(op, [x, axis], exclusive=draw.flag(), reverse=draw.flag(), **close(dtype))
        yield Case(op, [np.float32([1]), np.int32(1)], invalid=True)


def softmaxes(draw):
    for op in "Softmax", "LogSoftmax":
        for dtype in FLOATS * 2:
            yield Case(op, [draw.array(dtype, draw.shape(1), -9, 9)], **close(dtype, 4))
        yield Case(
            op, [draw.spiked(draw.array(np.float32, [30, 8], -900, 900), [-np.inf])], **close(np.float32, 4)
        )
        yield Case(op, [np.float32(1)], invalid=True)
    for dtype in FLOATS:
        logits = draw.array(dtype, [4, 5])
        labels = draw.array(dtype, draw.choice([[4, 5], [1, 5]]), 0, 1)
        yield Case("SoftmaxCrossEntropyWithLogits", [logits, labels], **close(dtype, 4))
        classes = draw.array(draw.choice(INDICES), [4], 0, 4)
        yield Case("SparseSoftmaxCrossEntropyWithLogits", [logits, classes], **close(dtype, 4))
    yield Case("SparseSoftmaxCrossEntropyWithLogits", [np.float32([[1, 2]]), np.int32([2])], invalid=True)


def rankings(draw):
    for dtype in NUMBERS * 2:
        x = draw.whole(dtype, [*draw.shape(0, 2), draw.integer(1, 20)], -5, 5)
        n = np.int32(draw.integer(0, x.shape[-1] - 1))
        yield Case("TopKV2", [x, n + np.int32(draw.flag())], sorted=draw.flag())
        yield Case("NthElement", [x, n], reverse=draw.flag())
    yield Case("TopKV2", [edge_values(np.float32)[1:], np.int64(9)], index_type=tf.int64)
    yield Case("TopKV2", [edge_values(np.uint64), np.int32(4)])
    yield Case("TopKV2", [np.float32([1, 2]), np.int32(3)], invalid=True)
    for k in 0, 1, 2, 5:
        predictions, targets = draw.spiked(draw.whole(np.float32, [30, 4])), draw.array(np.int32, [30], -1, 4)
        yield Case("InTopK", [predictions, targets], k=k)
        yield Case("InTopKV2", [predictions, targets, np.int32(k)])
    for dtype in WIDE_FLOATS + INDICES:
        yield Case("Bucketize", [edge_values(dtype)], boundaries=[-1.0, 0.0, 0.5, 0.5, 7.0, 2.0**31])
    yield Case("Bucketize", [np.float32([1])], boundaries=[2.0, 1.0], invalid=True)


def counts(draw):
    for dtype in (WIDE_FLOATS + INDICES) * 4:
        index = draw.choice(INDICES)
        values, size = draw.array(index, [12], 0, 6), index(draw.integer(1, 8))
        weights = draw.whole(dtype, draw.choice([[12], [0]]))
        binary = weights.size == 0 and draw.flag()
        yield Case("Bincount", [np.int32(values), np.int32(size), weights])
        yield Case("DenseBincount", [values, size, weights], binary_output=binary)
        by_row = weights.reshape(3, 4) if weights.size else weights
        yield Case("DenseBincount", [values.reshape(3, 4), size, by_row], binary_output=binary)
        lengths = {"minlength": draw.choice([-1, 3, 9]), "maxlength": draw.choice([-1, 0, 4, 10])}
        for inputs in [values, weights], [values.reshape(3, 4), by_row]:
            yield Case("DenseCountSparseOutput", inputs, binary_output=binary, **lengths)
        ragged = [np.int64([0, 5, 5, 12]), values, weights]
        yield Case("RaggedCountSparseOutput", ragged, binary_output=binary, **lengths)
        yield Case("RaggedBincount", [np.int64([0, 5, 5, 12]), values, size, weights], binary_output=binary)
        shape = np.int64(draw.choice([[12], [3, 4]]))
        places = np.argwhere(np.ones(shape))
        yield Case("SparseBincount", [places, values, shape, size, weights], binary_output=binary)
    yield Case("Bincount", [np.int32([-1]), np.int32(2), np.float32([])], invalid=True)


def segments(draw):
    for dtype in FLOATS + INDICES + [np.uint8, np.int8]:
        for kind in "Sum", "Prod", "Min", "Max", "Mean":
            data = draw.whole(dtype, draw.shape(1, 3), -2, 2)
            ids = np.sort(draw.array(draw.choice(INDICES), data.shape[:1], 0, 5))
            yield Case("Segment" + kind, [data, ids], **close(dtype))
            if kind != "Mean":
                ids = draw.array(draw.choice(INDICES), data.shape[: draw.integer(1, 2)], -1, 4)
                yield Case("UnsortedSegment" + kind, [data, ids, np.int32(6)], **close(dtype))
    for dtype in FLOATS * 2:
        for op in "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN":
            data, count = draw.whole(dtype, [5, *draw.shape(0, 2, empty=False)]), draw.integer(0, 14)
            inputs = [data, draw.array(np.int64, [count], 0, 4), np.sort(draw.array(np.int32, [count], 0, 3))]
            yield Case(op, inputs, **close(dtype))
            yield Case(op + "WithNumSegments", [*inputs, np.int32(6)], **close(dtype))
    data = np.float32([1, 2])
    yield Case("SegmentSum", [data, np.int32([1, 0])], invalid=True)
    yield Case("SegmentSum", [data, np.int32([0])], invalid=True)
    yield Case("UnsortedSegmentSum", [data, np.int32([0, 2]), np.int32(2)], invalid=True)
    yield Case("SparseSegmentSum", [data, np.int32([2]), np.int32([0])], invalid=True)
    yield Case(
        "SparseSegmentSumWithNumSegments", [data, np.int32([0]), np.int32([2]), np.int32(2)], invalid=True
    )


FAMILIES = [reductions, extremes, scans, softmaxes, rankings, counts, segments]
