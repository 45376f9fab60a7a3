"""The ways in which one node of a model is made wrong."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from .graph_editing import Site, definition, output_type
from .neighbours import OTHER_TEXTS, nearby_numbers, neighbours

# The operands that may stand for the whole op.
GUARDS = {
    **dict.fromkeys(("Select", "SelectV2"), (1, 2)),
    **dict.fromkeys(("Minimum", "Maximum", "LogicalAnd", "LogicalOr", "Mul", "AddV2"), (0, 1)),
    **dict.fromkeys(("ClipByValue", "Relu", "Relu6", "Abs", "FloorMod", "Round", "Floor", "Ceil"), (0,)),
    **dict.fromkeys(("StridedSlice", "Slice", "Pad", "PadV2", "MirrorPad", "MatrixBandPart"), (0,)),
    **dict.fromkeys(("StringLower", "StringStrip", "StaticRegexReplace", "Substr"), (0,)),
}
THRESHOLD_READERS = {"Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual"}
THRESHOLD_READERS |= {"Minimum", "Maximum", "ClipByValue", "FloorMod", "StridedSlice", "Substr", "TopKV2"}
# Nothing is inserted after these: it would break a loop's form, or merely alter a constant.
PLUMBING = {"Const", "Enter", "NextIteration", "Identity"}
NARROWER = {
    "float32": ("float16", "bfloat16"),
    "float64": ("float32",),
    "int64": ("int32", "int16", "float32"),
    "int32": ("int16", "int8", "uint8"),
}
FLOAT_CAPS = (6.0, 50.0, 1e4, -6.0, -100.0, 0.0)
INTEGER_CAPS = (31, 127, 255, 65535, 2**31 - 1, 0)
FIXED_ATTRIBUTES = {"N", "num", "num_sparse", "num_split", "parallel_iterations", "is_constant", "sorted"}
ENTRIES_OF_A_CONSTANT = 4


@dataclass
class Mutation:
    site: Site
    change: str
    edit: Callable[[Site], None]
    hints: Sequence[Any] = ()  # Input values that are likely to show it.

    def graph(self) -> Any:
        site = self.site.in_copy()
        self.edit(site)
        return site.graph


Mutations = Iterator[Mutation]
Mutator = Callable[[Site, np.random.Generator], Mutations]


def around(old: Any, new: Any) -> list[Any]:
    if isinstance(old, bytes):
        return [old, new]
    return [old, new, old + 1, old - 1] if isinstance(old, int) else [old, new, (old + new) / 2]


def delete_guard(site: Site, _: np.random.Generator) -> Mutations:
    producers = [site.producer(name) for name in site.data_inputs()]
    ops = [producer.op if producer else "" for producer in producers]
    for operand in GUARDS.get(site.node.op, ()):
        # A product guards by a mask, and a sum by an epsilon or an offset.
        needed = {"Mul": "Cast", "AddV2": "Const"}.get(site.node.op)
        if ops[operand] != "Const" and (needed is None or ops[1 - operand] == needed):
            yield Mutation(site, f"gives its input {operand}", partial(Site.bypass, operand=operand))


def set_entry(site: Site, index: int, value: Any) -> None:
    tensor = site.node.attr["value"].tensor
    array = tf.make_ndarray(tensor).copy()
    array.flat[index] = value
    tensor.CopyFrom(tf.make_tensor_proto(array, tensor.dtype))


def other_entries(value: Any) -> Sequence[Any]:
    if isinstance(value, bytes):
        return [value + b"s", value[:-1]] if value else [b" "]
    return [not value] if isinstance(value, bool) else nearby_numbers(value)


def entry_changes(site: Site, index: int) -> Mutations:
    array = tf.make_ndarray(site.node.attr["value"].tensor)
    old = array.item(index)
    for new in other_entries(old):
        if array.dtype.kind in "iu" and not np.iinfo(array.dtype).min <= new <= np.iinfo(array.dtype).max:
            continue
        place = [int(i) for i in np.unravel_index(index, array.shape)]
        edit = partial(set_entry, index=index, value=new)
        yield Mutation(site, f"{place}: {old!r} -> {new!r}", edit, around(old, new))


def constant_size(site: Site) -> int:
    return int(tf.make_ndarray(site.node.attr["value"].tensor).size) if site.node.op == "Const" else 0


def is_threshold(site: Site) -> bool:
    return 0 < constant_size(site) <= 3 and any(node.op in THRESHOLD_READERS for node in site.consumers())


def shift_threshold(site: Site, _: np.random.Generator) -> Mutations:
    for index in range(constant_size(site) if is_threshold(site) else 0):
        yield from entry_changes(site, index)


def alter_scalar(site: Site, _: np.random.Generator) -> Mutations:
    if constant_size(site) == 1 and not is_threshold(site):
        yield from entry_changes(site, 0)


def set_boundary(site: Site, index: int, value: float) -> None:
    site.node.attr["boundaries"].list.f[index] = value


def alter_entry(site: Site, rng: np.random.Generator) -> Mutations:
    if site.node.op == "Bucketize":
        for index, old in enumerate(site.node.attr["boundaries"].list.f):
            new = nearby_numbers(old)[0]
            edit = partial(set_boundary, index=index, value=new)
            yield Mutation(site, f"boundary {index}: {old:g} -> {new:g}", edit, around(old, new))
    elif (size := constant_size(site)) > 1 and not is_threshold(site):
        for index in rng.permutation(size)[:ENTRIES_OF_A_CONSTANT]:
            yield from entry_changes(site, int(index))


def swap_op(site: Site, _: np.random.Generator) -> Mutations:
    for op in neighbours(site.node.op):
        yield Mutation(site, f"becomes {op}", partial(Site.set_op, op=op))


def exchange(site: Site, first: int) -> None:
    inputs = site.node.input
    inputs[first], inputs[first + 1] = inputs[first + 1], inputs[first]


def swap_operands(site: Site, _: np.random.Generator) -> Mutations:
    known = definition(site.node.op)
    if not known or known.is_commutative:
        return
    operands = known.input_arg
    alike = [i for i in range(len(operands) - 1) if operands[i].type_attr == operands[i + 1].type_attr != ""]
    for first in range(site.node.attr["N"].i - 1) if site.node.op in ("ConcatV2", "Pack") else alike:
        yield Mutation(site, f"inputs {first} and {first + 1} change places", partial(exchange, first=first))


def set_attribute(site: Site, name: str, field: str, value: Any) -> None:
    if field == "list":
        site.node.attr[name].list.i[:] = value
    else:
        setattr(site.node.attr[name], field, value)


def other_patterns(pattern: str) -> list[str]:
    """Without one sign of a character class, or without a repetition."""
    cuts = [found.start() for found in re.finditer(r"[!?,.;:'\"#@+]", pattern)]
    return [pattern[:cut] + pattern[cut + 1 :] for cut in cuts]


def other_settings(name: str, field: str, value: Any) -> Sequence[Any]:
    if field == "s":
        old = value.decode(errors="replace")
        return [
            new.encode() for new in (other_patterns(old) if name == "pattern" else OTHER_TEXTS.get(old, []))
        ]
    if field == "list":
        is_window = name in ("strides", "ksize", "dilations")
        return [[n + (axis == grown) for axis, n in enumerate(value.i)] for grown in (1, 2) if is_window]
    if field == "i" and name.endswith("_mask"):
        return [value ^ 1, value ^ 2] if name in ("begin_mask", "end_mask") else []
    return [not value] if field == "b" else nearby_numbers(value) if field in ("i", "f") else []


def flip_attribute(site: Site, _: np.random.Generator) -> Mutations:
    for name in sorted(set(site.node.attr) - FIXED_ATTRIBUTES):
        field = site.node.attr[name].WhichOneof("value")
        if field and not name.startswith(("_", "grad_")):
            for value in other_settings(name, field, getattr(site.node.attr[name], field)):
                edit = partial(set_attribute, name=name, field=field, value=value)
                yield Mutation(site, f"{name} becomes {value!r}", edit)


def computed_type(site: Site) -> str:
    dtype = None if site.node.op in PLUMBING else output_type(site.node)
    return str(dtype.name) if dtype else ""


def cast_through(site: Site, other: Any) -> None:
    own = output_type(site.node)

    def build(tensor: str) -> Any:
        there = site.add("Cast", [tensor], SrcT=own, DstT=other)
        return site.add("Cast", [site.output_of(there)], SrcT=other, DstT=own)

    site.insert_after(build)


def insert_cast(site: Site, _: np.random.Generator) -> Mutations:
    for narrow in NARROWER.get(computed_type(site), ()):
        edit = partial(cast_through, other=tf.as_dtype(narrow))
        yield Mutation(site, f"is cast through {narrow}", edit, [40_000, 70_000, 2**24 + 1, 2**32 + 5])


def cap(site: Site, op: str, limit: float) -> None:
    dtype = output_type(site.node)
    site.insert_after(lambda tensor: site.add(op, [tensor, site.add_constant(limit, dtype)], T=dtype))


def insert_cap(site: Site, _: np.random.Generator) -> Mutations:
    dtype = computed_type(site)
    for limit in FLOAT_CAPS if dtype.startswith("float") else INTEGER_CAPS if dtype in NARROWER else ():
        op = "Minimum" if limit > 0 else "Maximum"
        hints = [limit * 2 - 1, limit * 100]
        yield Mutation(site, f"is followed by {op} with {limit}", partial(cap, op=op, limit=limit), hints)


KINDS: dict[str, Mutator] = {
    "delete-guard": delete_guard,
    "alter-entry": alter_entry,
    "alter-scalar": alter_scalar,
    "shift-threshold": shift_threshold,
    "swap-op": swap_op,
    "flip-attribute": flip_attribute,
    "swap-operands": swap_operands,
    "insert-cast": insert_cast,
    "insert-cap": insert_cap,
}
