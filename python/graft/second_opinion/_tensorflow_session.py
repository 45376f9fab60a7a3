"""Runs one model in a graph and a session of its own, so that the user's stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.device_properties_pb2 import NamedDevice
from tensorflow.python.grappler import cluster, tf_optimizer

from ._model_files import ModelFiles
from ._saved_feeds import Array, Arrays, CannotCompare

v1 = tf.compat.v1

TIMEOUT_SECONDS = 300
VARIABLE_OPS = {"VarHandleOp", "VariableV2", "Variable"}
FILE_WRITING_OPS = {"WriteFile", "Save", "SaveV2", "SaveSlices", "MergeV2Checkpoints"}


class Rejection(Exception):
    """TensorFlow does not load the model, or does not take a call. The message is TensorFlow's."""


class ModelSession:
    """`values` are for tensors or variables. `restored` has other checkpoint keys for variables."""

    def __init__(
        self,
        files: ModelFiles,
        names: Iterable[str],
        initializers: Sequence[str],
        values: Mapping[str, Array],
        restored: Mapping[str, str],
    ) -> None:
        self._files = files
        self._session: Any = None
        self._graph_def = _graph_with(files.meta_graph.graph_def, [*names, *values, *restored])
        self._graph = _imported(self._graph_def)
        self._saver = self._find_saver()
        wanted = map(node_name, [*files.own_initializers(), *initializers])
        # One that the file lacks is graft's stand-in for the restore op.
        nodes = {node.name for node in self._graph_def.node}
        self._initializers = [name for name in dict.fromkeys(wanted) if name in nodes]
        self._assets = {self._element(name): path for name, path in files.asset_paths().items()}
        self._constants: dict[Any, Array] = {}
        self._assignments: list[Any] = []
        self._assigned: dict[Any, Array] = {}
        for name, value in {**self._checkpoint_values(restored), **values}.items():
            self._state(self._element(name), value)

    def start_afresh(self) -> None:
        """As just loaded: restored and initialized."""
        self.close()
        self._session = v1.Session(graph=self._graph, config=_session_config())
        if self._saver is not None:
            restore_op, filename = self._saver
            self._run(restore_op, {filename: self._files.checkpoint})
        # An initializer may read a stated variable, but must not undo its value.
        self._run(self._assignments, self._assigned)
        for name in self._initializers:
            self._run(self._graph.get_operation_by_name(name), {**self._assets, **self._constants})
        self._run(self._assignments, self._assigned)

    def run(self, feeds: Arrays, fetches: Mapping[str, str]) -> dict[str, Array | None]:
        """None stands for a node that gives no tensor."""
        fed = {self._element(name): value for name, value in feeds.items()}
        elements = {key: self._element(name) for key, name in fetches.items()}
        values = self._run(elements, {**self._assets, **self._constants, **fed})
        return {key: _as_array(value) for key, value in values.items()}

    def check_can_fetch(self, names: Iterable[str]) -> None:
        for name in names:
            if getattr(self._element(name), "dtype", None) in (tf.resource, tf.variant):
                raise CannotCompare(f"The values of '{name}' cannot be compared.")
            if writers := FILE_WRITING_OPS.intersection(_ops_behind(self._graph_def, name)):
                raise CannotCompare(f"'{name}' runs {min(writers)}, which would write files.")

    def zeros_for(self, name: str, rows: int) -> Array:
        tensor = self._element(name)
        sizes = tensor.shape.as_list() if tensor.shape.rank is not None else []
        shape = [(1 if axis else rows) if size is None else size for axis, size in enumerate(sizes)]
        if tensor.dtype == tf.string:
            return np.full(shape, b"", object)
        return np.zeros(shape, tensor.dtype.as_numpy_dtype)

    def gives_tensor(self, name: str) -> bool:
        return not isinstance(self._element(name), tf.Operation)

    def needs_feed(self, name: str) -> bool:
        tensor = self._element(name)
        return tensor.op.type == "Placeholder" and tensor not in self._constants

    def close(self) -> None:
        if self._session is not None:
            self._session.close()

    def _run(self, fetches: Any, feeds: Mapping[Any, Any]) -> Any:
        try:
            return self._session.run(fetches, feeds)
        except (tf.errors.DeadlineExceededError, tf.errors.ResourceExhaustedError) as error:
            raise CannotCompare(f"TensorFlow ran out of time or memory: {_cause(error)}.") from error
        except (tf.errors.OpError, ValueError, TypeError) as error:
            raise Rejection(_cause(error)) from error

    def _element(self, name: str) -> Any:
        try:
            operation = self._graph.get_operation_by_name(node_name(name))
            return operation.outputs[int(name.partition(":")[2] or 0)] if operation.outputs else operation
        except (KeyError, IndexError) as error:
            raise Rejection(f"it has no tensor '{name}'") from error

    def _find_saver(self) -> tuple[str, str] | None:
        saver = self._files.meta_graph.saver_def
        # A GraphDef does not say, so these are the names that a Saver gives by default.
        restore_op = saver.restore_op_name or "save/restore_all"
        if self._files.checkpoint and any(node.name == restore_op for node in self._graph_def.node):
            return restore_op, saver.filename_tensor_name or "save/Const:0"
        return None

    def _checkpoint_values(self, restored: Mapping[str, str]) -> Arrays:
        if self._files.checkpoint is None or (self._saver is not None and not restored):
            return {}
        reader = tf.train.load_checkpoint(self._files.checkpoint)
        variables = [node.name for node in self._graph_def.node if node.op in VARIABLE_OPS]
        by_name = {name: name for name in variables if self._saver is None and reader.has_tensor(name)}
        return {name: np.asarray(reader.get_tensor(key)) for name, key in {**by_name, **restored}.items()}

    def _state(self, tensor: Any, value: Array) -> None:
        variable = tensor.op
        if variable.type not in VARIABLE_OPS:
            self._constants[tensor] = value
            return
        if not tf.TensorShape(variable.get_attr("shape")).is_compatible_with(value.shape):
            raise CannotCompare(f"'{variable.name}' takes a part of a checkpoint's tensor, or another shape.")
        with self._graph.as_default():
            holder = v1.placeholder(variable.get_attr("dtype"))
            if variable.type == "VarHandleOp":
                self._assignments.append(tf.raw_ops.AssignVariableOp(resource=tensor, value=holder))
            else:
                self._assignments.append(tf.raw_ops.Assign(ref=tensor, value=holder, validate_shape=False).op)
        self._assigned[holder] = value


def node_name(tensor: str) -> str:
    return tensor.lstrip("^").partition(":")[0]


def _session_config() -> Any:
    """On the CPU, with each node's own kernel: Grappler would be a third rewriter to doubt."""
    config = v1.ConfigProto(
        device_count={"GPU": 0},
        allow_soft_placement=True,
        use_per_session_threads=True,
        operation_timeout_in_ms=1000 * TIMEOUT_SECONDS,
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def _graph_with(graph_def: Any, names: Iterable[str]) -> Any:
    """A name that the graph lacks may lie in a call, so TensorFlow then inlines those."""
    nodes = [node.name for node in graph_def.node]
    missing = set(map(node_name, names)) - set(nodes)
    if not graph_def.library.function or not missing:
        return graph_def
    if numbered := [name for name in missing if name.startswith("Func/")]:
        raise CannotCompare(
            f"'{min(numbered)}' comes of inlining, and TensorFlow numbers such nodes otherwise."
        )
    meta_graph = v1.MetaGraphDef(graph_def=_imported(graph_def).as_graph_def())
    meta_graph.collection_def["train_op"].node_list.value.extend(nodes)
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.optimizers.append("function")
    config.graph_options.rewrite_options.min_graph_nodes = -1
    # Without a stated device, Grappler would take hold of the real ones.
    cpu = NamedDevice(name="/job:localhost/replica:0/task:0/device:CPU:0", properties={"type": "CPU"})
    return tf_optimizer.OptimizeGraph(config, meta_graph, cluster=cluster.Cluster(devices=[cpu]))


def _imported(graph_def: Any) -> Any:
    # Where a node was placed when the model was trained has no bearing on its values.
    for node in graph_def.node:
        node.ClearField("device")
    try:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
    except (tf.errors.OpError, ValueError) as error:
        raise Rejection(_cause(error)) from error
    return graph


def _ops_behind(graph_def: Any, tensor: str) -> Iterator[str]:
    """Of the nodes that the tensor needs, and of all in the functions that those call."""
    nodes = {node.name: node for node in graph_def.node}
    functions = {function.signature.name: function for function in graph_def.library.function}
    pending = [(nodes.pop(node_name(tensor)), True)]
    while pending:
        node, is_in_graph = pending.pop()
        yield node.op
        if is_in_graph:
            pending += [(nodes.pop(name), True) for name in map(node_name, node.input) if name in nodes]
        called = [each.name for attr in node.attr.values() for each in [attr.func, *attr.list.func]]
        for name in functions.keys() & {node.op, *called}:
            pending += [(inner, False) for inner in functions.pop(name).node_def]


def _as_array(value: Any) -> Array | None:
    return None if value is None else np.asarray(value, object if isinstance(value, bytes) else None)


def _cause(error: Exception) -> str:
    """TensorFlow's messages wrap the cause in stack traces and advice."""
    first = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
    lines = [line.strip() for line in str(getattr(first, "message", first)).splitlines()]
    cause = next((line for line in lines if line and not line.endswith("found.")), type(first).__name__)
    if cause.startswith("Op type not registered"):
        raise CannotCompare(
            f"This TensorFlow has no op {cause.split()[4]}. Load its library with tf.load_op_library first."
        ) from error
    return re.sub(r"\{\{function_node \S+\}\} ", "", cause)[:300].rstrip(".")
