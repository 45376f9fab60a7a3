"""Sparse and ragged tensors."""

import math

import numpy as np
import tensorflow as tf
from conformance import Case

from .arrays import like, resized
from .draws import cases_of

VALUE_TYPES = [np.float32, np.float64, np.int32, np.int64, np.bool_, bytes]


def sparse_tensor(draw, shape, dtype=None, shuffled=False):
    indices = np.argwhere(draw.random.random(shape) < 0.45)
    if shuffled:
        indices = draw.random.permutation(indices)
    return [indices, draw.array([len(indices)], dtype or draw.pick(VALUE_TYPES)), np.int64(shape)]


@cases_of("SparseToDense", count=30)
def to_dense(op, draw):
    is_checked, dtype = draw.flag(), draw.index_type()
    indices, values, shape = sparse_tensor(draw, draw.shape(1), shuffled=not is_checked)
    if len(shape) == 1 and draw.flag():
        indices = indices[:, 0]
    values = like(draw, values, []) if draw.flag(0.2) else values
    inputs = [indices.astype(dtype), shape.astype(dtype), values, like(draw, values, [])]
    return Case(op, inputs, validate_indices=is_checked)


@cases_of("SparseReshape")
def reshape(op, draw):
    indices, _, shape = sparse_tensor(draw, draw.shape(1, empty=0), shuffled=True)
    cut = draw.integer(0, len(shape))
    target = [math.prod(shape[cut:]), *shape[:cut]]
    return Case(op, [indices, shape, np.int64(resized(target, 0, -1) if draw.flag() else target)])


@cases_of("SparseFillEmptyRows", count=30)
def fill_empty_rows(op, draw):
    parts = sparse_tensor(draw, draw.shape(1, 3), shuffled=draw.flag())
    return Case(op, [*parts, like(draw, parts[1], [])])


@cases_of("SparseSlice")
def sparse_slice(op, draw):
    parts = sparse_tensor(draw, draw.shape(1, 3), shuffled=draw.flag())
    return Case(op, [*parts, draw.below(3, parts[2].shape), draw.below(5, parts[2].shape)])


@cases_of("SparseReorder")
def reorder(op, draw):
    return Case(op, sparse_tensor(draw, draw.shape(1, empty=0), shuffled=True))


@cases_of("SparseConcat")
def concat(op, draw):
    shape, dtype = draw.shape(1, 3), draw.pick(VALUE_TYPES)
    axis = draw.axis(len(shape))
    parts = [sparse_tensor(draw, resized(shape, axis, draw.size()), dtype) for _ in range(draw.integer(2, 3))]
    return Case(op, [list(same) for same in zip(*parts, strict=True)], concat_dim=axis)


@cases_of("SparseCross", "SparseCrossV2", "SparseCrossHashed", count=24)
def cross(op, draw):
    rows, is_hashed = draw.size(0), draw.flag()
    types = [bytes] if op == "SparseCross" and not is_hashed else [np.int64, bytes]
    columns = [sparse_tensor(draw, [rows, 4], draw.pick(types)) for _ in range(draw.integer(0, 2))]
    dense = [draw.array([rows, draw.size()], draw.pick(types)) for _ in range(draw.integer(not columns, 2))]
    inputs = [*([column[part] for column in columns] for part in range(3)), dense]
    buckets = draw.pick([0, 7, 1000003])
    if op == "SparseCrossV2":
        return Case(op, [*inputs, draw.texts([])])
    if op == "SparseCrossHashed":
        # TensorFlow aborts on a strong hash of dense integers.
        is_strong = all(x.dtype == object for x in dense) and draw.flag(0.7)
        return Case(op, [*inputs, np.int64(buckets), np.bool_(is_strong), draw.below(2**62, [2])])
    dtype = tf.int64 if is_hashed else tf.string
    settings = {"num_buckets": buckets, "hash_key": 0xDECAFCAFFE, "out_type": dtype, "internal_type": dtype}
    return Case(op, inputs, hashed_output=is_hashed, **settings)


def ragged_tensor(draw):
    dtype = draw.index_type()
    nested = [draw.splits(draw.size(0), dtype)]
    for _ in range(draw.integer(0, 2)):
        nested.append(draw.splits(nested[-1][-1], dtype))
    return nested, draw.array([nested[-1][-1], *draw.shape(0, 2, empty=0)], draw.pick(VALUE_TYPES))


@cases_of("RaggedTensorToTensor", count=50)
def ragged_to_tensor(op, draw):
    nested, values = ragged_tensor(draw)
    partitions, kinds = [], []
    for level, splits in enumerate(nested):
        by_rows = draw.flag()
        if by_rows and level == 0:
            partitions.append(np.array(len(splits) - 1, splits.dtype))
            kinds.append("FIRST_DIM_SIZE")
        row_ids = np.repeat(np.arange(len(splits) - 1), np.diff(splits)).astype(splits.dtype)
        partitions.append(row_ids if by_rows else splits)
        kinds.append("VALUE_ROWIDS" if by_rows else "ROW_SPLITS")
    item = values.shape[1:]
    shape = [draw.pick([size, -1]) for size in (*draw.below(5, [len(nested) + 1]), *item)]
    default = like(draw, values, draw.pick([[], item, [draw.pick([1, size]) for size in item]]))
    inputs = [draw.index(shape if draw.flag(0.7) else -1), values, default, partitions]
    return Case(op, inputs, row_partition_types=kinds)


@cases_of("RaggedTensorToSparse")
def ragged_to_sparse(op, draw):
    return Case(op, ragged_tensor(draw))


@cases_of("RaggedGather", count=24)
def ragged_gather(op, draw):
    nested, values = ragged_tensor(draw)
    indices = draw.below(len(nested[0]) - 1, draw.shape(1, 3), draw.index_type())
    return Case(op, [nested, values, indices], OUTPUT_RAGGED_RANK=indices.ndim - 1 + len(nested))


@cases_of("RaggedRange", count=24)
def ragged_range(op, draw):
    dtype, rows = draw.pick([np.int32, np.int64, np.float32, np.float64]), draw.size()
    starts, limits = (draw.array(draw.pick([[], [rows]]), dtype, spread=9) for _ in range(2))
    deltas = np.array([1, 1.1, 2.3, -1.7], dtype)[draw.below(4, draw.pick([[], [rows]]))]
    return Case(op, [starts, limits, deltas], Tsplits=draw.pick([tf.int32, tf.int64]))


SET_TYPES = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, bytes]


def set_operand(draw, grid, dtype, is_sparse):
    shape = [*grid, draw.size()]
    if not is_sparse:
        return [draw.array(shape, dtype, spread=3)]
    indices, values, dims = sparse_tensor(draw, shape)
    return [indices, draw.array(values.shape, dtype, spread=3), dims]


@cases_of("DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation", count=30)
def set_operation(op, draw):
    grid, dtype = draw.shape(1, 3), draw.pick(SET_TYPES)
    inputs = set_operand(draw, grid, dtype, op.startswith("Sparse")) + set_operand(
        draw, grid, dtype, "Sparse" in op
    )
    return Case(op, inputs, set_operation=draw.pick(["a-b", "b-a", "intersection", "union", "UNION"]))


@cases_of("SetSize")
def set_size(op, draw):
    return Case(op, set_operand(draw, draw.shape(1, 3), draw.pick(SET_TYPES), True))
