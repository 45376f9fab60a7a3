"""--bind, --weights and --keep-variables: each result must answer as TensorFlow does with those values."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_check
import tf_keras
from saved_models import X, graph_written_to, normal, output_of, save_function, save_graph

v1 = tf.compat.v1
ROWS = np.array([[1, 2, 0], [0.5, -1, 2]], np.float32)


@pytest.fixture
def rewrite(graft, tmp_path):
    def run(out, *flags, model="model"):
        done = graft("rewrite", tmp_path / model, "-o", tmp_path / out, "--verify", "require", *flags)
        return done.stdout

    return run


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("use_resource", [True, False])
def test_a_table_stays_a_variable_and_a_matrix_is_frozen(rewrite, tmp_path, use_resource):
    table, matrix = normal(10, 3), normal(3, 2)

    def build(x):
        rows = v1.get_variable("table", initializer=table, use_resource=use_resource)
        weights = v1.get_variable("w", initializer=matrix, use_resource=use_resource)
        return tf.gather(rows, tf.argmax(x, 1)) @ weights

    save_graph(str(tmp_path / "model"), build)
    rewrite("out", "--keep-variables", "^table$")
    loaded = tf.saved_model.load(str(tmp_path / "out"))
    assert tf.train.list_variables(str(tmp_path / "out/variables/variables")) == [("table", [10, 3])]
    # Python makes no object of a reference variable.
    assert [variable.name for variable in loaded.variables] == (["table:0"] if use_resource else [])
    assert_close(loaded.signatures["serving_default"](x=tf.constant(ROWS))["y"], table[[1, 2]] @ matrix)


def test_bound_inputs_leave_every_signature(graft, rewrite, tmp_path):
    module = tf.Module()
    module.kernel = tf.Variable(normal(3, 3))

    @tf.function
    def serve(x, training, temperature):
        h = x @ module.kernel
        return {"y": tf.nn.softmax(tf.cond(training, lambda: tf.nn.dropout(h, 0.5), lambda: h) / temperature)}

    warm = tf.TensorSpec([], name="temperature")
    signatures = {
        "serving_default": serve.get_concrete_function(X, tf.TensorSpec([], tf.bool, "training"), warm),
        "scaled": tf.function(lambda x, temperature: {"y": x / temperature}).get_concrete_function(X, warm),
    }
    tf.saved_model.save(module, tmp_path / "model", signatures)
    np.savez(tmp_path / "feeds.npz", x=ROWS, training=False, temperature=2.0)
    flags = ["--rules", "inference", "--bind", "training=false", "--bind", "temperature=2"]
    expected = tf.nn.softmax(ROWS @ module.kernel / 2)

    rewrite("out", *flags, "--feeds", tmp_path / "feeds.npz")
    loaded = tf.saved_model.load(str(tmp_path / "out"))
    assert_close(loaded.signatures["serving_default"](x=tf.constant(ROWS))["y"], expected)
    assert_close(loaded.signatures["scaled"](x=tf.constant(ROWS))["y"], ROWS / 2)
    rewrite("out.pb", *flags)
    assert graft("verify", tmp_path / "model", tmp_path / "out.pb", *flags[2:]).stdout.startswith(
        "equivalent"
    )
    assert len(tf_check.read_graph(tmp_path / "out.pb").node) <= 6
    assert_close(output_of(tmp_path / "out.pb", {"x": ROWS}), expected)


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "keras2"])
def test_new_weights_by_the_names_that_keras_gives(rewrite, tmp_path, library):
    x = library.Input((3,), name="x")
    y = library.layers.Dense(2, name="y")(library.layers.BatchNormalization()(library.layers.Dense(4)(x)))
    net = library.Model({"x": x}, {"y": y})
    if library is keras:
        net.export(tmp_path / "model", verbose=False)
    else:
        tf.saved_model.save(net, str(tmp_path / "model"))
    net.set_weights([np.abs(normal(*weight.shape)) for weight in net.weights])
    arrays = {getattr(w, "path", w.name): w.numpy().astype(np.float64) for w in net.weights}
    np.savez(tmp_path / "new.npz", **arrays)
    summary = rewrite("out.pb", "--weights", tmp_path / "new.npz", "--rules", "inference")
    assert "new values to 8 variables\n" in summary
    assert_close(output_of(tmp_path / "out.pb", {"x": ROWS}), net({"x": ROWS})["y"])


def test_new_weights_in_functions_that_stay(rewrite, tmp_path):
    kernel, table = tf.Variable(normal(3, 3), name="kernel"), tf.Variable(normal(3), name="table")

    def serve(x):
        def step(i, y):
            return i + 1, y @ kernel + tf.constant([1.0, 2.0, 3.0], name="shift") * table

        return {"y": tf.while_loop(lambda i, _: i < 2, step, (0, x))[1]}

    save_function(tmp_path / "model", serve, kernel=kernel, table=table)
    new = {"kernel:0": normal(3, 3), "table": normal(3), "shift": normal(3)}
    np.savez(tmp_path / "new.npz", **new)
    rewrite("out", "--weights", tmp_path / "new.npz", "--keep-variables", "table")
    expected = ROWS
    for _ in range(2):
        expected = expected @ new["kernel:0"] + new["shift"] * new["table"]
    assert_close(tf_check.run_saved_model(tmp_path / "out", {"x": ROWS})["y"], expected)


def test_a_partitioned_variable_takes_one_array(rewrite, tmp_path):
    columns = v1.fixed_size_partitioner(2, axis=1)
    save_graph(
        str(tmp_path / "model"), lambda x: tf.matmul(x, v1.get_variable("w", [3, 5], partitioner=columns))
    )
    new = normal(3, 5)
    np.savez(tmp_path / "new.npz", w=new)
    rewrite("out.pb", "--weights", tmp_path / "new.npz")
    assert_close(output_of(tmp_path / "out.pb", {"x": ROWS}), ROWS @ new)


def test_tensors_in_a_branch_a_loop_and_a_split_are_bound(rewrite, tmp_path):
    v1.disable_control_flow_v2()
    try:
        with graph_written_to(tmp_path / "model.pb"):
            x = v1.placeholder(tf.float32, [2, 3], "x")
            first, second = tf.split(x, 2, name="halves")
            chosen = tf.cond(x[0, 0] > 0, lambda: tf.reduce_sum(x, name="total"), lambda: x[1, 1], name="if")
            step = lambda i, y: (i + 1, y + tf.reduce_max(y, name="peak"))  # noqa: E731
            looped = tf.while_loop(lambda i, _: i < 3, step, (0, first * second), name="loop")[1]
            word = v1.placeholder(tf.string, [], "word")
            tf.add(looped + chosen, tf.cast(tf.strings.length(word), tf.float32), name="y")
    finally:
        v1.enable_control_flow_v2()
    bindings = ["halves:1=[[1, 2, 3]]", "if/total=100", "loop/peak=0.5", "word=a,b=c"]
    rewrite("out.pb", "--outputs", "y", *(f"--bind={each}" for each in bindings), model="model.pb")
    for rows, branch in ((ROWS, 100), (-ROWS, 1)):
        assert_close(output_of(tmp_path / "out.pb", {"x": rows}), rows[:1] * [1, 2, 3] + 1.5 + branch + 5)
