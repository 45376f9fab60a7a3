"""Defined ops against the same formulas in real TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

v1 = tf.compat.v1

PACK = """
definitions:
  AcmeGelu(x): 0.5 * x * (1 + Erf(x * 0.7071067811865476))
  AcmeRmsNorm(x, gain, epsilon=0.000001): |
    power = Mean(Square(x), -1, keep_dims=true)
    y = x * Rsqrt(power + epsilon) * gain
"""
TOLERANCES = {np.float16: 2e-3, np.float32: 1e-6, np.float64: 1e-14}


def run_custom_op(graft, folder, op, feeds, **attrs):
    dtype = tf.as_dtype(feeds["x"].dtype)
    with tf.Graph().as_default() as graph:
        for name, value in feeds.items():
            v1.placeholder(dtype, value.shape, name)
    graph_def = graph.as_graph_def()
    node = graph_def.node.add(name="y", op=op, input=list(feeds))
    node.attr["T"].type = dtype.as_datatype_enum
    for name, value in attrs.items():
        node.attr[name].f = value
    (folder / "graph.pb").write_bytes(graph_def.SerializeToString())
    (folder / "acme.yaml").write_text(PACK)
    np.savez(folder / "feeds.npz", **feeds)
    flags = ["--rules", folder / "acme.yaml", "--feeds", folder / "feeds.npz", "--check-shapes"]
    graft("run", folder / "graph.pb", *flags, "-o", folder / "y.npy")
    return np.load(folder / "y.npy")


def assert_agrees(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    tolerance = TOLERANCES[actual.dtype.type]
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_gelu(graft, tmp_path, dtype):
    x = np.linspace(-6, 6, 60).reshape(4, 15).astype(dtype)
    tensor = tf.constant(x)
    expected = 0.5 * tensor * (1 + tf.math.erf(tensor * 0.7071067811865476))
    assert_agrees(run_custom_op(graft, tmp_path, "AcmeGelu", {"x": x}), expected.numpy())


@pytest.mark.parametrize("attrs", [{}, {"epsilon": 0.25}])
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_rms_norm(graft, tmp_path, dtype, attrs):
    random = np.random.default_rng(0)
    # The smallest rows are those on which the default epsilon shows.
    x = (random.normal(size=(2, 3, 8)) * [[[4], [1], [0.001]]]).astype(dtype)
    gain = random.normal(size=8).astype(dtype)
    epsilon = attrs.get("epsilon", 1e-6)
    expected = x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + epsilon) * gain
    actual = run_custom_op(graft, tmp_path, "AcmeRmsNorm", {"x": x, "gain": gain}, **attrs)
    assert_agrees(actual, expected.numpy())
