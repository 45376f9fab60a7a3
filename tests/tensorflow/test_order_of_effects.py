"""Reads and writes keep the order that they have once TensorFlow has lowered If and While."""

import numpy as np
import pytest
import tensorflow as tf
from saved_models import (
    answers,
    graph_written_to,
    output_of,
    rewrite_graph,
    save_function,
    save_graph,
    saved_model_answers,
    session_answers,
    v1,
)
from tensorflow.core.protobuf import saved_model_pb2

CONTAINERS = {
    "loop": lambda x, value, act: tf.while_loop(lambda i, _: i < 1, lambda i, y: (i + 1, act(y)), [0, value])[
        1
    ],
    "branch": lambda x, value, act: tf.cond(x[0, 1] > 0, lambda: act(value), lambda: value),
    "case": lambda x, value, act: tf.switch_case(
        tf.cast(x[0, 1], tf.int32), [lambda: value, lambda: act(value)]
    ),
    "call": lambda x, value, act: tf.function(act)(value),
}


def late_zero(x):
    for _ in range(60):
        x = tf.sin(x)
    return tf.cast(x[0, 0] > 2, tf.int32)


def save_read_then_write(folder, container):
    slots = tf.Variable([0.0, 0.0])

    def bump(value):
        slots.assign_add([1.0, 1.0])
        return value

    save_function(
        folder, lambda x: {"y": CONTAINERS[container](x, tf.gather(slots, late_zero(x)), bump)}, slots=slots
    )


def save_write_then_read(folder, container):
    slots = tf.Variable([-1.0, 0.0])

    def serve(x):
        def bump(value):
            slots.scatter_add(tf.IndexedSlices(1.0, late_zero(x)))
            return value

        index = CONTAINERS[container](x, tf.cast(x[0, 2], tf.int32), bump)
        return {"y": tf.gather(slots, index)}

    save_function(folder, serve, slots=slots)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("save", [save_read_then_write, save_write_then_read])
def test_a_read_and_a_write_do_not_overtake_each_other(graft, tmp_path, save, container):
    save(str(tmp_path / "model"), container)
    graft(
        "rewrite", tmp_path / "model", "-o", tmp_path / "out", "--rules", "inference", "--verify", "require"
    )
    for load in (saved_model_answers, session_answers):
        np.testing.assert_array_equal(load(tmp_path / "out"), [0, 1, 2])


@pytest.mark.parametrize("container", ["loop", "branch", "case"])
@pytest.mark.parametrize("save", [save_read_then_write, save_write_then_read])
def test_the_verdict_sees_an_order_that_was_lost(graft, tmp_path, save, container):
    save(str(tmp_path / "model"), container)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    path = tmp_path / "out" / "saved_model.pb"
    broken = saved_model_pb2.SavedModel.FromString(path.read_bytes())
    for node in broken.meta_graphs[0].graph_def.node:
        if node.op in ("While", "If", "Case", "ResourceGather"):
            node.input[:] = [name for name in node.input if not name.startswith("^")]
    path.write_bytes(broken.SerializeToString())
    said = graft("verify", tmp_path / "model", tmp_path / "out", expect=None)
    # A tf.function makes a branch's or a loop's results wait for its writes, so there a data edge is enough.
    assert ("order of reads and writes" if save is save_read_then_write else "equivalent") in said.stdout


def test_a_race_of_the_original_is_no_difference(graft, tmp_path):
    def build(x):
        count = v1.get_variable("count", initializer=0.0, use_resource=True)
        return count.read_value() + x + count.assign_add(1.0)

    save_graph(str(tmp_path / "model"), build)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--verify", "require")


def test_a_branch_keeps_waiting_for_a_read_outside_it(graft, tmp_path):
    def build(x):
        slots = v1.get_variable("slots", initializer=[0.0, 0.0], use_resource=True)
        old = tf.gather(slots, late_zero(x))

        def bump():
            with tf.control_dependencies([tf.identity(old)]):
                return slots.assign_add([1.0, 1.0])[0] * 0

        return old + tf.cond(x[0, 1] > 0, bump, lambda: 0.0)

    save_graph(str(tmp_path / "model"), build, control_flow_v2=True)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--verify", "require")
    np.testing.assert_array_equal(session_answers(tmp_path / "out"), [0, 1, 2])


BUFFERS = {
    "duplicates": lambda x: (tf.exp(x), tf.exp(x)),
    "reshaped duplicates": lambda x: (tf.reshape(tf.exp(x), [3]), tf.reshape(tf.exp(x), [3])),
    "copies": lambda x: (tf.raw_ops.Snapshot(input=x), x * 1.0 + tf.raw_ops.Snapshot(input=x) * 0.0),
    "constants": lambda x: (tf.fill([3], 2.0), tf.fill([3], 2.0)),
    "branches": lambda x: tf.cond(x[0] > 0, lambda: (tf.exp(x), tf.exp(x)), lambda: (-x, -x)),
}


@pytest.mark.parametrize("name", BUFFERS)
def test_ops_that_write_in_place_keep_their_own_buffers(graft, tmp_path, name):
    with graph_written_to(tmp_path / "model.pb"):
        first, second = BUFFERS[name](v1.placeholder(tf.float32, [3], "x"))
        add = tf.raw_ops.InplaceAdd
        tf.subtract(add(x=first, i=[0], v=[100.0]), add(x=second, i=[1], v=[7.0]), "y")
    rewrite_graph(graft, tmp_path)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {"x": [1, 2, 3]}), [100, -7, 0], rtol=1e-5)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_variable_whose_buffer_is_written_in_place_is_not_frozen(graft, tmp_path, use_resource):
    def build(x):
        total = v1.get_variable("total", initializer=np.zeros(6, np.float32), use_resource=use_resource)
        return tf.raw_ops.InplaceAdd(x=tf.reshape(total, [2, 3]), i=[0, 1], v=x) * 2

    save_graph(str(tmp_path / "model"), build)
    assert (
        "(InplaceAdd) may write it"
        in graft("rewrite", tmp_path / "model", "-o", tmp_path / "out.pb", expect=2).stderr
    )
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    np.testing.assert_array_equal(session_answers(tmp_path / "out"), session_answers(tmp_path / "model"))


def test_a_variable_beside_a_buffer_that_is_written_in_place_is_frozen(graft, tmp_path):
    def build(x):
        w = v1.get_variable("w", initializer=np.eye(3, dtype=np.float32), use_resource=True)

        def fill():
            return tf.raw_ops.InplaceUpdate(x=tf.raw_ops.DeepCopy(x=x), i=[0], v=x[1:] @ w)

        return tf.cond(x[0, 0] > 0, fill, lambda: x @ w)

    save_graph(str(tmp_path / "model"), build, control_flow_v2=True)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out.pb")
    got = answers(lambda feeds: {"y": output_of(tmp_path / "out.pb", feeds)})
    np.testing.assert_array_equal(got, session_answers(tmp_path / "model"))


COPIES = {
    "casts": lambda v: tf.raw_ops.Cast(x=tf.raw_ops.Cast(x=v, DstT=tf.float64), DstT=tf.float32),
    "transposes": lambda v: tf.transpose(tf.transpose(v)),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_of_a_reference_variable_does_not_become_an_alias(graft, tmp_path, name):
    def build(x):
        total = v1.get_variable("total", initializer=np.ones((2, 3), np.float32), use_resource=False)
        copy = COPIES[name](total)
        with tf.control_dependencies([copy]):
            update = v1.assign_add(total, x)
        with tf.control_dependencies([update]):
            return tf.square(copy)

    save_graph(str(tmp_path / "model"), build)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--rules", "inference")
    np.testing.assert_array_equal(session_answers(tmp_path / "out"), session_answers(tmp_path / "model"))


def test_an_iteration_keeps_waiting_for_the_write_of_the_one_before(graft, tmp_path):
    def build(x):
        count = v1.get_variable("count", initializer=0.0, use_resource=True)

        def is_short(steps):
            with tf.control_dependencies([tf.identity(steps)]):
                return count.read_value() < 3

        def step(steps):
            with tf.control_dependencies(
                [count.assign_add(tf.cast(late_zero(x), tf.float32) + 1, read_value=False)]
            ):
                return [tf.identity(steps + 1)]

        return tf.while_loop(is_short, step, [tf.constant(0)])[0]

    save_graph(str(tmp_path / "model"), build, control_flow_v2=True)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    assert session_answers(tmp_path / "out") == session_answers(tmp_path / "model") == [3, 0, 0]
