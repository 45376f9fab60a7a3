"""The ways in which one node of a model is respelt and stays right. They show false alarms."""

from functools import partial

import numpy as np
import tensorflow as tf

from .graph_editing import Site, definition, output_type
from .graph_mutations import Mutation, Mutations, cast_through, computed_type, exchange

MIRRORS = {"Less": "Greater", "Greater": "Less", "LessEqual": "GreaterEqual", "GreaterEqual": "LessEqual"}
WIDER = {"float16": "float32", "float32": "float64", "int32": "int64"}
IDEMPOTENT = {"Minimum", "Maximum", "Relu", "Relu6", "Abs", "FloorMod", "StringLower", "StringStrip"}


def mirror(site: Site) -> None:
    exchange(site, 0)
    site.set_op(MIRRORS.get(site.node.op, site.node.op))


def mirror_operands(site: Site, _: np.random.Generator) -> Mutations:
    known = definition(site.node.op)
    if site.node.op in MIRRORS or (known and known.is_commutative and len(known.input_arg) == 2):
        yield Mutation(site, "is mirrored", mirror)


def widen_and_back(site: Site, _: np.random.Generator) -> Mutations:
    if wide := WIDER.get(computed_type(site)):
        yield Mutation(site, f"is cast through {wide}", partial(cast_through, other=tf.as_dtype(wide)))


def repeat(site: Site) -> None:
    def build(tensor: str) -> object:
        again = site.add(site.node.op, [tensor, *site.data_inputs()[1:]])
        again.attr.MergeFrom(site.node.attr)
        return again

    site.insert_after(build)


def repeat_guard(site: Site, _: np.random.Generator) -> Mutations:
    if site.node.op in IDEMPOTENT:
        yield Mutation(site, "is applied twice", repeat)


def negate_condition(site: Site) -> None:
    site.node.input[0] = site.output_of(site.add("LogicalNot", [site.node.input[0]]))
    exchange(site, 1)


def negate_select(site: Site, _: np.random.Generator) -> Mutations:
    if site.node.op in ("Select", "SelectV2"):
        yield Mutation(site, "selects the other way by the opposite condition", negate_condition)


def as_select(site: Site, comparison: str) -> None:
    operands = site.data_inputs()
    condition = site.add(comparison, operands, T=output_type(site.node))
    site.node.input.insert(0, site.output_of(condition))
    site.set_op("SelectV2")


def spell_out_bound(site: Site, _: np.random.Generator) -> Mutations:
    """Only for integers: a Select treats NaN otherwise."""
    comparison = {"Minimum": "Less", "Maximum": "Greater"}.get(site.node.op)
    if comparison and computed_type(site).startswith("int"):
        yield Mutation(site, f"is a Select by {comparison}", partial(as_select, comparison=comparison))


SOUND_KINDS = {
    "mirror-operands": mirror_operands,
    "widen-and-back": widen_and_back,
    "repeat-guard": repeat_guard,
    "negate-select": negate_select,
    "spell-out-bound": spell_out_bound,
}
