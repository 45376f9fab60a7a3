pack: opencv
version: 1.0.0
description: >-
  Spells a graph so that readNetFromTensorflow of OpenCV 4.13 gives TensorFlow's numbers, and refuses what it cannot.
  Every shape must be fixed.

# OpenCV stores an image, which here means any tensor of four axes, with its channels first. It guesses which tensors
# those are from the data_format of the nodes around them, and goes silently wrong where it guesses badly. So the rules
# leave it nothing to guess: every image is known to be NHWC, and an op that depends on the guess reads a tensor of
# other rank only where that is known not to be.
#
# A *fence* is a node that copies its input: an AvgPool of one pixel for an image, and otherwise a Transpose that moves
# no axis. It settles the guess, and parts two nodes that OpenCV would merge wrongly. Rules that would remove fences, or
# make what OpenCV misreads, are overridden, so that they stay out even if another pack of the run brings them.
imports:
  - inference
  - pack: plain-ops
    only: [einsum-as-product, einsum-as-transpose, erfc-by-erf, spread-dilated-filter, inline-compiled-call,
           spell-out-log-softmax, resize-by-products]
    with: {misplaces_ties: true}
  - pack: nhwc
    only: [convolution, transposed-convolution, pool, channelwise]
  - pack: compat
    only: [add-default-attrs]
    with: {defaults: add}

patterns:
  squeezed(t):
    - Squeeze(t)
    - Reshape(t, _)

rules:
  # Channels first. The rules of `transposes` would move fences too, so these move only Transposes of images.

  - id: dilate-channels-last
    description: The two ends of a dilated convolution change their layout with it.
    match: y = SpaceToBatchND|BatchToSpaceND(x, const block, const edges)
    where: x.rank == 4 and len(block) == 3 and block[0] == 1 and edges[0] == [0, 0]
    replace: y = Transpose(y.op(Transpose(x, [0, 2, 3, 1]), block.value[1:], edges.value[1:]), [0, 3, 1, 2])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 3, 3])
          y = SpaceToBatchND(a, [1, 2, 3], [[0, 0], [1, 0], [0, 0]])
        expect: y = Transpose(SpaceToBatchND(Transpose(a, [0, 2, 3, 1]), [2, 3], [[1, 0], [0, 0]]), [0, 3, 1, 2])

  - id: sink-image-transpose
    description: A Transpose of an image passes padding, a concatenation or an elementwise op, to meet its inverse.
    shared: allow
    match:
      - y = _(Transpose(_, const p), ...)
      - y = _(const _, Transpose(_, const p))
    where:
      - len(p) == 4 and min(p) >= 0 and y.rank == 4
      - is_elementwise(y) or y.op in ['ConcatV2', 'Pad', 'MirrorPad'] and is_const(y.inputs[-1])
      - all(is_const(a) or a.op == 'Transpose' and a.inputs[1].value == p.value for a in y.inputs)
    replace: |
      back = InvertPermutation(p)
      xs = [a.inputs[0] if not is_const(a) else a if a.rank == 0 else
            Transpose(Reshape(a, [1 for _ in range(4 - a.rank)] + a.shape), back)
            for a in (y.inputs if is_elementwise(y) else y.inputs[:-1])]
      rest = [] if is_elementwise(y) else [p[y.inputs[-1]] if y.op == 'ConcatV2' else GatherV2(y.inputs[1], back, 0)]
      y = Transpose(ConcatV2(xs, rest[0]) if y.op == 'ConcatV2' else y.op(xs..., rest..., **y.attrs), p)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 4, 2])
          t = Transpose(a, [0, 3, 1, 2])
          y = Pad(ConcatV2([t, [[[2.0]], [[3.0]]] * t], -3), [[0, 0], [0, 0], [1, 0], [0, 2]])
        expect: y = Transpose(Pad(ConcatV2([a, [[[[2.0, 3.0]]]] * a], 3), [[0, 0], [1, 0], [0, 2], [0, 0]]), [0, 3, 1, 2])
      - given: y = Relu(Transpose(Placeholder(dtype=float32, shape=[2, 3]), [0, 1]))
        expect: unchanged

  - id: merge-image-transposes
    overrides: [inference/merge-shared-transposes, transposes/merge-across-reshape, transposes/sink-through-elementwise,
                transposes/sink-through-last-axis, transposes/sink-through-sizes, transposes/sink-through-strided-slice,
                transposes/sink-through-axis, transposes/sink-through-reduction, transposes/sink-through-squeeze,
                transposes/sink-through-expand-dims, transposes/sink-through-reshape, transposes/sink-through-blocks,
                transposes/fold-into-dense, transposes/transpose-other-operands, transposes/sink-through-bias,
                transposes/reshape-instead, inference/sink-for-free, inference/pad-for-free]
    description: Two Transposes of an image are one.
    shared: allow
    match: y = Transpose(Transpose(x, const p), const q)
    where: len(p) == 4 and min(p, q) >= 0
    replace: y = Transpose(x, take(p, q))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 4, 2])
          y = Transpose(Transpose(a, [0, 3, 1, 2]), [0, 1, 3, 2])
        expect: y = Transpose(a, [0, 3, 2, 1])

  # Convolutions

  - id: dilate-in-two-dimensions
    description: OpenCV knows a dilation only over both axes of an image, so a sequence becomes an image first.
    numerics: rounding
    shared: allow
    match: |
      spread = SpaceToBatchND(x, const block, const pads)
      row = ExpandDims|Reshape(spread, _)
      c = Conv2D|DepthwiseConv2dNative(row, w, padding='VALID', data_format='NHWC', strides=[1, 1, 1, 1])
      y = BatchToSpaceND(squeezed(c), const same_block, const crops)
    where:
      - x.rank == 3 and len(block) == 1 and block.value == same_block.value
      - row.shape == [spread.shape[0], 1] + spread.shape[1:] and y.shape[2] == c.shape[3] and y.shape[0] == x.shape[0]
    replace: |
      apart = SpaceToBatchND(ExpandDims(x, 1), [1] + block.value, [[0, 0]] + pads.value)
      y = Reshape(BatchToSpaceND(c.op(apart, w, **c.attrs), [1] + block.value, [[0, 0]] + crops.value), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 6, 1])
          c = Conv2D(ExpandDims(SpaceToBatchND(a, [2], [[2, 0]]), 1), [[[[1.0]], [[2.0]]]], strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(Squeeze(c, squeeze_dims=[1]), [2], [[0, 0]])
        expect: |
          t1 = SpaceToBatchND(ExpandDims(a, 1), [1, 2], [[0, 0], [2, 0]])
          t2 = Conv2D(t1, [[[[1.0]], [[2.0]]]], strides=[1, 1, 1, 1], padding='VALID')
          y = Reshape(BatchToSpaceND(t2, [1, 2], [[0, 0], [0, 0]]), [1, 6, 1])

  - id: dilate-by-batch
    overrides: convolutions/fold-dilation-into-conv
    description: >-
      OpenCV ignores the attribute `dilations`, but reads a convolution between SpaceToBatchND and its inverse as dilated.
    numerics: rounding
    match: y = Conv2D(x, w, dilations=[1, down, across, 1], strides=[1, 1, 1, 1], data_format='NHWC', padding=padding)
    where: (down > 1 or across > 1) and is_known(x.shape)
    replace: |
      reach = [(w.shape[0] - 1) * down, (w.shape[1] - 1) * across]
      given = y.attrs.explicit_paddings[2:6] if padding == 'EXPLICIT' else [0, 0, 0, 0]
      pads = [[r // 2, r - r // 2] for r in reach] if padding == 'SAME' else [given[:2], given[2:]]
      extra = [-(size + sum(pad)) % rate for size, pad, rate in zip(x.shape[1:3], pads, [down, across])]
      apart = SpaceToBatchND(x, [down, across], [[pad[0], pad[1] + more] for pad, more in zip(pads, extra)])
      c = Conv2D(apart, w, strides=[1, 1, 1, 1], padding='VALID')
      y = BatchToSpaceND(c, [down, across], [[0, more] for more in extra])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 6, 1])
          y = Conv2D(a, random([3, 3, 1, 2]), strides=[1, 1, 1, 1], dilations=[1, 2, 2, 1], padding='SAME')
        expect: |
          t2 = Conv2D(SpaceToBatchND(a, [2, 2], [[2, 3], [2, 2]]), const _, strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(t2, [2, 2], [[0, 1], [0, 0]])

  - id: pad-before-dilation
    description: >-
      OpenCV pads both ends of a dilated convolution as much as the first. So uneven padding needs a node of its own, as
      does that of a thin image.
    numerics: rounding
    shared: allow
    match: |
      c = Conv2D|DepthwiseConv2dNative(SpaceToBatchND(x, const block, const pads), w, padding='VALID', data_format='NHWC',
                                       strides=[1, 1, 1, 1])
      y = BatchToSpaceND(c, const same_block, const crops)
    where:
      - len(block) == 2 and block.value == same_block.value and all(pads >= crops)
      - |
        any(crop[0] != 0 or pad[1] - crop[1] != pad[0] or pad[0] > 0 and 1 in x.shape[1:3]
            for pad, crop in zip(pads.value, crops.value))
    replace: |
      padded = Pad(x, [[0, 0]] + (pads - crops).value + [[0, 0]])
      extra = [[0, -size % rate] for size, rate in zip(padded.shape[1:3], block.value)]
      y = BatchToSpaceND(c.op(SpaceToBatchND(padded, block, extra), w, **c.attrs), block, extra)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 4, 1])
          c = Conv2D(SpaceToBatchND(a, [2, 2], [[2, 1], [2, 0]]), random([2, 2, 1, 1]), strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(c, [2, 2], [[0, 1], [0, 0]])
        expect: |
          t1 = SpaceToBatchND(Pad(a, [[0, 0], [2, 0], [2, 0], [0, 0]]), [2, 2], [[0, 1], [0, 0]])
          t2 = Conv2D(t1, const _, strides=[1, 1, 1, 1], padding='VALID')
          y = BatchToSpaceND(t2, [2, 2], [[0, 1], [0, 0]])

  - id: pad-thin-image
    description: OpenCV's 3 by 3 depthwise kernel reads beyond an image of one row or column that it pads itself.
    numerics: rounding
    match: y = Conv2D|DepthwiseConv2dNative(x, w, padding='SAME', data_format='NHWC', dilations=[1, 1, 1, 1], T=float32)
    where: 1 in x.shape[1:3] and w.shape[:2] == [3, 3] and (y.op != 'Conv2D' or w.shape[2] == 1)
    replace: |
      lacking = [max(0, (y.shape[i] - 1) * y.attrs.strides[i] + 3 - x.shape[i]) for i in [1, 2]]
      padded = Pad(x, [[0, 0]] + [[count // 2, count - count // 2] for count in lacking] + [[0, 0]])
      y = y.op(AvgPool(padded, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID'), w, padding='VALID', **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 1, 4, 2])
          y = DepthwiseConv2dNative(a, random([3, 3, 2, 1]), strides=[1, 2, 2, 1], padding='SAME')
        expect: |
          padded = AvgPool(Pad(a, [[0, 0], [1, 1], [0, 1], [0, 0]]), ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
          y = DepthwiseConv2dNative(padded, const _, strides=[1, 2, 2, 1], padding='VALID')

  - id: crop-transposed-conv
    description: OpenCV fails on the explicit padding of a transposed convolution, which only crops its result.
    numerics: rounding
    match: y = Conv2DBackpropInput(_, w, x, padding='EXPLICIT', explicit_paddings=pads, data_format='NHWC', T=float32)
    replace: |
      whole = [size + pads[2 * i] + pads[2 * i + 1] for i, size in enumerate(y.shape)]
      uncropped = Conv2DBackpropInput(whole, w, x, padding='VALID', strides=y.attrs.strides, dilations=y.attrs.dilations)
      y = Slice(uncropped, take(pads, [0, 2, 4, 6]), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = Conv2DBackpropInput([1, 4, 3, 1], random([3, 3, 1, 1]), a, strides=[1, 2, 2, 1], padding='EXPLICIT',
                                  explicit_paddings=[0, 0, 1, 0, 1, 1, 0, 0])
        expect: |
          whole = Conv2DBackpropInput([1, 5, 5, 1], const _, a, strides=[1, 2, 2, 1], padding='VALID')
          y = Slice(whole, [0, 1, 1, 0], [1, 4, 3, 1])

  - id: fold-shared-padding
    description: OpenCV refuses a Pad that two convolutions read, but each can pad for itself.
    numerics: rounding
    shared: allow
    match: y = Conv2D(Pad(x, const pads), w, padding='VALID', data_format='NHWC')
    where: x.size > 0 and pads[0] == [0, 0] and pads[3] == [0, 0] and x.shape[3] == w.shape[2]
    replace: y = Conv2D(x, w, padding='EXPLICIT', explicit_paddings=flat(pads), **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          p = Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]])
          y = p * Conv2D(p, [[[[2.0]]]], strides=[1, 1, 1, 1], padding='VALID')
        expect: |
          t1 = Conv2D(a, [[[[2.0]]]], explicit_paddings=[0, 0, 1, 1, 1, 1, 0, 0], padding='EXPLICIT', strides=[1, 1, 1, 1])
          y = Mul(Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]]), t1)

  # Products

  - id: product-by-rows
    overrides: [algebra/collapse-tensordot, algebra/collapse-static-tensordot]
    description: A batch of matrices times one constant matrix is a single product of all their rows.
    numerics: rounding
    match: y = BatchMatMul|BatchMatMulV2|BatchMatMulV3(x, const w, adj_x=false, adj_y=turned)
    where: x.dtype == float32 and w.size == prod(w.shape[-2:])
    replace: y = Reshape(MatMul(Reshape(x, [-1, x.shape[-1]]), Reshape(w, w.shape[-2:]), transpose_b=turned), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = BatchMatMulV2(a, random([4, 5]))
        expect: y = Reshape(MatMul(Reshape(a, [-1, 4]), const _), [2, 3, 5])

  - id: product-of-batches
    description: OpenCV multiplies two computed tensors only under the older name, with no broadcast and no adjoint.
    numerics: rounding
    match: y = BatchMatMul|BatchMatMulV2|BatchMatMulV3(a, b, adj_x=turn_a, adj_y=turn_b)
    where:
      - y.dtype == float32 and not is_const(a) and not is_const(b)
      - y.op != 'BatchMatMul' or y.rank != 3 or turn_a or turn_b
    replace: |
      whole = [t if t.shape[:-2] == y.shape[:-2] else BroadcastTo(t, y.shape[:-2] + t.shape[-2:]) for t in [a, b]]
      stacks = [Reshape(t, [-1] + t.shape[-2:]) for t in whole]
      sides = [Transpose(t, [0, 2, 1]) if turn else t for t, turn in zip(stacks, [turn_a, turn_b])]
      y = Reshape(BatchMatMul(sides[0], sides[1]), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2, 3, 4])
          y = BatchMatMulV2(a, a, adj_y=true)
        expect: |
          t1 = BatchMatMul(Reshape(a, [-1, 3, 4]), Transpose(Reshape(a, [-1, 3, 4]), [0, 2, 1]))
          y = Reshape(t1, [2, 2, 3, 3])

  - id: transpose-before-product
    overrides: [algebra/fold-transpose-into-left-matrix, algebra/fold-transpose-into-right-matrix]
    description: OpenCV ignores `transpose_a` and `transpose_b`.
    numerics: rounding
    match: y = MatMul(a, b, transpose_a=turn_a, transpose_b=turn_b)
    where: turn_a or turn_b
    replace: y = MatMul(Transpose(a, [1, 0]) if turn_a else a, Transpose(b, [1, 0]) if turn_b else b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(a, [[1.0, 2.0]], transpose_b=true)
        expect: y = MatMul(a, [[1.0], [2.0]])

  - id: dense-on-image-as-conv
    description: A product for each pixel is a convolution, which spares OpenCV two changes of layout.
    numerics: rounding
    match: y = Reshape(MatMul(Reshape(x, _), const w, transpose_a=false, transpose_b=false), _)
    where: x.dtype == float32 and x.rank == 4 and x.shape[3] == w.shape[0] and y.shape == x.shape[:3] + [w.shape[1]]
    replace: y = Conv2D(x, Reshape(w, [1, 1] + w.shape), strides=[1, 1, 1, 1], padding='VALID')
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = Reshape(MatMul(Reshape(a, [4, 1]), [[1.0, 2.0]]), [1, 2, 2, 2])
        expect: y = Conv2D(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='VALID')

  # Normalisation and reduction

  - id: spell-out-batch-norm
    description: OpenCV drops the scale and the offset of a batch norm of one channel, and does not know every version.
    numerics: rounding
    match: |
      y = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(x, const gamma, const beta, const mean, const variance,
          epsilon=epsilon, is_training=false, data_format='NHWC', T=float32)
    where: gamma.size == 1 or y.op == 'FusedBatchNormV2'
    replace: |
      scale = gamma * Rsqrt(variance + epsilon)
      y = x * scale - (mean * scale - beta)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = FusedBatchNormV3(a, [4.0], [0.5], [1.0], [3.0], epsilon=1.0, is_training=false)
        expect: y = Sub(Mul(a, [2.0]), [1.5])

  - id: spell-out-batch-statistics
    description: In training mode, which is how Keras fuses a layer norm, OpenCV takes the statistics over other axes.
    numerics: rounding
    match: |
      y = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(x, const gamma, const beta, _, _,
          epsilon=epsilon, is_training=true, data_format=layout, T=float32)
    where: layout in ['NHWC', 'NCHW'] and is_known(x.shape) and epsilon > 0
    replace: |
      axes = [0, 1, 2] if layout == 'NHWC' else [0, 2, 3]
      each = [-1] if layout == 'NHWC' else [-1, 1, 1]
      centred = x - Mean(x, axes, keep_dims=true)
      y = centred * Rsqrt(Mean(Square(centred), axes, keep_dims=true) + epsilon) * Reshape(gamma, each) + Reshape(beta, each)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 1])
          y = FusedBatchNormV3(a, [2.0, 3.0], [0.5, 1.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.25, data_format='NCHW')
        expect: |
          t1 = Sub(a, Mean(a, [0, 2, 3], keep_dims=true))
          t2 = AddV2(Mean(Square(t1), [0, 2, 3], keep_dims=true), 0.25)
          y = AddV2(Mul(Mul(t1, Rsqrt(t2)), [[[2.0]], [[3.0]]]), [[[0.5]], [[1.0]]])

  - id: softmax-by-rows
    description: Which axis OpenCV normalises depends on the graph's version, but a matrix leaves it no choice.
    numerics: rounding
    match: y = Softmax(x)
    where: x.rank != 2
    replace: y = Reshape(Softmax(Reshape(x, [-1, x.shape[-1]])), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Softmax(a)
        expect: y = Reshape(Softmax(Reshape(a, [-1, 4])), [2, 3, 4])

  - id: min-by-max
    description: OpenCV has no pooling for the least element.
    match: y = Min(x, axes, T=float32)
    replace: y = -Max(-x, axes, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Min(a, 1)
        expect: y = Neg(Max(Neg(a), 1))

  - id: reduce-as-pooling
    description: OpenCV reduces by pooling, so each run of neighbouring axes becomes the height of an image.
    numerics: rounding
    match: y = Mean|Sum|Max(x, const axes, T=float32, keep_dims=keeps)
    where:
      - x.size > 0 and axes.size > 0
      - not (x.rank == 4 and keeps and flat(axes) == [1, 2] and axes.dtype == int32)
    replace: |
      wanted = [axis % x.rank for axis in flat(axes)]
      end = max(wanted) + 1
      start = max([0] + [i + 1 for i in range(end) if i not in wanted])
      image = [prod(x.shape[:start]), prod(x.shape[start:end]), 1, prod(x.shape[end:])]
      pooled = y.op(x if x.rank == 4 and [start, end] == [1, 3] else Reshape(x, image), [1, 2], keep_dims=true)
      rest = [axis for axis in wanted if axis < start]
      y = Reshape(y.op(Reshape(pooled, x.shape[:start] + [-1]), rest) if len(rest) > 0 else pooled, y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4, 5])
          y = Mean(a, [1, 2])
        expect: y = Reshape(Mean(a, [1, 2], keep_dims=true), [2, 5])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Sum(a, [0, -1])
        expect: |
          t1 = Sum(Reshape(a, [6, 4, 1, 1]), [1, 2], keep_dims=true)
          t2 = Sum(Reshape(Reshape(t1, [2, 3, -1]), [1, 2, 1, 3]), [1, 2], keep_dims=true)
          y = Reshape(Reshape(t2, [3, 1]), [3])

  # Arithmetic

  - id: unary-as-row
    description: OpenCV has no tensor of fewer than two axes.
    numerics: rounding
    match: y = _(x)
    where: is_elementwise(y) and y.dtype == float32 and y.rank < 2 and not is_const(x) and y.op != 'Identity'
    replace: y = Reshape(y.op(Reshape(x, [1, y.size]), **y.attrs), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = Relu(a)
        expect: y = Reshape(Relu(Reshape(a, [1, 3])), [3])

  - id: binary-as-row
    description: OpenCV has no tensor of fewer than two axes.
    numerics: rounding
    match: y = _(a, b)
    where: is_elementwise(y) and y.dtype == float32 and y.rank < 2 and not is_const([a, b]) and y.op != 'AddN'
    replace: y = Reshape(y.op(Reshape(a, [1, a.size]), Reshape(b, [1, b.size]), **y.attrs), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = a * 2
        expect: y = Reshape(Mul(Reshape(a, [1, 3]), [[2.0]]), [3])

  - id: negate-by-factor
    description: OpenCV lacks Neg.
    match: y = Neg(x, T=float32)
    replace: y = x * -1
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(a)
        expect: y = Mul(a, -1.0)

  - id: spell-out-rsqrt
    description: OpenCV lacks Rsqrt.
    numerics: rounding
    match: y = Rsqrt(x, T=float32)
    replace: y = Reciprocal(Sqrt(x))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Rsqrt(a)
        expect: y = Reciprocal(Sqrt(a))

  - id: spell-out-squared-difference
    description: OpenCV lacks SquaredDifference.
    match: y = SquaredDifference(a, b, T=float32)
    replace: y = Square(a - b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = SquaredDifference(a, Abs(a))
        expect: y = Square(Sub(a, Abs(a)))

  - id: spell-out-power
    description: OpenCV lacks Pow.
    numerics: rounding
    match: y = Pow(x, const power, T=float32)
    where: power.rank == 0 and power.value in [0.5, 2, 3]
    replace: y = Sqrt(x) if power.value == 0.5 else Square(x) if power.value == 2 else Square(x) * x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Pow(a, 3)
        expect: y = Mul(Square(a), a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Pow(Abs(a), 0.5)
        expect: y = Sqrt(Abs(a))

  - id: bound-softplus
    description: OpenCV's Softplus overflows. Beyond 30 it is its input, to the precision of float32.
    numerics: rounding
    match: y = Softplus(x, T=float32)
    where: not (x.op == 'ClipByValue' and all(x.inputs[2] <= 30))
    replace: y = Softplus(ClipByValue(x, -inf, 30)) + Relu(x - 30)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Softplus(a)
        expect: y = AddV2(Softplus(ClipByValue(a, -inf, 30.0)), Relu(Sub(a, 30.0)))

  - id: bound-by-clipping
    description: OpenCV lacks Maximum and Minimum, but clips to a constant.
    match: y = Maximum|Minimum(x, const bound, T=float32)
    where: bound.size == 1 and x.shape == y.shape
    replace: y = ClipByValue(x, Reshape(bound, []), inf) if y.op == 'Maximum' else ClipByValue(x, -inf, Reshape(bound, []))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Minimum(Maximum(a, 0.5), 2)
        expect: y = ClipByValue(ClipByValue(a, 0.5, inf), -inf, 2.0)

  - id: extreme-by-reduction
    description: OpenCV lacks Maximum and Minimum, but can stack two tensors and pool them.
    numerics: rounding
    match: y = Maximum|Minimum(a, b, T=float32)
    replace: |
      both = Pack([t if t.shape == y.shape else BroadcastTo(t, y.shape) for t in [a, b]])
      y = Max(both, 0) if y.op == 'Maximum' else Min(both, 0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Maximum(a, Tanh(a))
        expect: y = Max(Pack([a, Tanh(a)]), 0)

  - id: spell-out-bias
    description: OpenCV knows only a constant bias of a matrix or an image.
    match: y = BiasAdd(x, bias, data_format='NHWC', T=float32)
    where: x.rank not in [2, 4] or not is_const(bias)
    replace: y = Reshape(Reshape(x, [-1, x.shape[-1]]) + bias, y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 2])
          y = BiasAdd(a, [1.0, 2.0])
        expect: y = Reshape(AddV2(Reshape(a, [-1, 2]), [1.0, 2.0]), [2, 3, 2])

  - id: spell-out-broadcast
    description: Of computed tensors, OpenCV broadcasts rightly only a factor for each channel of an image.
    match: y = Add|AddV2|Sub|Mul|RealDiv(a, b, T=float32)
    where:
      - any(not is_const(t) and t.shape != y.shape for t in [a, b])
      - |
        not (y.op == 'Mul' and y.rank == 4 and not is_const(a) and not is_const(b) and y.shape in [a.shape, b.shape]
             and all(t.shape in [y.shape, [y.shape[0], 1, 1, y.shape[3]]] for t in [a, b]))
    replace: |
      whole = [t if is_const(t) or t.shape == y.shape else BroadcastTo(t, y.shape) for t in [a, b]]
      y = y.op(whole[0], whole[1])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Placeholder(dtype=float32, shape=[2, 1])
          y = a * b
        expect: y = Mul(a, BroadcastTo(b, [2, 3]))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 3, 4])
          y = a * Mean(a, [1, 2], keep_dims=true)
        expect: unchanged

  - id: shift-before-reshape
    description: A constant for each channel can be subtracted while the tensor is still an image, and so join a convolution.
    match: y = Reshape(x, shape) - const c
    where:
      - x.dtype == float32 and x.rank == 4 and y.rank == 2 and y.size == x.size
      - c.shape == [x.shape[3]] and y.shape[1] == c.size
    replace: y = Reshape(x - c, shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 1, 3, 2])
          y = Reshape(a, [3, 2]) - [1.0, 2.0]
        expect: y = Reshape(Sub(a, [1.0, 2.0]), [3, 2])

  - id: avoid-add
    description: OpenCV takes an Add after a product for its bias, whatever is added and whoever else reads the product.
    match:
      - y = a + const b
      - y = a + b
    where: y.dtype == float32 and a.shape == y.shape and (is_const(b) or b.shape == y.shape)
    replace: y = a - -b if is_const(b) else AddN(a, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = 2 + (a + Abs(a))
        expect: y = Sub(AddN([a, Abs(a)]), -2.0)

  - id: subtract-constant-terms
    description: A constant in a sum is laid out as OpenCV pleases, so it is subtracted afterwards.
    numerics: rounding
    match: y = AddN(xs..., T=float32)
    where: any(is_const(x) for x in xs) and not is_const(xs)
    replace: y = AddN([x for x in xs if not is_const(x)]) - -AddN([x for x in xs if is_const(x)])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2])
          y = AddN([a, [[1.0, 2.0]], Abs(a)])
        expect: y = AddN([a, Abs(a)]) - [[-1.0, -2.0]]

  - id: subtract-constant-last
    description: OpenCV subtracts the constant, on whichever side it stands.
    match: y = Sub(const c, x, T=float32)
    where: not is_const(x)
    replace: y = x * -1 - -c
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = 1 - a
        expect: y = Sub(Mul(a, -1.0), -1.0)

  - id: divide-by-reciprocal
    description: OpenCV cannot divide a constant, and divides by one only as it multiplies.
    numerics: rounding
    match: y = RealDiv(a, b, T=float32)
    where: is_const(a) or is_const(b)
    replace: y = a * Reciprocal(b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = 3 / (a / 4)
        expect: y = Mul(3.0, Reciprocal(Mul(a, 0.25)))

  - id: divide-without-guard
    description: OpenCV lacks DivNoNan, whose guard a constant without zeros does not need.
    numerics: rounding
    match: y = DivNoNan(x, const divisor, T=float32)
    where: all(Abs(divisor) > 1e-30)
    replace: y = x / divisor
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = DivNoNan(DivNoNan(a, 4.0), [1.0, 0.0])
        expect: y = DivNoNan(a / 4.0, [1.0, 0.0])

  - id: constant-by-rows
    description: OpenCV ignores the shape of a constant operand, so it becomes one value for each column of a matrix.
    waits: true
    match: y = Mul|Sub(x, const c, T=float32)
    where:
      - not is_const(x) and x.shape == y.shape and c.size > 1
      - not (x.rank in [2, 4] and c.size == c.shape[-1])
      - not (y.op == 'Sub' and x.rank == 2 and c.shape == [x.shape[0], 1])
    replace: |
      tail = x.shape[x.rank - c.rank + min([i for i, size in enumerate(c.shape) if size > 1]):]
      row = Reshape(BroadcastTo(Reshape(c, c.shape[c.rank - len(tail):]), tail), [-1])
      y = Reshape(y.op(Reshape(x, [-1, prod(tail)]), row), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2, 2])
          y = a * [[2.0], [3.0]]
        expect: y = Reshape(Mul(Reshape(a, [-1, 4]), [2.0, 2.0, 3.0, 3.0]), [3, 2, 2])

  # Moving elements

  - id: broadcast-as-tile
    description: Broadcasting repeats each axis of size one.
    match: y = BroadcastTo(x, _, T=float32)
    where: not is_const(x) and y.size > 0
    replace: |
      shape = [1 for _ in range(y.rank - x.rank)] + x.shape
      y = Tile(Reshape(x, shape), [after // before for before, after in zip(shape, y.shape)])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 1])
          y = BroadcastTo(a, [3, 2, 4])
        expect: y = Tile(Reshape(a, [1, 2, 1]), [3, 1, 4])

  - id: tile-by-resizing
    description: OpenCV lacks Tile, but repeats a pixel when it enlarges an image. The last repeated axis goes first.
    match: y = Tile(x, const times, T=float32)
    where: not is_const(x) and y.size > 0 and x.rank > 0
    replace: |
      axis = max([0] + [i for i, count in enumerate(times.value) if count > 1])
      count = times.value[axis]
      pixels = Reshape(x, [prod(x.shape[:axis]), 1, 1, prod(x.shape[axis:])])
      once = Reshape(ResizeNearestNeighbor(pixels, [count, 1]) if count > 1 else x, x.shape[:axis] + y.shape[axis:])
      rest = [count if i < axis else 1 for i, count in enumerate(times.value)]
      y = Tile(once, rest) if max(rest) > 1 else once
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Tile(a, [1, 4])
        expect: |
          t1 = ResizeNearestNeighbor(Reshape(a, [2, 1, 1, 3]), [4, 1])
          y = Reshape(t1, [2, 12])

  - id: pack-as-concat
    description: OpenCV stacks only along the first axis, and ignores the layout when it does.
    match: y = Pack(xs..., axis=axis, T=float32)
    where: y.size > 0
    replace: y = Reshape(ConcatV2([Reshape(x, [prod(y.shape[:axis % y.rank]), -1]) for x in xs], -1), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 2])
          y = Pack([a, Abs(a)], axis=1)
        expect: |
          t1 = ConcatV2([Reshape(a, [2, -1]), Reshape(Abs(a), [2, -1])], -1)
          y = Reshape(t1, [2, 2, 3, 2])

  - id: concat-by-rows
    description: OpenCV may renumber the axis as for an image. The columns of a matrix, as axis -1, come out right either way.
    match: y = ConcatV2(xs..., const axis, T=float32)
    where: y.size > 0 and y.rank != 4 and not (y.rank == 2 and axis.value in [0, -1] and axis.dtype == int32)
    replace: y = Reshape(ConcatV2([Reshape(x, [prod(y.shape[:axis.value % y.rank]), -1]) for x in xs], -1), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 2])
          y = ConcatV2([a, Abs(a)], 1)
        expect: |
          t1 = ConcatV2([Reshape(a, [2, -1]), Reshape(Abs(a), [2, -1])], -1)
          y = Reshape(t1, [2, 6, 2])

  - id: count-axis-from-first
    description: OpenCV takes axis -4 of an image for its channels.
    match: y = ConcatV2(xs..., const axis, T=float32)
    where: y.rank == 4 and (axis.value == -4 or axis.dtype == int64)
    replace: y = ConcatV2(xs, axis.value % 4)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = ConcatV2([a, Abs(a)], -4)
        expect: y = ConcatV2([a, Abs(a)], 0)

  - id: split-as-slices
    description: OpenCV lacks SplitV, and may renumber the axis of a Split.
    match:
      - n = Split(const axis, x, T=float32)
      - n = SplitV(x, _, const axis, T=float32)
    replace: |
      along = axis.value % x.rank
      ends = cumsum([part.shape[along] for part in outputs(n)])
      n = [Slice(x, [end - part.shape[i] if i == along else 0 for i in range(x.rank)], part.shape)
           for part, end in zip(outputs(n), ends)]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          s = SplitV(a, [1, 2], -1, num_split=2)
          y = s:0 * s:1
        expect: y = Mul(Slice(a, [0, 0], [2, 1]), Slice(a, [0, 1], [2, 2]))

  - id: unpack-as-slices
    description: OpenCV lacks Unpack.
    match: n = Unpack(x, axis=axis, T=float32)
    replace: |
      along = axis % x.rank
      size = [1 if i == along else each for i, each in enumerate(x.shape)]
      n = [Reshape(Slice(x, [k if i == along else 0 for i in range(x.rank)], size), part.shape)
           for k, part in enumerate(outputs(n))]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          s = Unpack(a, axis=1, num=2)
          y = s:0 * s:1
        expect: y = Mul(Reshape(Slice(a, [0, 0], [3, 1]), [3]), Reshape(Slice(a, [0, 1], [3, 1]), [3]))

  - id: spell-out-slice
    description: OpenCV ignores the masks of a StridedSlice. Slicing the elements' own numbers shows which it takes.
    match: y = StridedSlice(x, const begin, const end, const steps, T=float32)
    where:
      - y.size > 0 and x.size > 0 and x.rank > 0 and not is_const(x)
      - |
        not (max(steps) > 1 and min(steps) > 0 and all(begin == 0) and end.value == x.shape and y.rank == x.rank
             and steps.dtype == int32 and y.attrs.ellipsis_mask + y.attrs.new_axis_mask + y.attrs.shrink_axis_mask == 0)
    replace: |
      taken = Reshape(StridedSlice(Reshape(Range(0, x.size, 1), x.shape), begin, end, steps, T=int32, **y.attrs), [-1])
      places = [FloorMod(FloorDiv(taken, prod(x.shape[i + 1:])), size) for i, size in enumerate(x.shape)]
      first = [Min(place, 0).value for place in places]
      span = [Max(place, 0).value + 1 - low for place, low in zip(places, first)]
      apart = [Min(SelectV2(Greater(place, low), place - low, size), 0).value for place, low, size in zip(places, first, span)]
      backwards = [i for i, place in enumerate(places) if GatherV2(place, 0, 0).value > first[i]]
      box = ReverseV2(Slice(x, first, span), backwards) if len(backwards) > 0 else Slice(x, first, span)
      y = Reshape(StridedSlice(box, [0 for _ in span], span, apart) if max(apart) > 1 else box, y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = StridedSlice(a, [0, -2], [0, 0], [1, 1], ellipsis_mask=1, end_mask=2)
        expect: y = Reshape(Slice(a, [0, 0, 2], [2, 3, 2]), [2, 3, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 6])
          y = StridedSlice(a, [1, 1], [2, 0], [1, 2], shrink_axis_mask=1, end_mask=2)
        expect: |
          t1 = StridedSlice(Slice(a, [1, 1], [1, 5]), [0, 0], [1, 5], [1, 2])
          y = Reshape(t1, [3])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 6])
          y = StridedSlice(a, [0, 0], [0, 0], [1, -2], begin_mask=3, end_mask=3)
        expect: y = Reshape(StridedSlice(ReverseV2(Slice(a, [0, 1], [2, 5]), [1]), [0, 0], [2, 5], [1, 2]), [2, 3])

  - id: reverse-by-slices
    description: OpenCV lacks ReverseV2, which turns RGB into BGR and feeds the second half of a two-way recurrent layer.
    match: y = ReverseV2(x, const axes, T=float32)
    where: x.size > 0 and axes.size > 0
    replace: |
      along = axes.value[0] % x.rank
      size = [1 if i == along else each for i, each in enumerate(x.shape)]
      parts = [Slice(x, [x.shape[i] - 1 - k if i == along else 0 for i in range(x.rank)], size) for k in range(x.shape[along])]
      once = ConcatV2(parts, along) if len(parts) > 1 else x
      y = ReverseV2(once, axes.value[1:]) if axes.size > 1 else once
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = ReverseV2(a, [-1, 0])
        expect: |
          t1 = ConcatV2([Slice(a, [0, 1], [3, 1]), Slice(a, [0, 0], [3, 1])], 1)
          y = ConcatV2([Slice(t1, [2, 0], [1, 2]), Slice(t1, [1, 0], [1, 2]), Slice(t1, [0, 0], [1, 2])], 0)

  - id: spell-out-pixel-shuffle
    description: OpenCV lacks DepthToSpace and SpaceToDepth, which exchange the rows of a block with the columns of the image.
    match: y = DepthToSpace|SpaceToDepth(x, block_size=block, data_format='NHWC', T=float32)
    replace: |
      middle = [x.shape[2], block] if y.op == 'DepthToSpace' else [block, y.shape[2]]
      y = Reshape(Transpose(Reshape(x, [x.shape[0], min(x.shape[1], y.shape[1])] + middle + [-1]), [0, 1, 3, 2, 4]), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 3, 8])
          y = SpaceToDepth(Abs(DepthToSpace(a, block_size=2)), block_size=2)
        expect: |
          t1 = Transpose(Reshape(a, [1, 2, 3, 2, -1]), [0, 1, 3, 2, 4])
          t2 = Reshape(Abs(Reshape(t1, [1, 4, 6, 2])), [1, 2, 2, 3, -1])
          y = Reshape(Transpose(t2, [0, 1, 3, 2, 4]), [1, 2, 3, 8])

  - id: drop-idle-transpose
    overrides: algebra/drop-idle-transpose
    description: A Transpose that moves no axis is needless where it cannot be a fence.
    match: y = Transpose(x, const order)
    where: order.value == range(x.rank) and x.rank in [0, 1, 4]
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = Relu(Transpose(a, [0, 1, 2, 3]))
        expect: y = Relu(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Relu(Transpose(a, [0, 1]))
        expect: unchanged

  - id: transpose-in-five-axes
    description: OpenCV takes a Transpose of four axes for a change of layout, and moves nothing.
    waits: true
    match: y = Transpose(x, const order, T=float32)
    where: x.rank == 4
    replace: y = Reshape(Transpose(Reshape(x, [1] + x.shape), [0] + [axis % 4 + 1 for axis in order.value]), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4, 5])
          y = Transpose(a, [0, 2, 1, 3])
        expect: |
          t1 = Transpose(Reshape(a, [1, 2, 3, 4, 5]), [0, 1, 3, 2, 4])
          y = Reshape(t1, [2, 4, 3, 5])

  - id: spell-out-shape
    description: OpenCV misreads most uses of Squeeze and ExpandDims, and takes a size of -1 for 1 when it guesses a layout.
    match:
      - y = Squeeze(x)
      - y = ExpandDims|Reshape(x, _)
    where:
      - y.dtype == float32 and y.size > 0
      - y.op != 'Reshape' or y.inputs[1].value != y.shape or y.inputs[1].dtype != int32
      - y.op != 'ExpandDims' or x.rank != 3 or flat(y.inputs[1]) != [1] or y.inputs[1].dtype != int32
    replace: y = Reshape(x, y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 1, 3])
          y = Reshape(Abs(Squeeze(a)), [-1, 2])
        expect: y = Reshape(Abs(Reshape(a, [2, 3])), [3, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 4, 3])
          y = ExpandDims(a, 1)
        expect: unchanged

  # Constants

  - id: fill-fixed-shape
    description: With a fixed shape, ones or zeros like a tensor are a constant.
    match: y = OnesLike|ZerosLike(_, T=float32)
    where: is_known(y.shape)
    replace: y = Fill(y.shape, 1.0 if y.op == 'OnesLike' else 0.0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2])
          y = a * OnesLike(a)
        expect: y = a * [[1.0, 1.0]]

  - id: narrow-indices
    description: OpenCV reads sizes and axes only as int32.
    match: y = Pad|Transpose(x, const how, T=float32)
    where: how.dtype == int64
    replace: y = y.op(x, Cast(how, DstT=int32))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Transpose(a, Const(value=[1, 0], dtype=int64))
        expect: y = Transpose(a, [1, 0])

  - id: write-constant-in-full
    description: TensorFlow may store one value for a constant that repeats it, and OpenCV then sees only one element.
    match: c = Const()
    where: c.dtype in [float32, int32] and c.size > 1 and bytes(c) < 4 * c.size
    replace: c = c * 1
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = MatMul(a, Const(value=2, shape=[3, 2], dtype=float32))
        expect: y = MatMul(a, [[2.0, 2.0], [2.0, 2.0], [2.0, 2.0]])

  # Layouts and fences. These wait, since a fence would hide its neighbours from the rules above.

  - id: fence-output
    description: An output must stay a layer of its own, where OpenCV would drop its name or compute its consumer in place.
    waits: true
    match: y = _(_, ...)
    where:
      - is_pinned(y) and y.dtype == float32 and y.rank > 1 and y.op not in ['AvgPool', 'Transpose']
      - y.consumers > 0 or y.op in ['Identity', 'BiasAdd', 'BatchToSpaceND']
      # A node that --keep names cannot hand its name to the fence, and would get one after another.
      - |
        not (y.consumers == 1 and all(n.op == 'AvgPool' and max(n.attrs.ksize, n.attrs.strides) == 1 or
                                      n.op == 'Transpose' and n.inputs[1].value == range(n.rank) for n in y.consumers))
    replace: |
      y = (AvgPool(y, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID') if y.rank == 4 else
           Transpose(y, range(y.rank)))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 1])
          y = BiasAdd(MatMul(a, [[1.0, 2.0]]), [3.0, 4.0])
        expect: y = Transpose(BiasAdd(MatMul(a, [[1.0, 2.0]]), [3.0, 4.0]), [0, 1])

  - id: shift-each-channel
    description: >-
      OpenCV lays a constant term along the first axis, unless it is the bias of a product. So an image gets it from a
      batch norm, and a matrix while it is transposed.
    numerics: rounding
    waits: true
    match: y = Sub|BiasAdd(x, const c, T=float32)
    where:
      - x.rank in [2, 4] and x.shape == y.shape and c.size > 1 and c.size == c.shape[-1]
      - y.op == 'Sub' or y.attrs.data_format == 'NHWC'
      - y.op == 'Sub' or x.op not in ['Conv2D', 'DepthwiseConv2dNative', 'Conv2DBackpropInput', 'MatMul']
    replace: |
      term = Reshape(-c if y.op == 'Sub' else c, [-1])
      ones = Fill([c.size], 1.0)
      y = (FusedBatchNorm(x, ones, term, ones * 0, ones, epsilon=0.0, is_training=false) if x.rank == 4 else
           Transpose(Transpose(x, [1, 0]) - Reshape(-term, [-1, 1]), [1, 0]))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 3, 2])
          y = a - [1.0, 2.0]
        expect: y = FusedBatchNorm(a, [1.0, 1.0], [-1.0, -2.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = BiasAdd(a, [1.0, 2.0])
        expect: y = Transpose(Sub(Transpose(a, [1, 0]), [[-1.0], [-2.0]]), [1, 0])

  - id: reshape-into-image
    description: >-
      From another rank, OpenCV leaves the result of a Reshape with its channels last. It does make a single row of one
      channel rightly, and any image from another, except one of a single row, for which there is ExpandDims.
    waits: true
    match: y = Reshape(x, _, T=float32)
    where:
      - y.rank == 4 and y.size > 0
      - 1 not in y.shape[2:] if y.shape[:2] == [1, 1] else x.rank != 4
    replace: |
      y = (ExpandDims(Reshape(x, [y.shape[0]] + y.shape[2:]), 1) if y.shape[1] == 1 else
           Reshape(AvgPool(Reshape(x, [1, 1, y.size, 1]), ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID'), y.shape))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 12])
          y = Reshape(a, [2, 2, 2, 3])
        expect: |
          t1 = AvgPool(Reshape(a, [1, 1, 24, 1]), ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
          y = Reshape(t1, [2, 2, 2, 3])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = Reshape(a, [1, 1, 4, 3])
        expect: y = ExpandDims(Reshape(a, [1, 4, 3]), 1)

  - id: reshape-image-to-vector
    description: OpenCV forgets the layout of an image that becomes a vector, but not of one that becomes a matrix.
    waits: true
    match: y = Reshape(x, shape, T=float32)
    where: x.rank == 4 and y.rank == 1
    replace: y = Reshape(Transpose(Reshape(x, [1, y.size]), [0, 1]), shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = Reshape(a, [12])
        expect: y = Reshape(Transpose(Reshape(a, [1, 12]), [0, 1]), [12])

  - id: fence-computed-product
    description: OpenCV merges an activation into a product of two computed tensors, and then does not apply it.
    waits: true
    match: x = MatMul|BatchMatMul(_, b, T=float32)
    where: not is_const(b) and any(n.op != 'Transpose' for n in x.consumers)
    replace: insert_after(x, Transpose(x, range(x.rank)))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Tanh(MatMul(a, a))
        expect: y = Tanh(Transpose(MatMul(a, a), [0, 1]))

  - id: fence-reshape
    description: OpenCV may take any tensor near a convolution for an image, unless it is a product or a Transpose.
    waits: true
    match: y = Reshape(x, shape, T=float32)
    where: x.rank > 1 and x.rank != 4 and x.op not in ['MatMul', 'Transpose']
    replace: y = Reshape(Transpose(x, range(x.rank)), shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 6])
          y = Reshape(a, [2, 3, 2])
        expect: y = Reshape(Transpose(a, [0, 1]), [2, 3, 2])

  - id: fence-new-image
    description: OpenCV knows the layout of an input, or of a reshaped image, only from a consumer that states it.
    waits: true
    match: x = Placeholder|Reshape|ExpandDims(...)
    where:
      - x.dtype == float32 and x.rank == 4
      - any(n.op not in ['Conv2D', 'DepthwiseConv2dNative', 'Conv2DBackpropInput', 'AvgPool', 'MaxPool'] for n in x.consumers)
    replace: insert_after(x, AvgPool(x, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID'))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = Relu(a)
        expect: |
          t1 = AvgPool(a, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
          y = Relu(t1)

  - id: fence-input
    description: >-
      Where OpenCV asks for the shape of an input it gets that of the first, and it may leave an input out of a
      concatenation.
    waits: true
    match: x = Placeholder(dtype=float32)
    where: x.rank > 1 and x.rank != 4 and any(n.op in ['ExpandDims', 'Mul', 'RealDiv', 'ConcatV2'] for n in x.consumers)
    replace: insert_after(x, Transpose(x, range(x.rank)))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = a * Abs(a)
        expect: |
          t1 = Transpose(a, [0, 1])
          y = Mul(t1, Abs(t1))

  - id: fence-padding
    description: OpenCV merges a Pad into the convolution after it, and so loses other consumers, padded channels and SAME.
    waits: true
    match: |
      p = Pad(x, const pads, T=float32)
      y = Conv2D|DepthwiseConv2dNative(p, w, padding=padding)
    where: p.consumers > 1 or padding != 'VALID' or pads[0] != [0, 0] or pads[3] != [0, 0] or 1 in x.shape[1:3]
    replace: y = y.op(AvgPool(p, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID'), w, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          y = Conv2D(Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]]), random([3, 3, 1, 1]), strides=[1, 1, 1, 1], padding='SAME')
        expect: |
          t1 = AvgPool(Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]]), ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
          y = Conv2D(t1, const _, padding='SAME', strides=[1, 1, 1, 1])

  - id: fence-shared-dilation
    description: Each dilated convolution needs a SpaceToBatchND of its own, and a fence keeps the copy from being merged again.
    waits: true
    shared: allow
    match: |
      spread = SpaceToBatchND(x, block, pads, T=float32)
      y = Conv2D|DepthwiseConv2dNative(spread, w)
    where: spread.consumers > 1
    replace: |
      fenced = AvgPool(x, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
      y = y.op(SpaceToBatchND(fenced, block, pads), w, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          s = SpaceToBatchND(a, [2, 2], [[0, 0], [0, 0]])
          y = s * Conv2D(s, [[[[2.0]]]], strides=[1, 1, 1, 1], padding='VALID')
        expect: |
          t1 = AvgPool(a, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID')
          t2 = Conv2D(SpaceToBatchND(t1, [2, 2], [[0, 0], [0, 0]]), [[[[2.0]]]], strides=[1, 1, 1, 1], padding='VALID')
          y = Mul(SpaceToBatchND(a, [2, 2], [[0, 0], [0, 0]]), t2)

  - id: fence-bias
    description: OpenCV merges a bias into the product before it, where the product's other consumers see it too.
    waits: true
    match: |
      x = Conv2D|DepthwiseConv2dNative|Conv2DBackpropInput|MatMul(...)
      y = BiasAdd(x, bias, T=float32)
    where: x.consumers > 1 or is_pinned(x)
    replace: |
      fenced = AvgPool(x, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='VALID') if x.rank == 4 else Transpose(x, [0, 1])
      y = BiasAdd(fenced, bias, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 1])
          m = MatMul(a, [[1.0, 2.0]])
          y = m * BiasAdd(m, [3.0, 4.0])
        expect: |
          t1 = MatMul(a, [[1.0, 2.0]])
          y = Mul(t1, BiasAdd(Transpose(t1, [0, 1]), [3.0, 4.0]))

checks:
  - id: known-ops
    description: The ops of the importer that it reads rightly, and the functions that it finds among OpenCV's layers by name.
    allow_ops: [
      Const, Placeholder,
      Conv2D, DepthwiseConv2dNative, Conv2DBackpropInput, SpaceToBatchND, BatchToSpaceND, MatMul, BatchMatMul,
      AvgPool, MaxPool, Mean, Sum, Max, LRN, Softmax, ResizeBilinear, ResizeNearestNeighbor,
      FusedBatchNorm, FusedBatchNormV3, BiasAdd, AddN, Sub, Mul, RealDiv, ClipByValue,
      Reshape, ExpandDims, Transpose, ConcatV2, Slice, StridedSlice, Pad, MirrorPad,
      Relu, Relu6, LeakyRelu, Elu, Selu, Sigmoid, Tanh, Softplus, Softsign, Abs, Sign, Square, Sqrt, Reciprocal, Exp, Log, Erf,
      Floor, Ceil, Round, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh]
    message: >-
      OpenCV lacks this op, or this use of it. Cut it off with --inputs or --outputs and compute it outside, export a
      recurrent layer with unroll=True, or choose another target.
    tests:
      - given: y = Relu(Placeholder(dtype=float32, shape=[2, 3]))
        expect: passes
      - given: y = Cumsum(Placeholder(dtype=float32, shape=[2, 3]), 1)
        expect: fails

  - id: fixed-shapes
    forbid: n = _(...)
    where: len(outputs(n)) > 0 and not is_known(n.shape)
    message: OpenCV needs fixed shapes. Give each input's, as in --inputs 'x=[1,224,224,3]'.
    tests:
      - given: y = Relu(Placeholder(dtype=float32, shape=[?, 3]))
        expect: fails

  - id: float-tensors
    forbid: n = _(...)
    where: n.op != 'Const' and any(x.dtype != float32 for x in outputs(n))
    message: >-
      OpenCV computes only in float32. Add --rules float32 for a model of another precision, or cut off what is not
      floating with --inputs or --outputs.
    tests:
      - given: y = Abs(Placeholder(dtype=int32, shape=[2, 3]))
        expect: fails

  - id: usable-ranks
    forbid: n = _(...)
    where:
      - len(outputs(n)) > 0 and is_known(n.shape)
      - |
        n.size == 0 or n.op != 'Const' and (
          n.rank < 2 and not (n.op == 'Reshape' and n.rank == 1 and n.consumers == 0) or
          n.rank > 5 and n.op not in ['Reshape', 'Transpose'])
    message: >-
      OpenCV computes on tensors of two to five axes that are not empty. Give this one a batch axis, or cut it off with
      --inputs or --outputs.
    tests:
      - given: y = Relu(Placeholder(dtype=float32, shape=[3]))
        expect: fails
      - given: y = Reshape(Placeholder(dtype=float32, shape=[3, 1]), [3])
        expect: passes

  - id: no-control-edges
    forbid: n = _(...)
    where: n.controls > 0
    message: OpenCV takes a control input for data. If it comes from an assertion, add --rules strip-debug.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Abs(a)
          y = Relu(a, ^b)
        expect: fails

  - id: channels-last
    forbid:
      - n = Conv2D|DepthwiseConv2dNative|Conv2DBackpropInput|AvgPool|MaxPool(..., data_format=layout)
      - n = BiasAdd|FusedBatchNorm|FusedBatchNormV3(..., data_format=layout)
    where: layout != 'NHWC'
    message: OpenCV confuses the two layouts. If --keep or --disable stood in the way, drop it.
    tests:
      - given: y = BiasAdd(Placeholder(dtype=float32, shape=[1, 2, 3, 3]), [1.0, 2.0], data_format='NCHW')
        expect: fails

  - id: constant-parameters
    forbid:
      - n = Conv2D|DepthwiseConv2dNative|SpaceToBatchND|BatchToSpaceND|BiasAdd|ClipByValue|Mean|Sum|Max(x, rest...)
      - n = ResizeBilinear|ResizeNearestNeighbor|Reshape|ExpandDims|Transpose|Slice|StridedSlice|Pad|MirrorPad(x, rest...)
      - n = FusedBatchNorm|FusedBatchNormV3(x, rest...)
      - n = Conv2DBackpropInput(rest..., x)
    where: is_const(x) or any(not is_const(k) or k.dtype not in [float32, int32] for k in rest)
    message: >-
      OpenCV needs this op's data to be computed, and its weights and sizes to be constants of float32 or int32. Fix them
      with --bind, or choose another target.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = Conv2D(a, a, strides=[1, 1, 1, 1], padding='SAME')
        expect: fails

  - id: constant-operands
    forbid: n = _(_, ...)
    where: |
      is_const(n.inputs) or
      n.op in ['AddN', 'RealDiv', 'BatchMatMul'] and any(is_const(x) for x in n.inputs) or
      n.op in ['MatMul', 'Sub'] and is_const(n.inputs[0])
    message: OpenCV cannot take a constant here. If all the inputs are constants, raise max_bytes with --set so that they fold.
    tests:
      - given: y = MatMul([[1.0, 2.0]], Placeholder(dtype=float32, shape=[2, 3]))
        expect: fails

  - id: readable-constants
    forbid: c = Const()
    where: |
      is_pinned(c) or c.dtype in [float32, int32] and bytes(c) < 4 * c.size or
      c.dtype == float32 and c.rank > 1 and len(unique([n.op for n in c.consumers])) > 1 and
        any(n.op in ['Conv2D', 'DepthwiseConv2dNative', 'MatMul', 'ConcatV2'] for n in c.consumers)
    message: >-
      OpenCV cannot give a constant as an output, nor share a kernel between ops of different kinds. Leave the output out
      with --outputs, or give each layer its own weights.
    tests:
      - given: |
          w = random([2, 2])
          y = MatMul(Placeholder(dtype=float32, shape=[2, 2]), w) * w
        expect: fails
        nodes: [w]

  - id: no-dilations
    forbid: n = Conv2D|DepthwiseConv2dNative|Conv2DBackpropInput(..., dilations=dilations)
    where: max(dilations) > 1
    message: >-
      OpenCV ignores the dilation of this convolution. Give it a stride of 1 and slice its result, or choose another target.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 1])
          y = Conv2D(a, random([2, 2, 1, 1]), strides=[1, 1, 1, 1], dilations=[1, 2, 2, 1], padding='SAME')
        expect: fails

  - id: whole-dilations
    forbid: n = SpaceToBatchND|BatchToSpaceND(x, const block, const edges)
    where: |
      n.rank != 4 or len(block) != 2 or (
        n.consumers != 1 or any(
          c.op not in ['Conv2D', 'DepthwiseConv2dNative'] or c.attrs.padding != 'VALID' or max(c.attrs.strides) > 1 or
          is_pinned(c) or c.consumers != 1 or c.consumers[0].op != 'BatchToSpaceND' for c in n.consumers) or is_pinned(n)
        if n.op == 'SpaceToBatchND' else
        x.op not in ['Conv2D', 'DepthwiseConv2dNative'] or x.inputs[0].op != 'SpaceToBatchND' or
        x.inputs[0].inputs[1].value != block.value or
        any(crop[0] != 0 or pad[1] - crop[1] != pad[0] for pad, crop in zip(x.inputs[0].inputs[2].value, edges.value)))
    message: >-
      OpenCV knows this op only as one end of a dilated convolution, with nothing else between the two. Choose another
      target.
    tests:
      - given: y = SpaceToBatchND(Placeholder(dtype=float32, shape=[1, 2, 2, 1]), [2, 2], [[0, 0], [0, 0]])
        expect: fails
      - given: |
          s = SpaceToBatchND(Placeholder(dtype=float32, shape=[1, 2, 2, 1]), [2, 2], [[0, 0], [0, 0]])
          y = BatchToSpaceND(Conv2D(s, [[[[2.0]]]], strides=[1, 1, 1, 1], padding='VALID'), [2, 2], [[0, 0], [0, 0]])
        expect: passes

  - id: spatial-windows
    forbid: n = AvgPool|MaxPool(_, ksize=size, strides=steps, data_format='NHWC')
    where: max(size[0], size[3], steps[0], steps[3]) > 1
    message: OpenCV pools only over the height and width. Pool over channels with a Reshape and a reduction.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 4])
          y = MaxPool(a, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding='VALID')
        expect: fails

  - id: plain-clips
    forbid: n = ClipByValue(_, const low, const high)
    where: low.size > 1 or high.size > 1 or any(Greater(low, high))
    message: OpenCV clips only between two numbers, the lower first. Write this with tf.minimum and tf.maximum.
    tests:
      - given: y = ClipByValue(Placeholder(dtype=float32, shape=[1, 2]), 1.0, 0.0)
        expect: fails
      - given: y = ClipByValue(Placeholder(dtype=float32, shape=[1, 2]), 0.0, inf)
        expect: passes

  - id: whole-sizes
    forbid: n = Conv2DBackpropInput(const sizes, _, _)
    where: sizes.size != 4
    message: OpenCV reads the height and width of this result as the middle two of four sizes. Give all four.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = Conv2DBackpropInput([4, 4], random([2, 2, 1, 1]), a, strides=[1, 2, 2, 1], padding='VALID')
        expect: fails

  - id: plain-mirrors
    forbid: n = MirrorPad(x, const pads, mode=mode)
    where: mode != 'REFLECT' or x.rank != 4 or pads[0] != [0, 0] or pads[3] != [0, 0]
    message: OpenCV mirrors only the height and width of an image, and only as REFLECT does. Pad in that way, or with zeros.
    tests:
      - given: y = MirrorPad(Placeholder(dtype=float32, shape=[1, 2, 2, 1]), [[0, 0], [1, 1], [1, 1], [0, 0]], mode='SYMMETRIC')
        expect: fails

  - id: respelt
    description: Finds what a rule above should have replaced, had the engine not refused.
    forbid: n = _(x, ...)
    where:
      - len(outputs(n)) > 0 and is_known(n.shape) and is_known(n.inputs.shape)
      - |
        n.op == 'MatMul' and (n.attrs.transpose_a or n.attrs.transpose_b) or
        n.op == 'BatchMatMul' and (n.rank != 3 or n.attrs.adj_x or n.attrs.adj_y) or
        n.op in ['Conv2D', 'DepthwiseConv2dNative'] and n.attrs.padding == 'SAME' and 1 in x.shape[1:3] and
          n.inputs[1].shape[:2] == [3, 3] and (n.op != 'Conv2D' or n.inputs[1].shape[2] == 1) or
        n.op == 'Conv2DBackpropInput' and n.attrs.padding == 'EXPLICIT' or
        n.op == 'Softmax' and n.rank != 2 or
        n.op in ['Mean', 'Sum', 'Max'] and not (n.rank == 4 and x.rank == 4 and flat(n.inputs[1]) == [1, 2]) or
        n.op == 'Softplus' and x.op != 'ClipByValue' or
        n.op == 'BiasAdd' and n.shape[-1] > 1 and
          x.op not in ['Conv2D', 'DepthwiseConv2dNative', 'Conv2DBackpropInput', 'MatMul'] or
        n.op in ['FusedBatchNorm', 'FusedBatchNormV3'] and (
          n.attrs.is_training or x.rank != 4 or x.shape[3] == 1 or any(t.port > 0 for c in n.consumers for t in c.inputs)) or
        n.op == 'ResizeNearestNeighbor' and not all(
          old in [1, new] or (old % new == 0 or old // gcd([old, new]) % 2 == 1 if n.attrs.half_pixel_centers else
                              not n.attrs.align_corners and new in [2 * old, 4 * old, 8 * old, 16 * old, 32 * old])
          for old, new in zip(x.shape[1:3], n.shape[1:3])) or
        n.op in ['Sub', 'Mul', 'RealDiv'] and (n.shape not in n.inputs.shape or any(
          t.size > 1 and not (t.shape == [n.shape[0], 1] and n.rank == 2 if n.op == 'Sub' else
                              n.rank in [2, 4] and t.size == t.shape[-1]) if is_const(t) else
          t.shape != n.shape and not (n.op == 'Mul' and not any(is_const(k) for k in n.inputs) and n.rank == 4 and
                                      t.shape == [n.shape[0], 1, 1, n.shape[3]]) for t in n.inputs)) or
        n.op == 'ConcatV2' and (
          n.inputs[-1].dtype != int32 or n.inputs[-1].value == -4 or
          n.rank != 4 and not (n.rank == 2 and n.inputs[-1].value in [0, -1])) or
        n.op == 'StridedSlice' and not (
          all(n.inputs[1] == 0) and n.inputs[2].value == x.shape and all(n.inputs[3] > 0) and
          n.attrs.ellipsis_mask + n.attrs.new_axis_mask + n.attrs.shrink_axis_mask == 0) or
        n.op == 'Transpose' and n.rank == 4 or
        n.op == 'ExpandDims' and (x.rank != 3 or flat(n.inputs[1]) != [1]) or
        n.op == 'Reshape' and (n.inputs[1].value != n.shape or x.rank == 4 and n.rank == 1 or
                               n.rank == 4 and (1 not in n.shape[2:] if n.shape[:2] == [1, 1] else x.rank != 4))
    message: OpenCV misreads this form of the op, and no rule could respell it. If --keep or --disable stood in the way, drop it.
    tests:
      - given: y = Softmax(Placeholder(dtype=float32, shape=[2, 3, 4]))
        expect: fails
      - given: y = Softmax(Placeholder(dtype=float32, shape=[2, 3]))
        expect: passes

  - id: fenced
    description: Finds where a fence is missing, and an input that is also an output or that nothing reads.
    forbid: n = _(...)
    where:
      - len(outputs(n)) > 0 and is_known(n.shape) and n.dtype == float32 and n.op != 'Const'
      - |
        n.rank not in [0, 1, 4] and n.op not in ['MatMul', 'Transpose'] and 'Reshape' in n.consumers.op or
        n.rank == 4 and n.op in ['Placeholder', 'Reshape', 'ExpandDims'] and any(
          c.op not in ['Conv2D', 'DepthwiseConv2dNative', 'Conv2DBackpropInput', 'AvgPool', 'MaxPool'] for c in n.consumers) or
        n.op == 'Placeholder' and (n.consumers == 0 or
          any(c.op in ['ExpandDims', 'Mul', 'RealDiv', 'ConcatV2'] for c in n.consumers)) or
        n.op in ['MatMul', 'BatchMatMul'] and not is_const(n.inputs[1]) and any(c.op != 'Transpose' for c in n.consumers) or
        n.op == 'Pad' and any(c.op in ['Conv2D', 'DepthwiseConv2dNative'] and (
          n.consumers > 1 or c.attrs.padding != 'VALID' or n.inputs[1][0] != [0, 0] or n.inputs[1][3] != [0, 0] or
          1 in n.inputs[0].shape[1:3]) for c in n.consumers) or
        n.op in ['Conv2D', 'DepthwiseConv2dNative', 'Conv2DBackpropInput', 'MatMul'] and n.consumers > 1 and
          'BiasAdd' in n.consumers.op or
        is_pinned(n) and n.op not in ['Placeholder', 'AvgPool', 'Transpose'] and (
          n.consumers > 0 or n.op in ['BiasAdd', 'BatchToSpaceND'])
    message: >-
      OpenCV would guess this tensor's layout, or merge it with its neighbour. If --keep or --disable stood in the way,
      drop it. If it is an input that nothing reads, remove it with --bind.
    tests:
      - given: y = Relu(Placeholder(dtype=float32, shape=[1, 2, 2, 3]))
        expect: fails
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = MaxPool(a, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding='VALID')
        expect: passes
