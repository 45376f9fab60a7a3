"""Run by scripts/check_wheel: the wheel beside TensorFlow, in one process."""

import keras
import numpy as np

import graft

model = keras.Sequential(
    [keras.Input([4], name="x"), keras.layers.Dense(3), keras.layers.BatchNormalization()]
)
result = graft.rewrite(model, out="keras.pb", rules="inference", tensorflow=True)
assert result.verdict.status == result.tensorflow.status == "equivalent", result
assert len(result.graph_def().node) == result.output.nodes

x = np.float32([[1, 2, 3, 4]])
np.testing.assert_allclose(graft.run("keras.pb", {"x": x})["output_0"], model(x), atol=1e-5)
