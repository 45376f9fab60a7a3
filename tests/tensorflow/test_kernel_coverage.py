"""Every op that has a kernel is compared with TensorFlow somewhere."""

import contextlib
import inspect
import json
import re

import tensorflow as tf
import test_numeric_kernels
import test_runtime
import test_structural_kernels
from conftest import ROOT
from stateful_programs import PROGRAMS, VOCABULARY
from tensorflow.python.framework import op_def_registry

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


def kernel_names(graft):
    return {op["name"] for op in json.loads(graft("ops", "--json").stdout)["ops"] if op["has_kernel"]}


def takes_short_floats(op):
    allowed = [attr.allowed_values.list.type for attr in op_def_registry.get(op).attr if attr.type == "type"]
    return any(not types or tf.float16 in types or tf.bfloat16 in types for types in allowed)


def test_every_kernel_is_compared_with_tensorflow(graft, tmp_path):
    kernels = kernel_names(graft)
    compared = {case.op for case in test_numeric_kernels.CASES + test_structural_kernels.CASES}
    for test in OTHER_COMPARISONS:
        compared.update(re.findall(r'(?:"|raw_ops\.)(\w+)', inspect.getsource(test)))
    missing = kernels - compared - ops_of_stateful_programs(tmp_path)
    assert not missing, " ".join(sorted(missing))


# They hand their arithmetic to the kernels of Add and Sub.
UPDATES = {"AssignAdd", "AssignAddVariableOp", "AssignSub", "AssignSubVariableOp"}
# Their signatures allow short floats, but TensorFlow has no such kernel for a CPU.
WIDE_ONLY = {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3", "QuantizeAndDequantizeV4", "RaggedRange"}


def test_every_op_of_fixed_rounding_is_compared_bit_for_bit_in_short_floats(graft):
    kernels = kernel_names(graft)
    lines = [line.split() for line in (ROOT / "proto" / "op_traits.txt").read_text().splitlines()]
    fixed = {op for op, rounding, *_ in lines if rounding == "fixed"} & kernels
    missing = {op for op in fixed - UPDATES - WIDE_ONLY if takes_short_floats(op)}
    missing -= {case.op for case in test_numeric_kernels.CASES if case.same_bits}
    assert not missing, " ".join(sorted(missing))
