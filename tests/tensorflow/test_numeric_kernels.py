"""Every numeric kernel and its shape function, against TensorFlow on seeded random cases."""

import numeric_cases
import numpy as np
import pytest
import tensorflow as tf
from conformance import judge, report

CASES = numeric_cases.all_cases()


@pytest.fixture(scope="module")
def failures(graft, tmp_path_factory):
    return judge(CASES, graft, tmp_path_factory.mktemp("numeric"))


@pytest.mark.parametrize("op", sorted({case.op for case in CASES}))
def test_kernel_agrees_with_tensorflow(op, failures):
    assert not failures[op], report(failures[op])
