"""The packs that change a whole model's layout or precision, judged by TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
import tf_check
import tf_keras
from saved_models import graph_written_to, normal, ops_in, output_of, v1

FIRST, LAST = [0, 3, 1, 2], [0, 2, 3, 1]
layers = tf_keras.layers


class Rewritten:
    """Saves the graph that `build` makes of an input like `x`, rewrites it, and runs both."""

    def __init__(self, graft, folder, build, x, *flags, shape=None):
        model, self.path = folder / "model.pb", folder / "out.pb"
        with graph_written_to(model) as graph:
            tf.identity(build(v1.placeholder(x.dtype, shape or [None, *x.shape[1:]], "x")), "y")
        if graph.get_collection(v1.GraphKeys.GLOBAL_VARIABLES):
            freeze(graph, model)
        done = graft("rewrite", model, "-o", self.path, "--inputs", "x", "--outputs", "y", *flags)
        self.printed = done.stdout + done.stderr
        self.ops, self.nodes = ops_in(self.path), tf_check.read_graph(self.path).node
        self.before, self.after = (output_of(path, {"x": x}) for path in (model, self.path))
        assert (self.after.dtype, self.after.shape) == (self.before.dtype, self.before.shape)

    def error(self):
        before, after = self.before.astype(np.float64), self.after.astype(np.float64)
        return np.abs(after - before).max() / np.abs(before).max()

    def types_of(self, *ops):
        return {tf.as_dtype(node.attr["T"].type) for node in self.nodes if node.op in ops}


def freeze(graph, path):
    """Gives the variables values that keep activations near 1."""
    with graph.as_default(), v1.Session() as session:
        values = {}
        for variable in v1.global_variables():
            noise = normal(*variable.shape)
            if "kernel" in variable.name:
                value = noise / np.sqrt(noise[..., 0].size)
            else:
                value = 0.1 * noise + ("gamma" in variable.name or "variance" in variable.name)
            values[variable.initializer.inputs[1]] = value
        session.run(v1.global_variables_initializer(), values)
        frozen = v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["y"])
    path.write_bytes(frozen.SerializeToString())


def conv(x, width=4, size=3, layout="NCHW", **options):
    depth = x.shape[1 if layout == "NCHW" else 3]
    weights = tf.cast(normal(size, size, depth, width) / np.sqrt(size * size * depth), x.dtype)
    y = tf.nn.conv2d(x, weights, **{"strides": 1, "padding": "SAME", "data_format": layout, **options})
    return tf.nn.bias_add(y, tf.cast(normal(width), x.dtype), layout)


def unet(x, grow="transposed", layout="channels_last", policy=None):
    axis, typed = 1 if layout == "channels_first" else 3, {"dtype": policy}
    both = {"data_format": layout, **typed}

    def block(x):
        x = layers.Conv2D(4, 3, padding="same", **both)(x)
        return layers.ReLU(**typed)(layers.BatchNormalization(axis, **typed)(x, training=False))

    skips = []
    for _ in range(2):
        skips.append(block(x))
        x = layers.MaxPool2D(**both)(skips[-1])
    for skip in reversed(skips):
        if grow == "transposed":
            x = layers.Conv2DTranspose(4, 2, 2, **both)(x)
        else:
            x = layers.UpSampling2D(interpolation=grow, **both)(x)
        x = block(layers.Concatenate(axis, **typed)([x, skip]))
    return layers.Softmax(axis)(layers.Conv2D(3, 1, **both)(x))


def residual(x):
    x = tf.nn.relu(conv(x) + x)
    x = tf.nn.relu(conv(x, padding=[[0, 0], [0, 0], [2, 0], [1, 1]]) * normal(4, 1, 1) + x)
    gate = tf.sigmoid(tf.reduce_mean(x, [2, 3]) @ normal(4, 4))
    x = tf.nn.avg_pool2d(conv(x * gate[:, :, None, None]), 2, 2, "VALID", "NCHW")
    return tf.reshape(x, [-1, 96]) @ normal(96, 3)


def rearranged(x):
    x = tf.pad(conv(x), [[0, 0], [0, 0], [1, 1], [2, 0]], "REFLECT")
    left, right = tf.split(x[..., 1:, ::2], [1, 3], 1)
    x = tf.concat([right[:, ::-1], tf.tile(left, [1, 3, 1, 1])], 1)
    shuffled = tf.reshape(tf.transpose(tf.reshape(x, [-1, 2, 3, 9, 7]), [0, 2, 1, 3, 4]), [-1, 6, 9, 7])
    return tf.argmax(conv(shuffled, strides=[2, 1]), 1)


def grouped(x):
    x = tf.nn.bias_add(tf.nn.conv2d(x, normal(3, 3, 2, 4), 1, "SAME", "NCHW"), normal(4), "NCHW")
    return tf.reduce_max(tf.nn.depthwise_conv2d(x, normal(3, 3, 4, 2), [1] * 4, "SAME", "NCHW"), [2, 3])


def grouped_with_computed_bias(x):
    y = tf.nn.conv2d(x, normal(3, 3, 2, 4), 1, "SAME", "NCHW")
    return tf.reduce_max(conv(tf.nn.bias_add(y, tf.reduce_mean(y, [0, 2, 3]), "NCHW")), [2, 3])


def transposed_around_each(x):
    def wrapped(x):
        y = tf.nn.conv2d(tf.transpose(x, LAST), normal(3, 3, 4, 4), 1, "SAME")
        return tf.transpose(y, FIRST) + normal(1, 4, 1, 1)

    x = tf.nn.leaky_relu(wrapped(x))
    return tf.reduce_mean(wrapped(tf.clip_by_value(wrapped(x), 0, 6) + x), [2, 3], keepdims=True)


def sequence(x):
    first = {"data_format": "channels_first"}
    x = layers.MaxPool1D(**first)(layers.Conv1D(5, 3, activation="relu", **first)(x))
    return layers.GlobalMaxPool1D(**first)(layers.Conv1D(3, 2, dilation_rate=2, **first)(x))


def volume(x):
    first = {"data_format": "channels_first"}
    x = layers.BatchNormalization(1)(layers.Conv3D(3, 2, **first)(x), training=False)
    x = layers.MaxPool3D(**first)(x)
    return layers.GlobalAveragePooling3D(**first)(layers.Conv3DTranspose(2, 2, 2, **first)(x))


@pytest.mark.parametrize(
    ("build", "shape", "transposes"),
    [
        (residual, (4, 8, 12), 1),
        (rearranged, (4, 8, 12), 2),  # The shuffle needs one.
        (grouped, (4, 8, 12), 1),
        (grouped_with_computed_bias, (4, 8, 12), 1),
        (transposed_around_each, (4, 8, 12), 1),
        (sequence, (4, 12), 1),
        (volume, (2, 5, 3, 7), 1),
        (lambda x: unet(x, "transposed", "channels_first"), (3, 8, 12), 2),
        (lambda x: unet(x, "bilinear", "channels_first"), (3, 8, 12), 2),
    ],
)
def test_nhwc_leaves_transposes_only_at_the_edges(graft, tmp_path, build, shape, transposes):
    result = Rewritten(graft, tmp_path, build, normal(2, *shape), "--rules", "nhwc", "--verify", "require")
    assert not [
        node.name
        for node in result.nodes
        if "data_format" in node.attr and node.attr["data_format"].s.startswith(b"NC")
    ]
    assert result.ops.count("Transpose") == transposes
    assert result.error() < 1e-5


def test_nhwc_names_what_it_cannot_convert(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        x = v1.placeholder(tf.float32, None, "x")
        tf.raw_ops.BiasAdd(value=x, bias=normal(3), data_format="NCHW", name="of_unknown_rank")
    done = graft("rewrite", tmp_path / "model.pb", "--dry-run", "--rules", "nhwc", expect=1)
    assert "nhwc/no-channels-first" in done.stderr and "of_unknown_rank" in done.stderr


@pytest.mark.parametrize(("grow", "casts"), [("transposed", 2), ("nearest", 2), ("bilinear", 4)])
def test_float16_narrows_a_unet_of_any_size(graft, tmp_path, grow, casts):
    x, shape = normal(2, 8, 12, 3), [None, None, None, 3]
    result = Rewritten(graft, tmp_path, lambda x: unet(x, grow), x, "--rules", "float16", shape=shape)
    assert result.types_of("Conv2D", "Conv2DBackpropInput", "MaxPool", "ConcatV2") == {tf.float16}
    assert result.types_of("Softmax") == {tf.float32}
    assert result.ops.count("Cast") == casts
    assert not any("_feeds_float16" in node.attr for node in result.nodes)
    assert result.error() < 0.01


def dense(x):
    return x @ (normal(x.shape[1], 4) / 2)


def large_variance(x):
    h = dense(x) * 500
    mean, variance = tf.nn.moments(h, 1, keepdims=True)
    return dense((h - mean) * tf.math.rsqrt(variance + 1e-12))


def coordinates(x):
    return (tf.sigmoid(dense(x)) + 2000) * 1000 - 2e6


def looked_up(x):
    place = tf.tanh(dense(x)) * 0.2 + 2000.7
    return dense(tf.gather(normal(2002), tf.cast(place, tf.int32)) + place * 0.001)


@pytest.mark.parametrize(
    "build",
    [
        large_variance,
        coordinates,
        looked_up,
        lambda x: dense((x + 1e5) * 1e-5),
        lambda x: dense(dense(x) * 1e-8 * 1e8),
        lambda x: dense(x @ (normal(4, 4) * 1e-8) * 1e8),
        lambda x: dense(tf.nn.softmax(dense(x) - 1e9 * np.float32([0, 0, 1, 0]))),
    ],
)
def test_float16_spares_what_needs_the_range(graft, tmp_path, build):
    result = Rewritten(graft, tmp_path, build, normal(8, 4), "--rules", "float16")
    assert tf.float16 in result.types_of("MatMul")
    assert result.error() < 0.01


def attention(x):
    return dense(tf.nn.softmax(dense(x) @ tf.transpose(dense(x))) @ dense(x))


@pytest.mark.parametrize("build", [dense, attention, lambda x: tf.nn.softmax(dense(tf.nn.relu(dense(x))))])
def test_float16_checks_the_outputs(graft, tmp_path, build):
    result = Rewritten(graft, tmp_path, build, normal(8, 4), "--rules", "float16")
    assert "1 output agreed" in result.printed
    assert "the outputs differ, as" not in result.printed
    assert result.error() < 0.01


@pytest.mark.parametrize("gains", [(1000, 1000), (0.001, 0.001, 0.001, 1000, 1000)])
def test_float16_says_when_the_range_ruins_an_output(graft, tmp_path, gains):
    def build(x):
        for gain in gains:
            x = x @ (np.eye(4, dtype=np.float32) * gain)
        return x

    result = Rewritten(graft, tmp_path, build, normal(8, 4), "--rules", "float16")
    assert not result.error() < 0.5
    assert "the outputs differ, as" in result.printed
    assert "float16/may-overflow" in result.printed


@pytest.mark.parametrize(("policy", "error"), [("mixed_float16", 0.005), ("mixed_bfloat16", 0.04)])
def test_float32_leaves_no_cast_in_a_mixed_model(graft, tmp_path, policy, error):
    x = normal(2, 8, 8, 3)
    result = Rewritten(graft, tmp_path, lambda x: unet(x, policy=policy), x, "--rules", "float32")
    assert "Cast" not in result.ops
    assert result.error() < error


def test_float32_gives_back_the_weights_unrounded(graft, tmp_path):
    x, weights = normal(2, 4), normal(4, 3)

    def build(x):
        return tf.cast(tf.cast(x, tf.bfloat16) @ tf.cast(weights, tf.bfloat16), tf.float32)

    result = Rewritten(graft, tmp_path, build, x, "--rules", "float32")
    np.testing.assert_allclose(result.after, x @ weights, atol=1e-6)


def test_float32_keeps_the_types_of_inputs_and_outputs(graft, tmp_path):
    x = normal(1, 4, 4, 2).astype(np.float16)
    result = Rewritten(graft, tmp_path, lambda x: tf.tanh(conv(x, layout="NHWC")), x, "--rules", "float32")
    assert result.ops.count("Cast") == 2
    assert result.types_of("Conv2D", "BiasAdd", "Tanh") == {tf.float32}
    assert result.error() < 0.005


@pytest.mark.parametrize(
    "use",
    [
        lambda h: tf.cast(h, tf.int32),
        lambda h: tf.bitcast(h, tf.int16),
        lambda h: tf.equal(h, 0.1),
        tf.floor,
        lambda h: tf.floor(tf.cast(h, tf.float32)),
        lambda h: tf.cast(tf.cast(h, tf.float32), tf.int32),
        lambda h: tf.equal(tf.cast(h, tf.float32), float(np.float16(0.1))),
        lambda h: tf.math.is_finite(h * 100),
    ],
)
def test_float32_keeps_the_rounding_that_decides_a_result(graft, tmp_path, use):
    x = np.float32([[2.9999, 0.1, 2049]])
    result = Rewritten(
        graft, tmp_path, lambda x: use(tf.abs(tf.cast(x, tf.float16))), x, "--rules", "float32"
    )
    np.testing.assert_array_equal(result.after, result.before)


def test_float32_keeps_the_rounding_of_a_threshold(graft, tmp_path):
    x = np.float16([[0.1, 0.2]])
    result = Rewritten(
        graft, tmp_path, lambda x: tf.equal(x, tf.cast(0.1, tf.float16)), x, "--rules", "float32"
    )
    np.testing.assert_array_equal(result.after, [[True, False]])


@pytest.mark.parametrize(("pack", "dtype", "casts"), [("float16", tf.float32, 2), ("float32", tf.float16, 0)])
def test_a_convolution_with_groups_needs_no_casts_before_its_bias(graft, tmp_path, pack, dtype, casts):
    def build(x):
        y = tf.nn.conv2d(tf.cast(x, dtype), tf.cast(normal(1, 1, 2, 4), dtype), 1, "SAME")
        return tf.cast(conv(tf.nn.bias_add(y, tf.cast(normal(4), dtype)), layout="NHWC"), tf.float32)

    result = Rewritten(graft, tmp_path, build, normal(1, 4, 4, 4), "--rules", pack)
    assert result.ops.count("Cast") == casts
    assert result.error() < 0.01
