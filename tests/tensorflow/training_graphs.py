"""TensorFlow 1 graphs for training, as checkpoints. Each function gives its predictions."""

import numpy as np
import tensorflow as tf
import tf_keras
from saved_models import normal
from tf_keras.src.layers.rnn import legacy_cells

v1 = tf.compat.v1
GRAPHS = {}


def listed(build):
    return GRAPHS.setdefault(build.__name__, build)


def dense(x, units, name):
    kernel = v1.Variable(normal(x.shape[-1], units), name=f"{name}_kernel", use_resource=False)
    bias = v1.Variable(normal(units), name=f"{name}_bias", use_resource=True)
    return tf.nn.bias_add(x @ kernel, bias, name=name)


def features():
    return v1.placeholder(tf.float32, [None, 3], "x")


def classes():
    return v1.placeholder(tf.int64, [None], "labels")


def targets():
    return v1.placeholder(tf.float32, [None, 2], "labels")


def train(loss):
    return v1.train.GradientDescentOptimizer(0.1).minimize(loss, v1.train.get_or_create_global_step())


@listed
def mean_squared_error():
    y = dense(features(), 2, "y")
    train(v1.losses.mean_squared_error(targets(), y))
    return [y]


@listed
def metrics_and_summaries():
    hidden, labels = tf.nn.relu(dense(features(), 4, "hidden")), classes()
    logits = dense(hidden, 2, "logits")
    probabilities, best = tf.nn.softmax(logits, name="probabilities"), tf.argmax(logits, 1, name="best")
    loss = v1.losses.sparse_softmax_cross_entropy(labels, logits)
    v1.metrics.accuracy(labels, best)
    v1.metrics.mean(loss)
    tf.reduce_mean(tf.cast(tf.equal(best, labels), tf.float32), name="accuracy")
    v1.summary.scalar("loss", loss)
    v1.summary.scalar("sparsity", tf.nn.zero_fraction(hidden))
    v1.summary.histogram("activations", tf.abs(hidden))
    v1.summary.merge_all()
    train(loss)
    return [probabilities, best]


@listed
def softmax_cross_entropy():
    logits = dense(features(), 2, "logits")
    train(tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets(), logits)))
    return [logits]


@listed
def sigmoid_cross_entropy():
    logits = dense(features(), 2, "logits")
    train(v1.losses.sigmoid_cross_entropy(targets(), logits))
    return [logits]


@listed
def written_out_loss_with_penalties():
    hidden = tf.tanh(dense(features(), 4, "hidden"))
    y = tf.nn.softmax(dense(hidden, 2, "logits"), name="y")
    loss = -tf.reduce_sum(targets() * tf.math.log(tf.clip_by_value(y, 1e-9, 1.0)))
    loss += tf.add_n([tf.nn.l2_loss(each) for each in v1.trainable_variables()]) + tf.reduce_mean(hidden**2)
    rate = v1.placeholder(tf.float32, [], "rate")
    optimizer = v1.train.AdamOptimizer(
        v1.train.exponential_decay(rate, v1.train.create_global_step(), 9, 0.9)
    )
    gradients, variables = zip(*optimizer.compute_gradients(loss), strict=True)
    optimizer.apply_gradients(zip(tf.clip_by_global_norm(gradients, 1.0)[0], variables, strict=True))
    return [y]


@listed
def recurrent():
    steps = tf.stack([features()] * 2, 1)
    outputs, _ = v1.nn.dynamic_rnn(legacy_cells.BasicRNNCell(4), steps, dtype=tf.float32)
    y = dense(outputs[:, -1], 2, "y")
    train(tf.reduce_mean(tf.square(y - targets())))
    return [y]


@listed
def keras_with_a_metric():
    layers = tf_keras.layers
    x = tf_keras.Input(tensor=features())
    steps = layers.LSTM(3, return_sequences=True)(layers.RepeatVector(2)(x))
    hidden = layers.BatchNormalization()(layers.Flatten()(steps))
    y, labels = layers.Dense(2, "softmax")(hidden), targets()
    with tf.name_scope("accuracy"):
        tf.reduce_mean(tf_keras.metrics.categorical_accuracy(labels, y))
    train(tf.reduce_mean(tf_keras.losses.categorical_crossentropy(labels, y)))
    return [y]


@listed
def dropout_in_a_branch():
    hidden = dense(features(), 4, "hidden")
    training = v1.placeholder_with_default(False, [], "training")
    y = dense(tf.cond(training, lambda: tf.nn.dropout(hidden, 0.5), lambda: hidden), 2, "y")
    train(v1.losses.huber_loss(targets(), y, weights=v1.placeholder(tf.float32, [None, 1], "weights")))
    return [y]


@listed
def moving_averages():
    hidden = dense(features(), 4, "hidden")
    mean, variance = tf.nn.moments(hidden, [0])
    averages = v1.train.ExponentialMovingAverage(0.9)
    update = averages.apply([mean, variance])
    y = dense(tf.nn.batch_normalization(hidden, mean, variance, None, None, 1e-3), 2, "y")
    with tf.control_dependencies([update]):
        step = train(tf.nn.l2_loss(y - targets()))
    with tf.control_dependencies([step]):
        averages.apply(v1.trainable_variables())
    return [y]


@listed
def autoencoder():
    x = features()
    y = dense(tf.tanh(dense(x, 2, "code")), 3, "y")
    train(tf.reduce_mean(tf.square(y - x)))
    return [y]


@listed
def two_heads():
    hidden = tf.tanh(dense(features(), 4, "hidden"))
    price, logits = dense(hidden, 2, "price"), dense(hidden, 3, "logits")
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(v1.placeholder(tf.int32, [None], "kind"), logits)
    train(tf.reduce_mean(losses) + v1.losses.absolute_difference(targets(), price))
    return [price, logits]


@listed
def dataset():
    rows = v1.data.Dataset.from_tensor_slices((normal(4, 3), normal(4, 2))).repeat().batch(2)
    x, labels = v1.data.make_initializable_iterator(rows).get_next()
    y = dense(tf.identity(x, "x"), 2, "y")
    train(v1.losses.mean_squared_error(labels, y))
    return [y]


@listed
def queue():
    x, labels = v1.train.batch([normal(3), np.int64(1)], 2)
    logits = dense(tf.identity(x, "x"), 2, "logits")
    tf.nn.in_top_k(labels, logits, 1)
    train(v1.losses.sparse_softmax_cross_entropy(labels, logits))
    return [logits]


def save_checkpoint(name, folder, feed, control_flow_v2):
    """Writes folder/model.meta, and gives what the wanted tensors are for `feed`, by name."""
    if not control_flow_v2:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            wanted = {tensor.op.name: tensor for tensor in GRAPHS[name]()}
            session.run(v1.global_variables_initializer())
            v1.train.Saver().save(session, str(folder / "model"))
            return session.run(wanted, {"x:0": feed})
    finally:
        v1.enable_control_flow_v2()
