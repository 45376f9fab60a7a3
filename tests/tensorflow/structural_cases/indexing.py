"""Slicing, gathering, scattering, searching and diagonals."""

import numpy as np
import tensorflow as tf
from conformance import Case

from .arrays import REAL, like, operand
from .draws import NUMBERS, cases_of


@cases_of("Slice", count=40)
def plain_slice(op, draw):
    x, dtype = operand(draw), draw.index_type()
    begin = [draw.integer(0, dim - draw.flag(0.9)) if dim else 0 for dim in x.shape]
    size = [
        -1 if draw.flag(0.3) else draw.integer(0, dim - at) for dim, at in zip(x.shape, begin, strict=True)
    ]
    return Case(op, [x, np.array(begin, dtype), np.array(size, dtype)])


def slice_items(draw, shape):
    """The inputs and masks of a strided slice, and the same slice for NumPy."""
    first, end = sorted(draw.below(len(shape) + 1, [2])) if draw.flag(0.4) else (None, None)
    dims = shape[: draw.integer(0, len(shape))] if first is None else [*shape[:first], ..., *shape[end:]]
    dims = list(dims)
    for _ in range(draw.integer(0, 2)):
        dims.insert(draw.integer(0, len(dims)), None)
    masks = dict.fromkeys(["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"], 0)
    bounds, items = [], []
    for bit, dim in enumerate(dims):
        begin, end, stride = draw.integer(-6, 6), draw.integer(-6, 6), draw.pick([1, 1, 1, 2, 3, -1, -2])
        open_begin, open_end = draw.flag(), draw.flag()
        item = slice(None if open_begin else begin, None if open_end else end, stride)
        if dim is ... or dim is None:
            item = dim
            masks["ellipsis_mask" if dim is ... else "new_axis_mask"] |= 1 << bit
        elif dim > 0 and draw.flag(0.3):
            item = begin = draw.axis(dim)
            end, stride = begin + 1, 1
            masks["shrink_axis_mask"] |= 1 << bit
        masks["begin_mask"] |= open_begin << bit
        masks["end_mask"] |= open_end << bit
        bounds.append([begin, end, stride])
        items.append(item)
    return list(draw.index(bounds).reshape(-1, 3).T), masks, tuple(items)


@cases_of("StridedSlice", count=200)
def strided_slice(op, draw):
    x = operand(draw)
    bounds, masks, _ = slice_items(draw, x.shape)
    return Case(op, [x, *bounds], **masks)


@cases_of("TensorStridedSliceUpdate", count=40)
def strided_update(op, draw):
    x = operand(draw, 1)
    bounds, masks, items = slice_items(draw, x.shape)
    shape = np.empty(x.shape)[items].shape
    if draw.flag(0.3):
        shape = [draw.pick([dim, 1]) for dim in shape[draw.integer(0, len(shape)) :]]
    return Case(op, [x, *bounds, like(draw, x, shape)], **masks)


def filled_operand(draw, least_rank=1):
    x = operand(draw, least_rank)
    return x if x.size else filled_operand(draw, least_rank)


@cases_of("Gather")
def gather(op, draw):
    x = filled_operand(draw)
    return Case(op, [x, draw.below(len(x), draw.shape(0, 2), draw.index_type())])


@cases_of("GatherV2", count=80)
def gather_v2(op, draw):
    x = filled_operand(draw)
    axis = draw.axis(x.ndim)
    batch = draw.integer(0, axis % x.ndim)
    indices = draw.below(x.shape[axis], [*x.shape[:batch], *draw.shape(0, 2)], draw.index_type())
    batch -= indices.ndim * (batch < indices.ndim and draw.flag(0.3))
    return Case(op, [x, indices, draw.index(axis)], batch_dims=batch)


def coordinates(draw, dims, shape):
    """With the attributes of the op that takes them. Some lie outside, if it is told to ignore those."""
    is_lax = draw.flag(0.2)
    picks = [draw.below(dim + is_lax, shape) for dim in dims]
    indices = np.stack(picks, axis=-1) if picks else np.zeros([*shape, 0])
    return draw.index(indices), {"bad_indices_policy": "IGNORE"} if is_lax else {}


@cases_of("GatherNd", count=40)
def gather_nd(op, draw):
    x = filled_operand(draw)
    indices, attrs = coordinates(draw, x.shape[: draw.integer(0, x.ndim)], draw.shape(0, 2))
    return Case(op, [x, indices], **attrs)


@cases_of("ScatterNd", *(f"TensorScatter{how}" for how in ("Update", "Add", "Sub", "Min", "Max")), count=24)
def scatter(op, draw):
    extra = {"TensorScatterUpdate": [np.bool_, bytes], "ScatterNd": [np.bool_]}.get(op, [])
    x = draw.array(draw.shape(1, empty=0), draw.pick(NUMBERS + extra), spread=9)
    depth, batch = draw.integer(1, x.ndim), draw.shape(1, 2)
    indices, attrs = coordinates(draw, x.shape[:depth], batch)
    updates = draw.array([*batch, *x.shape[depth:]], bytes if x.dtype == object else x.dtype.type, spread=9)
    inputs = (
        [indices, updates, np.array(x.shape, indices.dtype)] if op == "ScatterNd" else [x, indices, updates]
    )
    return Case(op, inputs, **attrs)


@cases_of("Where", count=24)
def where(op, draw):
    return Case(
        op,
        [
            draw.array(
                draw.shape(1),
                draw.pick([np.bool_, np.bool_, np.float32, np.float64, np.int32, np.uint8]),
                spread=1,
            )
        ],
    )


@cases_of("DynamicPartition")
def partition(op, draw):
    x, count = operand(draw), draw.integer(1, 3)
    return Case(
        op, [x, draw.below(count, x.shape[: draw.integer(0, x.ndim)], np.int32)], num_partitions=count
    )


@cases_of("DynamicStitch", "ParallelDynamicStitch")
def stitch(op, draw):
    order = draw.random.permutation(7).astype(np.int32)
    indices = [order[:4].reshape(2, 2), np.asarray(order[4]), order[5:]]
    if op == "DynamicStitch":
        indices.append(draw.below(7, draw.shape(), np.int32))
    item = draw.array(draw.shape(0, 2))
    return Case(op, [indices, [like(draw, item, [*part.shape, *item.shape]) for part in indices]])


def repetitive(draw, shape, dtype):
    if dtype in (np.float32, np.float64):
        return np.array([0.0, -0.0, 1.5, np.nan], dtype)[draw.below(4, shape)]
    return draw.array(shape, dtype, spread=1)


@cases_of("Unique", "UniqueWithCounts", "UniqueV2", "UniqueWithCountsV2")
def unique(op, draw):
    shape = draw.shape(1, 3, empty=0) if op.endswith("V2") and draw.flag(0.8) else [draw.integer(0, 12)]
    inputs = [repetitive(draw, shape, draw.pick([*REAL, np.bool_, bytes]))]
    if op.endswith("V2"):
        inputs.append(draw.index([draw.axis(len(shape))] * (len(shape) > 1 or draw.flag())))
    return Case(op, inputs, out_idx=draw.pick([tf.int32, tf.int64]))


@cases_of("ListDiff")
def list_diff(op, draw):
    dtype = draw.pick([*REAL, bytes])
    inputs = [repetitive(draw, [draw.integer(0, most)], dtype) for most in (9, 2)]
    return Case(op, inputs, out_idx=draw.pick([tf.int32, tf.int64]))


@cases_of("LowerBound", "UpperBound")
def bound(op, draw):
    dtype, rows = draw.pick(REAL), draw.size()
    known, values = (draw.array([rows, draw.integer(0, 9)], dtype, spread=4) for _ in range(2))
    return Case(op, [np.sort(known), values], out_type=draw.pick([tf.int32, tf.int64]))


def band_case(op, draw):
    """Matrices, a band of them in packed form, the input k, and the attributes."""
    x = draw.array([*draw.shape(0, 2), draw.size(0), draw.size(0)], draw.pick([*NUMBERS, np.bool_]))
    rows, columns = x.shape[-2:]
    lower, upper = sorted(draw.integer(1 - rows, columns - 1) * op[-1].isdigit() for _ in range(2))
    longest = min(rows + min(upper, 0), columns - max(lower, 0))
    packed = like(draw, x, [*x.shape[:-2], *[upper - lower + 1] * (upper > lower), longest])
    k = np.int32(draw.pick([lower, [lower]]) if lower == upper else [lower, upper])
    aligns = ["LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"]
    return x, packed, k, {"align": draw.pick(aligns)} if op.endswith("V3") else {}


@cases_of(*(f"Matrix{name}{v}" for name in ("Diag", "DiagPart", "SetDiag") for v in ("", "V2", "V3")))
def matrix_diagonals(op, draw):
    x, packed, k, attrs = band_case(op, draw)
    padding = like(draw, x, [])
    if "Part" in op:
        inputs = [[x], [k, padding]]
    elif "Set" in op:
        inputs = [[x, packed], [k]]
    else:
        sizes = [np.int32(draw.pick([size, -1])) for size in x.shape[-2:]]
        inputs = [[packed], [k, *sizes, padding]]
    return Case(op, inputs[0] + inputs[1] * op[-1].isdigit(), **attrs)


@cases_of("MatrixBandPart")
def band_part(op, draw):
    x = draw.array(draw.shape(2), draw.pick([*NUMBERS, np.bool_]))
    return Case(op, [x, *draw.index([draw.integer(-1, size) for size in x.shape[-2:]])])


@cases_of("Diag", "DiagPart")
def tensor_diagonal(op, draw):
    shape = draw.shape(1, 2) * (2 if op == "DiagPart" else 1)
    return Case(op, [draw.array(shape, draw.pick([np.float32, np.float64, np.int32, np.complex64]))])
