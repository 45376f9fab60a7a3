"""Whatever a checkpoint restores is in the result, or the model is refused."""

import numpy as np
import pytest
import tensorflow as tf
from saved_models import (
    normal,
    output_of,
    save_function,
    save_graph,
    saved_model_answers,
    session_answers,
    v1,
)

ops = tf.raw_ops


class InsertedRows(tf.saved_model.experimental.TrackableResource):
    def _create_resource(self):
        return ops.MutableHashTableV2(key_dtype=tf.int64, value_dtype=tf.float32, shared_name="rows")

    def insert(self, keys, values):
        return ops.LookupTableInsertV2(table_handle=self.resource_handle, keys=keys, values=values)

    def fill(self):
        self.insert(tf.constant([1, -1], tf.int64), [10.0, 20.0])

    def read(self, x):
        return ops.LookupTableFindV2(
            table_handle=self.resource_handle, keys=tf.cast(x, tf.int64), default_value=-1.0
        )

    def _serialize_to_tensors(self):
        keys, values = ops.LookupTableExportV2(
            table_handle=self.resource_handle, Tkeys=tf.int64, Tvalues=tf.float32
        )
        return {"keys": keys, "halves": values / 2}

    def _restore_from_tensors(self, saved):
        return self.insert(saved["keys"], saved["halves"] * 2)


class QueuedValue(tf.saved_model.experimental.TrackableResource):
    """A resource of which the interpreter knows nothing."""

    def _create_resource(self):
        return ops.FIFOQueueV2(component_types=[tf.float32], shapes=[[]], shared_name="queue")

    def fill(self):
        pass

    def read(self, x):
        return x * ops.QueueDequeueV2(handle=self.resource_handle, component_types=[tf.float32])[0]

    def _serialize_to_tensors(self):
        return {"values": tf.constant([2.0, 3.0, 5.0])}

    def _restore_from_tensors(self, saved):
        return ops.QueueEnqueueManyV2(handle=self.resource_handle, components=[saved["values"]])


@pytest.mark.parametrize("kind", [InsertedRows, QueuedValue])
def test_a_resource_that_is_restored_by_its_own_ops_is_carried(graft, tmp_path, kind):
    state = kind()
    state.fill()
    save_function(str(tmp_path / "model"), lambda x: {"y": state.read(x)}, state=state)
    want = session_answers(tmp_path / "model")
    for command in (["rewrite"], ["rewrite", "--no-freeze"], ["convert"]):
        graft(*command, tmp_path / "model", "-o", tmp_path / "out")
        np.testing.assert_array_equal(session_answers(tmp_path / "out"), want)
    assert "restore_state" in graft("rewrite", tmp_path / "model", "-o", tmp_path / "out.pb").stdout
    feeds = {"x": [[1, 1, 0], [0.5, -1, 2]]}
    np.testing.assert_array_equal(output_of(tmp_path / "out.pb", feeds, init=["restore_state"]), want[0])
    graft("run", tmp_path / "model", "--feed", "x=[[1,1,0]]", expect=2)


@pytest.mark.parametrize("in_branch", [False, True])
def test_state_that_a_function_finds_by_its_shared_name_is_carried(graft, tmp_path, in_branch):
    with tf.Graph().as_default(), v1.Session() as session:
        scale = v1.get_variable("scale", initializer=3.0, use_resource=True)
        table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1.0, name="rows")
        session.run([scale.initializer, table.insert(tf.constant([1], tf.int64), [10.0])])
        shared_name = table.resource_handle.op.get_attr("shared_name") or table.resource_handle.op.name

        @tf.function
        def look_up():
            rows = ops.MutableHashTableV2(key_dtype=tf.int64, value_dtype=tf.float32, shared_name=shared_name)
            found = ops.LookupTableFindV2(
                table_handle=rows, keys=tf.constant(1, tf.int64), default_value=-1.0
            )
            handle = ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="scale")
            return found * ops.ReadVariableOp(resource=handle, dtype=tf.float32)

        x = v1.placeholder(tf.float32, [None, 3], "x")
        y = tf.cond(x[0, 1] > 0, look_up, lambda: 0.0) if in_branch else look_up()
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {"x": x}, {"y": y})
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    assert session_answers(tmp_path / "out") == session_answers(tmp_path / "model") == [30, 30, 30]


def test_an_iterator_is_refused_only_where_it_is_needed(graft, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        iterator = v1.data.make_initializable_iterator(tf.data.Dataset.range(9))
        v1.add_to_collection("saveable_objects", tf.data.experimental.make_saveable_from_iterator(iterator))
        scale = v1.get_variable("scale", initializer=2.0)
        tf.multiply(tf.cast(iterator.get_next(), tf.float32), scale, "next")
        tf.multiply(v1.placeholder(tf.float32, [], "x"), scale, "y")
        session.run([iterator.initializer, scale.initializer])
        v1.train.Saver().save(session, str(tmp_path / "model"))
    said = graft("rewrite", tmp_path / "model.meta", "--outputs", "next", "-o", tmp_path / "out.pb", expect=2)
    assert "saved contents of 'IteratorV2'" in said.stderr
    graft("rewrite", tmp_path / "model.meta", "--outputs", "y", "-o", tmp_path / "out.pb")
    assert output_of(tmp_path / "out.pb", {"x": 3}) == 6


def save_with_savers(folder, *others):
    """Each of `others` makes a saver before the one that writes the checkpoint."""
    with tf.Graph().as_default(), v1.Session() as session:
        teacher = v1.get_variable("teacher", initializer=2.0)
        student = v1.get_variable("student", initializer=3.0)
        tf.multiply(v1.placeholder(tf.float32, [], "x"), student, "y")
        for other in others:
            v1.train.Saver(other(teacher, student))
        saver = v1.train.Saver()
        session.run(v1.global_variables_initializer())
        saver.save(session, str(folder / "model"), write_meta_graph=False)
        tf.io.write_graph(session.graph_def, str(folder), "graph.pbtxt")
    return [
        "rewrite",
        folder / "graph.pbtxt",
        "--checkpoint",
        folder / "model",
        "--outputs",
        "y",
        "-o",
        folder / "out.pb",
    ]


@pytest.mark.parametrize(
    "other",
    [
        lambda a, b: {"teacher": b},
        lambda a, b: {"pretrained/teacher": a, "pretrained/student": b},
        lambda a, b: [a],
    ],
)
def test_of_several_savers_the_one_that_fits_the_checkpoint_is_followed(graft, tmp_path, other):
    assert "save_1/restore_all" in graft(*save_with_savers(tmp_path, other)).stdout
    assert output_of(tmp_path / "out.pb", {"x": 1}) == 3


@pytest.mark.parametrize("source", ["graph.pbtxt", "graph.meta"])
def test_a_warm_start_is_not_followed_where_no_saver_fits_in_full(graft, tmp_path, source):
    with tf.Graph().as_default(), v1.Session() as session:
        teacher, student = (
            v1.get_variable("teacher", initializer=2.0),
            v1.get_variable("student", initializer=3.0),
        )
        tf.multiply(v1.placeholder(tf.float32, [], "x"), student, "y")
        v1.train.Saver({"teacher": student}, name="pretrained")
        tf.io.write_graph(session.graph_def, str(tmp_path), "graph.pbtxt")
        v1.get_variable("slot", initializer=0.0)
        v1.train.Saver().export_meta_graph(str(tmp_path / "graph.meta"))
        session.run(v1.global_variables_initializer())
        v1.train.Saver([teacher, student]).save(session, str(tmp_path / "model"), write_meta_graph=False)
    graft(
        "rewrite",
        tmp_path / source,
        "--checkpoint",
        tmp_path / "model",
        "--outputs",
        "y",
        "-o",
        tmp_path / "out.pb",
    )
    assert output_of(tmp_path / "out.pb", {"x": 1}) == 3


def test_savers_that_fit_alike_but_disagree_are_refused(graft, tmp_path):
    said = graft(*save_with_savers(tmp_path, lambda a, b: {"teacher": b, "student": a}), expect=2)
    assert "two savers" in said.stderr


@pytest.mark.parametrize("dense", [False, True])
def test_a_frozen_tensorflow_1_model_with_a_mutable_table_loads(graft, tmp_path, dense):
    def build(x):
        tables = tf.lookup.experimental
        table = (
            tables.DenseHashTable(tf.int64, tf.float32, -1.0, -7, -8)
            if dense
            else tables.MutableHashTable(tf.int64, tf.float32, -1.0)
        )
        table.insert(tf.constant([1, 2], tf.int64), [10.0, 20.0]).run()
        return table.lookup(tf.cast(tf.reshape(x, [-1]), tf.int64))

    save_graph(str(tmp_path / "model"), build)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out")
    for answers in (saved_model_answers, session_answers):
        np.testing.assert_array_equal(answers(tmp_path / "out")[0], [10, 10, -1, -1, -1, 20])


def test_what_has_no_effect_or_will_not_work_gets_a_note(graft, tmp_path):
    with tf.Graph().as_default() as graph:
        table = ops.HashTableV2(key_dtype=tf.int64, value_dtype=tf.float32, name="words")
        found = ops.LookupTableFindV2(
            table_handle=table, keys=v1.placeholder(tf.int64, [1], "x"), default_value=0.0
        )
        with tf.device("/job:ps/task:1"):
            weight = tf.constant(normal(1), name="w")
        with tf.device("/GPU:1"):
            tf.multiply(found, weight, "y")
        v1.placeholder(tf.float32, [], "spare")
    tf.io.write_graph(graph, str(tmp_path), "graph.pbtxt")
    ops.SaveV2(prefix=str(tmp_path / "new"), tensor_names=["w"], shape_and_slices=[""], tensors=[[5.0]])
    command = ["rewrite", tmp_path / "graph.pbtxt", "--outputs", "y", "-o", tmp_path / "out.pb"]
    said = " ".join(
        graft(
            *command, "--checkpoint", tmp_path / "new", "--tags", "serve", "--inputs", "spare"
        ).stdout.split()
    )
    for part in (
        "new has no effect",
        "--tags has no effect",
        "the input 'spare'",
        "table words",
        "/job:ps",
        "GPU:1",
    ):
        assert part in said
    assert "device" not in graft(*command, "--rules", "strip-devices").stdout.replace(
        "strip-devices", ""
    ).replace("clear-device", "")
