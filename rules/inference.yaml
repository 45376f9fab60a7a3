pack: inference
version: 1.1.0
description: All that makes a served graph smaller and faster while keeping its numbers, up to rounding.
imports:
  - default
  - conditions
  - algebra
  - convolutions
  - shapes
  - batch-norm
patterns:
  const_or_fill(value):
    - value
    - Fill(_, value)
  const_weighted_sum(w):
    - MatMul|BatchMatMulV2|Einsum|Conv2D(_, const w)
    - Reshape(MatMul(_, const w), _)
# Most rules wait, so that a later pack's rules meet these forms before they are changed.
rules:
  - id: merge-shared-transposes
    description: Two Transposes are one, or none.
    shared: allow
    match: y = Transpose(Transpose(x, const p), const q)
    where: min(p, q) >= 0
    replace: y = x if take(p, q) == range(len(p)) else Transpose(x, take(p, q))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          t = Transpose(a, [1, 2, 0])
          y = Neg(Transpose(t, [2, 0, 1]))
          z = Transpose(t, [0, 2, 1])
        outputs: [t, y, z]
        expect: |
          y = Neg(a)
          z = Transpose(a, [1, 0, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Transpose(Transpose(a, [1, 0]), [-1, 0])
        expect: unchanged

  # The pack `transposes` goes further: it may copy a Transpose or make it larger, in the hope that it will cancel.
  - id: sink-for-free
    description: A Transpose passes an elementwise op or a concatenation if that adds no work, to meet its inverse.
    waits: true
    shared: allow
    match:
      - t = Transpose(_, const p); y = _(t, ...)
      - t = Transpose(_, const p); y = _(const _, t, ...)
    where:
      # In more than five dimensions, TensorFlow can broadcast only in some orders of the axes.
      - min(p) >= 0 and y.rank == len(p) and (y.rank <= 5 or len(y.inputs) == 1) and y.dtype == t.dtype
      - y.op == 'ConcatV2' or (is_elementwise(y) and fill_unknown(y.shape, -1) == fill_unknown(t.shape, -1))
      - all(is_const(a) or (a.op == 'Transpose' and a.inputs[1].value == p.value) for a in y.inputs)
      - not any(meets_random(a) for a in [y] + y.inputs)
      # The new Transpose merges with the next; or as much of the old ones goes; or `t` goes when a short chain
      # rejoins it, as in `t * Sigmoid(t)`.
      - >-
        (not is_pinned(y) and all(c.op == 'Transpose' and is_const(c.inputs[1]) for c in y.consumers))
        or all(a.op == 'Transpose' and not is_pinned(a) and all(c == y for c in a.consumers)
               for a in (y.inputs[:-1] if y.op == 'ConcatV2' else [t]))
        or (t.consumers == 2 and not is_pinned(t)
            and any(len(chain[-1].inputs) == 2 and t in chain[-1].inputs and is_elementwise(chain[-1])
                    and all(is_elementwise(n) and n.consumers == 1 and not is_pinned(n) and n.dtype == t.dtype
                            and len([a for a in n.inputs if not (is_const(a) and a.size == 1)]) == 1
                            for n in chain[:-1])
                    for a in y.consumers[:1] for b in (a.consumers + [a])[:1] for c in (b.consumers + [b])[:1]
                    for chain in [[y, a], [y, a, b], [y, a, b, c]]))
    replace: |
      xs = [a.inputs[0] if not is_const(a) else a if a.rank == 0
            else Transpose(Reshape(a, [1 for _i in range(y.rank - a.rank)] + a.shape), InvertPermutation(p))
            for a in y.inputs]
      y = Transpose(ConcatV2(xs[:-1], p[xs[-1]]) if y.op == 'ConcatV2' else y.op(xs..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          b = Placeholder(dtype=float32, shape=[?, 3, 1])
          y = ConcatV2([Relu([[1.0], [2.0]] * Transpose(a, [0, 2, 1])), Transpose(b, [0, 2, 1])], -2)
        expect: y = Transpose(ConcatV2([Relu([[[1.0, 2.0]]] * a), b], 2), [0, 2, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          t = Transpose(a, [1, 0])
          y = t * Tanh(Softplus(t))
        expect: y = Transpose(a * Tanh(Softplus(a)), [1, 0])
      - description: Each consumer would get a Transpose of its own.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          t = Transpose(a, [1, 0])
          y = MatMul(Relu(t), Tanh(t), transpose_a=true)
        expect: unchanged
      - description: The Transpose would grow.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 3])
          y = Transpose(a, [1, 0]) * [1.0, 2.0]
        expect: unchanged

  - id: pad-for-free
    description: Where a Pad stands between two Transposes, it can come first, and they meet.
    waits: true
    shared: allow
    match: y = Pad|PadV2|MirrorPad(Transpose(x, const p), const sizes, rest...)
    where:
      - min(p) >= 0 and y.consumers == 1 and not is_pinned(y) and y.consumers[0].op == 'Transpose'
      - is_const(y.consumers[0].inputs[1]) and min(y.consumers[0].inputs[1]) >= 0
    replace: y = Transpose(y.op(x, GatherV2(sizes, InvertPermutation(p), 0), rest..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Transpose(Pad(Transpose(a, [2, 0, 1]), [[0, 0], [1, 2], [3, 4]]), [1, 2, 0])
        expect: y = Transpose(Transpose(Pad(a, [[1, 2], [3, 4], [0, 0]]), [2, 0, 1]), [1, 2, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          padded = Pad(Transpose(a, [1, 0]), [[0, 0], [1, 2]])
          y = MatMul(Transpose(padded, [1, 0]), padded)
        expect: unchanged

  - id: gelu-by-erf
    description: TensorFlow's Erf is many times as fast as its Erfc, and more converters know a GELU by it.
    numerics: rounding
    waits: true
    match:
      - |
        x = const_weighted_sum(first)
        gelu = (0.5 * x) * Erfc(Neg(x) * 0.7071067811865476)
        y = MatMul|BatchMatMulV2|Einsum|Conv2D(gelu, const w)
      - |
        x = BiasAdd|Add|AddV2(const_weighted_sum(first), const _)
        gelu = (0.5 * x) * Erfc(Neg(x) * 0.7071067811865476)
        y = MatMul|BatchMatMulV2|Einsum|Conv2D(gelu, const w)
    # Adding 1 loses the digits of a GELU far below 0. A long sum rounds those off anyway, if some of its terms are not
    # so low. That is so behind a layer whose weights have both signs, unless its bias pulls most units down.
    where:
      - x.dtype == float32 and x.shape[-1] >= 16
      - abs(Sum(Sign(first), range(first.rank)).value) <= first.size / 2
      - >-
        x.op not in ['BiasAdd', 'Add', 'AddV2']
        or all(Sum(Sign(b + 2), range(b.rank)) > 0 for b in x.inputs if is_const(b))
    replace: y = y.op((0.5 * x) * (Erf(x * 0.7071067811865476) + 1), w, **y.attrs)
    tests:
      - given: |
          a = BiasAdd(MatMul(Placeholder(dtype=float32, shape=[?, 4]), random([4, 32])), random([32]))
          w = random([32, 2])
          y = MatMul((0.5 * a) * Erfc(Neg(a) * 0.7071067811865476), w)
        expect: y = MatMul((0.5 * a) * (Erf(a * 0.7071067811865476) + 1.0), w)
      - given: |
          a = Einsum([Placeholder(dtype=float32, shape=[?, 3, 4]), random([4, 32])], equation='abc,cd->abd')
          w = random([32, 2])
          y = Einsum([(0.5 * a) * Erfc(Neg(a) * 0.7071067811865476), w], equation='abc,cd->abd')
        expect: y = Einsum([(0.5 * a) * (Erf(a * 0.7071067811865476) + 1.0), w], equation='abc,cd->abd')
      - description: No sum follows.
        given: |
          a = MatMul(Placeholder(dtype=float32, shape=[?, 4]), random([4, 32]))
          y = (0.5 * a) * Erfc(Neg(a) * 0.7071067811865476)
        expect: unchanged
      - description: The bias pulls every unit down.
        given: |
          a = MatMul(Placeholder(dtype=float32, shape=[?, 4]), random([4, 32])) + random([32], min=-7, max=-5)
          y = MatMul((0.5 * a) * Erfc(Neg(a) * 0.7071067811865476), random([32, 2]))
        expect: unchanged
      - description: The units rise and fall together.
        given: |
          a = MatMul(Placeholder(dtype=float32, shape=[?, 4]), random([4, 32], min=1, max=2))
          y = MatMul((0.5 * a) * Erfc(Neg(a) * 0.7071067811865476), random([32, 2]))
        expect: unchanged
      - description: Nothing is known of the units.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 32])
          y = MatMul((0.5 * a) * Erfc(Neg(a) * 0.7071067811865476), random([32, 2]))
        expect: unchanged

  # A classifier reads one position of a sequence, the first or the last. These rules take it before the layers that
  # treat each position by itself. Unlike the others, those two positions exist in an operand that is broadcast.
  - id: take-position-before-layer
    description: What is computed for each position by itself need only be computed for the one that is read.
    numerics: rounding
    waits: true
    match: |
      n = _(_, ...)
      y = StridedSlice(n, const begin, const end, const strides, ellipsis_mask=0, new_axis_mask=0,
                       begin_mask=from_start, end_mask=to_end, shrink_axis_mask=shrunk)
    where:
      - &first-or-last "n.rank == 3 and len(begin) in [2, 3] and all(strides == 1)
        and to_end == (1 if len(begin) == 2 else 5)
        and ((shrunk == 2 and from_start == to_end and begin[1] in [0, -1])
             or (shrunk == 0 and from_start - to_end in [0, 2] and begin[1] == 0 and end[1] == 1))"
      - is_floating(n) and not any(meets_random(a) for a in n.inputs)
      - >-
        (is_elementwise(n) and all(a.rank in [0, 1, 3] for a in n.inputs))
        or (n.op == 'BiasAdd' and n.attrs.data_format == 'NHWC')
        or (n.op == 'BatchMatMulV2' and n.inputs.rank == [3, 2] and not n.attrs.adj_x)
        or (n.op == 'Mean' and n.attrs.keep_dims and flat(n.inputs[1].value) in [[2], [-1]])
    replace: |
      xs = [StridedSlice(a, begin, end, strides, **y.attrs) if a.rank == 3 else a for a in n.inputs]
      y = (Mean(xs[0], [y.rank - 1], keep_dims=true) if n.op == 'Mean'
           else MatMul(xs[0], xs[1], transpose_b=n.attrs.adj_y) if n.op == 'BatchMatMulV2' and y.rank == 2
           else n.op(xs..., **n.attrs))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?, 3])
          w = random([3, 2])
          dense = Tanh(BiasAdd(BatchMatMulV2(a, w), [1.0, 2.0]))
          y = StridedSlice(dense, [0, -1], [0, 0], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        expect: |
          last = StridedSlice(a, [0, -1], [0, 0], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
          y = Tanh(BiasAdd(MatMul(last, w), [1.0, 2.0]))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 4, 3])
          b = Placeholder(dtype=float32, shape=[2, 1, 3])
          y = StridedSlice(Mean(a - b, [-1], keep_dims=true), [0, 0, 0], [0, 1, 0], [1, 1, 1], begin_mask=5, end_mask=5)
        expect: |
          first_a = StridedSlice(a, [0, 0, 0], [0, 1, 0], [1, 1, 1], begin_mask=5, end_mask=5)
          first_b = StridedSlice(b, [0, 0, 0], [0, 1, 0], [1, 1, 1], begin_mask=5, end_mask=5)
          y = Mean(first_a - first_b, [2], keep_dims=true)
      - description: The mean is over the positions.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 4, 3])
          mean = Mean(a, [1], keep_dims=true)
          y = StridedSlice(mean, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        expect: unchanged
      - description: The other positions are read too.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 4, 3])
          all = Tanh(a)
          y = StridedSlice(all, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        outputs: [all, y]
        expect: unchanged

  - id: take-position-before-layer-norm
    description: The same for Keras 2's layer norm, which is a batch norm with a channel for each position.
    numerics: rounding
    waits: true
    match: |
      rows = Reshape(x, _)
      norm = FusedBatchNormV3(rows, const_or_fill(1), const_or_fill(0), _, _,
                              is_training=true, data_format='NCHW', epsilon=epsilon)
      n = Reshape(norm, shape)
      y = StridedSlice(n, const begin, const end, const strides, ellipsis_mask=0, new_axis_mask=0,
                       begin_mask=from_start, end_mask=to_end, shrink_axis_mask=shrunk)
    where:
      - *first-or-last
      - x.dtype == float32 and x.rank == 3 and rows.shape[0] == 1 and rows.shape[2:] == [x.shape[2], 1]
      - shape.inputs[0] == x if shape.op == 'Shape' else n.shape == x.shape
    replace: |
      one = StridedSlice(x, begin, end, strides, **y.attrs)
      centred = one - Mean(one, [y.rank - 1], keep_dims=true)
      y = centred * Rsqrt(Mean(Square(centred), [y.rank - 1], keep_dims=true) + epsilon)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 3])
          empty = Const(value=[], dtype=float32)
          norm = FusedBatchNormV3(Reshape(a, [1, 4, 3, 1]), Fill([4], 1.0), [0.0, 0.0, 0.0, 0.0], empty, empty,
                                  data_format='NCHW', epsilon=0.001)
          back = Reshape(norm, Shape(a))
          y = StridedSlice(back, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        expect: |
          first = StridedSlice(a, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
          centred = first - Mean(first, [1], keep_dims=true)
          y = centred * Rsqrt(Mean(Square(centred), [1], keep_dims=true) + 0.001)
      - description: The norm is over the positions too.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 3])
          empty = Const(value=[], dtype=float32)
          norm = FusedBatchNormV3(Reshape(a, [1, 2, 6, 1]), [1.0, 1.0], [0.0, 0.0], empty, empty, data_format='NCHW')
          back = Reshape(norm, Shape(a))
          y = StridedSlice(back, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        expect: unchanged
