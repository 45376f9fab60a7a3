"""Models built to be hard to freeze. Each result must answer a series of calls as its original does."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_check
import tf_keras
from saved_models import X, answers, normal, save_function, save_graph, saved_model_answers, session_answers

v1 = tf.compat.v1
READ_ONLY, WRITING = {}, {}


def listed_in(models):
    return lambda build: models.setdefault(build.__name__, build)


@listed_in(READ_ONLY)
def keras3_recurrent(folder):
    x = keras.Input((3,), name="x")
    steps = keras.layers.RepeatVector(4)(keras.layers.Dropout(0.5)(keras.layers.BatchNormalization()(x)))
    keras.Model({"x": x}, {"y": keras.layers.GRU(2, dropout=0.2)(steps)}).export(folder, verbose=False)


@listed_in(READ_ONLY)
def one_function_for_several_variables(folder):
    a, b, c = tf.Variable(normal(3, 3)), tf.Variable(normal(3, 3)), tf.Variable(normal(5, 2, 3))

    @tf.function(experimental_attributes={"_noinline": True})
    def apart(x):
        return x @ a

    @tf.function(jit_compile=True)
    def compiled(x):
        return tf.tanh(x @ b)

    def serve(x):
        index = tf.cast(x[0, 0] > 0, tf.int32)
        picked = tf.switch_case(index, [lambda: apart(x), lambda: x @ b + tf.gather_nd(c, [[1, 1]])])
        rows = tf.gather(c, tf.fill([5, 1], index), batch_dims=1)
        return {"y": apart(picked) + compiled(x) + tf.reduce_sum(rows) * tf.cast(tf.shape(c)[0], tf.float32)}

    save_function(folder, serve, a=a, b=b, c=c)


@listed_in(READ_ONLY)
def nested_loops(folder):
    w, table = tf.Variable(normal(3, 3)), tf.Variable(normal(4, 3))
    limit = tf.Variable(3)

    def serve(x):
        def outer(i, y):
            rows = tf.map_fn(lambda row: tf.linalg.matvec(w, row) + tf.gather(table, i), y)
            return i + 1, tf.tanh(rows)

        return {"y": tf.while_loop(lambda i, _: i < limit, outer, (0, x))[1]}

    save_function(folder, serve, w=w, table=table, limit=limit)


@listed_in(READ_ONLY)
def mutable_table(folder):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1.0)
    table.insert(tf.constant([0, 1], tf.int64), [0.5, 1.5])
    dense = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, 0.0, -7, -8, initial_num_buckets=8)
    dense.insert([2], [4.0])

    def serve(x):
        keys = tf.cast(tf.reshape(x, [-1]), tf.int64)
        return {"y": table.lookup(keys) + dense.lookup(keys)}

    save_function(folder, serve, table=table, dense=dense)


def graph_with_control_flow(x, use_resource):
    w = v1.get_variable("w", initializer=normal(3, 3), use_resource=use_resource)
    parts = v1.get_variable(
        "parts", [7, 3], partitioner=v1.fixed_size_partitioner(3), use_resource=use_resource
    )

    def step(i, y):
        y = tf.cond(tf.reduce_sum(y) > 0, lambda: y @ w, lambda: y + v1.nn.embedding_lookup(parts, [i]))
        return i + 1, tf.reshape(tf.tanh(y), [-1, 3])

    return tf.while_loop(lambda i, _: i < 4, step, (0, x))[1]


@listed_in(READ_ONLY)
def frames_with_reference_variables(folder):
    save_graph(folder, lambda x: graph_with_control_flow(x, use_resource=False))


@listed_in(READ_ONLY)
def frames_with_resource_variables(folder):
    save_graph(folder, lambda x: graph_with_control_flow(x, use_resource=True))


@listed_in(READ_ONLY)
def calls_inside_frames(folder):
    def build(x):
        w = v1.get_variable("w", initializer=normal(3, 3), use_resource=True)
        layer = tf.function(lambda y: tf.tanh(y @ w + 0.5))
        constant = tf.function(lambda y: tf.constant(2.0))
        looped = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, layer(y)), (0, x))[1]
        return looped * tf.cond(x[0, 0] > 0, lambda: constant(x), lambda: tf.constant(-1.0))

    save_graph(folder, build)


@listed_in(WRITING)
def stateful_rnn(folder):
    x = tf_keras.Input((3,), batch_size=2, name="x")
    y = tf_keras.layers.SimpleRNN(2, stateful=True)(tf_keras.layers.RepeatVector(2)(x))
    net = tf_keras.Model(x, y)
    save_function(folder, lambda x: {"y": net(x)}, weights=net.weights, state=net.layers[-1].states[0])


@listed_in(WRITING)
def write_that_no_result_waits_for(folder):
    total, scale = tf.Variable(0.0), tf.Variable(2.0)

    @tf.function
    def add(x):
        if x[0, 0] > 0:
            total.assign_add(scale)

    def serve(x):
        y = x * scale + total
        add(x)
        add(-x)
        return {"y": y}

    save_function(folder, serve, total=total, scale=scale)


@pytest.mark.parametrize("name", READ_ONLY)
def test_a_model_that_only_reads_its_state_freezes(graft, tmp_path, name):
    model = tmp_path / "model"
    READ_ONLY[name](str(model))
    want = session_answers(model)
    graft("rewrite", model, "-o", tmp_path / "out.pb")
    graph = tf_check.read_graph(tmp_path / "out.pb")
    assert not {node.op for node in graph.node} & {"VarHandleOp", "VariableV2"}
    init = ["restore_tables"] if name == "mutable_table" else []
    got = answers(lambda feeds: tf_check.run_graph(graph, feeds, ["y"], init))
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)
    for flags in ([], ["--no-freeze"]):
        graft("rewrite", model, "-o", tmp_path / "out", *flags)
        np.testing.assert_allclose(saved_model_answers(tmp_path / "out"), want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", WRITING)
def test_a_model_that_writes_its_state_keeps_it(graft, tmp_path, name):
    model = tmp_path / "model"
    WRITING[name](str(model))
    want = saved_model_answers(model)
    assert not np.allclose(want[0], want[2])
    assert "writes it" in graft("rewrite", model, "-o", tmp_path / "out.pb", expect=2).stderr
    graft("rewrite", model, "-o", tmp_path / "out")
    assert len(tf.saved_model.load(str(tmp_path / "out")).variables) == 1
    for load in (saved_model_answers, session_answers):
        np.testing.assert_allclose(load(tmp_path / "out"), want, rtol=1e-4, atol=1e-5)


def test_signatures_share_their_variables_and_keep_composite_tensors(graft, tmp_path):
    module = tf.Module()
    module.bias = tf.Variable(1.0)

    @tf.function(input_signature=[X])
    def dense(x):
        return {"x": x, "twice": x + module.bias, "again": x + module.bias, "sparse": tf.sparse.from_dense(x)}

    @tf.function(input_signature=[X])
    def learn(x):
        return {"bias": module.bias.assign_add(tf.reduce_sum(x))}

    tf.saved_model.save(module, str(tmp_path / "model"), {"serving_default": dense, "learn": learn})
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    loaded = tf.saved_model.load(str(tmp_path / "out"))
    x = tf.constant([[0.0, 1.0, 2.0]])
    assert loaded.signatures["learn"](x=x)["bias"] == 4
    got = loaded.signatures["serving_default"](x=x)
    assert got["x"].numpy().tolist() == tf.sparse.to_dense(got["sparse"]).numpy().tolist() == [[0, 1, 2]]
    assert got["twice"].numpy().tolist() == got["again"].numpy().tolist() == [[4, 5, 6]]
