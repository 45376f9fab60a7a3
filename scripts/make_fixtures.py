#!/usr/bin/env python3
"""Makes the example model and the tests' small models with real TensorFlow.

    python scripts/make_fixtures.py [NAME...]

Each folder gets the model, feeds.npz, and expected.npz with what TensorFlow computes from those feeds.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[1]
tf1 = tf.compat.v1

Arrays = dict[str, Any]


def weights(seed: int, *shape: int) -> Any:
    return np.random.default_rng(seed).normal(0, 0.4, shape).astype(np.float32)


def record(feeds: Arrays, expected: Arrays) -> None:
    for file, arrays in (("feeds.npz", feeds), ("expected.npz", expected)):
        plain = {name: np.asarray(array) for name, array in arrays.items()}
        storable: Arrays = {name: a.astype("S") if a.dtype == object else a for name, a in plain.items()}
        np.savez(file, **storable)


def export(module: Any, serve: Callable[..., Arrays], feeds: Arrays, **options: Any) -> None:
    """Saves `serve` as the default signature, with a batch of any size."""
    tensors = {name: tf.constant(array) for name, array in feeds.items()}
    specs = [tf.TensorSpec([None, *t.shape[1:]], t.dtype, name) for name, t in tensors.items()]
    function = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(module, "model", function, tf.saved_model.SaveOptions(**options))
    record(feeds, tf.saved_model.load("model").signatures["serving_default"](**tensors))


def ranking() -> None:
    """Two experts over user and item embeddings, mixed by a gate for each task."""
    module = tf.Module()
    module.parts = []

    def variable(name: str, *shape: int) -> Any:
        module.parts.append(tf.Variable(weights(len(module.parts), *shape), name=name))
        return module.parts[-1]

    def dense(name: str, inputs: int, outputs: int) -> Callable[[Any], Any]:
        kernel, bias = variable(f"{name}/kernel", inputs, outputs), variable(f"{name}/bias", outputs)

        def apply(x: Any) -> Any:
            with tf.name_scope(name):
                return tf.nn.bias_add(tf.matmul(x, kernel), bias)

        return apply

    def dropout(x: Any) -> Any:
        # What Keras leaves of a Dropout layer at inference.
        with tf.name_scope("dropout"):
            return tf.identity(x)

    tasks = ("like", "play", "staytime")
    users, items = variable("user_embedding", 100, 8), variable("item_embedding", 200, 8)
    mean, log_variance = variable("context/mean", 4), variable("context/log_variance", 4)
    experts = [dense(f"expert_{i}", 20, 16) for i in range(2)]
    gates = {task: dense(f"gate_{task}", 20, 2) for task in tasks}
    heads = {task: dense(f"head_{task}", 16, 1) for task in tasks}

    @tf.function(autograph=False)
    def embed(user_id: Any, item_id: Any, context: Any) -> Any:
        scaled = (context - mean) * tf.math.rsqrt(tf.exp(log_variance) + 1e-3)
        return tf.concat(
            [tf.nn.embedding_lookup(users, user_id), tf.nn.embedding_lookup(items, item_id), scaled], 1
        )

    @tf.function(autograph=False)
    def towers(features: Any) -> Arrays:
        opinions = tf.stack([dropout(tf.nn.relu(expert(features))) for expert in experts], 1)
        shares = {task: tf.nn.softmax(gates[task](features))[:, :, None] for task in tasks}
        return {task: heads[task](dropout(tf.reduce_sum(opinions * shares[task], 1))) for task in tasks}

    def serve(user_id: Any, item_id: Any, context: Any) -> Arrays:
        logits = towers(dropout(embed(user_id, item_id, context)))
        predictions = {f"pred_{task}": tf.sigmoid(logit) for task, logit in logits.items()}
        return {f"logit_{task}": logit for task, logit in logits.items()} | predictions

    ids = {"user_id": np.array([3, 41, 99], np.int64), "item_id": np.array([0, 150, 7], np.int64)}
    export(module, serve, ids | {"context": weights(99, 3, 4)})


def checkpoint() -> None:
    """TensorFlow 1 training state: a reference and a resource variable, and an optimizer."""
    with tf.Graph().as_default(), tf1.Session() as session:
        x = tf1.placeholder(tf.float32, [None, 3], "x")
        kernel = tf1.Variable(weights(1, 3, 2), name="kernel", use_resource=False)
        bias = tf1.Variable(weights(2, 2), name="bias", use_resource=True)
        y = tf.nn.relu(tf.matmul(x, kernel) + bias, "y")
        step = tf1.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum((y - 1) ** 2))
        feed = weights(3, 4, 3)
        session.run(tf1.global_variables_initializer())
        session.run(step, {x: feed})
        tf1.train.Saver(save_relative_paths=True).save(session, "./model")
        record({"x": feed}, {"y": session.run(y, {x: feed})})


def partitioned() -> None:
    """Variables split by rows and by columns, in a checkpoint of two shards."""
    config = tf1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), tf1.Session(config=config) as session:

        def split(name: str, value: Any, parts: int, axis: int) -> Any:
            how = tf1.fixed_size_partitioner(parts, axis)
            start = tf.constant(value)

            def initial(shape: Any, dtype: Any, partition_info: Any) -> Any:
                return tf.slice(start, partition_info.var_offset, shape)

            return tf1.get_variable(
                name, value.shape, initializer=initial, partitioner=how, use_resource=False
            )

        ids = tf1.placeholder(tf.int32, [None], "ids")
        with tf.device("/cpu:0"):
            table = split("table", np.arange(300, dtype=np.float32).reshape(100, 3), 3, 0)
        with tf.device("/cpu:1"):
            kernel = split("kernel", weights(1, 3, 4), 2, 1)
        y = tf.matmul(tf1.nn.embedding_lookup(table, ids, "div"), tf.convert_to_tensor(kernel), name="y")
        session.run(tf1.global_variables_initializer())
        saver = tf1.train.Saver(sharded=True, save_relative_paths=True)
        saver.save(session, "./model", write_meta_graph=False)
        saver.export_meta_graph("model.meta", clear_devices=True)
        feed = np.array([0, 33, 34, 99], np.int32)
        record({"ids": feed}, {"y": session.run(y, {ids: feed})})


def sharded() -> None:
    """One TensorFlow 2 variable, cut into slices by the size of the shards."""
    module = tf.Module()
    module.table = tf.Variable(np.arange(600, dtype=np.float32).reshape(200, 3), name="table")
    module.labels = tf.Variable(["even", "odd"], name="labels")

    def serve(ids: Any) -> Arrays:
        return {"rows": tf.gather(module.table, ids), "parity": tf.gather(module.labels, ids % 2)}

    policy = tf.train.experimental.MaxShardSizePolicy(1200)
    export(module, serve, {"ids": np.array([0, 77, 199], np.int32)}, experimental_sharding_callback=policy)


def vocabulary() -> None:
    """A table that an asset fills."""
    Path("words.txt").write_text("apple\nbanana\ncherry\n")
    column = tf.lookup.TextFileIndex
    start = tf.lookup.TextFileInitializer(
        "words.txt", tf.string, column.WHOLE_LINE, tf.int64, column.LINE_NUMBER
    )
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(start, 3)
    module.vectors = tf.Variable(weights(1, 4, 2), name="vectors")

    def serve(words: Any) -> Arrays:
        ids = module.table.lookup(words)
        return {"ids": ids, "vectors": tf.gather(module.vectors, ids)}

    export(module, serve, {"words": np.array([b"cherry", b"durian", b"apple"])})
    Path("words.txt").unlink()


def mutable_table() -> None:
    """A table whose content is in the checkpoint."""
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1, name="prices")
    module.table.insert(["tea", "coffee"], tf.constant([3, 5], tf.int64))
    export(
        module,
        lambda goods: {"prices": module.table.lookup(goods)},
        {"goods": np.array([b"coffee", b"milk"])},
    )


def counter() -> None:
    """Each call writes a variable, which starts at 10. The expected values are the first call's."""
    module = tf.Module()
    module.count = tf.Variable(10.0, name="count")
    module.scale = tf.Variable(2.0, name="scale")

    def serve(steps: Any) -> Arrays:
        return {"total": module.count.assign_add(tf.reduce_sum(steps)) * module.scale}

    export(module, serve, {"steps": np.array([1, 2], np.float32)})


def control_flow() -> None:
    """A conditional and a loop, with variables read inside both."""
    module = tf.Module()
    module.kernel = tf.Variable(weights(1, 2, 2), name="kernel")
    module.bias = tf.Variable(weights(2, 2), name="bias")

    def serve(x: Any) -> Arrays:
        chosen = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.identity(x) + module.bias, lambda: -x)
        _, looped = tf.while_loop(
            lambda i, _: i < 3, lambda i, h: (i + 1, tf.tanh(tf.matmul(h, module.kernel))), (0, chosen)
        )
        return {"chosen": chosen, "looped": looped}

    export(module, serve, {"x": np.array([[1, 2], [-0.5, 0.25]], np.float32)})


def two_meta_graphs() -> None:
    """A TensorFlow 1 SavedModel in text: y is 3 x under the tag serve, and 3 x + 1 under eval and gpu."""
    feed = np.array([1, -2], np.float32)
    builder = tf1.saved_model.Builder("model")
    for tags in (["serve"], ["eval", "gpu"]):
        with tf.Graph().as_default(), tf1.Session() as session:
            x = tf1.placeholder(tf.float32, [None], "x")
            product = x * tf1.Variable(3.0, name="factor", use_resource=False)
            y = tf.identity(product if tags == ["serve"] else product + 1, "y")
            signatures = {"serving_default": tf1.saved_model.predict_signature_def({"x": x}, {"y": y})}
            if tags == ["serve"]:
                session.run(tf1.global_variables_initializer())
                builder.add_meta_graph_and_variables(session, tags, signatures, saver=tf1.train.Saver())
                record({"x": feed}, {"y": session.run(y, {x: feed})})
            else:
                builder.add_meta_graph(tags, signatures, saver=tf1.train.Saver())
    builder.save(as_text=True)


def main() -> None:
    for_tests = (
        checkpoint,
        partitioned,
        sharded,
        vocabulary,
        mutable_table,
        counter,
        control_flow,
        two_meta_graphs,
    )
    folders = {make: ROOT / "tests/data/models" / make.__name__ for make in for_tests}
    for make, folder in ({ranking: ROOT / "examples/ranking"} | folders).items():
        if sys.argv[1:] and make.__name__ not in sys.argv[1:]:
            continue
        folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(folder / "model", ignore_errors=True)
        # Relative paths keep the maker's directories out of the models.
        with contextlib.chdir(folder):
            make()
        (folder / "model/fingerprint.pb").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
