"""Every op that has a kernel is compared with TensorFlow somewhere."""

import contextlib
import inspect
import json
import re

import tensorflow as tf
import test_numeric_kernels
import test_runtime
import test_structural_kernels
from stateful_programs import PROGRAMS, VOCABULARY

# Tests that build graphs of their own, and name in them the ops that they compare.
OTHER_COMPARISONS = [
    test_numeric_kernels.test_fused_ops,
    test_numeric_kernels.test_ops_of_old_graphs,
    test_numeric_kernels.test_quantization,
    test_runtime.test_an_empty_placeholder_shape_depends_on_the_producer,
]


def ops_of_stateful_programs(folder):
    (folder / "vocabulary.txt").write_bytes(VOCABULARY.encode())
    with tf.Graph().as_default() as graph, test_runtime.control_flow(1), contextlib.chdir(folder):
        for name, build in PROGRAMS.items():
            if not name.startswith("refused_"):
                with tf.name_scope(name):
                    build()
    return {operation.type for operation in graph.get_operations()}


def test_every_kernel_is_compared_with_tensorflow(graft, tmp_path):
    kernels = {op["name"] for op in json.loads(graft("ops", "--json").stdout)["ops"] if op["has_kernel"]}
    compared = {case.op for case in test_numeric_kernels.CASES + test_structural_kernels.CASES}
    for test in OTHER_COMPARISONS:
        compared.update(re.findall(r'(?:"|raw_ops\.)(\w+)', inspect.getsource(test)))
    missing = kernels - compared - ops_of_stateful_programs(tmp_path)
    assert not missing, " ".join(sorted(missing))
