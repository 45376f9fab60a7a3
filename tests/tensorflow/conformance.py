"""Compares graft's kernels and shape functions with real TensorFlow.

A test module lists its cases and judges them all at once:

    cases = [Case("Pack", [[a, b]], axis=1), Case("Reshape", [a, np.int32([7])], invalid=True)]
    failures = judge(cases, graft, folder)  # By op; an op whose cases all agree has an empty list.

TensorFlow runs each case by itself. For graft they all go into one graph, where each input is by turns a
constant, a placeholder of partly unknown shape, or a vector of which only some elements are constant.
"""

import json
import random
import re
from collections import defaultdict

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

BFLOAT16 = tf.bfloat16.as_numpy_dtype


class Case:
    """One node. `inputs` has an array for each argument of the op, or a Python list of them for a list.

    Attributes that follow from the inputs, such as T and N, are filled in. `invalid` says that TensorFlow
    refuses the case, and graft must too; None leaves that to TensorFlow. Values must be equal unless `rtol`
    or `atol` is given; with `same_bits`, so must the signs of zeros. `ports` picks the outputs whose values
    are defined; with `outputs`, only that many are looked at, for an op whose later outputs differ in shape
    from one build to another.
    With `invalid=None`, graft may also answer that it does not support the case.
    """

    def __init__(
        self,
        op,
        inputs,
        *,
        invalid=False,
        rtol=0.0,
        atol=0.0,
        ports=None,
        outputs=None,
        same_bits=False,
        **attrs,
    ):
        self.op, self.attrs, self.invalid, self.ports = op, attrs, invalid, ports
        self.rtol, self.atol, self.outputs, self.same_bits = rtol, atol, outputs, same_bits
        self.signature = op_def_registry.get(op)
        self.inputs = [
            [_array(item) for item in given] if _is_list(argument) else _array(given)
            for argument, given in zip(self.signature.input_arg, inputs, strict=True)
        ]

    def flat_inputs(self):
        return [x for given in self.inputs for x in (given if isinstance(given, list) else [given])]

    def all_attrs(self):
        attrs = {}
        for argument, given in zip(self.signature.input_arg, self.inputs, strict=True):
            types = [_dtype(x) for x in (given if _is_list(argument) else [given])]
            if argument.number_attr:
                attrs[argument.number_attr] = len(types)
            if argument.type_list_attr:
                attrs[argument.type_list_attr] = types
            if argument.type_attr and types:
                attrs.setdefault(argument.type_attr, types[0])
        return attrs | self.attrs

    def __repr__(self):
        inputs = ", ".join(_brief(x) for x in self.flat_inputs())
        return f"{self.op}({inputs}) {self.attrs or ''}"


def _is_list(argument):
    return bool(argument.number_attr or argument.type_list_attr)


def _array(value):
    """Strings become arrays of bytes objects, which keep their trailing zero bytes."""
    array = np.asarray(value, dtype=object if isinstance(value, bytes) else None)
    if array.dtype.kind not in "OSU":
        return array
    texts = [text.encode() if isinstance(text, str) else bytes(text) for text in array.flat]
    return np.array(texts, dtype=object).reshape(array.shape)


def _dtype(array):
    return tf.string if array.dtype == object else tf.as_dtype(array.dtype)


def _brief(array):
    values = f"={array.tolist()}" if array.size <= 12 else ""
    return f"{_dtype(array).name}{list(array.shape)}{values if len(values) <= 100 else ''}"


def run_in_tensorflow(case):
    """The outputs as arrays, or the error."""
    arguments = []
    for argument, given in zip(case.signature.input_arg, case.inputs, strict=True):
        tensors = [tf.constant(x, _dtype(x)) for x in (given if _is_list(argument) else [given])]
        arguments.append(tensors if _is_list(argument) else tensors[0])
    attrs = {"axis" if name == "squeeze_dims" else name: value for name, value in case.attrs.items()}
    try:
        # By position, because Python renames some inputs: reduction_indices is axis there.
        outputs = tf.nest.flatten(getattr(tf.raw_ops, case.op).__wrapped__(*arguments, **attrs))
    except tf.errors.OpError as error:
        return error
    except UnicodeDecodeError as error:  # The refusal quotes bytes of the input, which Python cannot decode.
        return tf.errors.InvalidArgumentError(None, None, error.object.decode(errors="replace"))
    return [_array(output.numpy()) for output in outputs[: case.outputs]]


class _Graph:
    """The graph of all cases, with its feeds."""

    def __init__(self):
        self.definition = tf.compat.v1.GraphDef()
        self.definition.versions.producer = tf.version.GRAPH_DEF_VERSION
        self.feeds = {}
        self.case = ""
        self.random = random.Random(0)

    def add(self, op, inputs=(), name=None, **attrs):
        node = self.definition.node.add(
            name=name or f"{self.case}/n{len(self.definition.node)}", op=op, input=inputs
        )
        types = {attr.name: attr.type for attr in op_def_registry.get(op).attr}
        for key, value in attrs.items():
            if types[key] == "tensor":
                node.attr[key].tensor.CopyFrom(value)
            else:
                node.attr[key].CopyFrom(op_def_library.value_to_attr_value(value, types[key], key))
        return node.name

    def constant(self, array):
        return self.add("Const", dtype=_dtype(array), value=tf.make_tensor_proto(array, _dtype(array)))

    def placeholder(self, array):
        if array.dtype == BFLOAT16:
            wide = self.placeholder(array.astype(np.float32))
            return self.add("Cast", [wide], SrcT=tf.float32, DstT=tf.bfloat16)
        dims = [dim if self.random.random() < 0.75 else None for dim in array.shape]
        shape = tf.TensorShape(dims if self.random.random() < 0.9 else None)
        name = self.add("Placeholder", dtype=_dtype(array), shape=shape)
        self.feeds[name] = array.astype(bytes) if array.dtype == object else array
        return name

    def input(self, array):
        is_index = array.dtype in (np.int32, np.int64) and array.size <= 8
        # NumPy's files cannot hold a string that ends in a zero byte.
        cannot_feed = array.dtype == object and any(text.endswith(b"\0") for text in array.flat)
        if cannot_feed or self.random.random() < (0.6 if is_index else 0.1):
            return self.constant(array)
        if is_index and array.ndim == 1 and array.size > 0 and self.random.random() < 0.6:
            elements = [self.input(np.asarray(element)) for element in array]
            return self.add("Pack", elements, N=array.size, T=_dtype(array))
        return self.placeholder(array)

    def add_case(self, name, case, expected):
        """Returns the names of the tensors to fetch."""
        self.case = name
        self.add(case.op, [self.input(x) for x in case.flat_inputs()], name, **case.all_attrs())
        if isinstance(expected, Exception):
            return [name]
        fetches = [f"{name}:{port}" if port else name for port in range(len(expected))]
        for port, output in enumerate(expected):
            if output.dtype == BFLOAT16:
                fetches[port] = self.add("Cast", [fetches[port]], SrcT=tf.bfloat16, DstT=tf.float32)
        return fetches


def _difference(case, expected, actual, compare_values):
    if expected.dtype == BFLOAT16:
        expected = expected.astype(np.float32)
    if expected.dtype == object:
        stripped = np.array([text.rstrip(b"\0") for text in expected.flat], dtype=object)
        expected, actual = stripped.reshape(expected.shape), _array(actual)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{_brief(actual)}, not {_brief(expected)}"
    if not compare_values:
        return None
    if expected.dtype.kind in "fc":
        wide = np.promote_types(expected.dtype, np.float64)
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
            pair = actual.astype(wide), expected.astype(wide)
        agree = np.isclose(*pair, case.rtol, case.atol, equal_nan=True)
        if case.same_bits:
            agree &= np.isnan(expected) | (np.signbit(actual) == np.signbit(expected))
    else:
        agree = np.asarray(actual == expected)
    if agree.all():
        return None
    place = tuple(np.argwhere(~agree)[0].tolist())
    return f"{actual[place]!r}, not {expected[place]!r}, at {place} ({(~agree).sum()} of {agree.size} differ)"


def _disagreement(case, expected, actual, reports):
    """`actual` has None for each output that graft did not compute, and `reports` says why."""
    if isinstance(expected, Exception):
        if case.invalid is False:
            return f"the case is at fault, for TensorFlow refuses it: {expected.message[-200:]}"
        return None if actual[0] is None else f"accepted, though TensorFlow says: {expected.message[-200:]}"
    if case.invalid:
        return "the case is at fault, for TensorFlow accepts it"
    for told in reports:
        if told["outcome"] != "computed":
            return None if told["outcome"] == "unsupported" and case.invalid is None else told["problem"]
    for port, outputs in enumerate(zip(expected, actual, strict=True)):
        if difference := _difference(case, *outputs, case.ports is None or port in case.ports):
            return f"output {port} is {difference}"
    return None


def _run_in_graft(graph, fetches, graft, folder):
    """The computed tensors by name, and graft's report."""
    (folder / "cases.pb").write_bytes(graph.definition.SerializeToString())
    np.savez(folder / "feeds.npz", **graph.feeds)
    # One argument may hold only 128 KiB.
    outputs = [
        x for i in range(0, len(fetches), 2000) for x in ("--outputs", ",".join(fetches[i : i + 2000]))
    ]
    flags = [
        "--feeds",
        folder / "feeds.npz",
        "--keep-going",
        "--check-shapes",
        "--json",
        "-o",
        folder / "out.npz",
    ]
    done = graft("run", folder / "cases.pb", *flags, *outputs, expect=None)
    assert (folder / "out.npz").exists(), f"exit {done.returncode}\n{done.stderr[-2000:]}"
    with np.load(folder / "out.npz") as archive:
        return {name.removesuffix(":0"): archive[name] for name in archive.files}, json.loads(done.stdout)


def judge(cases, graft, folder):
    """What went wrong, as a list of messages for each op. `graft` is the fixture of that name."""
    graph = _Graph()
    expected = [run_in_tensorflow(case) for case in cases]
    fetches = [graph.add_case(f"case{i}", case, expected[i]) for i, case in enumerate(cases)]
    computed, told = _run_in_graft(graph, [name for names in fetches for name in names], graft, folder)
    reports = {output["name"].removesuffix(":0"): output for output in told["outputs"]}
    failures = defaultdict(list)
    for contradiction in told["shape_check"]["contradictions"]:
        case = cases[int(re.search(r"\bcase(\d+)", contradiction).group(1))]
        failures[case.op].append(f"{case}: {contradiction}")
    for i, case in enumerate(cases):
        actual = [computed.get(name) for name in fetches[i]]
        if message := _disagreement(case, expected[i], actual, [reports[name] for name in fetches[i]]):
            failures[case.op].append(f"{case}: {message}")
    accepted = {case.op for case, outputs in zip(cases, expected, strict=True) if isinstance(outputs, list)}
    for op in {case.op for case in cases} - accepted:
        failures[op].append("TensorFlow accepts none of the cases")
    return failures


def report(messages, most=6):
    """For an assertion's message."""
    return "\n".join([f"{len(messages)} cases disagree", *messages[:most]])
