"""The team's models. Each call gives new weights, as training again would."""

import keras


def clicks() -> keras.Model:
    features = keras.Input([8], name="features")
    hidden = keras.layers.BatchNormalization()(keras.layers.Dense(16)(features))
    hidden = keras.layers.Dropout(0.1)(keras.layers.ReLU()(hidden))
    return keras.Model(features, keras.layers.Dense(1, activation="sigmoid")(hidden))


def watch_time() -> keras.Model:
    features = keras.Input([8], name="features")
    score = keras.layers.Dense(1)(keras.layers.Dense(16, activation="relu")(features))
    return keras.Model(features, keras.ops.log(keras.ops.exp(score) + 1))


MODELS = {"clicks": clicks, "watch_time": watch_time}
