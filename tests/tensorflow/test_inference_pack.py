"""What `inference` and `compress-weights` make of common layers, judged by TensorFlow and TensorFlow Lite."""

import json

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import graph_written_to, normal, ops_in, output_of, v1

FIRST, LAST = [0, 3, 1, 2], [0, 2, 3, 1]
EIGHT_BITS = ("--rules", "inference", "--rules", "compress-weights", "--set", "bits=8")


class Rewritten:
    """Saves the graph that `build` makes of an input like `x`, rewrites it, and runs both."""

    def __init__(self, graft, folder, build, x, flags=("--rules", "inference"), shape=None):
        model, self.path, self.x = folder / "model.pb", folder / "out.pb", x
        with graph_written_to(model):
            tf.identity(build(v1.placeholder(x.dtype, shape or x.shape, "x")), "y")
        audit = folder / "audit.json"
        self.printed = graft(
            "rewrite", model, "-o", self.path, "--outputs", "y", "--audit", audit, *flags
        ).stdout
        self.verdict = json.loads(audit.read_text())["verification"]
        self.ops = ops_in(self.path)
        self.before, self.after = (output_of(path, {"x": x}) for path in (model, self.path))

    def assert_same(self):
        assert self.verdict["status"] == "equivalent"
        np.testing.assert_allclose(self.after, self.before, atol=1e-5 * np.abs(self.before).max())

    def in_lite(self):
        converter = v1.lite.TFLiteConverter.from_frozen_graph(str(self.path), ["x"], ["y"])
        interpreter = tf.lite.Interpreter(model_content=converter.convert())
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], self.x)
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def dense(x, units):
    return tf.nn.bias_add(tf.tensordot(x, normal(x.shape[-1], units) / 4, 1), normal(units))


@pytest.mark.parametrize(
    ("build", "op"), [(tf.nn.gelu, "Erfc"), (lambda x: dense(tf.nn.gelu(dense(x, 32)), 4), "Erf")]
)
def test_tensorflow_lite_still_knows_a_gelu(graft, tmp_path, build, op):
    result = Rewritten(graft, tmp_path, build, normal(1, 3, 4))
    result.assert_same()
    assert op in result.ops
    np.testing.assert_allclose(result.in_lite(), result.before, atol=1e-4)


@pytest.mark.parametrize("before", [lambda x: x * 0.3 - 6, lambda x: x @ (normal(32, 32) / 16) - 6])
def test_a_gelu_far_below_zero_keeps_its_digits(graft, tmp_path, before):
    Rewritten(graft, tmp_path, lambda x: tf.nn.gelu(before(x)) @ normal(32, 4), normal(3, 32)).assert_same()


@pytest.mark.parametrize(
    ("build", "pattern"),
    [
        (lambda x: tf.minimum(tf.nn.relu(x), 6.0), "Minimum(Relu(_), 6)"),
        (lambda x: tf.tanh(tf.transpose(x, [0, 2, 1])), "Tanh(Transpose(_, _))"),
        (lambda x: tf.tanh(x)[:, 0], "StridedSlice(Tanh(_), ...)"),
        (lambda x: dense(tf.nn.gelu(dense(x, 32)), 4), "Erfc(_)"),
    ],
)
def test_a_later_rule_meets_a_form_before_inference_changes_it(graft, tmp_path, build, pattern):
    # The id is that of the cookbook's rule, which must not become ambiguous.
    rule = {"match": f"y = {pattern}", "replace": "set_attr(y, '_seen', true)"}
    rules = [{"id": "mark", "fires": 1, **rule}, {"id": "sink-transpose", "once": True, **rule}]
    pack = tmp_path / "mine.yaml"
    pack.write_text(json.dumps({"imports": ["inference"], "rules": rules[::-1]}))
    flags = ("--rules", pack, "--disable", "sink-transpose")
    Rewritten(graft, tmp_path, lambda x: build(tf.identity(x)), normal(1, 3, 4), flags).assert_same()


def test_a_clipped_relu_is_one_op(graft, tmp_path):
    def build(x):
        return tf.maximum(tf.minimum(tf.nn.relu(x), 6.0), 0.0) + tf.clip_by_value(-x, 0.0, 6.0)

    result = Rewritten(graft, tmp_path, build, 5 * normal(4, 8))
    result.assert_same()
    assert not {"Relu", "Minimum", "Maximum"} & set(result.ops)


def test_transposes_around_each_convolution_cancel(graft, tmp_path):
    def conv(x, activation):
        padded = tf.transpose(tf.pad(x, [[0, 0], [0, 0], [1, 1], [1, 1]]), LAST)
        product = tf.nn.conv2d(padded, normal(3, 3, x.shape[1], 4) / 6, 1, "VALID")
        return activation(tf.transpose(product, FIRST) + normal(4, 1, 1))

    def build(x):
        first = conv(x, lambda t: t * tf.sigmoid(t))
        second = first + conv(first, lambda t: t * (tf.nn.relu6(t + 3) / 6))
        return conv(tf.concat([second, conv(second, tf.nn.leaky_relu)], 1), tf.tanh)

    result = Rewritten(graft, tmp_path, build, normal(2, 3, 6, 5), shape=[None, 3, 6, 5])
    result.assert_same()
    assert [node.op for node in tf_check.read_graph(result.path).node].count("Transpose") == 2


@pytest.mark.parametrize("take", [lambda x: x[:, 0], lambda x: x[:, -1, :], lambda x: x[:, :1]])
def test_only_the_position_that_is_read_is_computed(graft, tmp_path, take):
    def build(x):
        mixed = x + dense(tf.nn.gelu(dense(x, 32)), 8)
        mean, variance = tf.nn.moments(mixed, [2], keepdims=True)
        return take(tf.nn.batch_normalization(mixed, mean, variance, normal(8), normal(8), 1e-3))

    result = Rewritten(graft, tmp_path, build, normal(2, 5, 8), shape=[None, None, 8])
    result.assert_same()
    assert [n.input[0] for n in tf_check.read_graph(result.path).node if n.op == "StridedSlice"] == ["x"]


SCALES = np.float32(np.logspace(-2, 2, 32))
IMAGE = normal(1, 4, 4, 32)
# The last axis of each result has the channels, whose sizes are SCALES.
UNEVEN_LAYERS = {
    "dense": (lambda x: x @ (normal(32, 32) * SCALES), normal(16, 32)),
    "flipped": (lambda x: tf.matmul(x, normal(32, 32) * SCALES[:, None], transpose_b=True), normal(16, 32)),
    "convolution": (lambda x: tf.nn.conv2d(x, normal(3, 3, 32, 32) * SCALES, 1, "SAME"), IMAGE),
    "depthwise": (
        lambda x: tf.nn.depthwise_conv2d(x, normal(7, 7, 32, 1) * SCALES[:, None], [1] * 4, "SAME"),
        IMAGE,
    ),
    "transposed": (
        lambda x: tf.nn.conv2d_transpose(x, normal(3, 3, 32, 32) * SCALES[:, None], [1, 8, 8, 32], 2),
        IMAGE,
    ),
    "embedding": (
        lambda x: tf.transpose(tf.gather(normal(128, 16) * np.tile(SCALES, 4)[:, None], x)),
        np.arange(32, dtype=np.int32),
    ),
}


@pytest.mark.parametrize("layer", UNEVEN_LAYERS)
def test_eight_bits_keep_small_channels_beside_large_ones(graft, tmp_path, layer):
    result = Rewritten(graft, tmp_path, *UNEVEN_LAYERS[layer], EIGHT_BITS)
    assert "Cast" in result.ops
    errors = np.abs(result.after - result.before).reshape(-1, 32).max(0)
    assert (errors < 0.03 * np.abs(result.before).reshape(-1, 32).max(0)).all()


def test_a_narrow_table_in_eight_bits_suits_tensorflow_lite(graft, tmp_path):
    table = normal(256, 8) * np.float32(np.logspace(-9, -2, 256))[:, None]
    table[0] = 0
    flags = ("--rules", "tflite", "--rules", "compress-weights", "--set", "bits=8")
    result = Rewritten(graft, tmp_path, lambda x: tf.gather(table, x), np.arange(256, dtype=np.int32), flags)
    assert "Cast" in result.ops
    for rows in (result.after, result.in_lite()):
        assert (np.abs(rows - table).max(1) <= 0.005 * np.abs(table).max(1)).all()


def test_a_mobilenet_block_survives_eight_bits(graft, tmp_path):
    def build(x):
        scale, zeros, ones = np.float32([400, 400] + [1] * 126), tf.zeros(128), tf.ones(128)
        product = tf.nn.depthwise_conv2d(x, normal(3, 3, 128, 1) / 2, [1] * 4, "SAME")
        return tf.nn.relu6(v1.nn.fused_batch_norm(product, scale, zeros, zeros, ones, is_training=False)[0])

    result = Rewritten(graft, tmp_path, build, normal(1, 4, 4, 128), EIGHT_BITS)
    np.testing.assert_allclose(result.after[..., 2:], result.before[..., 2:], atol=0.06)


def test_the_measured_error_is_that_which_tensorflow_sees(graft, tmp_path):
    weights = normal(64, 64)
    result = Rewritten(graft, tmp_path, lambda x: x @ weights, normal(64, 64), EIGHT_BITS)
    [output] = result.verdict["outputs"]
    seen = np.abs(result.after - result.before).mean() / np.abs(result.before).mean()
    assert output["relative_mean_error"] == pytest.approx(seen, rel=0.3)
    assert f"Error in y: at most {output['max_error']:.2g}" in result.printed
