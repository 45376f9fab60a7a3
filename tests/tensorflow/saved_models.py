"""Saves small models, and asks TensorFlow what they answer."""

from contextlib import contextmanager

import numpy as np
import tensorflow as tf
import tf_check

v1 = tf.compat.v1
RANDOM = np.random.default_rng(3)
X = tf.TensorSpec([None, 3], tf.float32, name="x")


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def save_function(folder, serve, **tracked):
    module = tf.Module()
    for name, value in tracked.items():
        setattr(module, name, value)
    tf.saved_model.save(module, folder, signatures=tf.function(serve, input_signature=[X]))


def save_reference(folder, serve, x, shape=None):
    """Lays a function of one input out as a reference model: with its feeds and TensorFlow's results."""
    function = tf.function(serve).get_concrete_function(tf.TensorSpec(shape or x.shape, x.dtype, "x"))
    tf.saved_model.save(tf.Module(), str(folder / "model"), signatures=function)
    np.savez(folder / "feeds.npz", x=x)
    np.savez(folder / "expected.npz", **{key: value.numpy() for key, value in function(x).items()})
    return folder


def save_graph(folder, build, control_flow_v2=False):
    """`build` maps the Placeholder x to the output, in a TensorFlow 1 graph."""
    if not control_flow_v2:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 3], name="pixels")
            y = build(x)
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, folder, {"x": x}, {"y": y}, v1.tables_initializer())
    finally:
        v1.enable_control_flow_v2()


def answers(run):
    return [run({"x": np.array([[sign, 1, 0], [0.5, -1, 2]], np.float32)})["y"] for sign in (1, -1, 1)]


def saved_model_answers(folder):
    loaded = tf.saved_model.load(str(folder))
    return answers(lambda feeds: loaded.signatures["serving_default"](x=tf.constant(feeds["x"])))


def session_answers(folder):
    config = v1.ConfigProto(operation_timeout_in_ms=60_000)
    # Grappler runs a call on a dead branch if the call ignores its arguments.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        signature = v1.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
        return answers(
            lambda feeds: session.run(
                {"y": signature.outputs["y"].name}, {signature.inputs["x"].name: feeds["x"]}
            )
        )


@contextmanager
def graph_written_to(path):
    """What is built inside becomes a GraphDef."""
    with tf.Graph().as_default() as graph:
        yield graph
    path.write_bytes(graph.as_graph_def().SerializeToString())


def output_of(path, feeds, output="y", init=()):
    return tf_check.run_graph(tf_check.read_graph(path), feeds, [output], list(init))[output]


def ops_in(path):
    graph = tf_check.read_graph(path)
    return [
        node.op
        for nodes in (graph.node, *(each.node_def for each in graph.library.function))
        for node in nodes
    ]


def rewrite_graph(graft, folder, *flags, output="y"):
    """From model.pb to out.pb, under `inference`. The input x stays even if nothing reads it."""
    paths = [folder / "model.pb", "-o", folder / "out.pb"]
    graft("rewrite", *paths, "--inputs", "x", "--outputs", output, "--rules", "inference", *flags)
