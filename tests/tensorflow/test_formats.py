"""TensorFlow reads what graft writes, and graft reads what TensorFlow and NumPy write."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/data/models"
RANKING = ROOT / "examples/ranking"
SAVED_MODELS = [RANKING, *sorted(path.parent for path in FIXTURES.glob("*/model"))]
v1 = tf.compat.v1


def read_saved_model(folder):
    return saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())


def run_in_cpp_loader(folder, feeds):
    """Loads as TensorFlow Serving does, and runs the default signature in that session."""
    library = ctypes.CDLL(str(next(Path(tf.__file__).parent.glob("libtensorflow_cc.so*"))))
    pointer = ctypes.c_void_p

    def call(name, *arguments, returns=pointer):
        function = getattr(library, name)
        function.restype = returns
        result = function(*arguments)
        return pointer(result) if returns is pointer else result

    class Output(ctypes.Structure):
        _fields_ = [("operation", pointer), ("index", ctypes.c_int)]

    def ports(infos):
        names = [info.name.split(":") for info in infos]
        found = [Output(call("TF_GraphOperationByName", graph, n.encode()), int(i)) for n, i in names]
        return (Output * len(found))(*found)

    def to_tensor(array):
        dims = (ctypes.c_int64 * array.ndim)(*array.shape)
        is_text = array.dtype.kind == "S"
        width = 24 if is_text else array.itemsize  # The size of a TF_TString.
        dtype = (tf.string if is_text else tf.as_dtype(array.dtype)).as_datatype_enum
        tensor = call("TF_AllocateTensor", dtype, dims, array.ndim, ctypes.c_size_t(array.size * width))
        data = call("TF_TensorData", tensor).value
        if not is_text:
            ctypes.memmove(data, array.tobytes(), array.nbytes)
            return tensor
        for i, text in enumerate(array.ravel().tolist()):
            call("TF_StringInit", pointer(data + i * width))
            call("TF_StringCopy", pointer(data + i * width), text, ctypes.c_size_t(len(text)))
        return tensor

    def check_status():
        assert call("TF_GetCode", status, returns=ctypes.c_int) == 0, call(
            "TF_Message", status, returns=ctypes.c_char_p
        )

    status, graph, tags = call("TF_NewStatus"), call("TF_NewGraph"), (ctypes.c_char_p * 1)(b"serve")
    options = call("TF_NewSessionOptions")
    session = call("TF_LoadSessionFromSavedModel", options, None, bytes(folder), tags, 1, graph, None, status)
    check_status()
    signature = read_saved_model(folder).meta_graphs[0].signature_def["serving_default"]
    wanted = {
        key: info for key, info in signature.outputs.items() if info.dtype != tf.string.as_datatype_enum
    }
    inputs = (pointer * len(feeds))(*map(to_tensor, feeds.values()))
    results = (pointer * len(wanted))()
    fed, fetched = ports(signature.inputs[key] for key in feeds), ports(wanted.values())
    call(
        "TF_SessionRun",
        session,
        None,
        fed,
        inputs,
        len(feeds),
        fetched,
        results,
        len(wanted),
        None,
        0,
        None,
        status,
    )
    check_status()

    def to_flat_array(tensor, info):
        size = call("TF_TensorByteSize", tensor, returns=ctypes.c_size_t)
        return np.frombuffer(
            ctypes.string_at(call("TF_TensorData", tensor), size), tf.as_dtype(info.dtype).as_numpy_dtype
        )

    return {
        key: to_flat_array(pointer(t), info) for (key, info), t in zip(wanted.items(), results, strict=True)
    }


def assert_both_loaders_agree(fixture, result):
    assert tf_check.check(fixture, result) == []
    expected = np.load(fixture / "expected.npz")
    got = run_in_cpp_loader(result, dict(np.load(fixture / "feeds.npz")))
    assert got
    for key, values in got.items():
        np.testing.assert_allclose(values, expected[key].ravel(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("fixture", SAVED_MODELS, ids=lambda path: path.name)
def test_a_converted_saved_model_runs_in_both_loaders(graft, fixture, tmp_path):
    graft("convert", fixture / "model", "-o", tmp_path / "out")
    assert_both_loaders_agree(fixture, tmp_path / "out")


@pytest.mark.parametrize("flags", [[], ["--no-freeze"]], ids=["frozen", "with_variables"])
@pytest.mark.parametrize("fixture", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_a_rewritten_saved_model_runs_in_both_loaders(graft, fixture, flags, tmp_path):
    source = [fixture, "--outputs", "y"] if (fixture / "model.meta").exists() else [fixture / "model"]
    graft("rewrite", *source, *flags, "-o", tmp_path / "out")
    assert_both_loaders_agree(fixture, tmp_path / "out")


@pytest.mark.parametrize("name", ["checkpoint", "partitioned"])
def test_a_converted_checkpoint_holds_the_same_tensors(graft, name, tmp_path):
    graft("convert", FIXTURES / name, "-o", tmp_path / "out")
    before = tf.train.load_checkpoint(str(FIXTURES / name / "model"))
    after = tf.train.load_checkpoint(str(tmp_path / "out/variables/variables"))
    assert after.get_variable_to_shape_map() == before.get_variable_to_shape_map()
    for key in before.get_variable_to_shape_map():
        np.testing.assert_array_equal(after.get_tensor(key), before.get_tensor(key))


@pytest.mark.parametrize("name", ["deepfm", "lstm", "branches", "vocabulary"])
def test_text_and_back_loses_nothing(graft, models, name, tmp_path):
    original = read_saved_model(models / name / "model").meta_graphs[0].graph_def
    original.debug_info.files.append("model.py")
    original.debug_info.frames_by_id[2**63].line = 0
    original.node[0].experimental_debug_info.original_node_names.append("before")
    (tmp_path / "a.pb").write_bytes(original.SerializeToString())
    assert graft("convert", tmp_path / "a.pb", "-o", tmp_path / "a.pbtxt").stderr == ""
    graft("convert", tmp_path / "a.pbtxt", "-o", tmp_path / "b.pb")
    assert tf_check.read_graph(tmp_path / "b.pb") == original
    if name == "branches":  # Python's text parser is slow.
        assert tf_check.read_graph(tmp_path / "a.pbtxt") == original


def test_a_saved_model_in_text_loads(graft, tmp_path):
    fixture, text = FIXTURES / "vocabulary", tmp_path / "text"
    saved = read_saved_model(fixture / "model")
    text.mkdir()
    (text / "saved_model.pbtxt").write_text(text_format.MessageToString(saved))
    for part in ("variables", "assets"):
        tf.io.gfile.makedirs(str(text / part))
        for file in (fixture / "model" / part).iterdir():
            (text / part / file.name).write_bytes(file.read_bytes())
    graft("convert", text, "-o", tmp_path / "out")
    assert tf_check.check(fixture, tmp_path / "out") == []


def test_sparse_and_ragged_signatures_survive(graft, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        sparse = v1.sparse_placeholder(tf.float32, name="sparse")
        ragged = tf.RaggedTensor.from_row_lengths(sparse.values, [1, 2])
        info = v1.saved_model.build_tensor_info
        signature = v1.saved_model.build_signature_def({"s": info(sparse)}, {"r": info(ragged)}, "predict")
        builder = v1.saved_model.Builder(str(tmp_path / "in"))
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()
    graft("convert", tmp_path / "in", "-o", tmp_path / "out")
    assert read_saved_model(tmp_path / "out").meta_graphs[0].signature_def["serving_default"] == signature


def test_slices_far_into_a_variable_are_found(graft, tmp_path):
    """A slice's key spells its start in one to several bytes."""
    values = np.arange(1_200_000, dtype=np.int32)
    with tf.Graph().as_default(), v1.Session() as session:
        starts = [0, 63, 64, 8191, 8192, 1_048_576, len(values)]
        for start, end in zip(starts, starts[1:], strict=False):
            part = v1.Variable(tf.range(start, end), name=f"part_{start}")
            part._set_save_slice_info(
                v1.Variable.SaveSliceInfo("whole", [len(values)], [start], [end - start])
            )
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(tmp_path / "model"))
    graft("convert", tmp_path / "model.meta", "-o", tmp_path / "out")
    written = tf.train.load_checkpoint(str(tmp_path / "out/variables/variables"))
    np.testing.assert_array_equal(written.get_tensor("whole"), values)


@pytest.mark.parametrize("flags", [[], ["--keep-calls"]])
def test_the_event_reader_gets_the_graph_back(graft, flags, tmp_path):
    graft("convert", RANKING / "model", "-o", tmp_path, "--format", "tensorboard", *flags)
    (file,) = tmp_path.glob("events.out.tfevents.*")
    version, event = v1.train.summary_iterator(str(file))
    assert version.file_version == "brain.Event:2"
    graph_def = v1.GraphDef.FromString(event.graph_def)
    ops = {node.op for node in graph_def.node}
    assert ("Softmax" in ops) == (not flags)
    assert ("StatefulPartitionedCall" in ops) == bool(flags)
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_pass_from_numpy_and_back(graft, save, tmp_path):
    block = np.arange(24).reshape(2, 3, 4)
    arrays = {code: block.astype(code) for code in ("bool", "int8", "uint16", "int64", "float16", "float64")}
    arrays |= {"fortran": np.asfortranarray(block), "scalar": np.float32(3), "empty": np.zeros((0, 2))}
    arrays |= {"bytes": np.array([b"", b"a\xff"]), "text": np.array([["é", "中文"], ["", "x"]]).T}
    arrays["big_endian"] = block.astype(">i4")
    with tf.Graph().as_default() as graph:
        for name, array in arrays.items():
            v1.placeholder(tf.string if array.dtype.kind in "SU" else array.dtype.name, name=name)
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    save(tmp_path / "in.npz", **arrays)
    graft(
        "run",
        tmp_path / "graph.pb",
        "--feeds",
        tmp_path / "in.npz",
        "--fetch",
        ",".join(arrays),
        "-o",
        tmp_path / "out.npz",
    )
    got = np.load(tmp_path / "out.npz")
    for name, array in arrays.items():
        np.testing.assert_array_equal(got[name], np.char.encode(array, "utf-8") if name == "text" else array)
        assert got[name].shape == array.shape
