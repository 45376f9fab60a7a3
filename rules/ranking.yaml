pack: ranking
version: 1.0.0
description: Makes ranking models faster in TensorFlow, by running their many small, parallel ops as a few large ones.
imports: [inference]
# Tensors that are alike are stacked along axis 1, behind the batch: one op does the work of many, between a Pack and an
# Unpack. Lookups and dense layers start such stacks, the `batch-` rules make them grow, and `join-pieces` then removes
# each Unpack that only feeds a Pack or a concatenation.
params:
  max_bytes: 1048576  # The largest table or matrix that is merged though other nodes read it too, which may copy it.
patterns:
  repeated(t, row, counts): t = Tile(row, counts)
  present_values(values, x, places): |
    places = Where(NotEqual(_, const _missing))
    values = GatherNd(x, places)
  maybe_cast(t):
    - Cast(t)
    - t
rules:
  - id: fix-bin-count
    description: Keras' one-hot encoding works out its width from the ids, only to clamp it to one number.
    shared: allow
    match: y = Minimum(const most, Maximum(const least, _))
    where: is_integer(y) and y.rank == 0 and all(least >= most)
    replace: y = most
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[])
          y = Minimum(4, Maximum(4, a)) - a
        expect: y = 4 - a
      - given: |
          a = Placeholder(dtype=int32, shape=[])
          y = Minimum(4, Maximum(3, a))
        expect: unchanged

  - id: number-before-selecting
    description: A feature column turns its present values into ids. Done to all values, that can be batched.
    match:
      - y = AsString|Cast|StringToHashBucketFast(present_values(values, x, places))
      - y = LookupTableFindV2(_, present_values(values, x, places), const _)
    where:
      - x.rank == 2 and places.shape[1] == 2 and y.rank == 1 and not is_floating(x)
      - y.op != 'LookupTableFindV2' or y.inputs[2].rank == 0
    replace: y = GatherNd(y.op([x if input == values else input for input in y.inputs]..., **y.attrs), places)
    tests:
      - given: |
          a = Placeholder(dtype=int64, shape=[?, 2])
          places = Where(NotEqual(a, -1))
          y = StringToHashBucketFast(AsString(GatherNd(a, places)), num_buckets=7)
        expect: y = GatherNd(StringToHashBucketFast(AsString(a), num_buckets=7), places)

  - id: default-before-selecting
    description: The same, for a column that gives ids outside its range a default.
    match: |
      outside = LogicalOr(Less(present_values(values, x, places), const low), GreaterEqual(values, const high))
      y = Select|SelectV2(outside, Fill(Shape(values), const default), values)
    where: x.rank == 2 and places.shape[1] == 2 and low.rank == 0 and high.rank == 0
    replace: y = GatherNd(SelectV2(LogicalOr(Less(x, low), GreaterEqual(x, high)), default, x), places)
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[?, 2])
          places = Where(NotEqual(a, -1))
          ids = GatherNd(a, places)
          y = SelectV2(LogicalOr(Less(ids, 0), GreaterEqual(ids, 3)), Fill(Shape(ids), 1), ids)
        expect: y = GatherNd(SelectV2(LogicalOr(Less(a, 0), GreaterEqual(a, 3)), 1, a), places)

  - id: keep-column-shape
    description: A linear model reshapes each column to a matrix, which it already is.
    shared: allow
    match: |
      places = Where(NotEqual(x, const _missing))
      shape = Shape(x)
      batch = StridedSlice(maybe_cast(shape), [0], [1], [1], shrink_axis_mask=1, new_axis_mask=0, ellipsis_mask=0)
      y = SparseReshape(places, shape, maybe_cast(Pack(batch, -1)))
    where: x.rank == 2 and batch.dtype in [int32, int64]
    replace: y = [places, shape]
    tests:
      - given: |
          a = Placeholder(dtype=int64, shape=[?, 2])
          places = Where(NotEqual(a, -1))
          shape = Shape(a, out_type=int64)
          batch = StridedSlice(Cast(shape, DstT=int32), [0], [1], [1], shrink_axis_mask=1)
          sparse = SparseReshape(places, shape, Cast(Pack([batch, -1]), DstT=int64))
          y = sparse:0 + sparse:1
        expect: y = places + shape

  - id: keep-column-dense
    description: An indicator column makes its sparse ids dense again, with a filler for those that are missing.
    shared: allow
    match: |
      present = NotEqual(x, const missing)
      places = Where(present)
      y = SparseToDense(places, Shape(x), GatherNd(dense, places), const filler)
    where:
      - &dense_column x.rank == 2 and missing.rank == 0 and dense.shape[1:] == x.shape[1:] and batch_of(dense) == batch_of(x)
    replace: y = SelectV2(present, dense, filler)
    tests:
      - given: |
          a = Placeholder(dtype=int64, shape=[?, 2])
          present = NotEqual(a, 0)
          places = Where(present)
          ids = Abs(a)
          y = SparseToDense(places, Shape(a, out_type=int64), GatherNd(ids, places), -1)
        expect: y = SelectV2(present, ids, -1)

  - id: spell-buckets-as-column
    description: A bucketized column builds its sparse matrix by hand. It is that of a column in which no id is missing.
    shared: allow
    match: |
      buckets = Bucketize(_)
      batch = StridedSlice(Shape(buckets), [0], [1], [1], shrink_axis_mask=1, begin_mask=0, new_axis_mask=0, ellipsis_mask=0)
      zeros = Tile([0], Pack(batch))
      ids = Reshape(buckets, [-1]) + zeros
      rows = Reshape(Tile(ExpandDims(Range(0, batch, 1), 1), [1, 1]), [-1])
      places = Cast(Transpose(Pack(rows, zeros, axis=0), [1, 0]))
      shape = Cast(Pack(batch, 1))
      SparseReshape(places, shape, _)
    where: buckets.shape[1:] == [1]
    replace: |
      present = Where(NotEqual(buckets, -1))
      places = present
      ids = GatherNd(buckets, present)
      shape = Shape(buckets, out_type=int64)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1])
          buckets = Bucketize(a, boundaries=[-1, 0, 1])
          batch = StridedSlice(Shape(buckets), [0], [1], [1], shrink_axis_mask=1)
          zeros = Tile(Const(value=[0], dtype=int32), Pack([batch]))
          rows = Reshape(Tile(ExpandDims(Range(0, batch, 1), 1), [1, 1]), [-1])
          places = Cast(Transpose(Pack([rows, zeros]), [1, 0]), DstT=int64)
          ids = Reshape(buckets, [-1]) + zeros
          shape = Cast(Pack([batch, 1]), DstT=int64)
          sparse = SparseReshape(places, shape, [-1])
        outputs: [ids, sparse]
        expect: |
          places = Where(NotEqual(buckets, -1))
          ids = GatherNd(buckets, places)
          shape = Shape(buckets, out_type=int64)

  - id: look-up-dense-column
    description: A feature column makes its dense input sparse to skip the missing values, which a mask does faster.
    numerics: rounding
    shared: allow
    match: |
      present = NotEqual(x, const missing)
      places = Where(present)
      ids = GatherNd(dense, places)
      shape = Shape(x)
      sparse = SparseReshape(places, shape, Pack(Prod(Slice(shape, [0], [1]), [0]), width))
      kept = Reshape(Where(GreaterEqual(ids, 0)), [-1])
      filled = SparseFillEmptyRows(GatherV2(sparse:0, kept, 0), GatherV2(ids, kept, 0), sparse:1, 0)
      distinct = Unique(filled:1)
      rows = StridedSlice(filled:0, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
      pool = SparseSegmentMean|SparseSegmentSum|SparseSegmentSqrtN(
          GatherV2(const table, distinct:0, 0), distinct:1, maybe_cast(rows))
      y = Select(Tile(Reshape(filled:2, [-1, 1]), _), ZerosLike(pool), pool)
    where:
      - *dense_column
      - known(width) == x.shape[1] and x.shape[1] > 0
      - table.rank == 2 and table.size > 0 and is_finite(table)
    replace: |
      valid = LogicalAnd(present, GreaterEqual(dense, 0))
      mask = ExpandDims(Cast(valid, DstT=table.dtype), -1)
      total = Sum(GatherV2(table, SelectV2(valid, dense, 0), 0) * mask, 1)
      count = Sum(mask, 1)
      is_sum = pool.op == 'SparseSegmentSum' or x.shape[1] == 1
      y = total if is_sum else DivNoNan(total, count if pool.op == 'SparseSegmentMean' else Sqrt(count))
    tests:
      - given: |
          a = Placeholder(dtype=int64, shape=[?, 2])
          present = NotEqual(a, 4)
          places = Where(present)
          ids = GatherNd(a, places)
          shape = Shape(a, out_type=int64)
          sparse = SparseReshape(places, shape, Pack([Prod(Slice(shape, [0], [1]), [0]), 2]))
          valid = Reshape(Where(GreaterEqual(ids, 0)), [-1])
          filled = SparseFillEmptyRows(GatherV2(sparse:0, valid, 0), GatherV2(ids, valid, 0), sparse:1, 0)
          distinct = Unique(filled:1)
          rows = StridedSlice(filled:0, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
          table = random([5, 3])
          pool = SparseSegmentMean(GatherV2(table, distinct:0, 0), distinct:1, rows)
          y = Select(Tile(Reshape(filled:2, [-1, 1]), [1, 3]), ZerosLike(pool), pool)
        expect: |
          valid = LogicalAnd(present, GreaterEqual(a, 0))
          mask = ExpandDims(Cast(valid, DstT=float32), -1)
          y = DivNoNan(Sum(GatherV2(table, SelectV2(valid, a, 0), 0) * mask, 1), Sum(mask, 1))

  # These wait, since a Tile that has moved into a feature column would hide it from the rules above.
  - id: repeat-after-elementwise
    description: What is computed from copies of one row can be computed once, and then copied.
    numerics: rounding
    shared: allow
    waits: true
    match:
      - y = _(repeated(_t, row, counts), ...)
      - y = _(const _, repeated(_t, row, counts), ...)
    where:
      - &one_row row.shape[0] == 1 and all(known(counts)[1:] == 1) and (counts.op == 'Pack' or is_const(counts))
      - y.rank == row.rank
      - is_elementwise(y) or (y.op in ['BiasAdd', 'Softmax', 'LogSoftmax'] and y.rank >= 2)
      - >-
        all(x.rank < y.rank or x.shape[0] == 1 if is_const(x) else
            x.op == 'Tile' and x.inputs[1] == counts and x.inputs[0].shape[0] == 1 for x in y.inputs)
    replace: y = Tile(y.op([x if is_const(x) else x.inputs[0] for x in y.inputs]..., **y.attrs), counts)
    tests:
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          items = Placeholder(dtype=float32, shape=[?])
          counts = Pack([Size(items), 1])
          y = Tanh([3, 4] - Tile(user, counts) * Tile(Neg(user), counts))
        expect: y = Tile(Tanh([3, 4] - user * Neg(user)), counts)
      - description: Each row has a constant of its own.
        given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          y = Tile(user, [2, 1]) - [[1, 2], [3, 4]]
        expect: unchanged
      - description: The softmax runs across the rows.
        given: |
          user = Placeholder(dtype=float32, shape=[1])
          y = Softmax(Tile(user, [3]))
        expect: unchanged

  - id: repeat-after-layer
    description: The same, for a lookup, a product, a reduction and other ops that treat each row by itself.
    numerics: rounding
    shared: allow
    waits: true
    match:
      - y = GatherV2(const _, repeated(t, row, counts), 0, batch_dims=0)
      - y = Gather|ResourceGather(_, repeated(t, row, counts))
      - y = LookupTableFindV2(_, repeated(t, row, counts), const _)
      - y = MatMul(repeated(t, row, counts), const _, transpose_a=false)
      - y = BatchMatMulV2(repeated(t, row, counts), const _, adj_x=false)
      - y = Sum|Mean|Max|Min|Prod|Any|All|ExpandDims(repeated(t, row, counts), const _)
      - y = OneHot(repeated(t, row, counts), const _, const _, const _, axis=-1)
    where:
      - *one_row
      - y.inputs[0].op != 'Tile' or y.op not in ['Gather', 'ResourceGather']
      - y.op != 'ResourceGather' or y.attrs.batch_dims == 0
      - y.op != 'LookupTableFindV2' or (y.inputs[2].rank == 0 and y.rank == row.rank)
      - y.op != 'BatchMatMulV2' or y.inputs[1].rank == 2
      - >-
        y.op not in ['Sum', 'Mean', 'Max', 'Min', 'Prod', 'Any', 'All', 'ExpandDims']
        or all(axis % max(y.rank, row.rank) != 0 for axis in flat(y.inputs[1]))
    replace: |
      once = y.op([row if x == t else x for x in y.inputs]..., **y.attrs)
      rows = counts.inputs[0] if counts.op == 'Pack' else known(counts)[0]
      y = Tile(once, Pack([rows] + [1 for _axis in range(y.rank - 1)]))
    tests:
      - given: |
          user = Placeholder(dtype=int32, shape=[1, 2])
          items = Placeholder(dtype=float32, shape=[?])
          n = Size(items)
          table = random([5, 3])
          w = random([3, 4])
          y = MatMul(Mean(GatherV2(table, Tile(user, Pack([n, 1])), 0), 1), w)
        expect: y = Tile(MatMul(Mean(GatherV2(table, user, 0), 1), w), Pack([n, 1]))
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          y = Sum(Tile(user, [3, 1]), -2)
        expect: unchanged

  - id: repeat-after-cut
    description: The same, where each row is cut into columns.
    shared: allow
    waits: true
    match:
      - y = StridedSlice(repeated(t, row, counts), const _, const _, const _)
      - y = Unpack(repeated(t, row, counts))
      - y = Split(const _, repeated(t, row, counts))
      - y = SplitV(repeated(t, row, counts), const _, const _)
    where:
      - *one_row
      - >-
        y.op != 'StridedSlice' or (y.attrs.begin_mask % 2 == 1 and y.attrs.end_mask % 2 == 1 and y.inputs[3][0] == 1 and
        all(mask % 2 == 0 for mask in [y.attrs.shrink_axis_mask, y.attrs.new_axis_mask, y.attrs.ellipsis_mask]))
      - y.op != 'Unpack' or y.attrs.axis % row.rank != 0
      - y.op not in ['Split', 'SplitV'] or max(y.inputs[0 if y.op == 'Split' else 2]) % row.rank != 0
    replace: |
      once = y.op([row if x == t else x for x in y.inputs]..., **y.attrs)
      rows = counts.inputs[0] if counts.op == 'Pack' else known(counts)[0]
      y = [Tile(piece, Pack([rows] + [1 for _axis in range(y.rank - 1)])) for piece in outputs(once)]
    tests:
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 3])
          y = StridedSlice(Tile(user, [3, 1]), [0, 1], [0, 2], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        expect: y = Tile(StridedSlice(user, [0, 1], [0, 2], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2), [3])
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          p = Unpack(Tile(user, [3, 1]), axis=1, num=2)
          y = p:0 - p:1
        expect: |
          q = Unpack(user, axis=1, num=2)
          y = Tile(q:0, [3]) - Tile(q:1, [3])
      - description: The rows are parted.
        given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          p = Split(0, Tile(user, [4, 1]), num_split=2)
          y = p:0 - p:1
        expect: unchanged

  - id: repeat-after-reshape
    description: The same, where each row only gets another shape.
    shared: allow
    waits: true
    match: y = Reshape|Squeeze|StridedSlice(repeated(_t, row, counts), ...)
    where:
      - *one_row
      - y.rank >= 1 and prod(y.shape[1:]) == row.size and row.size > 0
      - y.op != 'StridedSlice' or (batch_of(y) == batch_of(y.inputs[0]) and all(known(y.inputs[3]) == 1))
    replace: |
      rows = counts.inputs[0] if counts.op == 'Pack' else known(counts)[0]
      y = Tile(Reshape(row, [1] + y.shape[1:]), Pack([rows] + [1 for _size in y.shape[1:]]))
    tests:
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 1, 2])
          items = Placeholder(dtype=float32, shape=[?])
          n = Size(items)
          y = Reshape(Tile(user, Pack([n, 1, 1])), [-1, 2])
        expect: y = Tile(Reshape(user, [1, 2]), Pack([n, 1]))
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          y = Reshape(Tile(user, [2, 1]), [-1, 4])
        expect: unchanged

  - id: repeat-after-join
    description: The same, where repeated rows are joined side by side.
    shared: allow
    waits: true
    match:
      - y = ConcatV2([repeated(_t, row, counts), others...], const axis)
      - y = Pack([repeated(_t, row, counts), others...], axis=axis)
    where:
      - *one_row
      - max(axis) % y.rank != 0
      - all(x.op == 'Tile' and x.inputs[0].shape[0] == 1 and all(known(x.inputs[1])[1:] == 1) for x in others)
    replace: |
      parts = [row] + [x.inputs[0] for x in others]
      rows = counts.inputs[0] if counts.op == 'Pack' else known(counts)[0]
      once = Pack(parts, axis=max(axis)) if y.op == 'Pack' else ConcatV2(parts, axis)
      y = Tile(once, Pack([rows] + [1 for _axis in range(y.rank - 1)]))
    tests:
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          y = ConcatV2([Tile(user, [3, 1]), Tile(Neg(user), [3, 1])], -1)
        expect: y = Tile(ConcatV2([user, Neg(user)], -1), [3, 1])
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 2])
          y = Pack([Tile(user, [3, 1]), Tile(Neg(user), [3, 1])])
        expect: unchanged

  - id: merge-lookups
    description: Lookups in tables of one width are one lookup in all of them. An id outside its own table still fails.
    waits: true
    match:
      - y = GatherV2(const table, ids, 0, batch_dims=0)
      - y = Gather(const table, ids)
    where:
      - ids.dtype in [int32, int64] and table.size > 0 and not is_const(ids)
      - table.consumers == 1 or bytes(table) <= max_bytes
      # Sequences are too long to be unpacked again, so they are merged only if they go on in the same way.
      - prod(ids.shape[1:]) == 1 or all(reader.op != 'ConcatV2' for reader in y.consumers)
    group:
      by:
        - "[table.dtype, table.shape[1:], ids.dtype, batch_of(ids), ids.shape[1:]]"
        - "[] if prod(ids.shape[1:]) == 1 else [reader.op for reader in y.consumers]"
      min: 3
      lined_up: true
    replace: |
      tables = unique(table)
      one_each = [len(ids)] + [1 for _size in ids[0].shape[1:]]
      sizes = Cast(Reshape([len(t) for t in table], one_each), DstT=ids[0].dtype)
      starts = Cast(Reshape(take([0] + cumsum([len(t) for t in tables]), unique_index(table)), one_each), DstT=ids[0].dtype)
      stack = Pack(ids, axis=1)
      rows = stack if len(tables) == 1 else SelectV2(LogicalAnd(GreaterEqual(stack, 0), Less(stack, sizes)), stack + starts, -1)
      y = Unpack(GatherV2(tables[0] if len(tables) == 1 else ConcatV2(tables, 0), rows, 0), axis=1, num=len(ids))
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[?])
          b = Placeholder(dtype=int32, shape=[?])
          c = Placeholder(dtype=int32, shape=[?])
          small = Const(value=[[1], [2]], dtype=float32)
          large = Const(value=[[3], [4], [5]], dtype=float32)
          y = ConcatV2([GatherV2(small, a, 0), GatherV2(large, b, 0), GatherV2(small, c, 0)], 1)
        expect: |
          ids = Pack([a, b, c], axis=1)
          rows = SelectV2(LogicalAnd(GreaterEqual(ids, 0), Less(ids, [2, 3, 2])), ids + [0, 2, 0], -1)
          found = Unpack(GatherV2(Const(value=[[1], [2], [3], [4], [5]], dtype=float32), rows, 0), axis=1, num=3)
          y = ConcatV2([found:0, found:1, found:2], 1)
      - description: Nothing says that the three have as many rows.
        given: |
          a = Placeholder(dtype=int32, shape=[?])
          b = Placeholder(dtype=int32, shape=[?])
          c = Placeholder(dtype=int32, shape=[?])
          table = random([3, 2])
          y = ConcatV2([GatherV2(table, a, 0), GatherV2(table, b, 0), GatherV2(table, c, 0)], 0)
        expect: unchanged
      - description: Each sequence is pooled in another way.
        given: |
          a = Placeholder(dtype=int32, shape=[?, 5])
          y = Sum(GatherV2([1.5, 2], a, 0), 1) * Max(GatherV2([3.5, 4], a, 0), 1) * Min(GatherV2([5.5, 6], a, 0), 1)
        expect: unchanged

  - id: join-sibling-layers
    description: Dense layers of one size on the same input are one wider layer.
    numerics: rounding
    waits: true
    match: y = BiasAdd(MatMul(x, const w, transpose_a=false, transpose_b=false), const bias)
    where: w.size > 0 and (w.consumers == 1 or bytes(w) <= max_bytes)
    group: {by: [x, w.shape], min: 2, lined_up: true}
    replace: |
      wide = BiasAdd(MatMul(x, ConcatV2(w, 1)), ConcatV2(bias, 0))
      y = Unpack(Reshape(wide, [-1, len(w), w[0].shape[1]]), axis=1, num=len(w))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1])
          y = BiasAdd(MatMul(a, [[1, 2]]), [3, 4]) - BiasAdd(MatMul(a, [[5, 6]]), [7, 8])
        expect: |
          both = Unpack(Reshape(BiasAdd(MatMul(a, [[1, 2, 5, 6]]), [3, 4, 7, 8]), [-1, 2, 2]), axis=1, num=2)
          y = both:0 - both:1

  - id: join-sibling-products
    description: The same, for layers without a bias.
    numerics: rounding
    waits: true
    match: y = MatMul(x, const w, transpose_a=false, transpose_b=false)
    where: w.size > 0 and (w.consumers == 1 or bytes(w) <= max_bytes)
    group: {by: [x, w.shape], min: 2, lined_up: true}
    replace: y = Unpack(Reshape(MatMul(x, ConcatV2(w, 1)), [-1, len(w), w[0].shape[1]]), axis=1, num=len(w))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1])
          y = MatMul(a, [[1, 2]]) - MatMul(a, [[5, 6]])
        expect: |
          both = Unpack(Reshape(MatMul(a, [[1, 2, 5, 6]]), [-1, 2, 2]), axis=1, num=2)
          y = both:0 - both:1

  - id: multiply-repeats-once
    description: Where a layer reads repeated rows beside others, their share of the product is computed once.
    numerics: rounding
    waits: true
    match: y = MatMul(ConcatV2(xs..., const axis), const w, transpose_a=false, transpose_b=false)
    where:
      - max(axis) in [1, -1] and is_known([x.shape[1] for x in xs])
      - all(x.op != 'Tile' or (x.inputs[0].shape[0] == 1 and known(x.inputs[1])[1] == 1) for x in xs)
      - any(x.op != 'Tile' for x in xs)
      # Less than this does not pay for two more nodes.
      - sum([x.shape[1] for x in xs if x.op == 'Tile']) * w.shape[1] >= 256
    shared: allow
    replace: |
      blocks = zip(xs, outputs(SplitV(w, [x.shape[1] for x in xs], 0, num_split=len(xs))))
      sides = [[[x.inputs[0], block] for x, block in blocks if x.op == 'Tile'],
               [[x, block] for x, block in blocks if x.op != 'Tile']]
      shares = [MatMul(side[0][0], side[0][1]) if len(side) == 1 else
                MatMul(ConcatV2([x for x, _block in side], 1), ConcatV2([block for _x, block in side], 0)) for side in sides]
      y = shares[1] + shares[0]
    tests:
      - given: |
          user = Placeholder(dtype=float32, shape=[1, 16])
          items = Placeholder(dtype=float32, shape=[3, 2])
          y = MatMul(ConcatV2([items, Tile(user, [3, 1]), Neg(items)], 1), random([20, 16]))
        expect: y = MatMul(ConcatV2([items, Neg(items)], 1), const _) + MatMul(user, const _)

  - id: batch-repeats
    description: Rows that are repeated equally often can be repeated together.
    waits: true
    match: y = Tile(row, counts)
    where:
      - row.shape[0] == 1 and all(known(counts)[1:] == 1) and row.size > 0
      - any(reader.op in ['ConcatV2', 'Pack'] for reader in y.consumers)
    group: {by: [counts, row.dtype, row.shape], min: 3, lined_up: true}
    replace: y = Unpack(Tile(Pack(row, axis=1), ConcatV2([counts, [1]], 0)), axis=1, num=len(row))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2])
          items = Placeholder(dtype=float32, shape=[3, 2])
          y = ConcatV2([Tile(a, [3, 1]), items, Tile(Neg(a), [3, 1]), Tile(Abs(a), [3, 1])], 1)
        expect: |
          rows = Unpack(Tile(Pack([a, Neg(a), Abs(a)], axis=1), [3, 1, 1]), axis=1, num=3)
          y = ConcatV2([rows:0, items, rows:1, rows:2], 1)

  - id: batch-columns
    description: Columns that are sliced out of one tensor are the pieces of a stack.
    waits: true
    match: y = StridedSlice(x, const begin, const end, const strides, ellipsis_mask=0, new_axis_mask=0)
    where:
      - len(begin) >= 2 and all(flat(strides) == 1) and y.attrs.begin_mask % 4 == 1 and y.attrs.end_mask % 4 == 1
      - begin[1] >= 0 and begin[1] < x.shape[1] and end[1] == begin[1] + 1 and y.attrs.shrink_axis_mask in [0, 2]
      - prod(y.shape[1:]) == prod(x.shape[2:]) and prod(y.shape[1:]) > 0
    group: {by: [x, "y.shape[1:]"], min: 3, lined_up: true}
    replace: |
      chosen = [start[1] for start in begin]
      columns = x if chosen == range(x.shape[1]) else GatherV2(x, chosen, 1)
      y = Unpack(Reshape(columns, [-1, len(y)] + y[0].shape[1:]), axis=1, num=len(y))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = Pack([StridedSlice(a, [0, 3], [0, 4], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2),
                    StridedSlice(a, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2),
                    StridedSlice(a, [0, 1], [0, 2], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)])
        expect: |
          columns = Unpack(Reshape(GatherV2(a, [3, 0, 1], 1), [-1, 3]), axis=1, num=3)
          y = Pack([columns:0, columns:1, columns:2])

  - id: unpack-even-split
    description: So are columns of one width that a Split gives.
    waits: true
    match: y = Split(const axis, x, num_split=count)
    where: count >= 3 and max(axis) % x.rank == 1 and prod(x.shape[1:]) > 0
    replace: y = Unpack(Reshape(x, [-1, count, x.shape[1] // count] + x.shape[2:]), axis=1, num=count)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 6])
          parts = Split(-1, a, num_split=3)
          y = parts:0 * parts:1 - parts:2
        expect: parts = Unpack(Reshape(a, [-1, 3, 2]), axis=1, num=3)

  - id: batch-buckets
    description: Columns with their own bucket edges are searched in one table of edges.
    waits: true
    match: y = Bucketize(x, T=float32, boundaries=edges)
    where:
      # A concatenation of single numbers is a stack too.
      - &beside_stack "any(reader.op == 'Pack' or (reader.op == 'ConcatV2' and y.shape[1:] == [1]) for reader in y.consumers)
        or any(len(outputs(input)) > 1 for input in y.inputs)"
      - len(edges) > 0 and edges == sorted(edges) and prod(x.shape[1:]) > 0
    group: {by: [batch_of(x), "x.shape[1:]"], min: 3, lined_up: true}
    replace: |
      longest = max([len(some) for some in edges])
      padding = [longest - len(some) for some in edges]
      table = [[-inf for _place in range(count)] + some for count, some in zip(padding, edges)]
      buckets = UpperBound(table, Reshape(Pack(x), [len(x), -1])) - [[count] for count in padding]
      rows = Transpose(Reshape(buckets, [len(x), -1, prod(x[0].shape[1:])]), [1, 0, 2])
      y = Unpack(Reshape(rows, [-1, len(x)] + x[0].shape[1:]), axis=1, num=len(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?])
          b = Neg(a)
          y = Pack([Bucketize(a, boundaries=[0]), Bucketize(b, boundaries=[-1, 1]), Bucketize(a, boundaries=[0.5, 2])])
        expect: |
          found = UpperBound([[-inf, 0], [-1, 1], [0.5, 2]], Reshape(Pack([a, b, a]), [3, -1])) - [[1], [0], [0]]
          each = Unpack(Reshape(Transpose(Reshape(found, [3, -1, 1]), [1, 0, 2]), [-1, 3]), axis=1, num=3)
          y = Pack([each:0, each:1, each:2])

  - id: batch-elementwise
    description: The same elementwise op on many tensors is that op on their stack.
    numerics: rounding
    waits: true
    match: y = _(xs...)
    where:
      - is_elementwise(y) or (y.op == 'BiasAdd' and y.attrs.data_format == 'NHWC')
      - *beside_stack
      - y.op not in ['AddN', 'ApproximateEqual', 'ClipByValue', 'RegexFullMatch', 'RegexReplace', 'StringJoin']
      - y.rank in [1, 2, 3, 4] and not is_const(xs)
      - >-
        all(x.rank < y.rank or x.shape[0] == 1 if is_const(x) else x.rank == y.rank and batch_of(x) == batch_of(y)
            for x in xs)
    group:
      by:
        - y.attrs
        - batch_of(y)
        - "[[is_const(x), x.shape if is_const(x) else x.shape[1:]] for x in xs]"
        - "[reader for reader in y.consumers if reader.op == 'Pack']"
      min: 3
      lined_up: true
    replace: |
      operands = [[some[place] for some in xs] for place in range(len(xs[0]))]
      stacks = [(x[0] if x[0].rank == 0 and len(unique(x)) == 1 else
                 Reshape(Pack(x), [len(x)] + ([1 for _axis in range(y[0].rank - x[0].rank)] + x[0].shape)[1:]))
                if is_const(x) else ExpandDims(x[0], 1) if len(unique(x)) == 1 else Pack(x, axis=1) for x in operands]
      all_at_once = stacks[0] + stacks[1] if y[0].op == 'BiasAdd' else y[0].op(stacks..., **y[0].attrs)
      y = Unpack(all_at_once, axis=1, num=len(y))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([p:0 - [1, 2], p:1 - [3, 4], p:2 - [5, 6]], 1)
        expect: |
          q = Unpack(Pack([p:0, p:1, p:2], axis=1) - [[1, 2], [3, 4], [5, 6]], axis=1, num=3)
          y = ConcatV2([q:0, q:1, q:2], 1)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          b = Neg(a)
          c = Abs(a)
          y = Pack([Maximum(a, b), Maximum(a, c), Maximum(a, a)])
        expect: |
          q = Unpack(Maximum(ExpandDims(a, 1), Pack([b, c, a], axis=1)), axis=1, num=3)
          y = Pack([q:0, q:1, q:2])
      - description: No stack is near, so a new one would only add work.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = ConcatV2([a * 2, a * 3, a * 4], 1)
        expect: unchanged

  - id: batch-reshapes
    description: The same, for ops that only give each row another shape.
    waits: true
    match: y = Reshape|ExpandDims|Squeeze|StridedSlice(x, ...)
    where:
      - *beside_stack
      - batch_of(y) == batch_of(x) and prod(y.shape[1:]) == prod(x.shape[1:]) and prod(x.shape[1:]) > 0
      - y.op != 'StridedSlice' or all(known(y.inputs[3]) == 1)
    group: {by: [x.dtype, batch_of(x), "x.shape[1:]", "y.shape[1:]"], min: 3, lined_up: true}
    replace: y = Unpack(Reshape(Pack(x, axis=1), [-1, len(x)] + y[0].shape[1:]), axis=1, num=len(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 1, 2])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([Reshape(p:0, [-1, 2]), Squeeze(p:1, squeeze_dims=[1]), Reshape(p:2, [-1, 2])], 1)
        expect: |
          q = Unpack(Reshape(Pack([p:0, p:1, p:2], axis=1), [-1, 3, 2]), axis=1, num=3)
          y = ConcatV2([q:0, q:1, q:2], 1)

  - id: batch-reductions
    description: The same, for pooling within each row.
    numerics: rounding
    waits: true
    match: y = Sum|Mean|Max|Min|Prod|Any|All(x, const axes, keep_dims=keeps)
    where:
      - *beside_stack
      - x.rank in [2, 3, 4] and axes.size > 0 and all(axis % x.rank != 0 for axis in flat(axes))
    group: {by: [y.op, axes, keeps, x.dtype, batch_of(x), "x.shape[1:]"], min: 3, lined_up: true}
    replace: |
      pooled = y[0].op(Pack(x, axis=1), [axis % x[0].rank + 1 for axis in flat(axes)], keep_dims=keeps)
      y = Unpack(pooled, axis=1, num=len(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 4, 2])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([Mean(p:0, -2), Mean(p:1, -2), Mean(p:2, -2)], 1)
        expect: |
          q = Unpack(Mean(Pack([p:0, p:1, p:2], axis=1), [2]), axis=1, num=3)
          y = ConcatV2([q:0, q:1, q:2], 1)

  - id: batch-softmaxes
    description: The same, for the gates of several tasks.
    numerics: rounding
    waits: true
    match: y = Softmax|LogSoftmax(x)
    where:
      - *beside_stack
      - x.rank >= 2
    group: {by: [y.attrs, batch_of(x), "x.shape[1:]"], min: 3, lined_up: true}
    replace: y = Unpack(y[0].op(Pack(x, axis=1)), axis=1, num=len(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([Softmax(p:0), Softmax(p:1), Softmax(p:2)], 1)
        expect: |
          q = Unpack(Softmax(Pack([p:0, p:1, p:2], axis=1)), axis=1, num=3)
          y = ConcatV2([q:0, q:1, q:2], 1)

  - id: batch-products
    description: Parallel experts or towers multiply by their own weights in one batched product.
    numerics: rounding
    waits: true
    match: y = MatMul(x, const w, transpose_a=false, transpose_b=false)
    where:
      - *beside_stack
      - w.size > 0 and is_floating(w) and (w.consumers == 1 or bytes(w) <= max_bytes)
    group: {by: [w.dtype, w.shape, batch_of(x)], min: 3, lined_up: true}
    replace: |
      products = BatchMatMulV2(Transpose(Pack(x, axis=1), [1, 0, 2]), Pack(w))
      y = Unpack(Transpose(products, [1, 0, 2]), axis=1, num=len(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 1])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([MatMul(p:0, [[1, 2]]), MatMul(p:1, [[3, 4]]), MatMul(p:2, [[5, 6]])], 1)
        expect: |
          products = BatchMatMulV2(Transpose(Pack([p:0, p:1, p:2], axis=1), [1, 0, 2]), [[[1, 2]], [[3, 4]], [[5, 6]]])
          q = Unpack(Transpose(products, [1, 0, 2]), axis=1, num=3)
          y = ConcatV2([q:0, q:1, q:2], 1)

  - id: collect-added-pieces
    description: Pieces of a stack that are added one by one are added at once.
    numerics: rounding
    waits: true
    match: y = Add|AddV2|AddN(xs...) + x
    where: x.op == 'Unpack' and x.attrs.axis == 1 and is_floating(x) and all(other.name == x.name for other in xs)
    replace: y = AddN(xs + [x])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          p = Unpack(a, axis=1, num=4)
          y = p:0 + p:1 + p:2 + p:3
        expect: y = AddN([p:0, p:1, p:2, p:3])

  - id: sum-pieces
    description: The sum of the pieces of a stack is a sum along the stack.
    numerics: rounding
    waits: true
    match: y = AddN(xs...)
    where: len(xs) >= 3 and y.dtype in [float32, float64] and all(x.op == 'Unpack' and x.attrs.axis == 1 for x in xs)
    replace: y = Sum(Pack(xs, axis=1), 1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          p = Unpack(a, axis=1, num=3)
          y = AddN([p:0, p:1, p:2])
        expect: y = Sum(Pack([p:0, p:1, p:2], axis=1), 1)

  - id: join-pieces
    description: The pieces of a few stacks are joined by joining the stacks, and putting their columns in order.
    waits: true
    match:
      - y = ConcatV2(xs..., const axis)
      - y = Pack(xs..., axis=axis)
    where:
      - len(xs) >= 2 and max(axis) % y.rank >= 1 and prod(y.shape[1:max(axis) % y.rank]) == 1
      - all(prod(x.shape[1:]) > 0 for x in xs)
      - 2 * len(unique([x.inputs[0] if x.op == 'Unpack' and x.attrs.axis == 1 else x for x in xs])) <= len(xs)
    replace: |
      wholes = [x.inputs[0] if x.op == 'Unpack' and x.attrs.axis == 1 else x for x in xs]
      block = gcd([prod(x.shape[1:]) for x in xs])
      lengths = [prod(whole.shape[1:]) // block for whole in unique(wholes)]
      starts = take([0] + cumsum(lengths), unique_index(wholes))
      order = [start + (0 if whole == x else x.port * prod(x.shape[1:]) // block) + place
               for x, whole, start in zip(xs, wholes, starts) for place in range(prod(x.shape[1:]) // block)]
      blocks = [Reshape(whole, [-1, length, block]) for whole, length in zip(unique(wholes), lengths)]
      joined = blocks[0] if len(blocks) == 1 else ConcatV2(blocks, 1)
      y = Reshape(joined if order == range(sum(lengths)) else GatherV2(joined, order, 1), [-1] + y.shape[1:])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          p = Unpack(a, axis=1, num=3)
          y = Pack([p:0, p:1, p:2], axis=1)
        expect: y = Reshape(Reshape(a, [-1, 3, 2]), [-1, 3, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          b = Placeholder(dtype=float32, shape=[?, 4])
          p = Unpack(a, axis=1, num=3)
          y = ConcatV2([p:2, b, p:0, p:1], -1)
        expect: |
          joined = ConcatV2([Reshape(a, [-1, 3, 2]), Reshape(b, [-1, 2, 2])], 1)
          y = Reshape(GatherV2(joined, [2, 3, 4, 0, 1], 1), [-1, 10])
      - description: The pieces are interleaved.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          p = Unpack(a, axis=1, num=3)
          y = Pack([p:0, p:1, p:2], axis=2)
        expect: unchanged

  - id: reorder-weights
    description: A layer takes its columns in any order, if the rows of its weights are in that order too.
    numerics: rounding
    waits: true
    match: |
      columns = Reshape(GatherV2(x, const order, 1, batch_dims=0), _)
      y = MatMul(columns, const w, transpose_a=false, transpose_b=false)
    where:
      - x.rank == 3 and order.rank == 1 and sorted(order) == range(x.shape[1]) and prod(x.shape[1:]) == w.shape[0]
      - w.size > 0 and (w.consumers == 1 or bytes(w) <= max_bytes)
    replace: |
      blocks = GatherV2(Reshape(w, [len(order), -1]), InvertPermutation(order), 0)
      y = MatMul(Reshape(x, [-1, w.shape[0]]), Reshape(blocks, w.shape))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          y = MatMul(Reshape(GatherV2(a, [2, 0, 1], 1), [-1, 6]), [[1], [2], [3], [4], [5], [6]])
        expect: y = MatMul(Reshape(a, [-1, 6]), [[3], [4], [5], [6], [1], [2]])
      - description: One column is taken twice.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 1])
          y = MatMul(Reshape(GatherV2(a, [1, 1], 1), [-1, 2]), [[1], [2]])
        expect: unchanged
