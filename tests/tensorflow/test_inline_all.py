"""Calls that are marked `_noinline` or for XLA are inlined only on request."""

import numpy as np
import pytest
import tensorflow as tf
from saved_models import (
    answers,
    normal,
    ops_in,
    output_of,
    rewrite_graph,
    save_function,
    saved_model_answers,
    v1,
)

UNMARK = """
rules:
  - id: unmark
    match: n = PartitionedCall|StatefulPartitionedCall(...)
    replace: |
      remove_attr(n, '_XlaMustCompile')
      remove_attr(n, '_noinline')
"""


def calls_in(path):
    return sum(op.endswith("PartitionedCall") for op in ops_in(path))


def assert_same_answers(path, want):
    np.testing.assert_allclose(answers(lambda feeds: {"y": output_of(path, feeds)}), want, atol=1e-5)


@pytest.mark.parametrize("marks", [{"jit_compile": True}, {"experimental_attributes": {"_noinline": True}}])
def test_a_marked_call_is_inlined_by_the_flag_or_by_rules(graft, tmp_path, marks):
    kernel = tf.Variable(normal(1, 1, 1, 6))
    grouped = tf.function(lambda x: tf.nn.conv2d(x[:, None, None], kernel, 1, "SAME"), **marks)
    save_function(str(tmp_path / "model"), lambda x: {"y": grouped(x) * 2}, kernel=kernel)
    want = saved_model_answers(tmp_path / "model")
    (tmp_path / "unmark.yaml").write_text(UNMARK)
    out = tmp_path / "out.pb"
    for flags, calls in (([], 1), (["--inline-all"], 0), (["--rules", tmp_path / "unmark.yaml"], 0)):
        graft("rewrite", tmp_path / "model", "--rules", "inference", *flags, "--verify", "require", "-o", out)
        assert calls_in(out) == calls
        assert_same_answers(out, want)


def test_a_mark_on_the_function_alone_holds_against_the_built_in_rules(graft, tmp_path):
    square = tf.function(lambda x: x * x, experimental_attributes={"_noinline": True})
    with tf.Graph().as_default() as graph:
        tf.identity(square(v1.placeholder(tf.float32, [None, 3], "x")), name="y")
    model = graph.as_graph_def()
    for node in model.node:
        node.attr.pop("_noinline", None)
    (tmp_path / "model.pb").write_bytes(model.SerializeToString())
    want = answers(lambda feeds: {"y": output_of(tmp_path / "model.pb", feeds)})
    for flags, calls in (([], 1), (["--inline-all"], 0)):
        rewrite_graph(graft, tmp_path, *flags)
        assert calls_in(tmp_path / "out.pb") == calls
        assert_same_answers(tmp_path / "out.pb", want)


def test_a_call_stays_if_its_values_depend_on_xla(graft, tmp_path):
    noisy = tf.function(lambda x: x + tf.random.stateless_normal([3], [1, 2]), jit_compile=True)
    save_function(str(tmp_path / "model"), lambda x: {"y": noisy(x)})
    out = tmp_path / "out.pb"
    assert (
        "other values without XLA" in graft("rewrite", tmp_path / "model", "--inline-all", "-o", out).stdout
    )
    assert_same_answers(out, saved_model_answers(tmp_path / "model"))
