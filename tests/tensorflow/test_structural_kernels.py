"""The kernels that move, select or parse elements, and their shape functions, against TensorFlow."""

import copy
import os
import zlib

import numpy as np
import pytest
from conformance import judge, report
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


CASES = [case for op in MAKERS for case in valid_cases(op)]


@pytest.fixture(scope="module")
def failures(graft, tmp_path_factory):
    draw = Draws(SEED)
    return judge(CASES + [spoiled(draw, case) for case in CASES], graft, tmp_path_factory.mktemp("kernels"))


@pytest.mark.parametrize("op", MAKERS)
def test_agrees_with_tensorflow(op, failures):
    assert not failures[op], report(failures[op])
