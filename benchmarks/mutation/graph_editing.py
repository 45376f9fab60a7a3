"""Edits one node of a GraphDef, in the main graph or in a function."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry


def definition(op: str) -> Any:
    return op_def_registry.get(op)


def output_type(node: Any) -> Any | None:
    """The type of the node's output, if it has just one."""
    known = definition(node.op)
    if not known or len(known.output_arg) != 1:
        return None
    output = known.output_arg[0]
    if output.number_attr or output.type_list_attr:
        return None
    return tf.as_dtype(output.type or node.attr[output.type_attr].type)


@dataclass(frozen=True)
class Site:
    graph: Any
    function: int | None  # Its index in the library.
    index: int

    @property
    def body(self) -> Any:
        return None if self.function is None else self.graph.library.function[self.function]

    @property
    def nodes(self) -> Any:
        return self.graph.node if self.body is None else self.body.node_def

    @property
    def node(self) -> Any:
        return self.nodes[self.index]

    @property
    def label(self) -> str:
        scope = "" if self.body is None else f" in {self.body.signature.name}"
        return f"{self.node.name} ({self.node.op}){scope}"

    def in_copy(self) -> "Site":
        graph = type(self.graph)()
        graph.CopyFrom(self.graph)
        return Site(graph, self.function, self.index)

    def data_inputs(self) -> list[str]:
        return [name for name in self.node.input if not name.startswith("^")]

    def producer(self, tensor: str) -> Any | None:
        return next((node for node in self.nodes if node.name == tensor.split(":")[0]), None)

    def consumers(self) -> list[Any]:
        return [node for node in self.nodes if self.node.name in (name.split(":")[0] for name in node.input)]

    def output_of(self, node: Any) -> str:
        """Within a function, a tensor's name holds that of the op's output."""
        return (
            str(node.name) if self.body is None else f"{node.name}:{definition(node.op).output_arg[0].name}:0"
        )

    def redirect(self, old: str, new: str) -> None:
        for node in self.nodes:
            node.input[:] = [new if name == old else name for name in node.input]
        for key, name in list(self.body.ret.items()) if self.body else []:
            self.body.ret[key] = new if name == old else name

    def set_op(self, op: str) -> None:
        old, node = self.output_of(self.node), self.node
        node.op = op
        for name in set(node.attr) - {attribute.name for attribute in definition(op).attr}:
            del node.attr[name]
        self.redirect(old, self.output_of(node))

    def bypass(self, operand: int) -> None:
        dtype, kept = output_type(self.node), self.node.input[operand]
        self.node.input[:] = [kept, *(name for name in self.node.input if name.startswith("^"))]
        self.set_op("Identity")
        self.node.attr["T"].type = tf.as_dtype(dtype).as_datatype_enum

    def add(self, op: str, inputs: list[str], **types: Any) -> Any:
        node = self.nodes.add(name=f"{self.node.name}/{op}_{len(self.nodes)}", op=op, input=inputs)
        for name, dtype in types.items():
            node.attr[name].type = dtype.as_datatype_enum
        return node

    def add_constant(self, value: float, dtype: Any) -> str:
        # The control edge puts it into the node's loop frame or branch.
        node = self.add("Const", [f"^{self.node.name}"], dtype=dtype)
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype))
        return self.output_of(node)

    def insert_after(self, build: Callable[[str], Any]) -> None:
        """`build` adds nodes that read the given tensor, and returns the last."""
        tensor, pending = self.output_of(self.node), "<pending>"
        self.redirect(tensor, pending)
        self.redirect(pending, self.output_of(build(tensor)))


def sites(graph: Any) -> Iterator[Site]:
    yield from (Site(graph, None, index) for index in range(len(graph.node)))
    for number, function in enumerate(graph.library.function):
        yield from (Site(graph, number, index) for index in range(len(function.node_def)))
