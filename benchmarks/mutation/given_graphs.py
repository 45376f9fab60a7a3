"""Builds a GraphDef from the `given` of a rule's test.

graft has no command for this. A rule could build the graph, but would fold its constants, and could give
it no control edges or functions.
"""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework import op_def_library
from tensorflow.python.framework.graph_to_function_def import graph_to_function_def

from .graph_editing import definition
from .notation import op_of, parse, restore
from .seeds import stream

OPERATORS = {ast.Add: "AddV2", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "RealDiv", ast.USub: "Neg"}
WORDS = {"true": True, "false": False, "UNKNOWN__": None, "inf": np.inf, "nan": np.nan}
# The last version in which every op of the built-in rules exists; BatchNormWithGlobalNormalization went in 9.
OLD_VERSION = 8


class Unbuildable(Exception):
    """The text is no graph that TensorFlow accepts."""


@dataclass
class Literal:
    """A constant that takes its type from its consumer."""

    value: Any

    def tensor(self, dtype: Any | None) -> Any:
        if dtype is None:
            return tf.constant(np.asarray(self.value).tolist())
        with np.errstate(all="ignore"):
            return tf.constant(np.asarray(self.value).astype(dtype.as_numpy_dtype))


def plain(node: ast.expr) -> Any:
    """An attribute's value, or a constant's elements."""
    if isinstance(node, ast.List):
        return [plain(item) for item in node.elts]
    if isinstance(node, ast.Name):
        return WORDS[node.id] if node.id in WORDS else tf.as_dtype(node.id)
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "shape":
        return plain(node.args[0])
    value = ast.literal_eval(node)
    return restore(value) if isinstance(value, str) else value


def is_literal(node: ast.expr) -> bool:
    parts = list(ast.walk(node))
    has_names = any(isinstance(part, ast.Name) and part.id not in WORDS for part in parts)
    return not has_names and not any(isinstance(part, ast.BinOp) for part in parts)


class Reader:
    """Adds statements to the default graph."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def read(self, text: str) -> Any:
        for statement in parse(text).body:
            assert isinstance(statement, ast.Assign | ast.Expr)
            name = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else "result"
            self.values[name] = self.value(statement.value, name)
        return self.values[name]

    def value(self, node: ast.expr, name: str | None = None) -> Any:
        if is_literal(node):
            return Literal(plain(node))
        if isinstance(node, ast.Name):
            source, _, port = node.id.partition("__port")
            return self.values[source].op.outputs[int(port)] if port else self.values[source]
        if isinstance(node, ast.List):
            return [self.value(item) for item in node.elts]
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
            return add_node(OPERATORS[type(node.op)], [self.value(item) for item in operands], {}, name)
        assert isinstance(node, ast.Call)
        if not op_of(node):
            return Literal(stream(0, ast.unparse(node), name or "").uniform(-1, 1, plain(node.args[0])))
        return self.call(node, name)

    def call(self, node: ast.Call, name: str | None) -> Any:
        words = [ast.unparse(argument) for argument in node.args]
        controls = [self.values[word.removeprefix("after__")] for word in words if word.startswith("after__")]
        inputs = [
            self.value(a) for a, word in zip(node.args, words, strict=True) if not word.startswith("after__")
        ]
        attributes = {str(keyword.arg): plain(keyword.value) for keyword in node.keywords}
        name = attributes.pop("name", name)
        with tf.control_dependencies(controls), tf.device(attributes.pop("device", "")):
            if op_of(node) == "Const":
                return tf.constant(**attributes, name=name)
            return add_node(op_of(node), inputs, attributes, name)


def grouped(parameters: Any, inputs: list[Any]) -> list[Any]:
    """One item for each of the op's inputs: a lone list input may be written without brackets."""
    for index, parameter in enumerate(parameters):
        if (parameter.number_attr or parameter.type_list_attr) and not isinstance(inputs[index], list):
            end = len(inputs) - (len(parameters) - index - 1)
            return [*inputs[:index], inputs[index:end], *inputs[end:]]
    return inputs


def add_node(op: str, inputs: list[Any], attributes: dict[str, Any], name: str | None) -> Any:
    parameters = definition(op).input_arg
    given = list(zip(parameters, grouped(parameters, inputs), strict=True))
    types = {
        parameter.type_attr: item.dtype
        for parameter, value in given
        for item in (value if isinstance(value, list) else [value])
        if parameter.type_attr and tf.is_tensor(item)
    }

    def typed(value: Any, parameter: Any) -> Any:
        if isinstance(value, list):
            return [typed(item, parameter) for item in value]
        dtype = tf.as_dtype(parameter.type) if parameter.type else types.get(parameter.type_attr)
        return value.tensor(dtype) if isinstance(value, Literal) else value

    operands = {parameter.name: typed(value, parameter) for parameter, value in given}
    # None asks for the default. Types and counts are inferred from the operands instead.
    defaults = {
        a.name: None for a in definition(op).attr if a.HasField("default_value") and "type" not in a.type
    }
    # An op's definition does not list the marks, such as _XlaMustCompile.
    marks = {key: value for key, value in attributes.items() if key.startswith("_")}
    declared = {key: value for key, value in attributes.items() if key not in marks}
    node = op_def_library._apply_op_helper(op, name, **operands, **(defaults | declared))[2]
    for key, value in marks.items():
        node._set_attr(key, AttrValue(b=value))
    return node.outputs[0] if node.outputs else node


def function_def(name: str, body: str) -> Any:
    with tf.Graph().as_default() as graph:
        result = Reader().read(body)
    arguments = [node.outputs[0] for node in graph.get_operations() if node.type == "Placeholder"]
    function = graph_to_function_def(graph, graph.get_operations(), arguments, [result])
    function.signature.name = name
    return function


def build_graph(given: str, functions: dict[str, str]) -> Any:
    try:
        with tf.Graph().as_default() as graph:
            if any(definition(op).HasField("deprecation") for op in map(op_of, ast.walk(parse(given))) if op):
                tf.import_graph_def(GraphDef(versions={"producer": OLD_VERSION}))  # It lowers the graph's.
            Reader().read(given)
        result = GraphDef(node=graph.as_graph_def().node, versions=graph.graph_def_versions)
    except (ValueError, TypeError, IndexError, NotImplementedError, tf.errors.OpError) as error:
        raise Unbuildable(str(error)) from error
    result.library.function.extend(function_def(name, body) for name, body in functions.items())
    return result
