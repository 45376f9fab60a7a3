"""Measuring, reshaping, filling, joining, rearranging and padding."""

import math

import numpy as np
import tensorflow as tf
from conformance import Case

from .draws import ANY, FLOATS, NUMBERS, cases_of

REAL = [np.float32, np.float64, np.float16, np.int32, np.int64, np.uint8]


def operand(draw, least_rank=0):
    """Often a short integer vector, whose known elements shape inference follows."""
    if draw.flag(0.3):
        return draw.array([draw.integer(1, 6)], draw.index_type())
    return draw.array(draw.shape(least_rank))


def like(draw, array, shape):
    return draw.array(shape, bytes if array.dtype == object else array.dtype.type)


@cases_of("Shape", "Size", "ShapeN")
def measure(op, draw):
    x = operand(draw)
    given = [x, like(draw, x, draw.shape())] if op == "ShapeN" else x
    return Case(op, [given], out_type=draw.pick([tf.int32, tf.int64]))


@cases_of("Rank", "ZerosLike")
def of_anything(op, draw):
    return Case(op, [operand(draw)])


@cases_of("OnesLike")
def ones_like(op, draw):
    return Case(op, [draw.array(draw.shape(), draw.pick([*NUMBERS, np.bool_, np.complex64]))])


@cases_of("BroadcastArgs")
def broadcast_args(op, draw):
    shape, dtype = draw.shape(), draw.index_type()
    sides = [[1 if draw.flag() else dim for dim in shape[draw.integer(0, len(shape)) :]] for _ in range(2)]
    return Case(op, [np.array(side, dtype) for side in sides])


@cases_of("ConcatOffset")
def concat_offset(op, draw):
    shapes = np.int32([draw.shape(1)] * 3)
    axis = draw.axis(shapes.shape[1])
    shapes[:, axis] = draw.below(5, [3])
    return Case(op, [np.int32(axis), list(shapes)])


@cases_of("Reshape", count=60)
def reshape(op, draw):
    x = operand(draw)
    dims = [*draw.random.permutation(x.shape), *[1] * draw.integer(0, 1)]
    cut = draw.integer(0, len(dims))
    dims = [math.prod(dims[:cut]), *dims[cut:]] if cut else dims
    if dims and draw.flag():
        dims[draw.axis(len(dims))] = -1
    return Case(op, [x, draw.index(dims)])


@cases_of("ExpandDims")
def expand_dims(op, draw):
    x = operand(draw)
    axis = draw.axis(x.ndim + 1)
    return Case(op, [x, draw.index([axis] if draw.flag(0.2) else axis)])


@cases_of("Squeeze", count=30)
def squeeze(op, draw):
    shape = [draw.pick([1, 1, 2, 3]) for _ in draw.shape()]
    return Case(
        op, [draw.array(shape)], squeeze_dims=[axis for axis in draw.axes(len(shape)) if shape[axis] == 1]
    )


@cases_of("EnsureShape")
def ensure_shape(op, draw):
    x = operand(draw)
    return Case(op, [x], shape=tf.TensorShape([draw.pick([dim, None]) for dim in x.shape]))


@cases_of("Bitcast")
def bitcast(op, draw):
    source, target = (np.dtype(draw.pick(REAL + [np.int16])) for _ in range(2))
    shape = draw.shape() + [target.itemsize // source.itemsize] * (target.itemsize > source.itemsize)
    return Case(op, [draw.array(shape, source.type)], type=tf.as_dtype(target))


@cases_of("Fill")
def fill(op, draw):
    return Case(op, [draw.index(draw.shape()), draw.array([])])


def fused(dtype):
    """What it may cost that some builds of TensorFlow compute start + i * step with one rounding."""
    return 64 * np.finfo(dtype).eps if dtype in (np.float32, np.float64) else 0


@cases_of("Range", count=60)
def steps(op, draw):
    dtype = draw.pick([*FLOATS, np.int32, np.int64])
    delta = draw.pick([-1, 1]) * (draw.pick([0.1, 0.3, 1, 2.5]) if dtype in FLOATS else draw.integer(1, 4))
    start = draw.integer(-9, 9) * 0.7
    limit = start + delta * draw.integer(0, 90) / 3
    return Case(op, [np.array(bound).astype(dtype) for bound in (start, limit, delta)], atol=fused(dtype))


@cases_of("LinSpace")
def lin_space(op, draw):
    dtype = draw.pick([np.float32, np.float64])
    return Case(
        op, [*draw.random.normal(size=2).astype(dtype), draw.index(draw.integer(1, 30))], atol=fused(dtype)
    )


@cases_of("OneHot", count=30)
def one_hot(op, draw):
    indices = draw.array(draw.shape(0, 3), draw.pick([np.int32, np.int64, np.uint8, np.int8]), spread=4)
    on = draw.array([])
    inputs = [indices, np.int32(draw.size()), on, like(draw, on, [])]
    return Case(op, inputs, axis=draw.integer(-1, indices.ndim))


@cases_of("Pack", count=30)
def pack(op, draw):
    x = draw.array([], draw.index_type()) if draw.flag(0.3) else operand(draw)
    parts = [like(draw, x, x.shape) for _ in range(draw.integer(1, 4))]
    return Case(op, [parts], axis=draw.axis(x.ndim + 1))


@cases_of("Unpack", count=30)
def unpack(op, draw):
    x = operand(draw, 1)
    axis = draw.axis(x.ndim)
    return Case(op, [x], num=x.shape[axis], axis=axis) if x.shape[axis] else unpack(op, draw)


def resized(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


@cases_of("Concat", "ConcatV2", count=30)
def concat(op, draw):
    x = operand(draw, 1)
    axis = draw.axis(x.ndim)
    parts = [like(draw, x, resized(x.shape, axis, draw.size(0.2))) for _ in range(draw.integer(2, 4))]
    return Case(op, [np.int32(axis), parts] if op == "Concat" else [parts, draw.index(axis)])


@cases_of("Split", count=30)
def split(op, draw):
    x, count = operand(draw, 1), draw.integer(1, 3)
    axis = draw.axis(x.ndim)
    x = like(draw, x, resized(x.shape, axis, count * draw.size()))
    return Case(op, [np.int32(axis), x], num_split=count)


@cases_of("SplitV", count=30)
def split_v(op, draw):
    x, sizes = operand(draw, 1), draw.shape(1, empty=0.2)
    axis = draw.axis(x.ndim)
    x = like(draw, x, resized(x.shape, axis, sum(sizes)))
    if len(sizes) > 1 and draw.flag():
        sizes[draw.axis(len(sizes))] = -1
    return Case(op, [x, draw.index(sizes), np.int32(axis)], num_split=len(sizes))


@cases_of("ConjugateTranspose")
def conjugate_transpose(op, draw):
    # On a scalar, TensorFlow aborts.
    x = draw.array(draw.shape(1), draw.pick([np.complex64, np.complex128, np.float32, np.int32]))
    return Case(op, [x, draw.index(draw.random.permutation(x.ndim))])


@cases_of("Transpose", count=60)
def transpose(op, draw):
    shape = [draw.pick([3, 33, 40]) for _ in range(3)] if draw.flag(0.1) else draw.shape(0, 6)
    axes = draw.random.permutation(len(shape))
    return Case(op, [draw.array(shape), draw.index(axes)])


@cases_of("InvertPermutation")
def invert_permutation(op, draw):
    return Case(op, [draw.index(draw.random.permutation(draw.integer(0, 7)))])


@cases_of("Tile", count=30)
def tile(op, draw):
    x = operand(draw)
    return Case(op, [x, draw.index([draw.size() for _ in x.shape])])


@cases_of("BroadcastTo", count=30)
def broadcast_to(op, draw):
    shape = draw.shape()
    x = draw.array([1 if draw.flag() else dim for dim in shape[draw.integer(0, len(shape)) :]])
    return Case(op, [x, draw.index(shape)])


@cases_of("Reverse", "ReverseV2", count=24)
def reverse(op, draw):
    x = draw.array(draw.shape(empty=0)) if op == "Reverse" else operand(draw)
    return Case(op, [x, draw.array([x.ndim], np.bool_) if op == "Reverse" else draw.index(draw.axes(x.ndim))])


@cases_of("ReverseSequence", count=24)
def reverse_sequence(op, draw):
    x = draw.array(draw.shape(2))
    batch, time = (int(axis) for axis in draw.random.permutation(x.ndim)[:2])
    lengths = draw.below(x.shape[time] + 1, [x.shape[batch]], draw.index_type())
    return Case(op, [x, lengths], seq_dim=time, batch_dim=batch)


@cases_of("Roll", count=24)
def roll(op, draw):
    x, shape = operand(draw, 1), draw.shape(0, 1)
    axes = draw.below(2 * x.ndim, shape) - x.ndim
    return Case(op, [x, draw.array(shape, draw.index_type(), spread=9), draw.index(axes)])


@cases_of("Pad", "PadV2", count=24)
def pad(op, draw):
    x = operand(draw)
    inputs = [x, draw.below(3, [x.ndim, 2], draw.index_type())]
    return Case(op, inputs + [like(draw, x, [])] * (op == "PadV2"))


@cases_of("MirrorPad", count=30)
def mirror_pad(op, draw):
    x, mode = draw.array(draw.shape(empty=0)), draw.pick(["REFLECT", "SYMMETRIC"])
    amounts = [draw.below(dim + (mode == "SYMMETRIC"), [2]) for dim in x.shape]
    return Case(op, [x, draw.index(amounts).reshape(-1, 2)], mode=mode)


@cases_of("SpaceToBatch", "SpaceToBatchND", "BatchToSpace", "BatchToSpaceND", count=24)
def space_and_batch(op, draw):
    is_square = not op.endswith("ND")
    blocks = [draw.integer(2, 3)] * 2 if is_square else [draw.integer(1, 3) for _ in draw.shape(1, 3)]
    counts = [draw.integer(2, 3) for _ in blocks]
    margins = draw.index([draw.below(block + 1, [2]) for block in blocks])
    if op.startswith("Space"):
        shape = [draw.size(), *(np.multiply(counts, blocks) - margins.sum(axis=1))]
    else:
        shape = [draw.size() * math.prod(blocks), *counts]
    x = draw.array(shape + (draw.shape(1, 1) if is_square else draw.shape(0, 2)), draw.pick(NUMBERS))
    if is_square:
        return Case(op, [x, margins], block_size=blocks[0])
    return Case(op, [x, draw.index(blocks), margins])


@cases_of("SpaceToDepth", "DepthToSpace")
def space_and_depth(op, draw):
    block = draw.integer(2, 3)
    factors = [1, block, block, 1] if op == "SpaceToDepth" else [1, 1, 1, block * block]
    return Case(op, [draw.array(np.multiply(draw.shape(4), factors), draw.pick(ANY))], block_size=block)


@cases_of("ExtractImagePatches", count=30)
def image_patches(op, draw):
    x = draw.array([draw.size(), draw.integer(7, 9), draw.integer(7, 9), draw.size(0)], draw.pick(REAL))
    settings = {
        name: [1, draw.integer(1, 3), draw.integer(1, 3), 1] for name in ("ksizes", "strides", "rates")
    }
    return Case(op, [x], padding=draw.pick(["SAME", "VALID"]), **settings)
