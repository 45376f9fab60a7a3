"""The `opencv` pack, judged by OpenCV: it gives TensorFlow's numbers, or graft has refused the model."""

import numpy as np
import pytest
import tensorflow as tf
from saved_models import save_reference
from targets import Fate

IMAGES = [2, 6, 6, 2]  # As many images as channels, so that confusing the two is no error.
BORDER = [[0, 0], [1, 1], [1, 1], [0, 0]]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def conv(x, seed=0, padding="SAME", **options):
    return tf.nn.conv2d(x, normal(3, 3, 2, 2, seed=seed), 1, padding, **options)


@pytest.fixture
def saved(tmp_path):
    """Saves a function of one tensor, which gives a list, with TensorFlow's results. Returns the folder."""

    def save(body, shape):
        x = normal(*(size or 1 for size in shape), seed=9)
        return save_reference(tmp_path, lambda x: {f"y{i}": y for i, y in enumerate(body(x))}, x, shape)

    return save


def dilations(x):
    atrous = tf.nn.relu(tf.nn.bias_add(tf.nn.atrous_conv2d(x, normal(3, 3, 2, 3), 2, "SAME"), normal(3)))
    uneven = tf.nn.depthwise_conv2d(x, normal(2, 2, 2, 1), [1, 1, 1, 1], "SAME", dilations=[3, 3])
    return [atrous, conv(x, dilations=2), uneven]


def merged_nodes(x):
    shared_pad = [conv(tf.pad(x, BORDER), seed, "VALID") for seed in (1, 2)]
    shared = conv(x)
    return [tf.add(*shared_pad), conv(tf.pad(x, BORDER)), shared * tf.nn.bias_add(shared, normal(2))]


def constants(x):
    rows = tf.reshape(x, [2, -1])
    product = tf.matmul(rows, tf.constant(0.5, shape=[72, 2]))
    return [x + normal(2), 1 - x * normal(6, 1), tf.tanh(product) - normal(2), tf.maximum(x, 0.5)]


def layouts(x):
    rows = tf.reshape(x, [2, 36, 2])
    joined = tf.reshape(tf.concat([rows, tf.tanh(rows)], 1), [2, 12, 6, 2])
    row = conv(tf.reshape(x, [1, 1, 72, 2]))
    row = tf.nn.depthwise_conv2d(row, normal(3, 3, 2, 1), [1, 1, 1, 1], "SAME")
    return [conv(joined), row, tf.transpose(x, [0, 2, 1, 3]), tf.nn.softmax(x, 1), x[..., 1::2, :1]]


def resizing(x):
    return [tf.image.resize(x, [21, 27], method) for method in ("nearest", "bilinear", "bicubic")]


def attention(x):
    scores = tf.tanh(tf.einsum("nhqc,nhkc->nhqk", x, x))
    return [scores, tf.nn.l2_normalize(tf.matmul(scores, x), -1), tf.nn.softplus(100 * x)]


def reversals(x):
    return [conv(x[..., ::-1]), x[:, 4:0:-3, -1], tf.reverse(x, [0, 2]), tf.abs(x) ** 0.5]


def channels_first(x):
    image = tf.pad(tf.transpose(x, [0, 3, 1, 2]), [[0, 0], [0, 0], [1, 0], [0, 2]]) * normal(2, 1, 1)
    return [tf.nn.relu(tf.nn.bias_add(image, normal(2), "NCHW")) + image]


@pytest.mark.parametrize(
    "body", [dilations, merged_nodes, constants, layouts, resizing, attention, reversals, channels_first]
)
def test_what_opencv_misreads_is_respelt(fate, saved, body):
    assert fate("opencv", saved(body, IMAGES)) == Fate("right")


@pytest.mark.parametrize("name", ["yolo_2", "causal_3"])
def test_a_model_runs_rightly(fate, target_model, name):
    assert fate("opencv", target_model(name)) == Fate("right")


@pytest.mark.parametrize(
    ("body", "check"),
    [
        (lambda x: [tf.cumsum(x, 1)], "known-ops"),
        (lambda x: [tf.pad(x, BORDER, "SYMMETRIC")], "plain-mirrors"),
        (lambda x: [tf.space_to_batch(x, [2, 2], [[0, 0], [0, 0]])], "whole-dilations"),
    ],
)
def test_what_cannot_be_respelt_is_refused(fate, saved, body, check):
    assert fate("opencv", saved(body, IMAGES)) == Fate("announced", f"opencv/{check}")


def test_an_unknown_batch_is_refused_with_the_remedy(graft, saved):
    folder = saved(lambda x: [conv(x)], [None, 6, 6, 2])
    done = graft("rewrite", folder / "model", "--rules", "opencv", "--dry-run", expect=1)
    assert "opencv/fixed-shapes" in done.stderr
    assert "--inputs" in done.stderr


def test_a_dilated_channels_first_model_settles_beside_nhwc(graft, tmp_path):
    def body(x):
        first = tf.nn.convolution(x, normal(3, 3, 2, 2), dilations=2, data_format="NCHW")
        return {"y": tf.nn.softmax(tf.nn.conv2d(tf.tanh(first), normal(1, 1, 2, 2), 1, "SAME", "NCHW"))}

    signature = tf.function(body).get_concrete_function(tf.TensorSpec([1, 2, 6, 6], name="x"))
    tf.saved_model.save(tf.Module(), str(tmp_path / "model"), signatures=signature)
    packs = ["--rules", "nhwc", "--rules", "opencv"]
    graft("rewrite", tmp_path / "model", *packs, "--verify", "require", "--dry-run")
