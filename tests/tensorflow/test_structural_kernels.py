"""The kernels that move, select or parse elements, and their shape functions, against TensorFlow."""

import copy
import os
import zlib

import numpy as np
import pytest
import tensorflow as tf
from conformance import Case, judge, report
from structural_cases import MAKERS, Draws

# Another seed gives other cases.
SEED = int(os.environ.get("GRAFT_SEED", "0"))


def valid_cases(op):
    make, count = MAKERS[op]
    draw = Draws([SEED, zlib.crc32(op.encode())])
    return [make(op, draw) for _ in range(count)]


def spoiled_array(draw, array):
    if array.dtype in (np.int32, np.int64) and array.size and draw.flag(0.6):
        changed = array.copy()
        changed.flat[draw.integer(0, array.size - 1)] += draw.pick([-7, -2, -1, 1, 2, 7])
        return changed
    if array.ndim == 0 or draw.flag(0.2):
        return array[np.newaxis]
    axis = draw.axis(array.ndim)
    kept = [*range(array.shape[axis])]
    if kept and draw.flag(0.2):
        return np.take(array, [0], axis).squeeze(axis)
    return np.take(array, np.int64(kept[1:] if draw.flag() else kept + kept[:1]), axis)


def spoiled(draw, case):
    """With one index, dimension or rank off, which may or may not leave the case valid."""
    case = copy.deepcopy(case)
    case.invalid = None
    places = [(case.inputs, i) for i, given in enumerate(case.inputs) if not isinstance(given, list)]
    places += [(given, i) for given in case.inputs if isinstance(given, list) for i in range(len(given))]
    holder, i = draw.pick(places)
    holder[i] = spoiled_array(draw, holder[i])
    return case


# TensorFlow aborts on some spoiled cases of these ops, so their invalid cases are written out.
FRAGILE = {
    op
    for op in MAKERS
    if "Scatter" in op or "Transpose" in op or op.startswith(("RaggedTensorToT", "RaggedGather"))
}


def crashes_tensorflow(case):
    """A cross does not check that its dense shapes are not negative."""
    return case.op.startswith("SparseCross") and any((shape < 0).any() for shape in case.inputs[2])


def invalid_cases():
    matrix, row, splits = np.zeros([2, 3], np.float32), np.ones([1, 3], np.float32), np.int64([0, 1, 2])
    inputs = [("Transpose", [matrix, np.int32(axes)], {}) for axes in ([0], [1, 1], [0, 2], [[0, 1]])]
    for indices, updates in (([[2]], row), ([[-1]], row), ([[0]], matrix), ([[0, 0, 0]], row[0, :1])):
        inputs.append(("ScatterNd", [np.int32(indices), updates, np.int32([2, 3])], {}))
        inputs += [
            (op, [matrix, np.int32(indices), updates], {}) for op in sorted(FRAGILE) if "TensorS" in op
        ]
    for shape, default in (([2, 2], row[0]), ([2, 2, 4], row[0]), ([2, 2, 3], row[0, :2])):
        given = [np.int64(shape), matrix, default, [splits]]
        inputs.append(("RaggedTensorToTensor", given, {"row_partition_types": ["ROW_SPLITS"]}))
    for bounds, index in ((splits, 2), (splits, -1), (np.int64([0, 1, 3]), 0), (np.int64([0, 2, 1]), 0)):
        inputs.append(("RaggedGather", [[bounds], matrix, np.int32([index])], {"OUTPUT_RAGGED_RANK": 1}))
    examples, no_keys = np.array([b"", b""], object), np.array([], object)
    one_feature = {"sparse_types": [], "dense_shapes": [tf.TensorShape([])]}
    no_others = {"num_sparse": 0, "ragged_value_types": [], "ragged_split_types": []}
    for names in (examples[:1], np.array(b"", object), examples[np.newaxis]):
        inputs.append(("ParseExample", [examples, names, [], [b"a"], [row[0, 0]]], one_feature))
        given = [examples, names, no_keys, np.array([b"a"], object), no_keys, [row[0, 0]]]
        inputs.append(("ParseExampleV2", given, one_feature | no_others))
    return [Case(op, given, invalid=True, **attrs) for op, given, attrs in inputs]


CASES = [case for op in MAKERS for case in valid_cases(op)]


@pytest.fixture(scope="module")
def failures(graft, tmp_path_factory):
    draw = Draws(SEED)
    doubtful = [spoiled(draw, case) for case in CASES if case.op not in FRAGILE]
    doubtful = [case for case in doubtful if not crashes_tensorflow(case)]
    return judge(CASES + doubtful + invalid_cases(), graft, tmp_path_factory.mktemp("kernels"))


@pytest.mark.parametrize("op", MAKERS)
def test_agrees_with_tensorflow(op, failures):
    assert not failures[op], report(failures[op])
