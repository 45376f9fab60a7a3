"""Strings and tf.Example."""

import math

import numpy as np
import tensorflow as tf
from conformance import Case

from .draws import FLOATS, WORDS, cases_of

PATTERNS = [r"\s+", r"[[:punct:]]", r"(\w)(\w*)", "", "a|.*o.*", r"\pL", r'[!"#$%&()\*\+,-\./:;]']


@cases_of("StringToHashBucket", "StringToHashBucketFast", "StringToHashBucketStrong")
def hash_bucket(op, draw):
    texts = [bytes(draw.below(255, [draw.integer(0, 90)], np.uint8) + 1) for _ in range(9)]
    key = {"key": [draw.integer(-(2**62), 2**62), 5]} if op.endswith("Strong") else {}
    return Case(op, [draw.texts(draw.shape(), texts + WORDS)], num_buckets=draw.pick([1, 10, 2**62]), **key)


@cases_of("AsString", count=80)
def as_string(op, draw):
    dtype = draw.pick([*FLOATS, np.int8, np.int32, np.int64, np.uint8, np.uint64, np.bool_, bytes])
    x, attrs = draw.array(draw.shape(0, 2), dtype), {"width": draw.pick([-1, -1, 0, 9])}
    if dtype in FLOATS:
        x = np.array([0, -0.0, 1.5, -1234.5678, 1e-7, 6e4, np.inf, np.nan]).astype(dtype)
        attrs |= {"precision": draw.integer(-1, 4), draw.pick(["scientific", "shortest"]): draw.flag()}
    return Case(op, [x], fill=draw.pick(["", "", " ", "0", "+", "-"]), **attrs)


@cases_of("StringToNumber", count=150)
def to_number(op, draw):
    integers = [
        "0",
        "-7",
        " 12 ",
        "007",
        "+3",
        "2147483648",
        "-2147483649",
        "18446744073709551615",
        "-0",
        "\t5\n",
    ]
    reals = ["1.5", "-.5e3", "5.", "1e39", "1e-50", "1e-40", "1e400", "inf", "-Inf", "NaN", "0.1", "+1.5E+2"]
    others = ["", " ", "x", "1 2", "1e", "--1", "+-1", "- 1", "0x10", "infinity", "1,5", ".", "1f"]
    dtype = draw.pick([tf.float32, tf.float64, tf.int32, tf.int64, tf.uint32, tf.uint64])
    if draw.flag(0.2):
        return Case(op, [draw.texts(draw.shape(), ["1", "23", " 456"])], out_type=dtype)
    texts = integers + others + reals * 2 * dtype.is_floating
    return Case(op, [draw.texts([], texts)], out_type=dtype, invalid=None)


@cases_of("StringLower", "StringUpper")
def change_case(op, draw):
    if draw.flag(0.3):
        return Case(op, [draw.texts(draw.shape(), ["@AZ[", "`az{", "Mixed 1"])], encoding="utf-8")
    return Case(op, [draw.texts(draw.shape(), [*WORDS, "@AZ[`az{"])])


@cases_of("StringStrip")
def strip(op, draw):
    return Case(op, [draw.texts(draw.shape(), [*WORDS, " \v\f\r "])])


@cases_of("StringLength")
def length(op, draw):
    return Case(op, [draw.texts(draw.shape())], unit=draw.pick(["BYTE", "UTF8_CHAR"]))


@cases_of("Substr", count=40)
def substr(op, draw):
    x = draw.texts(draw.shape(0, 2, empty=0), [word for word in WORDS if len(word) >= 3])
    shape, dtype = draw.pick([[], x.shape, x.shape[-1:]]), draw.index_type()
    unit = draw.pick(["BYTE", "UTF8_CHAR"])
    lengths = draw.below(9, shape, dtype) - dtype(unit == "BYTE")
    return Case(op, [x, draw.array(shape, dtype, spread=3), lengths], unit=unit)


@cases_of("RegexReplace", "StaticRegexReplace", "RegexFullMatch", "StaticRegexFullMatch")
def regex(op, draw):
    settings, attrs = {"pattern": draw.pick(PATTERNS)}, {}
    if "Replace" in op:
        settings["rewrite"] = draw.pick(["", "_", r"<\0>", r"\2\1"])
        attrs["replace_global"] = draw.flag()
    x = draw.texts(draw.shape())
    if op.startswith("Static"):
        return Case(op, [x], **settings, **attrs)
    return Case(op, [x, *(text.encode() for text in settings.values())], **attrs)


@cases_of("StringJoin")
def join(op, draw):
    shape = draw.shape()
    parts = [draw.texts(draw.pick([shape, shape, []])) for _ in range(draw.integer(1, 3))]
    return Case(op, [parts], separator=draw.pick(["", ", "]))


@cases_of("ReduceJoin", count=30)
def reduce_join(op, draw):
    x = draw.texts(draw.shape())
    return Case(op, [x, np.int32(draw.axes(x.ndim))], keep_dims=draw.flag(), separator=draw.pick(["", "|"]))


@cases_of("StringSplit", "StringSplitV2", count=40)
def split(op, draw):
    attrs = {"skip_empty": draw.flag()} if op == "StringSplit" else {"maxsplit": draw.integer(-1, 2)}
    return Case(op, [draw.texts([draw.integer(0, 9)]), draw.texts([], ["", " ", ",", ",,", ", "])], **attrs)


@cases_of("StringNGrams", count=40)
def ngrams(op, draw):
    splits, preserve = draw.splits(draw.size(), draw.index_type()), draw.flag()
    attrs = {"separator": " ", "left_pad": "<", "right_pad": ">", "preserve_short_sequences": preserve}
    widths, padding = draw.shape(1, 3, empty=0), draw.integer(preserve - 1, 2)
    return Case(op, [draw.texts([splits[-1]]), splits], ngram_widths=widths, pad_width=padding, **attrs)


@cases_of("DecodeRaw", count=24)
def decode_raw(op, draw):
    dtype = np.dtype(
        draw.pick([np.uint8, np.int16, np.float16, np.int32, np.float32, np.int64, np.complex64])
    )
    size = draw.size()
    records = [draw.array([size], dtype.type).tobytes() for _ in range(3)]
    return Case(
        op, [draw.texts(draw.shape(), records)], out_type=tf.as_dtype(dtype), little_endian=draw.flag()
    )


@cases_of("UnicodeDecode")
def unicode_decode(op, draw):
    x = draw.texts(draw.shape(), [*WORDS, "\U0001f600\u07ff\u0800"])
    return Case(op, [x], input_encoding="UTF-8", Tsplits=draw.pick([tf.int32, tf.int64]))


@cases_of("UnicodeEncode")
def unicode_encode(op, draw):
    splits = draw.splits(draw.size(), draw.index_type())
    codes = np.int32([65, 0x7F, 0x80, 0x7FF, 0x800, 0x65E5, 0x1F600])[draw.below(7, [splits[-1]])]
    return Case(op, [codes, splits], output_encoding="UTF-8")


FEATURE_LISTS = {np.float32: "float_list", np.int64: "int64_list", bytes: "bytes_list"}


class Feature:
    """A feature to parse. `shape` is None for a sparse or ragged one."""

    def __init__(self, draw, key, is_dense):
        self.key, self.type = key, draw.pick(list(FEATURE_LISTS))
        self.dtype = tf.string if self.type is bytes else tf.as_dtype(self.type)
        self.shape = [None] * draw.flag(0.3) + draw.shape(0, 2, empty=0) if is_dense else None
        self.is_fixed = is_dense and None not in self.shape
        self.is_required = self.is_fixed and draw.flag()
        self.default = draw.array([0] if self.is_required else self.shape if self.is_fixed else [], self.type)

    def write(self, draw, example):
        if not self.is_required and draw.flag(0.3):
            if draw.flag():
                example.features.feature[self.key].Clear()
            return
        count = math.prod(dim or 1 for dim in self.shape or []) * (1 if self.is_fixed else draw.size(0.2))
        values = getattr(example.features.feature[self.key], FEATURE_LISTS[self.type])
        values.value.extend(draw.array([count], self.type).tolist())


def serialized_example(draw, features):
    example = tf.train.Example()
    for feature in [*features, Feature(draw, "unused", False)]:
        feature.write(draw, example)
    # Examples that are written one after the other count as one.
    earlier = serialized_example(draw, features) if draw.flag(0.1) else b""
    return earlier + example.SerializeToString(deterministic=True)


@cases_of("ParseExample", "ParseExampleV2", "ParseSingleExample", count=30)
def parse_example(op, draw):
    sparse = [Feature(draw, f"sparse{i}", False) for i in range(draw.integer(0, 2))]
    dense = [Feature(draw, f"dense{i}", True) for i in range(draw.integer(not sparse, 3))]
    ragged = [Feature(draw, f"ragged{i}", False) for i in range(draw.integer(0, 2) * op.endswith("V2"))]
    is_single = op == "ParseSingleExample" or (op.endswith("V2") and draw.flag(0.3))
    records = [serialized_example(draw, sparse + dense + ragged) for _ in range(4)]
    serialized = draw.texts([] if is_single else [draw.size()], records)
    keys = [[feature.key.encode() for feature in kind] for kind in (sparse, dense, ragged)]
    defaults, no_names = [feature.default for feature in dense], np.array([], object)
    attrs = {
        "sparse_types": [x.dtype for x in sparse],
        "dense_shapes": [tf.TensorShape(x.shape) for x in dense],
    }
    if op == "ParseExample":
        return Case(op, [serialized, no_names, keys[0], keys[1], defaults], **attrs)
    attrs["num_sparse"] = len(sparse)
    if op == "ParseSingleExample":
        return Case(op, [serialized, defaults], sparse_keys=keys[0], dense_keys=keys[1], **attrs)
    attrs["ragged_value_types"] = [feature.dtype for feature in ragged]
    attrs["ragged_split_types"] = [draw.pick([tf.int32, tf.int64]) for _ in ragged]
    return Case(op, [serialized, no_names, *(np.array(kind, object) for kind in keys), defaults], **attrs)
