"""tf.SequenceExample."""

import math

import numpy as np
import tensorflow as tf
from conformance import Case

from .draws import cases_of
from .text import FEATURE_LISTS


class SequenceFeature:
    """A feature of the context, or a feature list. With `is_faulty`, it may not be stored as asked for."""

    def __init__(self, draw, key, kind, is_faulty):
        self.key, self.type, self.is_faulty = key, draw.pick(list(FEATURE_LISTS)), is_faulty
        self.dtype = tf.string if self.type is bytes else tf.as_dtype(self.type)
        self.shape = draw.shape(0, 2, empty=0) if kind == "dense" else None
        self.is_required = kind == "dense" and draw.flag()

    def default(self, draw):
        return draw.array([0] if self.is_required else self.shape, self.type)

    def errs(self, draw):
        return self.is_faulty and draw.flag(0.06)

    def is_stored(self, draw):
        return (self.is_required or draw.flag(0.7)) and not self.errs(draw)

    def fill(self, draw, feature):
        feature.Clear()
        if self.errs(draw) or (self.shape is None and draw.flag(0.15)):
            return
        count = draw.size(0.2) if self.shape is None or self.errs(draw) else math.prod(self.shape)
        stored = draw.pick(list(FEATURE_LISTS)) if self.errs(draw) else self.type
        getattr(feature, FEATURE_LISTS[stored]).value.extend(draw.array([count], stored).tolist())


def serialized_sequence(draw, groups):
    example = tf.train.SequenceExample()
    for group, features in groups.items():
        for feature in [feature for feature in features if feature.is_stored(draw)]:
            if group.startswith("context"):
                feature.fill(draw, example.context.feature[feature.key])
                continue
            steps = example.feature_lists.feature_list[feature.key]
            for _ in range(draw.size(0.2)):
                feature.fill(draw, steps.feature.add())
    earlier = serialized_sequence(draw, groups) if draw.flag(0.1) else b""
    return earlier + example.SerializeToString(deterministic=True)


def type_attrs(draw, groups):
    attrs = {}
    for group, features in groups.items():
        types = [feature.dtype for feature in features]
        if group.endswith("ragged"):
            attrs[f"{group}_value_types"] = types
            attrs[f"{group}_split_types"] = [draw.pick([tf.int32, tf.int64]) for _ in types]
        elif group != "context_dense":
            attrs[f"{group}_types"] = types
        if group.endswith("dense"):
            attrs[f"{group}_shapes"] = [tf.TensorShape(feature.shape) for feature in features]
    return attrs


def defined_ports(groups):
    """Of a single example, TensorFlow leaves the outermost row splits unset."""
    parts = {"context_sparse": [True] * 3, "context_dense": [True], "context_ragged": [True, False]}
    parts |= {"feature_list_sparse": [True] * 3, "feature_list_dense": [True] * 2}
    parts["feature_list_ragged"] = [True, False, True]
    flags = [flag for group, features in groups.items() for flag in parts[group] for _ in features]
    return [port for port, flag in enumerate(flags) if flag]


@cases_of("ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample", count=60)
def parse_sequence_example(op, draw):
    is_faulty, groups = draw.flag(), {}
    for place in "context", "feature_list":
        for kind in ["sparse", "dense", "ragged"][: 2 + op.endswith("V2")]:
            count = draw.integer(place == "feature_list" and kind == "sparse", 2)
            groups[f"{place}_{kind}"] = [
                SequenceFeature(draw, f"{kind}{i}", kind, is_faulty) for i in range(count)
            ]
    is_single = "Single" in op or (op.endswith("V2") and draw.flag(0.3))
    serialized = draw.texts(
        [] if is_single else [draw.size()], [serialized_sequence(draw, groups) for _ in range(3)]
    )
    keys = {group: [feature.key.encode() for feature in features] for group, features in groups.items()}
    defaults, no_names = [feature.default(draw) for feature in groups["context_dense"]], np.array([], object)
    is_optional = np.array([not feature.is_required for feature in groups["feature_list_dense"]], bool)
    optional = np.array(keys["feature_list_dense"], object)[is_optional]
    attrs = type_attrs(draw, groups) | {"invalid": None if is_faulty or serialized.size == 0 else False}
    if "Single" in op:
        return Case(op, [serialized, optional, *keys.values(), defaults, b"name"], **attrs)
    attrs |= {
        f"N{group}": len(keys[group])
        for group in ("context_sparse", "feature_list_sparse", "feature_list_dense")
    }
    if op.endswith("V2"):
        inputs = [
            serialized,
            no_names,
            *(np.array(names, object) for names in keys.values()),
            is_optional,
            defaults,
        ]
        return Case(op, inputs, ports=defined_ports(groups) if is_single else None, **attrs)
    attrs |= {f"{group}_keys": names for group, names in keys.items()}
    attrs |= {"Ncontext_dense": len(defaults), "feature_list_dense_missing_assumed_empty": optional.tolist()}
    return Case(op, [serialized, no_names, defaults], **attrs)
