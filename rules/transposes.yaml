pack: transposes
version: 1.0.0
description: Moves Transposes towards the outputs, so that they meet and cancel.
imports:
  - default
  - shapes
  - pack: algebra
    only: [drop-idle-transpose, merge-reshapes, drop-idle-reshape]
  - pack: inference
    only: [merge-shared-transposes]
# In all rules, axis `i` of `Transpose(x, p)` is axis `p[i]` of `x`. They allow a shared Transpose, since one that
# feeds both sides of a residual block goes only when each side has passed it on.
patterns:
  reading(t):
    - _(t, ...)
    - _(_, t, ...)
    - _(_, _, t, ...)
rules:
  - id: merge-across-reshape
    description: Two Transposes are also one if a Reshape between them only joins axes, as in a shuffle of channels.
    match: |
      t = Transpose(x, const p)
      joined = Reshape(t, _)
      y = Transpose(joined, const q)
    where:
      - min(p, q) >= 0 and p[0] == 0 and q[0] == 0 and len(p) > 1 and len(q) > 1
      - prod(t.shape[1:]) == prod(joined.shape[1:]) and prod(t.shape[1:]) > 0
      - all(prod(joined.shape[1:j]) in [prod(t.shape[1:i + 1]) for i in range(len(p))] for j in range(len(q))[1:])
    replace: |
      homes = [max(j for j in range(len(q))[1:] if prod(joined.shape[1:j]) <= prod(t.shape[1:i]))
               for i in range(len(p))]
      order = [0] + [p[i] for j in q for i in range(len(p))[1:] if homes[i] == j]
      y = Reshape(Transpose(x, order), fill_unknown(y.shape, -1))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 5, 2, 3])
          y = Transpose(Reshape(Transpose(a, [0, 3, 2, 1]), [-1, 6, 5]), [0, 2, 1])
        expect: y = Reshape(Transpose(a, [0, 1, 3, 2]), [-1, 5, 6])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = Transpose(Reshape(Transpose(a, [0, 2, 1]), [-1, 2, 3]), [0, 2, 1])
        expect: unchanged

  - id: sink-through-elementwise
    description: An elementwise op or a concatenation works in any layout, if all its operands come in that one.
    shared: allow
    match: &operand |
      t = Transpose(_, const p)
      y = reading(t)
    where:
      # In more than five dimensions, TensorFlow can broadcast only in some orders of the axes.
      - &in-any-layout "min(p) >= 0 and y.rank == len(p) and (y.rank <= 5 or len(y.inputs) == 1) and
        (is_elementwise(y) or y.op in ['FakeQuantWithMinMaxVars', 'OnesLike', 'StopGradient', 'ZerosLike']
         or (y.op == 'ConcatV2' and is_const(y.inputs[-1])))"
      # No operand needs a new Transpose. One with a single long axis beside the batch needs only a Reshape.
      - >-
        all(a.rank == 0 or is_const(a) or (a.op == 'Transpose' and a.inputs[1].value == p.value)
            or (p[0] == 0 and count_unknown(a.shape) <= 1 and 0 not in fill_unknown(a.shape, -1)
                and len([d for d in fill_unknown(a.shape, -1)[1 - y.rank:] if d != 1]) <= 1)
            for a in y.inputs)
    replace: |
      back = InvertPermutation(p)
      shapes = [[1 for _i in range(y.rank - a.rank)] + fill_unknown(a.shape, -1) for a in y.inputs]
      xs = [a if a.rank == 0
            else a.inputs[0] if a.op == 'Transpose' and fill_unknown(a.inputs[1].value == p.value, false)
            else Transpose(Reshape(a, shape), back) if is_const(a)
            else Reshape(a, take(shape, back))
            for a, shape in zip(y.inputs, shapes)]
      y = Transpose(ConcatV2(xs[:-1], p[xs[-1]]) if y.op == 'ConcatV2' else y.op(xs..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 2])
          t = Transpose(a, [0, 2, 1])
          y = LeakyRelu([[1.0], [2.0]] * t, alpha=0.3) - t / 2.0
        expect: y = Transpose(LeakyRelu([[[1.0, 2.0]]] * a, alpha=0.3) - a / 2.0, [0, 2, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3, 4])
          gate = Placeholder(dtype=float32, shape=[?, 4, 1, 1])
          t = Transpose(a, [0, 3, 1, 2])
          y = ConcatV2([t, t * gate], -3)
        expect: y = Transpose(ConcatV2([a, a * Reshape(gate, [-1, 1, 1, 4])], 3), [0, 3, 1, 2])
      - description: The other operand would need a Transpose.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 2])
          y = Transpose(a, [0, 2, 1]) + Transpose(a, [1, 0, 2])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 2, 2, 2, 2])
          y = Transpose(a, [0, 2, 4, 1, 3, 5]) + random([2, 2, 2])
        expect: unchanged
      - description: The other operand adds an axis.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Transpose(a, [1, 0]) + random([2, 1, 1])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = BiasAdd(Transpose(a, [1, 0]), [1.0, 2.0])
        expect: unchanged

  - id: sink-through-last-axis
    description: An op on the last axis does not mind the order of the others.
    shared: allow
    match:
      - y = Softmax|LogSoftmax(Transpose(x, const p), rest...)
      - y = BiasAdd(Transpose(x, const p), rest..., data_format='NHWC')
    where: p[-1] == len(p) - 1
    replace: y = Transpose(y.op(x, rest..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 4, 2])
          y = Softmax(BiasAdd(Transpose(a, [1, 0, 2]), [1.0, 2.0]))
        expect: y = Transpose(Softmax(BiasAdd(a, [1.0, 2.0])), [1, 0, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Softmax(Transpose(a, [1, 0]))
        expect: unchanged

  - id: sink-through-sizes
    description: These ops take a row of numbers for each axis, and the rows can change places as the axes do.
    shared: allow
    match: y = Pad|PadV2|MirrorPad|Slice|Tile(Transpose(x, const p), rest...)
    where: min(p) >= 0
    replace: |
      moved = [a if a.rank == 0 else GatherV2(a, InvertPermutation(p), 0) for a in rest]
      y = Transpose(y.op(x, moved..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          padded = PadV2(Transpose(a, [2, 0, 1]), [[0, 0], [1, 2], [3, 4]], 7.0)
          y = Slice(padded, [1, 0, 2], [2, -1, 3])
        expect: y = Transpose(Slice(PadV2(a, [[1, 2], [3, 4], [0, 0]], 7.0), [0, 2, 1], [-1, 3, 2]), [2, 0, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Tile(Transpose(a, [-1, 0]), [1, 2])
        expect: unchanged

  - id: sink-through-strided-slice
    description: A slice that is spelt out for every axis can be reordered with the axes.
    shared: allow
    match: |
      y = StridedSlice(Transpose(x, const p), begin, end, strides, new_axis_mask=0, begin_mask=from_start,
                       end_mask=to_end, ellipsis_mask=ellipsis, shrink_axis_mask=shrunk)
    where: min(p) >= 0 and max(from_start, to_end, ellipsis, shrunk) < 2 ** len(begin)
    # Each axis of `x` has a place in the slice. Those that it leaves out share a new last place, which takes all.
    replace: |
      count = len(begin)
      gap = min([i for i in range(count) if ellipsis == 2 ** i] + [count])
      skipped = len(p) - count
      places = [i if i < gap else i - skipped if i - skipped > gap else count for i in InvertPermutation(p)]
      bounds = [GatherV2(ConcatV2([a, [last]], 0), places, 0) for a, last in zip([begin, end, strides], [0, 0, 1])]
      masks = [sum(mask // 2 ** place % 2 * 2 ** i for i, place in enumerate(places))
               for mask in [from_start + 2 ** count, to_end + 2 ** count, shrunk]]
      kept = [i for i in p if masks[2] // 2 ** i % 2 == 0]
      sliced = StridedSlice(x, bounds[0], bounds[1], bounds[2], begin_mask=masks[0], end_mask=masks[1],
                            shrink_axis_mask=masks[2])
      y = sliced if kept == sorted(kept) else Transpose(sliced, [len([j for j in kept if j < i]) for i in kept])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 4, 5])
          y = StridedSlice(Transpose(a, [2, 0, 1]), [0, 1], [0, 0], [1, 2], ellipsis_mask=1, end_mask=2)
        expect: y = Transpose(StridedSlice(a, [0, 1, 0], [0, 0, 0], [1, 2, 1], begin_mask=5, end_mask=7), [2, 0, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 4, 5])
          y = StridedSlice(Transpose(a, [2, 0, 1]), [3], [4], [1], shrink_axis_mask=1)
        expect: y = StridedSlice(a, [0, 0, 3], [0, 0, 4], [1, 1, 1], begin_mask=3, end_mask=3, shrink_axis_mask=4)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = StridedSlice(Transpose(a, [1, 0]), [0], [0], [1], new_axis_mask=1)
        expect: unchanged

  - id: sink-through-axis
    description: An op along one axis can be told where that axis was.
    numerics: rounding
    shared: allow
    match:
      - y = Split(const axis, Transpose(x, const p))
      - y = SplitV|GatherV2(Transpose(x, const p), _, const axis)
      - y = Cumsum|Cumprod|ReverseV2(Transpose(x, const p), const axis)
    where: y.op != 'GatherV2' or (y.inputs[1].rank == 1 and y.attrs.batch_dims == 0)
    replace: |
      moved = Reshape(take(p, flat(axis)), Shape(axis))
      inputs = [moved, x] if y.op == 'Split' else [x] + y.inputs[1:-1] + [moved]
      y = [Transpose(part, p) for part in outputs(y.op(inputs..., **y.attrs))]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          parts = Split(0, ReverseV2(Transpose(a, [2, 0, 1]), [-1]), num_split=2)
          y = parts:0 - parts:1
        expect: |
          parts = Split(2, ReverseV2(a, [1]), num_split=2)
          y = Transpose(parts:0, [2, 0, 1]) - Transpose(parts:1, [2, 0, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = GatherV2(Transpose(a, [1, 0]), [2, 0], 0)
        expect: y = Transpose(GatherV2(a, [2, 0], 1), [1, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = GatherV2(Transpose(a, [1, 0]), [[2, 0]], 0)
        expect: unchanged

  - id: sink-through-reduction
    description: Only the axes that a reduction leaves need to be put in order.
    numerics: rounding
    shared: allow
    match: y = Sum|Mean|Prod|Max|Min|All|Any|EuclideanNorm|ArgMax|ArgMin(Transpose(x, const p), const axes)
    where: min(p) >= 0 and axes.size > 0
    replace: |
      gone = take(p, flat(axes))
      kept = [i for i in p if fill_unknown(y.attrs.keep_dims, false) or i not in gone]
      reduced = y.op(x, gone[0] if axes.rank == 0 else gone, **y.attrs)
      y = reduced if kept == sorted(kept) else Transpose(reduced, [len([j for j in kept if j < i]) for i in kept])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3, 4])
          y = Mean(Transpose(a, [0, 3, 1, 2]), [2, -1])
        expect: y = Mean(a, [1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = ArgMax(Max(Transpose(a, [2, 0, 1]), [1], keep_dims=true), 1)
        expect: y = Transpose(ArgMax(Max(a, [0], keep_dims=true), 0), [1, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Sum(Transpose(a, [1, 0]), Placeholder(dtype=int32, shape=[]))
        expect: unchanged

  - id: sink-through-squeeze
    description: Only the axes that a Squeeze leaves need to be put in order.
    shared: allow
    match: y = Squeeze(Transpose(x, const p), squeeze_dims=axes)
    where: min(p) >= 0 and len(axes) > 0
    replace: |
      kept = [i for i in p if i not in take(p, axes)]
      less = Squeeze(x, squeeze_dims=take(p, axes))
      y = less if kept == sorted(kept) else Transpose(less, [len([j for j in kept if j < i]) for i in kept])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, 3, 4])
          y = Squeeze(Transpose(a, [0, 3, 1, 2]), squeeze_dims=[-2])
        expect: y = Transpose(Squeeze(a, squeeze_dims=[1]), [0, 2, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, 3])
          y = Squeeze(Transpose(a, [2, 1, 0]))
        expect: unchanged

  - id: sink-through-expand-dims
    description: A new axis can be added first, next to the same neighbour.
    shared: allow
    match: y = ExpandDims(Transpose(x, const p), const axis)
    where: min(p) >= 0 and axis.rank == 0 and axis.value in range(2 * len(p) + 2) - len(p) - 1
    replace: |
      place = axis.value % (len(p) + 1)
      new = p[place] if place < len(p) else p[-1] + 1
      others = [i if i < new else i + 1 for i in p]
      y = Transpose(ExpandDims(x, new), others[:place] + [new] + others[place:])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3, 4])
          y = ExpandDims(Transpose(a, [0, 2, 1]), -2)
        expect: y = Transpose(ExpandDims(a, 1), [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = ExpandDims(Transpose(a, [1, 0]), [0])
        expect: unchanged

  - id: sink-through-reshape
    description: A Reshape can come first if it joins only axes that were neighbours before the Transpose.
    shared: allow
    match: |
      t = Transpose(x, const p)
      y = Reshape(t, _)
    where:
      - min(p) >= 0 and p[0] == 0 and len(p) > 1 and y.rank > 1
      - prod(t.shape[1:]) == prod(y.shape[1:]) and prod(t.shape[1:]) > 0
      - >-
        all(p[i] == p[i - 1] + 1 or prod(t.shape[1:i]) in [prod(y.shape[1:j + 1]) for j in range(y.rank)]
            for i in range(len(p))[2:])
    # Each new axis goes where the old axis in which it starts was.
    replace: |
      starts = [max(i for i in range(len(p))[1:] if prod(t.shape[1:i]) <= prod(y.shape[1:j])) for j in range(y.rank)]
      keys = [0] + [p[starts[j]] * y.rank + j for j in range(y.rank)[1:]]
      q = [len([other for other in keys if other < key]) for key in keys]
      y = Transpose(Reshape(x, take(fill_unknown(y.shape, -1), InvertPermutation(q))), q)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 5, 6])
          y = Reshape(Transpose(a, [0, 3, 1, 2]), [-1, 2, 3, 10])
        expect: y = Transpose(Reshape(a, [-1, 10, 2, 3]), [0, 2, 3, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 5, 6])
          t = Transpose(a, [0, 3, 1, 2])
          y = Reshape(t, [2, 12, 5])
          z = Reshape(t, [1, 12, 10])
        outputs: [y, z]
        expect: unchanged

  - id: sink-through-blocks
    description: These two ops, which surround a dilated convolution, need only the batch and the split axes in order.
    shared: allow
    match: y = SpaceToBatchND|BatchToSpaceND(Transpose(x, const p), const block, edges)
    where:
      - min(p) >= 0 and p[0] == 0 and len(block) == len(p) - 1 and len(block) <= 4
      - all(split == sorted(split) for split in [[i for i, size in zip(p[1:], block) if size != 1]])
    replace: |
      rows = InvertPermutation(p)[1:] - 1
      y = Transpose(y.op(x, take(block, rows), GatherV2(edges, rows, 0)), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 2])
          y = SpaceToBatchND(Transpose(a, [0, 3, 1, 2]), [1, 2, 3], [[0, 0], [0, 1], [0, 0]])
        expect: y = Transpose(SpaceToBatchND(a, [2, 3, 1], [[0, 1], [0, 0], [0, 0]]), [0, 3, 1, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2])
          y = SpaceToBatchND(Transpose(a, [0, 2, 1]), [2, 2], [[0, 0], [0, 0]])
        expect: unchanged

  - id: reorder-shape
    description: To know the shape of a Transpose, one need not run it.
    shared: allow
    match: y = Shape(Transpose(x, const p))
    where: min(p) >= 0
    replace: y = GatherV2(Shape(x, **y.attrs), p, 0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?, 3])
          y = Shape(Transpose(a, [2, 0, 1]))
        expect: y = GatherV2(Shape(a), [2, 0, 1], 0)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Shape(Transpose(a, [-1, 0]))
        expect: unchanged

  - id: fold-into-dense
    description: A dense layer on flattened features can have its weights in the features' order.
    numerics: rounding
    match: y = MatMul(Reshape(Transpose(x, const p), shape), const w, transpose_a=false, transpose_b=flipped)
    where: min(p) >= 0 and p[0] == 0 and w.size > 0 and prod(x.shape[1:]) == w.shape[1 if flipped else 0]
    replace: |
      rows = Transpose(w, [1, 0]) if flipped else w
      spread = Reshape(rows, take(x.shape, p[1:]) + [-1])
      ordered = Transpose(spread, InvertPermutation(p)[1:] - 1 + [len(p) - 1])
      y = MatMul(Reshape(x, shape), Reshape(ordered, rows.shape))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = MatMul(Reshape(Transpose(a, [0, 2, 1]), [-1, 6]), [[1], [2], [3], [4], [5], [6]])
        expect: y = MatMul(Reshape(a, [-1, 6]), [[1], [3], [5], [2], [4], [6]])
      - description: A row is not all of one example.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = MatMul(Reshape(Transpose(a, [0, 2, 1]), [-1, 2]), [[1], [2]])
        expect: unchanged

  # The rest wait, since a Transpose that is still on its way may make them needless.
  - id: transpose-other-operands
    description: The other operands may be transposed too, if they are already, or if more Transposes go than come.
    waits: true
    once: true
    shared: allow
    match: *operand
    where:
      - *in-any-layout
      # The Transpose must go, or the rule could move it back.
      - t.consumers == 1 and not is_pinned(t) and all(a.rank == 0 or a.rank == y.rank for a in y.inputs)
      - >-
        any(len([a for a in y.inputs
                 if a.rank > 0 and not is_const(a) and not (a.op == 'Transpose' and known(a.inputs[1:]) == [p.value])
                 and not any(c.op == 'Transpose' and is_const(c.inputs[1]) and c.inputs[1].value == back
                             for c in a.consumers)])
            <= (1 if not is_pinned(last) and last.consumers == 1 and last.consumers[0].op == 'Transpose'
                     and last.consumers[0].inputs[1].value == back else 0)
            for back in [InvertPermutation(p).value]
            for last in [y] + [c for c in y.consumers if y.consumers == 1 and is_elementwise(c) and len(c.inputs) == 1])
    replace: |
      xs = [a if a.rank == 0
            else a.inputs[0] if a.op == 'Transpose' and fill_unknown(a.inputs[1].value == p.value, false)
            else Transpose(a, InvertPermutation(p))
            for a in y.inputs]
      y = Transpose(ConcatV2(xs[:-1], p[xs[-1]]) if y.op == 'ConcatV2' else y.op(xs..., **y.attrs), p)
    tests:
      - description: A residual branch starts at the input.
        given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          branch = Softmax(Transpose(a, [1, 2, 0]))
          y = a - Transpose(branch, [2, 0, 1])
        expect: y = Transpose(Transpose(a, [1, 2, 0]) - branch, [2, 0, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          b = Placeholder(dtype=float32, shape=[4, 2, 3])
          y = Transpose(Relu(Transpose(a, [2, 0, 1]) - b), [1, 2, 0])
        expect: y = Transpose(Transpose(Relu(a - Transpose(b, [1, 2, 0])), [2, 0, 1]), [1, 2, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Placeholder(dtype=float32, shape=[3, 2])
          y = Transpose(a, [1, 0]) - b
        expect: unchanged

  - id: sink-through-bias
    description: >-
      A bias can be added along any axis by broadcasting. This also lets two Transposes cancel after a convolution with
      groups, from which the engine keeps a BiasAdd away.
    waits: true
    shared: allow
    match: y = BiasAdd(Transpose(x, const p), bias, data_format='NHWC')
    where: min(p) >= 0 and p[-1] != len(p) - 1
    replace: y = Transpose(x + Reshape(bias, [-1 if i == p[-1] else 1 for i in range(len(p))]), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = BiasAdd(Transpose(a, [1, 0]), [1.0, 2.0])
        expect: y = Transpose(a + [[1.0], [2.0]], [1, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          bias = Placeholder(dtype=float32, shape=[2])
          y = BiasAdd(Transpose(a, [1, 0]), bias)
        expect: y = Transpose(a + Reshape(bias, [-1, 1]), [1, 0])
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3, 2])
          y = BiasAdd(Transpose(a, [1, 0, 2]), [1.0, 2.0])
        expect: unchanged

  - id: reshape-instead
    description: A Transpose that moves only axes of size 1 moves no element.
    waits: true
    match: y = Transpose(x, const p)
    where:
      - min(p) >= 0 and count_unknown(y.shape) <= 1 and 0 not in fill_unknown(y.shape, -1)
      - all(long == sorted(long) for long in [[i for i in p if fill_unknown(x.shape[i], -1) != 1]])
    replace: y = Reshape(x, fill_unknown(y.shape, -1))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, 1, 4])
          y = Transpose(a, [0, 3, 1, 2])
        expect: y = Reshape(a, [-1, 4, 1, 1])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, 4])
          y = Transpose(a, [2, 1, 0])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, ?])
          y = Transpose(a, [0, 2, 1])
        expect: unchanged
