"""Every numeric kernel and its shape function, against TensorFlow on seeded random cases."""

import numeric_cases
import numpy as np
import pytest
import tensorflow as tf
from conformance import judge, report
from numeric_cases.draw import Draw
from tensorflow.python.framework import op_def_library, op_def_registry

CASES = numeric_cases.all_cases()


@pytest.fixture(scope="module")
def failures(graft, tmp_path_factory):
    return judge(CASES, graft, tmp_path_factory.mktemp("numeric"))


@pytest.mark.parametrize("op", sorted({case.op for case in CASES}))
def test_kernel_agrees_with_tensorflow(op, failures):
    assert not failures[op], report(failures[op])


@pytest.fixture
def graph():
    """For ops that run only in a graph, or whose types NumPy's files cannot hold."""
    with tf.Graph().as_default() as default:
        yield default


def node(op, **arguments):
    """Also for ops that Python has no function for. Attributes left out take their defaults."""
    defaults = {attr.name: None for attr in op_def_registry.get(op).attr if attr.HasField("default_value")}
    defaults.pop("num_host_args", None)  # It follows from the inputs.
    return op_def_library.apply_op(op, name="n", **defaults | arguments)


def assert_same_results(tensors, graft, folder, tolerance=0.0):
    graph = tensors[0].graph
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    names = ",".join(tensor.name for tensor in tensors)
    graft("run", folder / "graph.pb", "--fetch", names, "--check-shapes", "-o", folder / "out.npz")
    with np.load(folder / "out.npz") as archive:
        actual = {name.removesuffix(":0"): archive[name] for name in archive.files}
    with tf.compat.v1.Session(graph=graph) as session:
        expected = session.run(tensors)
    for tensor, value in zip(tensors, expected, strict=True):
        computed, source = actual[tensor.name.removesuffix(":0")], str(tensor.op.node_def)
        np.testing.assert_allclose(computed, value, tolerance, tolerance, err_msg=source, strict=True)


def test_fused_ops(graph, graft, tmp_path):
    draw = Draw(0)
    x, filters, depthwise, a, b, bias = (
        tf.constant(draw.array(np.float32, shape))
        for shape in ([2, 6, 5, 4], [3, 2, 4, 4], [2, 3, 4, 1], [3, 5], [4, 5], [4])
    )
    window = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    convolve = {"input": x, "filter": filters, "host_args": [], **window}
    tensors = []
    for after in [], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]:
        fused = {"args": [bias], "fused_ops": ["BiasAdd", *after], "leakyrelu_alpha": 0.3}
        tensors.append(node("_FusedConv2D", **convolve, **fused, num_args=1))
        tensors.append(node("_FusedMatMul", a=a, b=b, transpose_b=True, **fused))
        if after != ["LeakyRelu"]:
            tensors.append(node("_FusedDepthwiseConv2dNative", input=x, filter=depthwise, **window, **fused))
        statistics = [tf.constant(draw.array(np.float32, [4], 0.1, 2)) for _ in range(4)]
        normalized = {"args": statistics, "fused_ops": ["FusedBatchNorm", *after], "epsilon": 0.01}
        tensors.append(node("_FusedConv2D", **convolve, **normalized, num_args=4))
    for after in "Tanh", "Sigmoid", "GeluExact", "GeluApproximate":
        tensors.append(
            node("_FusedMatMul", a=a, b=b, transpose_b=True, args=[bias], fused_ops=["BiasAdd", after])
        )
    tensors.append(
        node("_FusedMatMul", a=a[:, :0], b=b[:, :0], transpose_b=True, args=[bias], fused_ops=["BiasAdd"])
    )
    residual = {"args": [bias, x + 1], "fused_ops": ["BiasAdd", "Add", "Relu"]}
    tensors.append(node("_FusedConv2D", **convolve, **residual, num_args=2))
    assert_same_results(tensors, graft, tmp_path, 5e-5)


def test_a_conv3d_that_depends_on_onednn_is_refused(graph, graft, tmp_path):
    x = np.arange(10, dtype=np.float32).reshape(1, 1, 1, 10, 1)
    tf.nn.conv3d(x, np.ones([1] * 5, np.float32), [1, 1, 1, 5, 1], "SAME", name="y")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    done = graft("run", tmp_path / "graph.pb", "--fetch", "y", expect=None)
    assert "a stride may exceed the window only by 1" in done.stdout + done.stderr


def test_ops_of_old_graphs(graph, graft, tmp_path):
    draw = Draw(0)
    x = tf.constant(draw.array(np.float32, [2, 3, 2, 5]))
    vectors = {name: draw.array(np.float32, [5], 0.1, 2) for name in ("m", "v", "beta", "gamma")}
    old = tf.compat.v1.GraphDef()
    old.CopyFrom(graph.as_graph_def())
    for name, values in vectors.items():
        old.node.append(tf.constant(values, name=name).op.node_def)
    for scales in False, True:
        norm = old.node.add(
            name=f"norm{scales}", op="BatchNormWithGlobalNormalization", input=[x.op.name, *vectors]
        )
        norm.attr["T"].type = tf.float32.as_datatype_enum
        norm.attr["variance_epsilon"].f = 0.01
        norm.attr["scale_after_normalization"].b = scales
    old.versions.producer = 8
    with tf.Graph().as_default():
        names = ["normFalse:0", "normTrue:0"]
        tensors = tf.import_graph_def(old, return_elements=names, name="")
        tensors.append(node("AccumulateNV2", inputs=tensors[:2], shape=x.shape))
    assert_same_results(tensors, graft, tmp_path, 1e-5)


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
def test_quantization(mode, graph, graft, tmp_path):
    draw = Draw(0)
    tensors = []
    sixteen_bits = [(tf.quint16, tf.uint16), (tf.qint16, tf.int16)]
    for dtype, storage in [(tf.quint8, tf.uint8), (tf.qint8, tf.int8)] * 7 + sixteen_bits:
        axis = -1 if mode == "MIN_FIRST" else draw.choice([-1, 1])
        low = draw.array(np.float32, [] if axis == -1 else [3], -4, 1)
        bounds = {"min_range": low, "max_range": low + draw.array(np.float32, low.shape, 1, 8)}
        attrs = {"mode": mode, "axis": axis, "narrow_range": draw.flag()}
        rounding = draw.choice(["HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"][: 1 + (mode == "SCALED")])
        x = draw.array(np.float32, [5, 3, 4], -5, 5)
        codes, *range_used = tf.raw_ops.QuantizeV2(input=x, T=dtype, round_mode=rounding, **bounds, **attrs)
        tensors += [tf.bitcast(codes, storage), *range_used]
        tensors.append(
            tf.raw_ops.Dequantize(input=codes, min_range=range_used[0], max_range=range_used[1], **attrs)
        )
    assert_same_results(tensors, graft, tmp_path, 2e-6)
