"""Small programs of stateful ops. Each builds its nodes and returns the tensors to compare.

A program whose name starts with `refused_` is one that TensorFlow fails on.
"""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function

raw = tf.raw_ops
v1 = tf.compat.v1
PROGRAMS = {}
MATRIX = np.arange(12, dtype=np.float32).reshape(4, 3) + 1


def program(build):
    PROGRAMS[build.__name__] = build
    return build


def variants(build, *choices):
    for choice in choices:
        label = "_".join(getattr(part, "name", str(part)) for part in choice)
        PROGRAMS[f"{build.__name__}_{label}"] = lambda choice=choice: build(*choice)


def after(op, build):
    with tf.control_dependencies([op]):
        return build()


def unique_name(stem):
    return v1.get_default_graph().unique_name(stem)


def resource(value):
    value = tf.convert_to_tensor(value)
    handle = raw.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name=unique_name("v"))
    return after(raw.AssignVariableOp(resource=handle, value=value), lambda: tf.identity(handle))


def reference(value):
    value = tf.convert_to_tensor(value)
    return raw.Assign(ref=raw.VariableV2(shape=value.shape, dtype=value.dtype), value=value)


def read_after(op, handle, dtype=tf.float32):
    return after(op, lambda: raw.ReadVariableOp(resource=handle, dtype=dtype))


def scatter(op, indices):
    nd = "Nd" in op
    index = np.int32(
        {"rows": [[2], [0], [2]] if nd else [[2, 0], [1, 2]], "cell": [[3, 1]] if nd else 3}[indices]
    )
    shape = index.shape[:-1] + MATRIX.shape[index.shape[-1] :] if nd else (*index.shape, 3)
    updates = np.random.default_rng(0).uniform(1, 9, shape).astype(np.float32)
    if not op.startswith("Resource"):
        return getattr(raw, op)(ref=reference(MATRIX), indices=index, updates=updates)
    handle = resource(MATRIX)
    target = {"ref" if nd else "resource": handle}
    return read_after(getattr(raw, op)(**target, indices=index, updates=updates), handle)


SCATTERS = [
    "ScatterUpdate",
    "ScatterAdd",
    "ScatterSub",
    "ScatterMul",
    "ScatterDiv",
    "ScatterMin",
    "ScatterMax",
    "ScatterNdUpdate",
    "ScatterNdAdd",
    "ScatterNdSub",
    "ScatterNdMin",
    "ScatterNdMax",
    "ResourceScatterUpdate",
    "ResourceScatterAdd",
    "ResourceScatterSub",
    "ResourceScatterMul",
    "ResourceScatterDiv",
    "ResourceScatterMin",
    "ResourceScatterMax",
    "ResourceScatterNdUpdate",
    "ResourceScatterNdAdd",
    "ResourceScatterNdSub",
    "ResourceScatterNdMin",
    "ResourceScatterNdMax",
]
variants(scatter, *[(op, indices) for op in SCATTERS for indices in ("rows", "cell")])


@program
def scatter_of_a_scalar():
    return raw.ScatterAdd(ref=reference(MATRIX), indices=[1, 1, 3], updates=0.5)


@program
def refused_scatter_out_of_range():
    return raw.ScatterAdd(ref=reference(MATRIX), indices=[4], updates=0.5)


def updates(dtype):
    value = tf.cast(MATRIX, dtype)
    handle = resource(value)
    before = raw.ReadVariableOp(resource=handle, dtype=dtype)
    added = after(before, lambda: raw.AssignAddVariableOp(resource=handle, value=value * value))
    taken = after(added, lambda: raw.AssignSubVariableOp(resource=handle, value=value + value))
    by_reference = raw.AssignSub(ref=raw.AssignAdd(ref=reference(value), value=value * value), value=value)
    return before, read_after(taken, handle, dtype), by_reference


variants(updates, (tf.float32,), (tf.float16,), (tf.int64,))


@program
def gathers():
    handle = resource(MATRIX)
    return (
        after(
            raw.DisableCopyOnRead(resource=handle), lambda: raw.VariableShape(input=handle, out_type=tf.int64)
        ),
        raw.ResourceGather(resource=handle, indices=[[3, 0]], dtype=tf.float32),
        raw.ResourceGather(resource=handle, indices=[[2], [0], [1], [1]], batch_dims=1, dtype=tf.float32),
        raw.ResourceGatherNd(resource=handle, indices=[[3, 1], [0, 2]], dtype=tf.float32),
    )


@program
def initialization_is_seen():
    blank = raw.VarHandleOp(dtype=tf.float32, shape=[], shared_name=unique_name("blank"))
    gone = resource(1.0)
    return (
        raw.VarIsInitializedOp(resource=blank),
        raw.VarIsInitializedOp(resource=resource(1.0)),
        after(raw.DestroyResourceOp(resource=gone), lambda: raw.VarIsInitializedOp(resource=gone)),
        raw.IsVariableInitialized(ref=raw.Variable(shape=[], dtype=tf.float32)),
        raw.IsVariableInitialized(ref=raw.RefIdentity(input=reference(1.0))),
    )


@program
def handles_of_one_name_are_one_variable():
    name = unique_name("shared")
    a, b = (raw.VarHandleOp(dtype=tf.string, shape=[], shared_name=name) for _ in range(2))
    return read_after(raw.AssignVariableOp(resource=a, value="text"), b, tf.string)


def sharing(op, first, second):
    names = {"plain": unique_name("shared"), "anonymous": "cd2c89b7-88b7-44c8-ad83-06c2a9158347"}
    a, b = (
        getattr(raw, op)(dtype=tf.float32, shape=[], shared_name=names[first], container=container)
        for container in ("", second)
    )
    if op == "VariableV2":
        return after(raw.Assign(ref=a, value=1.0), lambda: raw.IsVariableInitialized(ref=b))
    return after(raw.AssignVariableOp(resource=a, value=1.0), lambda: raw.VarIsInitializedOp(resource=b))


variants(
    sharing,
    *[
        (op, *choice)
        for op in ("VarHandleOp", "VariableV2")
        for choice in (("plain", "localhost"), ("plain", "other"), ("anonymous", ""))
    ],
)


def snapshot_of_reference(update, copy):
    variable = reference(MATRIX)
    early = getattr(raw, copy)(input=variable)
    written = after(early, lambda: getattr(raw, update)(ref=variable, value=MATRIX * 3))
    return after(written, lambda: early * 1.0)


variants(
    snapshot_of_reference,
    *[(u, c) for u in ("Assign", "AssignAdd") for c in ("Identity", "StopGradient", "Snapshot")],
)


@program
def assignment_changes_the_shape():
    return raw.Assign(ref=reference(MATRIX), value=[1.0], validate_shape=False)


@program
def counting():
    handle = resource(4)
    old = raw.ResourceCountUpTo(resource=handle, limit=5, T=tf.int32)
    return old, read_after(old, handle, tf.int32), raw.CountUpTo(ref=reference(np.int64(1)), limit=3)


@program
def refused_count_at_limit():
    return raw.CountUpTo(ref=reference(3), limit=3)


@program
def refused_read_without_value():
    return raw.VariableV2(shape=[], dtype=tf.float32) + 1.0


def constant_table(*ops):
    declare, fill, find, size = (getattr(raw, op) for op in ops)
    table = declare(key_dtype=tf.string, value_dtype=tf.int64)
    with tf.control_dependencies(
        [fill(table_handle=table, keys=["a", "b", "a"], values=np.int64([1, 2, 1]))]
    ):
        return find(table_handle=table, keys=[["b", "c"]], default_value=np.int64(-1)), size(
            table_handle=table
        )


variants(
    constant_table,
    ("HashTable", "InitializeTable", "LookupTableFind", "LookupTableSize"),
    ("HashTable", "LookupTableImport", "LookupTableFind", "LookupTableSize"),
    ("HashTableV2", "InitializeTableV2", "LookupTableFindV2", "LookupTableSizeV2"),
    ("HashTableV2", "LookupTableImportV2", "LookupTableFindV2", "LookupTableSizeV2"),
)


@program
def anonymous_table():
    table = raw.AnonymousHashTable(key_dtype=tf.int64, value_dtype=tf.string)
    filled = raw.InitializeTableV2(table_handle=table, keys=np.int64([5]), values=["five"])
    return after(
        filled, lambda: raw.LookupTableFindV2(table_handle=table, keys=np.int64([4, 5]), default_value="?")
    )


def mutable_table(op):
    shape = [] if "Tensors" not in op and "Dense" not in op else [3]
    arguments = {"value_dtype": tf.float32} | ({"value_shape": shape} if shape else {})
    if "Dense" not in op:
        arguments["key_dtype"] = tf.int64
    else:
        arguments |= {"empty_key": np.int64(-1), "deleted_key": np.int64(-2)}
    table = getattr(raw, op)(**arguments)
    is_v2 = op.endswith("V2")
    values = MATRIX if shape else MATRIX[:, 0]
    done = (raw.LookupTableInsertV2 if is_v2 else raw.LookupTableInsert)(
        table_handle=table, keys=np.int64([1, 2, 3, 1]), values=values
    )
    if is_v2:
        done = after(done, lambda: raw.LookupTableRemoveV2(table_handle=table, keys=np.int64([2, 9])))
    with tf.control_dependencies([done]):
        find = raw.LookupTableFindV2 if is_v2 else raw.LookupTableFind
        results = [find(table_handle=table, keys=np.int64([3, 2, 1, 0]), default_value=-values[0])]
        if "Dense" not in op:
            export = raw.LookupTableExportV2 if is_v2 else raw.LookupTableExport
            results += [
                tf.reduce_sum(x, 0) for x in export(table_handle=table, Tkeys=tf.int64, Tvalues=tf.float32)
            ]
        if "Dense" not in op and is_v2:
            results.append(find(table_handle=table, keys=np.int64([3, 2, 1, 0]), default_value=-values))
        return results


variants(
    mutable_table,
    ("MutableHashTable",),
    ("MutableHashTableV2",),
    ("MutableHashTableOfTensors",),
    ("MutableHashTableOfTensorsV2",),
    ("MutableDenseHashTableV2",),
)


@program
def refused_lookup_before_initialization():
    table = raw.HashTableV2(key_dtype=tf.int64, value_dtype=tf.int64)
    return raw.LookupTableFindV2(table_handle=table, keys=np.int64([1]), default_value=np.int64(0))


@program
def refused_key_with_two_values():
    table = raw.HashTableV2(key_dtype=tf.int64, value_dtype=tf.int64)
    filled = raw.InitializeTableV2(table_handle=table, keys=np.int64([1, 1]), values=np.int64([1, 2]))
    return after(filled, lambda: raw.LookupTableSizeV2(table_handle=table))


VOCABULARY = "one,1\r\ntwo, 22\nthree,-3"


def vocabulary(key_index, value_index, dtype, size):
    table = raw.HashTableV2(key_dtype=tf.string, value_dtype=dtype)
    filled = raw.InitializeTableFromTextFileV2(
        table_handle=table,
        filename="vocabulary.txt",
        key_index=key_index,
        value_index=value_index,
        vocab_size=size,
        delimiter=",",
        offset=10,
    )
    keys, missing = ["one,1", "one", "two", "three", "three,-3"], tf.zeros([], dtype)
    return after(filled, lambda: raw.LookupTableFindV2(table_handle=table, keys=keys, default_value=missing))


variants(
    vocabulary,
    (-2, -1, tf.int64, -1),
    (0, -1, tf.int64, 2),
    (0, 1, tf.int64, 3),
    (0, 1, tf.int32, -1),
    (0, 1, tf.float32, -1),
    (0, -2, tf.string, -1),
)
PROGRAMS["refused_short_vocabulary"] = lambda: vocabulary(0, -1, tf.int64, 4)
PROGRAMS["whole_file"] = lambda: raw.ReadFile(filename="vocabulary.txt")


@program
def vocabulary_by_reference():
    table = raw.HashTable(key_dtype=tf.int64, value_dtype=tf.string)
    filled = raw.InitializeTableFromTextFile(
        table_handle=table, filename="vocabulary.txt", key_index=-1, value_index=-2
    )
    return after(
        filled, lambda: raw.LookupTableFind(table_handle=table, keys=np.int64([2, 0, 3]), default_value="")
    )


FLOATS = {"element_dtype": tf.float32}


def stacked(handle, shape=-1):
    return raw.TensorListStack(input_handle=handle, element_shape=shape, **FLOATS)


def reserved(shape, size):
    return raw.TensorListReserve(element_shape=shape, num_elements=size, **FLOATS)


@program
def list_with_gaps():
    blank = reserved([-1], 40)
    one = raw.TensorListSetItem(input_handle=blank, index=33, item=MATRIX[0])
    grown = raw.TensorListSetItem(
        input_handle=one, index=300, item=MATRIX[1], resize_if_index_out_of_bounds=True
    )
    cut = raw.TensorListResize(input_handle=raw.TensorListResize(input_handle=grown, size=35), size=301)
    return (
        stacked(blank, [2]),
        stacked(one),
        stacked(grown),
        stacked(cut),
        raw.TensorListGetItem(input_handle=one, index=0, element_shape=-1, **FLOATS),
        raw.TensorListGather(input_handle=grown, indices=[300, 1, 33], element_shape=-1, **FLOATS),
        raw.TensorListLength(input_handle=grown),
        raw.TensorListElementShape(input_handle=one, shape_type=tf.int64),
        raw.TensorListElementShape(input_handle=reserved(-1, 0), shape_type=tf.int32),
        stacked(reserved([2, 3], 0)),
    )


@program
def list_as_stack():
    handle = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **FLOATS)
    for row in MATRIX:
        handle = raw.TensorListPushBack(input_handle=handle, tensor=row)
    shorter, last = raw.TensorListPopBack(input_handle=handle, element_shape=-1, **FLOATS)
    return stacked(handle), stacked(shorter), last


@program
def list_from_rows():
    whole = raw.TensorListFromTensor(tensor=MATRIX, element_shape=[3])
    indices = [5, 0, 2, 1]
    return (
        stacked(raw.TensorListScatter(tensor=MATRIX, indices=indices, element_shape=[-1])),
        stacked(raw.TensorListScatterV2(tensor=MATRIX, indices=indices, element_shape=-1, num_elements=8)),
        stacked(
            raw.TensorListScatterIntoExistingList(input_handle=whole, tensor=-MATRIX, indices=[4, 0, 5, 1])
        ),
    )


@program
def list_of_parts():
    parts = raw.TensorListSplit(tensor=MATRIX, element_shape=[-1, 3], lengths=np.int64([1, 0, 3]))
    longer = raw.TensorListResize(input_handle=parts, size=4)
    return (
        *raw.TensorListConcat(input_handle=parts, **FLOATS),
        *raw.TensorListConcatV2(
            input_handle=longer, element_shape=-1, leading_dims=np.int64([1, 0, 3, 2]), **FLOATS
        ),
        *raw.TensorListConcatV2(
            input_handle=reserved(-1, 2), element_shape=[2, 3], leading_dims=np.int64([]), **FLOATS
        ),
    )


PROGRAMS["refused_stack_of_unknown_shape"] = lambda: stacked(reserved([-1], 2))
PROGRAMS["refused_item_out_of_range"] = lambda: stacked(
    raw.TensorListSetItem(input_handle=reserved(-1, 2), index=2, item=1.0)
)


@program
def array_of_rows():
    handle, flow = raw.TensorArrayV3(
        size=2, dtype=tf.float32, dynamic_size=True, clear_after_read=False, identical_element_shapes=True
    )
    flow = raw.TensorArrayScatterV3(handle=handle, indices=[4, 0, 1, 2], value=MATRIX, flow_in=flow)
    flow = raw.TensorArrayWriteV3(handle=handle, index=6, value=-MATRIX[0], flow_in=flow)
    results = [
        raw.TensorArraySizeV3(handle=handle, flow_in=flow),
        raw.TensorArrayReadV3(handle=handle, index=4, flow_in=flow, dtype=tf.float32),
        raw.TensorArrayGatherV3(handle=handle, indices=[6, 3, 4], flow_in=flow, dtype=tf.float32),
    ]
    closed = after(tf.group(results), lambda: raw.TensorArrayCloseV3(handle=handle))
    return after(closed, lambda: raw.IdentityN(input=results))


@program
def array_of_parts():
    handle, flow = raw.TensorArrayV3(size=3, dtype=tf.float32)
    flow = raw.TensorArraySplitV3(handle=handle, value=MATRIX, lengths=np.int64([2, 1, 1]), flow_in=flow)
    return list(raw.TensorArrayConcatV3(handle=handle, flow_in=flow, dtype=tf.float32))


@program
def refused_second_read_of_array():
    handle, flow = raw.TensorArrayV3(size=1, dtype=tf.float32)
    flow = raw.TensorArrayWriteV3(handle=handle, index=0, value=1.0, flow_in=flow)
    return raw.TensorArrayGatherV3(handle=handle, indices=[0, 0], flow_in=flow, dtype=tf.float32)


@program
def stack():
    handle = raw.StackV2(max_size=-1, elem_type=tf.float32)
    pushed = raw.StackPushV2(handle=handle, elem=raw.StackPushV2(handle=handle, elem=MATRIX) * 2.0)
    top = after(pushed, lambda: raw.StackPopV2(handle=handle, elem_type=tf.float32))
    below = after(top, lambda: raw.StackPopV2(handle=handle, elem_type=tf.float32))
    return after(
        after(below, lambda: raw.StackCloseV2(handle=handle)), lambda: raw.IdentityN(input=[top, below])
    )


@program
def optionals():
    some = raw.OptionalFromValue(components=[tf.constant(MATRIX), tf.constant("text")])
    values = raw.OptionalGetValue(
        optional=some, output_types=[tf.float32, tf.string], output_shapes=[None, None]
    )
    return *values, raw.OptionalHasValue(optional=some), raw.OptionalHasValue(optional=raw.OptionalNone())


def seeded_draws(op, dtype):
    draw = getattr(raw, op)
    bounds = (
        {"minval": tf.constant(-5, dtype), "maxval": tf.constant(1000, dtype)}
        if "mInt" in op
        else {"dtype": dtype}
    )
    if not op.startswith("Stateless"):
        # The second iteration shows how far the first moved the stream.
        def body(i, x):
            return i + 1, x + after(x, lambda: draw(shape=[3, 5], seed=7, seed2=2**40, **bounds))

        return tf.while_loop(lambda i, _: i < 2, body, (0, tf.zeros([3, 5], dtype)))[1]
    if not op.endswith("V2"):
        return draw(shape=[3, 5], seed=[-3, 9], **bounds)
    key, counter = raw.StatelessRandomGetKeyCounter(seed=[4, -1])
    return draw(shape=[3, 5], key=key, counter=counter, alg=raw.StatelessRandomGetAlg(), **bounds)


REAL_DRAWS = [
    "RandomUniform",
    "RandomStandardNormal",
    "TruncatedNormal",
    "StatelessRandomUniform",
    "StatelessRandomNormal",
    "StatelessTruncatedNormal",
    "StatelessRandomUniformV2",
    "StatelessRandomNormalV2",
    "StatelessTruncatedNormalV2",
]
INTEGER_DRAWS = [
    "RandomUniformInt",
    "StatelessRandomUniformInt",
    "StatelessRandomUniformIntV2",
    "StatelessRandomUniformFullInt",
    "StatelessRandomUniformFullIntV2",
]
variants(seeded_draws, *[(op, t) for op in REAL_DRAWS for t in (tf.float32, tf.float64, tf.float16)])
variants(seeded_draws, *[(op, t) for op in INTEGER_DRAWS for t in (tf.int32, tf.int64)])


@program
def other_draws():
    return (
        raw.RandomShuffle(value=np.arange(40).reshape(20, 2), seed=1, seed2=2),
        raw.Multinomial(logits=[[0.5, -np.inf, 1.0, 0.0]], num_samples=30, seed=1, seed2=2),
        *raw.StatelessRandomGetKeyCounterAlg(seed=np.int64([2**40, 5])),
    )


@program
def checks_that_pass():
    with tf.control_dependencies([raw.Assert(condition=True, data=["fine"]), raw.PrintV2(input="", end="")]):
        checked = raw.CheckNumericsV2(tensor=raw.CheckNumerics(tensor=MATRIX, message=""), message="")
        forwarded = raw.PreventGradient(input=raw.Print(input=checked, data=[0], first_n=0))
        return raw.PlaceholderWithDefault(input=forwarded, shape=[None, 3]), raw.DeviceIndex(
            device_names=["GPU", "CPU"]
        )


PROGRAMS["refused_assertion"] = lambda: after(
    raw.Assert(condition=False, data=["no"]), lambda: tf.constant(1)
)
PROGRAMS["refused_infinity"] = lambda: raw.CheckNumerics(tensor=[1.0, np.inf], message="no")


@program
def formatting():
    values = [
        MATRIX / 7,
        np.arange(200).reshape(2, 10, 10),
        1 / 3,
        np.float64(1 / 3),
        1e20,
        "a\n'b",
        ["x"],
        [True],
        np.zeros([0, 2]),
    ]
    return [
        raw.StringFormat(inputs=[tf.constant(x)], template="<%s>", summarize=n)
        for x in values
        for n in (1, 3, -1)
    ]


@program
def gradient_through_a_conditional():
    @tf.function(autograph=False)
    def slope(x):
        return tf.gradients(tf.cond(x[0] > 0, lambda: tf.sin(x) * tf.exp(x), lambda: x * x), x)[0]

    return slope(tf.constant([1.0, 2.0])), slope(tf.constant([-1.0, 2.0]))


@program
def gradient_through_a_loop():
    x = tf.constant([0.5, 0.25])
    return tf.gradients(tf.while_loop(lambda i, _: i < 4, lambda i, y: (i + 1, y * x + y), (0, x))[1], x)


@program
def fake_parameter():
    return raw.FakeParam(dtype=tf.float32, shape=[None, 2])


@program
def references_through_control_flow():
    variable = reference(1.0)
    other, taken = raw.RefSwitch(data=variable, pred=True)
    merged = raw.RefMerge(inputs=[other, raw.AssignAdd(ref=taken, value=2.0)]).output

    def body(i, carried):
        with tf.control_dependencies([raw.AssignAdd(ref=carried, value=10.0)]):
            return i + 1, raw.RefIdentity(input=carried)

    # A loop variable that is a reference goes through RefEnter, RefNextIteration and RefExit.
    return tf.while_loop(lambda i, _: i < 3, body, (0, merged), parallel_iterations=1)[1] * 1.0


@program
def merge_ignores_a_dead_control_input():
    other, taken = raw.Switch(data=1.0, pred=True)
    return list(after(tf.identity(other), lambda: raw.Merge(inputs=[other, taken])))


@program
def trigger_revives_a_dead_branch():
    dead = tf.identity(raw.Switch(data=1.0, pred=True).output_false)
    return after(after(dead, raw.ControlTrigger), lambda: tf.constant(1))


@program
def function_called_by_its_name():
    @function.Defun(tf.float32, tf.float32)
    def sum_and_product(a, b):
        return a + b, a * b

    return sum_and_product(tf.constant(MATRIX), 2.0)


PROGRAMS["refused_missing_feed"] = lambda: raw.Placeholder(dtype=tf.float32, shape=[]) + 1.0
