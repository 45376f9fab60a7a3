"""Whatever TensorFlow loads, graft loads."""

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from google.protobuf import text_format
from saved_models import (
    answers,
    normal,
    ops_in,
    output_of,
    save_function,
    save_graph,
    saved_model_answers,
    session_answers,
    v1,
)
from tensorflow.core.protobuf import saved_model_pb2

FEEDS = {"x": normal(2, 3)}
V1_TYPES = (
    "bool float16 float32 float64 complex64 complex128 int8 int16 int32 int64 uint8 uint16 "
    "qint8 quint8 qint32 string"
)


def partitioned_product(axis=0):
    x = v1.placeholder(tf.float32, [None, 3], "x")
    partitioner = v1.fixed_size_partitioner(2, axis)
    w = v1.get_variable("net/w", [3, 5], partitioner=partitioner, use_resource=axis == 1)
    return tf.add(x @ tf.convert_to_tensor(w), v1.get_variable("net/b", [], use_resource=False), name="y")


def write_saved_model(folder, *meta_graphs):
    folder.mkdir(exist_ok=True)
    saved = saved_model_pb2.SavedModel(saved_model_schema_version=1, meta_graphs=meta_graphs)
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())


def signed_meta_graph(y, tags):
    meta_graph = v1.train.export_meta_graph()
    meta_graph.meta_info_def.tags.extend(tags)
    signature = v1.saved_model.predict_signature_def({"x": y.graph.get_tensor_by_name("x:0")}, {"y": y})
    meta_graph.signature_def["serving_default"].CopyFrom(signature)
    return meta_graph


@pytest.mark.parametrize("sharded", [False, True])
def test_a_v1_checkpoint_is_found_and_read(graft, tmp_path, sharded):
    with tf.Graph().as_default() as graph, v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as run:
        with graph.device(lambda op: "/cpu:1" if op.name.startswith("net/w/part_1") else "/cpu:0"):
            y = partitioned_product()
        # Several blocks, which Snappy shrinks.
        for name in "amz":
            v1.Variable(tf.ones([100_000]), name=name)
        run.run(v1.global_variables_initializer())
        (tmp_path / "bare.pb").write_bytes(graph.as_graph_def().SerializeToString())
        saver = v1.train.Saver(write_version=1, sharded=sharded)
        saved = saver.save(run, str(tmp_path / "model"), global_step=7)
        want = run.run(y, {"x:0": FEEDS["x"]})
    assert saved.endswith("-of-00003") == sharded
    flags = ["--outputs", "y", "--rules", "strip-devices", "--verify", "require", "-o", tmp_path / "out.pb"]
    bare = [tmp_path / "bare.pb", "--checkpoint", tmp_path / "model-7"]
    for model in ([tmp_path], [saved], [tmp_path / "model-7.meta"], bare):
        graft("rewrite", *model, *flags)
        np.testing.assert_allclose(output_of(tmp_path / "out.pb", FEEDS), want, rtol=1e-6)
    file = sorted(path for path in tmp_path.glob("model-7*") if path.suffix != ".meta")[0]
    file.write_bytes(file.read_bytes()[:-100])
    assert f"{file}: the file is truncated" in graft("rewrite", tmp_path, *flags, expect=2).stderr


def test_every_type_of_a_v1_checkpoint_is_read_by_the_oldest_restore_ops(graft, tmp_path):
    path = str(tmp_path / "old")
    names = V1_TYPES.split()
    with tf.Graph().as_default() as graph, v1.Session() as session:
        values = []
        for name in names:
            dtype = tf.as_dtype(name)
            if dtype == tf.string:
                values.append(tf.constant([b"", b"a\0b", b"\xff", b"word"]))
            elif dtype == tf.bool:
                values.append(tf.constant([True, False, False, True]))
            else:
                bits = np.random.default_rng(0).integers(1, 0xF0, 4 * dtype.size, np.uint8)
                plain = name.removeprefix("q")
                values.append(tf.constant(bits.view(plain), dtype))
        session.run(tf.raw_ops.Save(filename=path, tensor_names=names, data=values))
        assignments = []
        for index, name in enumerate(names):
            source = {"file_pattern": path, "tensor_name": name, "dt": tf.as_dtype(name)}
            if index % 2:
                value = tf.raw_ops.RestoreSlice(shape_and_slice="4 1,3", **source)
            else:
                value = tf.raw_ops.Restore(**source)
            variable = tf.raw_ops.VariableV2(shape=[4 - index % 2], dtype=value.dtype, name=f"v{index}")
            assignments.append(tf.raw_ops.Assign(ref=variable, value=value).op)
            tf.identity(variable, name=name)
        session.run(tf.group(assignments, name="save/restore_all"))
        want = session.run({name: f"{name}:0" for name in names})
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    out = tmp_path / "out.pb"
    graft("rewrite", tmp_path / "model.pb", "--checkpoint", path, "--outputs", ",".join(names), "-o", out)
    got = tf_check.run_graph(tf_check.read_graph(out), {}, names, [])
    for name in names:
        np.testing.assert_array_equal(got[name], want[name], err_msg=name, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_partitioned_variables_need_no_saver(graft, tmp_path, axis):
    with tf.Graph().as_default(), v1.Session() as session:
        meta_graph = signed_meta_graph(partitioned_product(axis), ["serve"])
        write_saved_model(tmp_path / "model", meta_graph)
        session.run(v1.global_variables_initializer())
        prefix = v1.train.Saver().save(
            session, str(tmp_path / "model/variables/variables"), write_meta_graph=False
        )
    want = session_answers(tmp_path / "model")
    for flags in ([], ["--no-freeze"]):
        graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--verify", "require", *flags)
        np.testing.assert_allclose(session_answers(tmp_path / "out"), want, rtol=1e-6)
    (tmp_path / "bare.pb").write_bytes(meta_graph.graph_def.SerializeToString())
    graft(
        "rewrite", tmp_path / "bare.pb", "--checkpoint", prefix, "--outputs", "y", "-o", tmp_path / "out.pb"
    )
    np.testing.assert_allclose(
        answers(lambda feeds: {"y": output_of(tmp_path / "out.pb", feeds)}), want, rtol=1e-6
    )


def test_local_variables_are_set_where_there_is_no_init_op(graft, tmp_path):
    with tf.Graph().as_default():
        local = v1.Variable(normal(3), collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=True)
        y = v1.placeholder(tf.float32, [None, 3], "x") * local
        write_saved_model(tmp_path / "model", signed_meta_graph(y, ["serve"]))
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--verify", "require")
    np.testing.assert_array_equal(session_answers(tmp_path / "out"), saved_model_answers(tmp_path / "model"))


def test_a_text_saved_model_keeps_its_composite_tensors(graft, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [3], "x")
        y = tf.RaggedTensor.from_row_splits(-x, [0, 1, 3], validate=False)
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save(as_text=True)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    serve = tf.saved_model.load(str(tmp_path / "out")).signatures["serving_default"]
    assert serve(x=tf.constant([1.0, 2.0, 3.0]))["y"].to_list() == [[-1], [-2, -3]]


def test_any_tag_set_can_be_chosen(graft, tmp_path):
    tag_sets = {"": [], "serve": ["serve"], "gpu, serve": ["serve", "gpu"], "a,b": ["a,b"]}
    meta_graphs = []
    for factor, tags in enumerate(tag_sets.values(), 2):
        with tf.Graph().as_default():
            meta_graphs.append(signed_meta_graph(v1.placeholder(tf.float32, [None, 3], "x") * factor, tags))
    write_saved_model(tmp_path / "model", *meta_graphs)
    for typed, tags in tag_sets.items():
        serve = tf.saved_model.load(str(tmp_path / "model"), tags).signatures["serving_default"]
        graft("rewrite", tmp_path / "model", "--tags", typed, "-o", tmp_path / "out.pb")
        np.testing.assert_array_equal(
            output_of(tmp_path / "out.pb", FEEDS), serve(tf.constant(FEEDS["x"]))["y"]
        )


def test_a_batched_function_is_frozen_and_stays_batched(graft, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2, 3], "x")
        w = v1.get_variable("w", initializer=normal(3, 4), use_resource=True)

        # The request's two rows are padded to eight, so the function may not take their number for two.
        @tf.nondifferentiable_batch_function(1, 8, 10, allowed_batch_sizes=[8])
        def layer(rows):
            return tf.reshape(tf.tanh(rows @ w), [tf.raw_ops.Shape(input=rows)[0], 2, 2])

        y = layer(x)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {"x": x}, {"y": y})
    want = session_answers(tmp_path / "model")
    out = tmp_path / "out.pb"
    graft(
        "rewrite",
        tmp_path / "model",
        "--rules",
        "inference",
        "--inline-all",
        "--verify",
        "require",
        "-o",
        out,
    )
    assert "BatchFunction" in ops_in(out)
    assert "VarHandleOp" not in ops_in(out)
    np.testing.assert_allclose(answers(lambda feeds: {"y": output_of(out, feeds)}), want, rtol=1e-5)


def test_a_batched_function_that_writes_keeps_its_variable(graft, tmp_path):
    def build(x):
        count = v1.get_variable("count", initializer=0.0, use_resource=True)
        return tf.nondifferentiable_batch_function(1, 8, 10)(lambda rows: rows + count.assign_add(1.0))(x)

    save_graph(str(tmp_path / "model"), build, control_flow_v2=True)
    assert "writes it" in graft("rewrite", tmp_path / "model", "-o", tmp_path / "out.pb", expect=2).stderr
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    np.testing.assert_array_equal(session_answers(tmp_path / "out"), session_answers(tmp_path / "model"))


@pytest.mark.parametrize("is_opened", [False, True])
def test_an_asset_may_be_absent_unless_it_is_opened(graft, tmp_path, is_opened):
    (tmp_path / "scale.txt").write_text("2")
    asset = tf.saved_model.Asset(str(tmp_path / "scale.txt"))

    def serve(x):
        return {"y": x * (tf.strings.to_number(tf.io.read_file(asset)) if is_opened else 3)}

    save_function(str(tmp_path / "model"), serve, asset=asset)
    (tmp_path / "model/assets/scale.txt").unlink()
    for command in ("rewrite", "convert"):
        done = graft(command, tmp_path / "model", "-o", tmp_path / "out", expect=2 if is_opened else 0)
        assert "scale.txt" in done.stdout + done.stderr
        if not is_opened:
            np.testing.assert_array_equal(
                saved_model_answers(tmp_path / "out"), saved_model_answers(tmp_path / "model")
            )


def test_a_node_gets_the_attribute_that_its_op_gained(graft, tmp_path):
    kernel, bias, feeds = normal(1, 1, 3, 2), normal(2), {"x": normal(1, 2, 2, 3)}
    with tf.Graph().as_default() as graph:
        v1.placeholder(tf.float32, [1, 2, 2, 3], "x")
        tf.constant(kernel, name="w")
        tf.constant(bias, name="b")
    old = text_format.Merge(
        """node { name: "y" op: "_FusedConv2D" input: ["x", "w", "b"]
             attr { key: "T" value { type: DT_FLOAT } } attr { key: "num_args" value { i: 1 } }
             attr { key: "fused_ops" value { list { s: ["BiasAdd", "Relu"] } } }
             attr { key: "strides" value { list { i: [1, 1, 1, 1] } } }
             attr { key: "padding" value { s: "SAME" } } }""",
        graph.as_graph_def(),
    )
    (tmp_path / "model.pb").write_bytes(old.SerializeToString())
    assert "TArgs" in graft("rewrite", tmp_path / "model.pb", "-o", tmp_path / "out.pb").stdout
    want = tf.nn.relu(tf.nn.conv2d(feeds["x"], kernel, 1, "SAME") + bias)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", feeds), want, atol=1e-5)
    old.node[-1].attr["num_args"].i = 1 << 40
    (tmp_path / "model.pb").write_bytes(old.SerializeToString())
    assert "lacks the attribute 'TArgs'" in graft("inspect", tmp_path / "model.pb", expect=2).stderr
