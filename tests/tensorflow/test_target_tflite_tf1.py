"""The packs tflite and tf1, judged by the TensorFlow Lite converter and by TensorFlow 1.14."""

import consumer_check
import numpy as np
import pytest
import targets
import tensorflow as tf
import tf_check
from saved_models import save_reference

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape).astype(np.float32)


def export(folder, serve, x):
    """With an unknown batch."""
    return save_reference(folder, serve, x, [None, *x.shape[1:]])


def as_floats(**results):
    return {key: tf.cast(value, tf.float32) for key, value in results.items()}


def attention(x):
    heads = tf.einsum("...c,cde->...de", x[:, 0], normal(4, 2, 3))
    mixed = tf.einsum("acbe,aecd->abcd", tf.nn.softmax(tf.einsum("aecd,abcd->acbe", heads, heads)), heads)
    return tf.einsum("abcd->db", tf.nn.gelu(mixed))


def hard_for_lite(x):
    """The converter rejects these, or accepts them and computes otherwise than TensorFlow."""
    small = x * 1e-3
    batched = tf.space_to_batch(x, [2, 2], [[4, 0], [0, 4]])
    causal = tf.nn.depthwise_conv2d(batched, normal(3, 3, 4, 1), [1] * 4, "VALID")
    return as_floats(
        attention=attention(x),
        gelu=x * (0.5 * (1 + tf.math.erf(x / 2**0.5))),
        erf=tf.math.erf(x),
        softplus=tf.nn.softplus(x * 100),
        log1p=tf.math.log1p(x * 1e-7),
        infinite=tf.math.is_inf(1 / tf.nn.relu(x)),
        normalized=tf.math.l2_normalize(small, -1, epsilon=1e-4),
        causal=tf.batch_to_space(causal, [2, 2], [[0, 0], [0, 0]]),
        strided=tf.nn.conv2d(x, normal(2, 2, 4, 2), 6, "SAME"),
        chosen=tf.image.non_max_suppression(x[0, 0], x[1, 0, :, 0], 20, 0.1),
        pooled=tf.nn.avg_pool3d(x[..., None], 3, 2, "SAME"),
        resized=tf.image.resize(x, [9, 5], "bicubic"),
        updated=tf.exp(tf.tensor_scatter_nd_update(tf.math.log(tf.nn.relu(x)), [[0, 1], [0, 1]], x[:, 0])),
        ids=tf.unstack(tf.cast(x * 4, tf.int64), axis=1)[1],
    )


def hard_for_tf1(x):
    """TensorFlow 1.14 rejects these, or computes otherwise."""
    dilated = tf.raw_ops.DepthwiseConv2dNative(
        input=x, filter=normal(3, 3, 4, 1), strides=[1] * 4, padding="SAME", dilations=[1, 2, 2, 1]
    )
    return as_floats(
        attention=attention(x),
        dilated=dilated,
        grouped=tf.nn.conv2d(x, normal(3, 3, 2, 4), 1, "SAME"),
        leaky=tf.nn.leaky_relu(x, 2.0),
        padded=tf.pad(x, np.int64([[0, 0], [1, 0], [0, 2], [0, 0]])),
        equal=tf.round(x) == 0,
        branch=tf.cond(x[0, 0, 0, 0] > 0, lambda: x + 1, lambda: x * 2),
        case=tf.switch_case(tf.cast(x[0, 0, 0, 0] > 0, tf.int32), [lambda: x + 1, lambda: -x]),
        scanned=tf.scan(lambda state, row: tf.tanh(state + row), x),
    )


def assert_right_in_lite(graft, folder, result):
    """In this process, which has TensorFlow loaded already."""
    flags = targets.fixed_shapes(folder)
    graft("rewrite", folder / "model", "-o", result, "--rules", "tflite", *flags)
    assert consumer_check.main("tflite", str(folder), str(result)) is None


@pytest.mark.parametrize("name", ["two_way_lstm_3", "causal_3"])
def test_a_keras_model_runs_in_lite(graft, target_model, tmp_path, name):
    assert_right_in_lite(graft, target_model(name), tmp_path / "out.pb")


def test_what_lite_lacks_or_misreads_is_respelt(graft, tmp_path):
    assert_right_in_lite(graft, export(tmp_path, hard_for_lite, normal(2, 6, 6, 4)), tmp_path / "out.pb")


def test_a_saved_model_converts_and_a_gelu_is_one_op(graft, tmp_path):
    x = normal(2, 32)
    export(tmp_path, lambda x: {"y": x * (0.5 * (1 + tf.math.erf(x / 2**0.5))) @ normal(32, 2)}, x)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--rules", "tflite", "--inputs", "x=[2,32]")
    blob = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "out")).convert()
    lite = tf.lite.Interpreter(model_content=blob)
    assert [op["op_name"] for op in lite._get_ops_details()] == ["GELU", "FULLY_CONNECTED"]
    expected = np.load(tmp_path / "expected.npz")["y"]
    np.testing.assert_allclose(lite.get_signature_runner()(x=x)["y"], expected, atol=1e-4)


@pytest.mark.parametrize("name", ["two_way_lstm_3", "causal_3"])
def test_a_keras_model_runs_in_tf1(fate, target_model, name):
    assert fate("tf1", target_model(name)) == targets.Fate("right")


def test_what_tf1_lacks_or_misreads_is_respelt(fate, tmp_path):
    assert fate("tf1", export(tmp_path, hard_for_tf1, normal(2, 6, 6, 4))) == targets.Fate("right")


@pytest.mark.parametrize(
    ("target", "serve", "check"),
    [
        ("tflite", tf.math.digamma, "tflite/built-in-ops"),
        ("tflite", lambda x: tf.reduce_mean(tf.cast(tf.abs(x), tf.uint8), 1), "tflite/built-in-types"),
        (
            "tflite",
            lambda x: tf.tensor_scatter_nd_update(x, tf.cast(x[:, :1] > 0, tf.int32), -x),
            "tflite/built-in-ops",
        ),
        ("tf1", lambda x: tf.math.erfinv(tf.tanh(x)), "tf1/known-ops"),
        ("tf1", lambda x: tf.truncatediv(x, 0.3), "tf1/known-types"),
    ],
)
def test_what_cannot_be_mended_is_announced(fate, tmp_path, target, serve, check):
    export(tmp_path, lambda x: as_floats(y=serve(x)), normal(2, 3))
    assert fate(target, tmp_path) == targets.Fate("announced", check)


def test_compat_leaves_no_loop_with_attributes_newer_than_its_op(graft, tmp_path):
    def serve(x):
        return {
            "y": tf.while_loop(lambda i, _: i < tf.shape(x)[0], lambda i, h: (i + 1, tf.tanh(h)), (0, x))[1]
        }

    result = export(tmp_path, serve, normal(2, 3)) / "out.pb"
    graft("rewrite", tmp_path / "model", "-o", result, "--rules", "default", "--rules", "compat")
    assert [node.op for node in tf_check.read_graph(result).node if "While" in node.op] == ["While"]
    assert tf_check.check(tmp_path, result) == []
