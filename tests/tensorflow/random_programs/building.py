"""A program as a SavedModel."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import tensorflow as tf

from .program import (
    INPUTS,
    REGISTERS,
    SLOTS,
    WRITES,
    Block,
    Nest,
    Operand,
    Program,
    State,
    Step,
    names_used,
    states_written,
)

raw = tf.raw_ops
v1 = tf.compat.v1

_MODULUS = 97.0  # Keeps sums and products small.
_DELAY_ELEMENTS = 10_000


def save(program: Program, folder: Path) -> None:
    if program.dialect == "TensorFlow 2":
        _save_module(program, folder)
        return
    if program.dialect == "TensorFlow 1, control flow v1":
        v1.disable_control_flow_v2()
    try:
        _save_graph(program, folder)
    finally:
        v1.enable_control_flow_v2()


def _save_module(program: Program, folder: Path) -> None:
    module = tf.Module()
    module.objects = objects = {state.name: _create(state) for state in program.states}
    _fill_mutable_tables(program, objects)

    def trace(block: Block) -> Any:
        def signature(x: tf.Tensor, y: tf.Tensor) -> dict[str, tf.Tensor]:
            return _Body(program, objects, _first_values(x, y), None).signature(block)

        specs = [tf.TensorSpec([], name=name) for name in INPUTS]
        return tf.function(signature, autograph=False).get_concrete_function(*specs)

    signatures = {name: trace(block) for name, block in program.signatures.items()}
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), signatures, options)


def _save_graph(program: Program, folder: Path) -> None:
    with tf.Graph().as_default():
        objects = {state.name: _create(state) for state in program.states}
        signatures = {}
        for name, block in program.signatures.items():
            inputs = {key: v1.placeholder(tf.float32, [], name=f"{name}_{key}") for key in INPUTS}
            outputs = _Body(program, objects, _first_values(**inputs), _Order()).signature(block)
            signatures[name] = v1.saved_model.predict_signature_def(inputs, outputs)
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with v1.Session(config=config) as session:
            session.run([v1.global_variables_initializer(), _fill_mutable_tables(program, objects)])
            has_initializer = any(state.kind == "static table" for state in program.states)
            main_op = v1.tables_initializer() if has_initializer else None
            builder = v1.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=main_op)
            builder.save()


def _contents(table: State) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.constant(list(range(len(table.values))), tf.int64), tf.constant(table.values, tf.float32)


def _create(state: State) -> Any:
    if state.kind == "static table":
        initializer = tf.lookup.KeyValueTensorInitializer(*_contents(state))
        return tf.lookup.StaticHashTable(initializer, 11.0, name=state.name)
    if state.kind == "mutable table":
        return tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 11.0, name=state.name)
    value = tf.constant(state.values[0] if state.kind == "scalar" else state.values, tf.float32)
    return v1.Variable(value, name=state.name, use_resource=not state.reference)


def _fill_mutable_tables(program: Program, objects: dict[str, Any]) -> list[tf.Operation]:
    tables = [state for state in program.states if state.kind == "mutable table"]
    return [objects[table.name].insert(*_contents(table)) for table in tables]


def _first_values(x: tf.Tensor, y: tf.Tensor) -> dict[str, tf.Tensor]:
    return {"x": x, "y": y, "a": x, "b": y, "c": tf.constant(1.0)}


def _modulo(value: tf.Tensor, modulus: float = _MODULUS) -> tf.Tensor:
    return raw.FloorMod(x=value, y=float(modulus))


def _slow_zero(value: tf.Tensor) -> tf.Tensor:
    """A zero that takes a while, and that no rule can foresee: sin(cos(sin(x))) lies between 0.5 and 0.9."""
    return tf.floor(raw.Min(input=tf.sin(tf.cos(tf.sin(tf.fill([_DELAY_ELEMENTS], value)))), axis=0))


def _pinned(value: tf.Tensor) -> tf.Tensor:
    with tf.device("/device:CPU:0"):
        return tf.identity(value)


_PURE: dict[str, Callable[..., tf.Tensor]] = {
    "add": lambda a, b: _modulo(a + b),
    "subtract": lambda a, b: _modulo(a - b),
    "multiply": lambda a, b: _modulo(_modulo(a) * b),
    "maximum": tf.maximum,
    "identity": tf.identity,
    "times_one": lambda a: a * 1.0,
    "plus_zero": lambda a: a + (tf.constant(2.0) - 2.0),
    "reshape": lambda a: tf.reshape(tf.reshape(a, [1, 1]), []),
    "duplicate": lambda a: tf.maximum(tf.abs(a), tf.abs(a)),
    "negate_twice": lambda a: tf.negative(tf.negative(a)),
    "check": lambda a: tf.debugging.check_numerics(tf.stop_gradient(a), "not finite"),
    "pin": _pinned,
}


@dataclass
class _Order:
    """The control dependencies that a careful author writes in TensorFlow 1, within one block."""

    start: list[tf.Tensor] = field(default_factory=list)
    last_write: dict[str, Any] = field(default_factory=dict)
    reads_since: dict[str, list[Any]] = field(default_factory=dict)

    def before(self, used: Iterable[str], written: set[str]) -> list[Any]:
        waits = list(self.start)
        for name in sorted(used):
            waits += [self.last_write[name]] if name in self.last_write else []
            waits += self.reads_since.get(name, []) if name in written else []
        return waits

    def record(self, effect: Any, used: Iterable[str], written: set[str]) -> None:
        for name in sorted(used):
            if name in written:
                self.last_write[name] = effect
                self.reads_since[name] = []
            else:
                self.reads_since.setdefault(name, []).append(effect)

    def writes(self) -> list[Any]:
        return list(self.last_write.values())

    def effects(self) -> list[Any]:
        return [*self.writes(), *(read for reads in self.reads_since.values() for read in reads)]


class _Body:
    """Builds one block. `order` is None inside a tf.function, which orders the effects itself."""

    def __init__(
        self, program: Program, objects: dict[str, Any], values: dict[str, tf.Tensor], order: _Order | None
    ) -> None:
        self.program = program
        self.states = {state.name: state for state in program.states}
        self.objects = objects
        self.values = dict(values)
        self.order = order
        self.has_control_flow_v1 = bool(order) and program.dialect == "TensorFlow 1, control flow v1"

    def signature(self, block: Block) -> dict[str, tf.Tensor]:
        self.run(block)
        if not self.order:
            return {name: self.values[name] for name in REGISTERS}
        with tf.control_dependencies(self.order.writes()):
            return {name: tf.identity(self.values[name]) for name in REGISTERS}

    def run(self, block: Block) -> None:
        for statement in block:
            if isinstance(statement, Nest):
                self.nest(statement)
                continue
            result = self.effect(statement) if statement.state else self.pure(statement)
            if statement.target:
                self.values[statement.target] = result

    def operand(self, operand: Operand) -> tf.Tensor:
        if isinstance(operand, int):
            return tf.constant(float(operand))
        return self.values[operand] if operand in self.values else self.effect(Step("read", state=operand))

    def pure(self, step: Step) -> tf.Tensor:
        return _PURE[step.op](*map(self.operand, step.operands))

    def effect(self, step: Step) -> Any:
        assert step.state
        state = self.states[step.state]
        operands = [self.operand(operand) for operand in step.operands]
        written = {state.name} if step.op in WRITES else set()
        waits = self.order.before([state.name], written) if self.order else []
        if step.slow and operands:
            operands[0] += _slow_zero(self.values["x"])
        elif step.slow:
            waits.append(_slow_zero(self.values["x"]))
        access = _access_table if state.kind.endswith("table") else _access_variable
        effect = access(step.op, state, self.objects[state.name], operands, waits)
        if self.order:
            self.order.record(effect, [state.name], written)
        return effect

    def nest(self, nest: Nest) -> None:
        used, written = names_used((nest,)) & self.states.keys(), states_written((nest,))
        builders = {"cond": self.cond, "switch_case": self.switch_case, "while_loop": self.while_loop}
        build: Callable[[Nest], Any] = builders.get(nest.op) or self.call
        with self.after(self.order.before(used, written) if self.order else []):
            outputs = tf.nest.flatten(build(nest))
        if self.order:
            self.order.record(tf.identity(outputs[-1]), used, written)
        self.values.update(zip(nest.results, outputs, strict=False))

    def after(self, effects: list[Any]) -> AbstractContextManager[None]:
        """Orders a nest in TensorFlow 1.

        Python leaves out a control edge from one of an op's own inputs, but an inlined body does not wait
        for an input that it does not use. So the edges go through a NoOp.
        """
        return tf.control_dependencies([tf.group(effects)]) if self.order and effects else nullcontext()

    def inner(self, values: dict[str, tf.Tensor], *start: tf.Tensor) -> "_Body":
        order = _Order([tf.identity(tensor) for tensor in start]) if self.order else None
        return _Body(self.program, self.objects, self.values | values, order)

    def outputs(self, names: tuple[str, ...], *more: tf.Tensor) -> list[tf.Tensor]:
        """What a body returns. In TensorFlow 1 the last of them waits for all its effects."""
        outputs = [*(self.values[name] for name in names), *more] or [tf.constant(0.0)]
        if self.order:
            with tf.control_dependencies(self.order.effects()):
                outputs[-1] = tf.identity(outputs[-1])
        return outputs

    def branch(self, nest: Nest, block: Block) -> list[tf.Tensor]:
        body = self.inner({})
        body.run(block)
        return body.outputs(nest.results)

    def cond(self, nest: Nest) -> Any:
        even, odd = (partial(self.branch, nest, block) for block in nest.bodies)
        return tf.cond(_modulo(self.operand(nest.selector), 2) > 0.0, odd, even)

    def switch_case(self, nest: Nest) -> Any:
        branches = [partial(self.branch, nest, block) for block in nest.bodies]
        index = tf.cast(_modulo(self.operand(nest.selector), len(branches)), tf.int32)
        if self.has_control_flow_v1:
            # tf.switch_case always makes a Case, whose functions cannot take a reference variable.
            cases = [(tf.equal(index, number), branch) for number, branch in enumerate(branches[:-1])]
            return tf.case(cases, branches[-1])
        return tf.switch_case(index, branches)

    def while_loop(self, nest: Nest) -> Any:
        def enter(carried: tuple[tf.Tensor, ...]) -> _Body:
            return self.inner(dict(zip(nest.results, carried, strict=False)), carried[-1])

        def goes_on(*carried: tf.Tensor) -> tf.Tensor:
            return carried[-1] < _modulo(enter(carried).operand(nest.selector), 4)

        def one_round(*carried: tf.Tensor) -> list[tf.Tensor]:
            body = enter(carried)
            body.run(nest.bodies[0])
            return body.outputs(nest.results, carried[-1] + 1.0)

        return tf.while_loop(goes_on, one_round, [*(self.values[name] for name in nest.results), 0.0])

    def call(self, nest: Nest) -> list[tf.Tensor]:
        def function(*arguments: tf.Tensor) -> list[tf.Tensor]:
            body = _Body(self.program, self.objects, dict(zip(self.values, arguments, strict=True)), None)
            body.run(nest.bodies[0])
            return body.outputs(nest.results)

        traced = tf.function(
            function,
            autograph=False,
            jit_compile=True if nest.op == "compiled_call" else None,
            experimental_attributes={"_noinline": True} if nest.op == "noinline_call" else None,
        )
        if nest.op == "compiled_call" and self.has_control_flow_v1:
            # TensorFlow puts a compiled call outside the frame of a v1 loop, unless a plain call wraps it.
            compiled = traced
            traced = tf.function(lambda *arguments: compiled(*arguments), autograph=False)
        values = dict(self.values)
        outputs: list[tf.Tensor] = []
        for _ in range(int(nest.selector)):
            with self.after(outputs[-1:]):
                outputs = traced(*values.values())
            values.update(zip(nest.results, outputs, strict=False))
        return outputs


def _slot(value: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    return tf.cast(_modulo(value, SLOTS), dtype)


def _access_table(op: str, _: State, table: Any, operands: list[tf.Tensor], waits: list[Any]) -> Any:
    arguments = [_slot(operands[0], tf.int64), *operands[1:]] if operands else []
    if op in WRITES:
        arguments = [tf.reshape(argument, [1]) for argument in arguments]
    with tf.control_dependencies(waits):
        result = getattr(table, op)(*arguments)
    if op in WRITES:
        return result
    return tf.cast(result, tf.float32) if op == "size" else _scalar(result)


def _scalar(value: tf.Tensor) -> tf.Tensor:
    return value if value.shape.rank == 0 else tf.reshape(value, [])


def _access_variable(
    op: str, state: State, variable: Any, operands: list[tf.Tensor], waits: list[Any]
) -> Any:
    if op in WRITES:
        return _write_variable(op, state, variable, operands, waits)
    index = _slot(operands[0], tf.int32) if op == "gather" else None
    with tf.control_dependencies(waits):
        if op == "gather" and not state.reference:
            return raw.ResourceGather(resource=variable.handle, indices=index, dtype=tf.float32)
        value = variable.read_value() if state.reference else variable.value()
    if op == "gather":
        return tf.gather(value, index)
    if op == "shape":
        return tf.cast(raw.Size(input=value), tf.float32)
    if state.kind == "vector":
        return tf.reduce_sum(value)
    # A read of a reference variable shares its buffer, so later writes would show through it.
    return _modulo(value) if state.reference else value


def _write_variable(
    op: str, state: State, variable: Any, operands: list[tf.Tensor], waits: list[Any]
) -> tf.Operation:
    value = _modulo(operands[-1], 16) if op.endswith("add") else operands[-1]
    if op.startswith("scatter"):
        arguments = {"indices": _slot(operands[0], tf.int32), "updates": value}
    else:
        arguments = {"value": tf.fill([SLOTS], value) if state.kind == "vector" else value}
    of_reference, of_resource = {
        "assign": (raw.Assign, raw.AssignVariableOp),
        "assign_add": (raw.AssignAdd, raw.AssignAddVariableOp),
        "scatter_add": (raw.ScatterAdd, raw.ResourceScatterAdd),
        "scatter_update": (raw.ScatterUpdate, raw.ResourceScatterUpdate),
    }[op]
    with tf.control_dependencies(waits):
        if state.reference:
            return of_reference(ref=variable, **arguments).op
        return of_resource(resource=variable.handle, **arguments)
