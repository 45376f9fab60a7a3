"""Small models that together use the standard layers of tf_keras and of Keras 3.

Each function takes one of the two modules, and gives a model's feeds and its outputs by name.
"""

import numpy as np

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


class Sketch:
    """A model in the making. The batch size is unknown to it, and so is None in an input's `shape`."""

    def __init__(self, keras):
        self.keras, self.is_keras3 = keras, keras.__name__ == "keras"
        self.inputs, self.feeds, self.outputs = {}, {}, {}

    def input(self, name, values, shape=None):
        dtype = "string" if values.dtype.kind == "S" else values.dtype.name
        self.feeds[name] = values
        self.inputs[name] = self.keras.Input(shape or values.shape[1:], dtype=dtype, name=name)
        return self.inputs[name]

    def apply(self, x, *layers):
        """Each layer's result on x is an output."""
        for layer in layers:
            self.add(layer.name, layer(x))

    def add(self, name, result):
        self.outputs[f"out{len(self.outputs):02}_{name}"] = result


def images(net, layers):
    x = net.input("image", normal(2, 9, 10, 4))
    net.apply(
        x,
        layers.Conv2D(4, 3, strides=2, padding="same", activation="relu"),
        layers.Conv2D(4, 3, dilation_rate=2, padding="same"),
        layers.Conv2DTranspose(3, 3, strides=2, padding="same"),
        layers.Conv2DTranspose(3, 2, dilation_rate=2),
        layers.SeparableConv2D(3, 3, depth_multiplier=2, dilation_rate=2),
        layers.DepthwiseConv2D(3, strides=2),
        layers.MaxPooling2D(3, 2, "same"),
        layers.AveragePooling2D(3, 2, "same"),
        layers.GlobalAveragePooling2D(),
        layers.GlobalMaxPooling2D(keepdims=True),
        layers.ZeroPadding2D(((1, 2), (0, 1))),
        layers.Cropping2D(((1, 0), (2, 1))),
        layers.UpSampling2D(),
        layers.UpSampling2D((2, 3), interpolation="bilinear"),
        layers.Resizing(5, 13),
        layers.Resizing(12, 6, interpolation="bicubic", crop_to_aspect_ratio=True),
        layers.Resizing(4, 4, interpolation="lanczos3"),
        layers.CenterCrop(5, 6),
        layers.Rescaling(1 / 127.5, -1),
        layers.Normalization(mean=[1, 2, 3, 4], variance=[4, 3, 2, 1]),
        layers.GroupNormalization(2),
        layers.LayerNormalization(axis=[1, 2]),
        layers.UnitNormalization(),
        layers.Permute((3, 1, 2)),
        layers.SpatialDropout2D(0.5),
    )
    block = layers.BatchNormalization()(layers.Conv2D(4, 3, dilation_rate=2, padding="same")(x))
    net.add("residual", layers.Flatten()(layers.ReLU(6)(layers.Add()([block, x]))))


def signals_and_volumes(net, layers):
    net.apply(
        net.input("signal", normal(2, 11, 4), shape=(None, 4)),
        layers.Conv1D(3, 3, padding="causal", dilation_rate=2),
        layers.Conv1DTranspose(3, 3, strides=2),
        layers.SeparableConv1D(3, 3, strides=2),
        layers.DepthwiseConv1D(3),
        layers.MaxPooling1D(),
        layers.AveragePooling1D(3, 2, "same"),
        layers.GlobalAveragePooling1D(),
        layers.ZeroPadding1D((2, 1)),
        layers.Cropping1D((1, 2)),
        layers.UpSampling1D(3),
    )
    volume = net.input("volume", normal(2, 4, 5, 6, 2))
    net.apply(
        volume,
        layers.Conv3D(3, 2, strides=(1, 2, 2), padding="same"),
        layers.Conv3DTranspose(2, 2, strides=2),
        layers.MaxPooling3D(),
        layers.AveragePooling3D(2, padding="same"),
        layers.GlobalMaxPooling3D(),
        layers.ZeroPadding3D(),
        layers.Cropping3D(),
        layers.UpSampling3D(),
        layers.BatchNormalization(),
    )


def dense_and_attention(net, layers):
    x, y = net.input("x", normal(3, 5, 8)), net.input("y", normal(3, 5, 8))
    names = "elu exponential gelu hard_sigmoid mish selu sigmoid softmax softplus softsign swish tanh"
    net.apply(x, *(layers.Activation(name, name=name) for name in names.split()))
    net.apply(x, layers.LeakyReLU(), layers.PReLU(), layers.Dense(4), layers.Reshape((-1, 4)))
    net.apply(x, layers.EinsumDense("abc,cd->abd", (5, 3), bias_axes="d"), layers.GaussianNoise(1.0))
    net.apply(layers.Flatten()(x), layers.RepeatVector(2))
    merges = ["Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"]
    net.apply([x, y], *(getattr(layers, name)() for name in merges), layers.Dot(2, normalize=True))
    net.apply([x, y], layers.Attention(use_scale=True), layers.AdditiveAttention())
    net.add("causal", layers.MultiHeadAttention(2, 4, dropout=0.1)(x, y, use_causal_mask=True))
    if net.is_keras3:
        net.add("grouped", layers.GroupQueryAttention(4, 4, 2)(x, y))


def recurrent(net, layers):
    tokens = net.input("tokens", np.int64([[3, 1, 4, 1, 5], [9, 2, 6, 0, 0]]), shape=(None,))
    net.apply(
        layers.Embedding(10, 4, mask_zero=True)(tokens),
        layers.Bidirectional(layers.GRU(3, return_sequences=True)),
        layers.LSTM(3, go_backwards=True),
        layers.SimpleRNN(3),
    )
    frames = net.input("frames", normal(2, 3, 4, 2))
    net.apply(frames, layers.ConvLSTM1D(2, 2), layers.TimeDistributed(layers.Dense(2)))


def features(net, layers):
    words = ["the", "cat", "sat", "the cat", "on"]
    word = net.input("word", np.array([[b"cat"], [b"dog"], [b"on"]]))
    text = net.input("text", np.array([[b"The cat sat."], [b""], [b"On, the  MAT!"]]))
    number = net.input("number", np.int64([[3], [40], [0]]))
    net.apply(
        word,
        layers.StringLookup(vocabulary=words, num_oov_indices=2),
        layers.StringLookup(vocabulary=words, output_mode="multi_hot"),
        layers.Hashing(16),
        layers.Hashing(16, salt=[1, 2], mask_value=""),
    )
    net.apply(
        text,
        layers.TextVectorization(vocabulary=words, output_sequence_length=5),
        layers.TextVectorization(vocabulary=words, ngrams=2, output_mode="count"),
        layers.TextVectorization(vocabulary=list("act"), split="character"),
    )
    net.apply(
        number,
        layers.IntegerLookup(vocabulary=[3, 5, 40], output_mode="one_hot"),
        layers.CategoryEncoding(50, output_mode="count"),
        layers.Hashing(7),
    )
    net.apply(net.input("amount", normal(3, 2)), layers.Discretization([-0.5, 0.0, 1.0]))
    net.apply((word, number), layers.HashedCrossing(20))


def mixed_float16(net, layers):
    half = {"dtype": "mixed_float16"}
    x = layers.Conv2D(4, 3, **half)(net.input("image", normal(2, 6, 6, 3)))
    x = layers.MaxPooling2D(**half)(layers.ReLU(**half)(layers.BatchNormalization(**half)(x)))
    x = layers.LayerNormalization(**half)(layers.Reshape((4, 4), **half)(x))
    x = layers.Dense(5, **half)(layers.MultiHeadAttention(2, 2, **half)(x, x))
    net.add("logits", x)
    net.apply(x, layers.Softmax(dtype="float32"))


MODELS = [images, signals_and_volumes, dense_and_attention, recurrent, features, mixed_float16]


def export(keras, describe, path):
    """Writes a SavedModel, with weights that differ from their initial zeros and ones. Returns its feeds."""
    net = Sketch(keras)
    describe(net, keras.layers)
    model = keras.Model(net.inputs, net.outputs)
    for weight in model.weights:
        values = weight.numpy()
        if values.dtype.kind == "f":
            low = 0.5 if "variance" in weight.name else -0.7
            weight.assign(RANDOM.uniform(low, low + 1.4, values.shape).astype(values.dtype))
    model.export(str(path))
    return net.feeds
