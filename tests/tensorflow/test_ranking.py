"""The pack `ranking` and `--same-rows`, on rankers that are written in several ways."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from saved_models import RANDOM, normal, ops_in, output_of

ROWS = 5


def ids(limit, *shape, least=0):
    return RANDOM.integers(least, limit, (ROWS, *shape))


def export(folder, serve, feeds, batch=None):
    """Returns the signature, which takes and gives arrays."""
    specs = {
        key: tf.TensorSpec([batch, *value.shape[1:]], tf.as_dtype(value.dtype), key)
        for key, value in feeds.items()
    }
    module = tf.Module()
    function = tf.function(lambda **inputs: {"y": serve(inputs)}).get_concrete_function(**specs)
    module.weights = list(function.variables)
    module.tables = getattr(serve, "tables", [])
    tf.saved_model.save(module, str(folder / "model"), signatures=function)
    return signature_of(folder / "model")


def signature_of(folder):
    loaded = tf.saved_model.load(str(folder))

    def call(feeds):
        return loaded.signatures["serving_default"](**{k: tf.constant(v) for k, v in feeds.items()})[
            "y"
        ].numpy()

    return call


def rewrite(graft, folder, *flags, out="out.pb", expect=0):
    flags = ["--rules", "ranking", "--verify", "require", *flags]
    return graft("rewrite", folder / "model", "-o", folder / out, *flags, expect=expect)


def dense(x, width):
    return tf.nn.bias_add(x @ normal(x.shape[1], width), normal(width))


def keras_ranker(library, feeds, embed):
    layers = library.layers
    inputs = {
        key: library.Input(value.shape[1:], dtype=value.dtype.name, name=key) for key, value in feeds.items()
    }
    joined = layers.Concatenate()([embed(layers, place, x) for place, x in enumerate(inputs.values())])
    towers = [layers.Dense(1)(layers.Dense(4, "relu")(joined)) for _ in range(3)]
    return library.Model(inputs, layers.Concatenate()(towers)), feeds


def hashed_and_bucketized():
    def embed(layers, place, x):
        index = layers.Hashing(9) if place < 4 else layers.Discretization([-1.0, 0.5, 1.0, 2.0][: place - 3])
        return layers.Flatten()(layers.Embedding(9, 2 if place < 4 else 4)(index(x)))

    feeds = {f"id{i}": ids(10**9, 1) for i in range(4)} | {f"number{i}": normal(ROWS, 1) for i in range(4)}
    feeds["number1"][:4, 0] = [np.nan, np.inf, -np.inf, 0.5]
    return keras_ranker(tf_keras, feeds, embed)


def pooled(library, pooling):
    def embed(layers, place, x):
        return getattr(layers, pooling)()(layers.Embedding(6 + place, 3, mask_zero="Average" in pooling)(x))

    feeds = {f"history{i}": np.concatenate([ids(6, 1, least=1), ids(6, 3)], 1) for i in range(4)}
    return keras_ranker(library, feeds, embed)


def sliced_columns():
    def serve(inputs):
        vectors = [tf.gather(normal(7 + i, 2), inputs["ids"][:, i]) for i in (3, 0, 1, 2)]
        weights = [tf.gather(normal(7, 1), part) for part in tf.split(inputs["ids"], 4, 1)]
        return dense(tf.concat([*vectors, inputs["price"]], 1), 1) + sum(w[:, 0] for w in weights)

    return serve, {"ids": ids(7, 4), "price": normal(ROWS, 1)}


def mixture_of_experts():
    def serve(inputs):
        experts = tf.stack([tf.tanh(dense(tf.tanh(dense(inputs["x"], 5)), 3)) for _ in range(4)], 1)
        gates = [tf.nn.softmax(inputs["x"] @ normal(6, 4)) for _ in range(3)]
        return tf.concat([dense(tf.reduce_sum(experts * gate[:, :, None], 1), 1) for gate in gates], 1)

    return serve, {"x": normal(ROWS, 6)}


def feature_columns():
    columns, feeds, made = [], {}, tf.feature_column
    for i, combiner in enumerate(("mean", "sum", "sqrtn")):
        feeds |= {
            f"word{i}": ids(9, 3).astype("S"),
            f"id{i}": ids(9, 3, least=-1),
            f"price{i}": normal(ROWS, 1),
        }
        feeds[f"word{i}"][i, i:] = b""
        feeds[f"id{i}"][i] = -1
        kinds = (
            made.categorical_column_with_hash_bucket(f"word{i}", 11),
            made.categorical_column_with_identity(f"id{i}", 9),
            made.bucketized_column(made.numeric_column(f"price{i}"), [-1.0, 0.1 * i]),
        )
        columns += [made.embedding_column(kind, 2, combiner) for kind in kinds]
    return tf_keras.layers.DenseFeatures(columns), feeds


def defaults_and_indicators():
    made = tf.feature_column
    feeds = {f"{side}{i}": ids(12, 2, least=-1) for side in ("user", "item") for i in range(3)}
    kinds = [made.categorical_column_with_identity(key, 9, default_value=1) for key in feeds]
    columns = [made.embedding_column(kind, 2) for kind in kinds] + [made.indicator_column(kinds[0])]
    return tf_keras.layers.DenseFeatures(columns), feeds


def scaled_numbers_and_mixed_widths():
    def serve(inputs):
        vectors = [tf.gather(normal(7, 2 + i % 2), inputs[f"id{i}"]) for i in range(12)]
        numbers = [tf.tanh(inputs[f"number{i}"] * (i + 2)) for i in range(3)]
        return dense(tf.concat(vectors + numbers, 1), 2)

    return serve, {f"id{i}": ids(7) for i in range(12)} | {f"number{i}": normal(ROWS, 1) for i in range(3)}


# Each has the most nodes of some ops that may be left.
RANKERS = {
    "hashes and buckets": (hashed_and_bucketized, {"StringToHashBucketFast": 1, "Bucketize": 0, "MatMul": 1}),
    "masked means in Keras 2": (
        lambda: pooled(tf_keras, "GlobalAveragePooling1D"),
        {"GatherV2": 1, "Sum": 2},
    ),
    "masked means in Keras 3": (lambda: pooled(keras, "GlobalAveragePooling1D"), {"GatherV2": 1, "Sum": 2}),
    "maxima in Keras 3": (
        lambda: pooled(keras, "GlobalMaxPooling1D"),
        {"GatherV2": 1, "Max": 1, "Unpack": 0},
    ),
    "sliced columns": (sliced_columns, {"StridedSlice": 0, "Split": 0, "Unpack": 0}),
    "experts": (mixture_of_experts, {"MatMul": 2, "BatchMatMulV2": 2, "Softmax": 1, "Unpack": 0}),
    "feature columns": (feature_columns, {"Where": 0, "Unique": 0, "Bucketize": 0}),
    "defaults and indicators": (defaults_and_indicators, {"Where": 0, "SparseToDense": 0}),
    "scaled numbers and mixed widths": (scaled_numbers_and_mixed_widths, {"Tanh": 1, "GatherV2": 2}),
}


@pytest.mark.parametrize("name", RANKERS)
def test_a_ranker_keeps_its_scores_with_fewer_ops(graft, tmp_path, name):
    build, most = RANKERS[name]
    serve, feeds = build()
    original = export(tmp_path, serve, feeds)
    rewrite(graft, tmp_path)
    ops = ops_in(tmp_path / "out.pb")
    assert {op: ops.count(op) for op in most if ops.count(op) > most[op]} == {}
    for rows in (ROWS, 1, 0):
        some = {key: value[:rows] for key, value in feeds.items()}
        np.testing.assert_allclose(output_of(tmp_path / "out.pb", some), original(some), atol=1e-4)


def lookups(inputs, axis=1):
    return tf.concat([tf.gather(normal(4, 2), inputs[key]) for key in sorted(inputs)], axis)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_an_id_outside_its_own_table_still_fails(graft, tmp_path, dtype):
    feeds = {key: ids(4).astype(dtype) for key in "abc"}
    export(tmp_path, lookups, feeds)
    rewrite(graft, tmp_path)
    assert ops_in(tmp_path / "out.pb").count("GatherV2") == 1
    for key, wrong in (("a", 4), ("b", -1), ("b", 4), ("c", -8), ("c", np.iinfo(dtype).max)):
        with pytest.raises(tf.errors.InvalidArgumentError, match="is not in"):
            output_of(tmp_path / "out.pb", feeds | {key: np.full(ROWS, wrong, dtype)})


def test_inputs_that_may_differ_in_length_still_may(graft, tmp_path):
    feeds = {key: ids(4)[:length] for length, key in enumerate("abc", 1)}
    original = export(tmp_path, lambda inputs: lookups(inputs, 0), feeds)
    rewrite(graft, tmp_path)
    np.testing.assert_array_equal(output_of(tmp_path / "out.pb", feeds), original(feeds))


def two_towers(inputs):
    user = tf.tanh(dense(lookups({k: v for k, v in inputs.items() if k.startswith("user")}), 16))
    return dense(tf.nn.relu(dense(tf.concat([user, inputs["item"]], 1), 16)), 1)


def crossed(inputs):
    joined = tf.concat([lookups({key: inputs[key]}) for key in inputs if key != "item"] + [inputs["item"]], 1)
    return dense(joined * dense(joined, joined.shape[1]), 1)


def test_the_columns_of_a_user_become_dense_too(graft, tmp_path):
    serve, feeds = defaults_and_indicators()
    feeds |= {key: value[[0] * ROWS] for key, value in feeds.items() if key.startswith("user")}
    original = export(tmp_path, serve, feeds)
    rewrite(graft, tmp_path, "--same-rows", "^user")
    assert "Where" not in ops_in(tmp_path / "out.pb")
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", feeds), original(feeds), atol=1e-4)


@pytest.mark.parametrize(
    ("serve", "batch", "tiles"), [(two_towers, None, 0), (two_towers, ROWS, 0), (crossed, None, 1)]
)
def test_the_user_is_sent_and_looked_up_once(graft, tmp_path, serve, batch, tiles):
    feeds = {f"user{i}": np.full(ROWS, i) for i in range(3)} | {"item": normal(ROWS, 3)}
    original = export(tmp_path, serve, feeds, batch)
    said = rewrite(graft, tmp_path, "--same-rows", "^user", "--json", out="out")
    assert "counts for each row of 'item'" in " ".join(json.loads(said.stdout)["notes"])
    one_user = {key: value if key == "item" else value[:1] for key, value in feeds.items()}
    for sent in (feeds, one_user):
        np.testing.assert_allclose(signature_of(tmp_path / "out")(sent), original(feeds), atol=1e-4)

    rewrite(graft, tmp_path, "--same-rows", "^user")
    assert ops_in(tmp_path / "out.pb").count("Tile") == tiles
    found = graft("find", tmp_path / "out.pb", "y = GatherV2(const table, _, 0)", "--json")
    (lookup,) = json.loads(found.stdout)["matches"]
    assert len(output_of(tmp_path / "out.pb", feeds, lookup["root"])) == 1
