pack: tflite
version: 1.0.0
description: >-
  Makes a model convert with the TensorFlow Lite converter of TensorFlow 2.19, to built-in ops alone, or names the nodes
  that cannot. Fix the shapes of the inputs with --inputs.
imports:
  - pack: inference
    disable: [inference/gelu-by-erf]
  - nhwc
  - pack: plain-ops
    only: [einsum-as-product, einsum-as-transpose, use-batch-matmul-v2, pad-before-max-pool, spread-dilated-filter,
           count-by-one-hot, clip-by-extremes, resize-by-products, unread-statistics]
  - pack: fast-gelu
    only: []
params:
  extra_ops: []  # Ops that you convert as custom or TensorFlow ops.
  # The ops that convert, by the types that they convert for.
  on_floats: [
    Atan2, AvgPool, BatchMatMul, BatchMatMulV2, BiasAdd, Ceil, CheckNumerics, Conv2D, Conv2DBackpropInput, Conv3D,
    Conv3DBackpropInputV2, Cos, DepthToSpace, DepthwiseConv2dNative, DivNoNan, Elu, Erfc, Exp, Floor, FusedBatchNorm,
    FusedBatchNormV3, Inv, IsFinite, IsNan, L2Loss, LRN, LeakyRelu, Lgamma, Log, LogSoftmax, MatMul, MatrixBandPart,
    MatrixDiag, MatrixDiagV3, MatrixSetDiag, MatrixSetDiagV3, MaxPool, MulNoNan, NonMaxSuppressionV4,
    NonMaxSuppressionV5, RealDiv, Reciprocal, Relu6, ResizeBilinear, ResizeNearestNeighbor, Rint, Round, Rsqrt, Selu, Sigmoid,
    Sin, Softmax, SpaceToDepth, SparseSoftmaxCrossEntropyWithLogits, Sqrt, Tanh, TensorScatterAdd,
    Xdivy, Xlog1py, Xlogy]
  on_32_bits: [
    Abs, ArgMax, ArgMin, BitwiseXor, Div, FloorDiv, Pow, RightShift, Sign, Split, TruncateDiv, Unpack, UnsortedSegmentMax,
    UnsortedSegmentMin, UnsortedSegmentProd, UnsortedSegmentSum]
  on_numbers: [
    Add, AddN, AddV2, BatchToSpaceND, Bucketize, Cumsum, FloorMod, Greater, GreaterEqual, Less, LessEqual, Max, Maximum, Mean, Min,
    Minimum, MirrorPad, Mul, Neg, OneHot, Pad, PadV2, Prod, Relu, ReverseSequence, Roll, ScatterNd, SpaceToBatchND, SparseToDense,
    SplitV, Square, SquaredDifference, Sub, Sum, TopKV2, Unique]
  on_numbers_and_bools: [BroadcastTo, Equal, Fill, NotEqual, OnesLike, Select, SelectV2, Where, ZerosLike]
  on_bytes_too: [ConcatV2, Pack, ReverseV2, Slice, StridedSlice, Tile, Transpose]
patterns:
  guarded(total):
    - Maximum(total, const _)
    - total + const _
    - total
rules:
  - id: fix-reserved-shape
    description: The converter makes a list one tensor, so it must know the shape of the elements that a loop will write.
    match: list = TensorListReserve(const shape, count)
    where: min([0] + flat(shape)) < 0 and is_known(written_shape(list))
    replace: list = TensorListReserve(Const(value=written_shape(list), dtype=int32), count, **list.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          list = TensorListReserve([-1, 3], 2, element_dtype=float32)
          y = TensorListStack(TensorListSetItem(list, 0, a), [-1, 3], element_dtype=float32)
        expect: list = TensorListReserve([2, 3], 2, element_dtype=float32)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          list = TensorListReserve([-1, 3], 2, element_dtype=float32)
          y = TensorListStack(TensorListSetItem(list, 0, a), [-1, 3], element_dtype=float32)
        expect: unchanged

  - id: fix-unstacked-shape
    description: The elements of a list made from a tensor have the shape of its rows. A loop's other shapes follow from that.
    match: list = TensorListFromTensor(x, const shape)
    where: min([0] + flat(shape)) < 0 and is_known(x.shape[1:])
    replace: list = TensorListFromTensor(x, Const(value=x.shape[1:], dtype=int32))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[4, 2, 3])
          list = TensorListFromTensor(a, [-1, 3])
          y = TensorListGetItem(list, 1, [-1, 3], element_dtype=float32)
        expect: list = TensorListFromTensor(a, [2, 3])

  - id: fix-stacked-shape
    description: The converter takes the shape of a stacked list from this operand.
    match: y = TensorListStack(list, const shape)
    where: min([0] + flat(shape)) < 0 and is_known(y.shape[1:])
    replace: y = TensorListStack(list, Const(value=y.shape[1:], dtype=int32), **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[4, 2, 3])
          list = TensorListFromTensor(a, [2, 3])
          y = TensorListStack(list, -1, element_dtype=float32)
        expect: y = TensorListStack(list, [2, 3], element_dtype=float32)

  - id: respell-gelu
    description: There is no Erf or Erfc, but the converter makes one op of a GELU that is spelt as tf.nn.gelu spells it.
    numerics: rounding
    once: true
    match:
      - y = (0.5 * x) * twice_cdf(x)
      - y = x * (0.5 * twice_cdf(x))
      - y = 0.5 * (x * twice_cdf(x))
    where: x.dtype == float32
    replace: y = (0.5 * x) * Erfc(Neg(x) * 0.7071067811865476)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 8])
          y = a * (0.5 * (1.0 + Erf(a / 1.4142135623730951)))
        expect: y = (0.5 * a) * Erfc(Neg(a) * 0.7071067811865476)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 8])
          y = a * (0.5 * (1.0 + Erf(a / 2.0)))
        expect: unchanged

  - id: approximate-erf
    description: >-
      Outside a GELU, Erfc is formula 7.1.26 of Abramowitz and Stegun, which is off by under 1.5e-7. Near 0, where that is
      much, Erf is its series.
    numerics: approximate
    tolerance: 1.0e-4
    waits: true
    match: n = Erf|Erfc(x, T=float32)
    where: &outside-gelu "not (n.op == 'Erfc' and x.op == 'Mul' and n.consumers == 1 and any(
      neg.op == 'Neg' and y.op == 'Mul' and half.op == 'Mul' and half.inputs[1] == neg.inputs[0]
      and all(is_const(k) and k.rank == 0 and abs(k.value - wanted) < 1e-7
              for k, wanted in [[half.inputs[0], 0.5], [x.inputs[1], 0.70710678]])
      and all(part.consumers == 1 and not is_pinned(part) for part in [neg, x, n, half])
      for neg in x.inputs[:1] for y in n.consumers for half in y.inputs[:1]))"
    replace: |
      t = 1 / (1 + 0.3275911 * Abs(x))
      square = Square(x)
      tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)))) * Exp(-square)
      n = (SelectV2(Less(x, 0), 2 - tail, tail) if n.op == 'Erfc' else
           SelectV2(Less(square, 0.01), x * (1.1283791671 + square * (-0.3761263890 + square * 0.1128379167)), Sign(x) * (1 - tail)))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Erfc(a)
        expect: |
          t = 1.0 / (1.0 + 0.3275911 * Abs(a))
          sum = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
          tail = sum * Exp(-Square(a))
          y = SelectV2(Less(a, 0.0), 2.0 - tail, tail)
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = (0.5 * a) * Erfc(Neg(a) * 0.7071067811865476)
        expect: unchanged

  - id: spell-out-softplus
    description: The converter's own spelling overflows above 88.
    numerics: rounding
    match: y = Softplus(x, T=float32)
    replace: y = Relu(x) + Log1p(Exp(-Abs(x)))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Softplus(a)
        expect: y = Relu(a) + Log1p(Exp(-Abs(a)))

  - id: spell-out-functions
    description: Each of these functions is a short formula in those that convert.
    numerics: rounding
    match: y = Softsign|Tan|Atan|Asin|Acos|Atanh|Sinh|Cosh|IsInf(x, T=float32)
    replace: |
      y = (x / (1 + Abs(x)) if y.op == 'Softsign' else
           Sin(x) / Cos(x) if y.op == 'Tan' else
           Atan2(x, OnesLike(x)) if y.op == 'Atan' else
           Atan2(x, Sqrt((1 - x) * (1 + x))) if y.op == 'Asin' else
           Atan2(Sqrt((1 - x) * (1 + x)), x) if y.op == 'Acos' else
           0.5 * (Log1p(x) - Log1p(-x)) if y.op == 'Atanh' else
           Tanh(x) * Cosh(x) if y.op == 'Sinh' else
           Exp(x - 0.6931471805599453) + Exp(-0.6931471805599453 - x) if y.op == 'Cosh' else
           Greater(Abs(x), 3.4028234663852886e38))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Pack([Softsign(a), Tan(a), Atan(a), Cast(IsInf(a), DstT=float32)])
        expect: |
          y = Pack([a / (1.0 + Abs(a)), Sin(a) / Cos(a), Atan2(a, OnesLike(a)), Cast(Greater(Abs(a), 3.4028234663852886e38), DstT=float32)])
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          b = Sin(a)
          y = Pack([Asin(b), Acos(b), Atanh(b)])
        expect: |
          y = Pack([Atan2(b, Sqrt((1.0 - b) * (1.0 + b))), Atan2(Sqrt((1.0 - b) * (1.0 + b)), b), 0.5 * (Log1p(b) - Log1p(-b))])
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Sinh(a)
        expect: y = Tanh(a) * (Exp(a - 0.6931471805599453) + Exp(-0.6931471805599453 - a))

  - id: keep-small-arguments
    description: The converter adds or subtracts 1, which rounds a small argument away. There, the series is right.
    numerics: rounding
    match: y = Log1p|Expm1(x, T=float32)
    replace: |
      is_small = Less(Abs(x), 0.02)
      y = (SelectV2(is_small, x * (1 + x * (-0.5 + x * (1 / 3))), Log(x + 1)) if y.op == 'Log1p' else
           SelectV2(is_small, x * (1 + x * (0.5 + x * (1 / 6))), Exp(x) - 1))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Log1p(a)
        expect: y = SelectV2(Less(Abs(a), 0.02), a * (1.0 + a * (-0.5 + a * 0.33333333)), Log(a + 1.0))
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Expm1(a)
        expect: y = SelectV2(Less(Abs(a), 0.02), a * (1.0 + a * (0.5 + a * 0.16666667)), Exp(a) - 1.0)

  - id: split-by-sizes
    description: Of the ops that split a tensor, only SplitV converts for int64, the usual type of ids.
    match:
      - n = Split(const _, x, T=int64)
      - n = Unpack(x, T=int64)
    where: is_known(x.shape)
    replace: |
      axis = n.attrs.axis if n.op == 'Unpack' else n.inputs[0].value
      count = len(outputs(n))
      sizes = Const(value=[x.shape[axis] // count for _i in range(count)], dtype=int32)
      parts = outputs(SplitV(x, sizes, axis, num_split=count))
      n = [Squeeze(part, squeeze_dims=[axis]) for part in parts] if n.op == 'Unpack' else parts
    tests:
      - given: |
          a = Placeholder(dtype=int64, shape=[3, 2])
          n = Unpack(a, num=2, axis=1)
          y = n:0 - n:1
        expect: |
          n = SplitV(a, Const(value=[1, 1], dtype=int32), 1, num_split=2)
          y = Squeeze(n:0, squeeze_dims=[1]) - Squeeze(n:1, squeeze_dims=[1])
      - given: |
          a = Placeholder(dtype=int64, shape=[4])
          n = Split(0, a, num_split=2)
          y = n:0 - n:1
        expect: n = SplitV(a, Const(value=[2, 2], dtype=int32), 0, num_split=2)

  - id: narrow-split-sizes
    description: The sizes of a SplitV convert only as int32.
    match: n = SplitV(x, sizes, axis, Tlen=int64)
    replace: n = SplitV(x, Cast(sizes, DstT=int32), axis, num_split=n.attrs.num_split)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          n = SplitV(a, Const(value=[1, 2], dtype=int64), 0, num_split=2)
          y = n:0 - n:1
        expect: n = SplitV(a, Const(value=[1, 2], dtype=int32), 0, num_split=2)

  - id: pool-volume-in-two-steps
    description: A box's maximum or mean is that over its depth of those over its planes.
    numerics: rounding
    match: |
      y = MaxPool3D|AvgPool3D(x, ksize=[1, deep, high, wide, 1], strides=[1, forward, down, across, 1], padding=padding,
                              data_format='NDHWC')
    where: is_known([x.shape[1:], y.shape[1:]])
    replace: |
      planes = Reshape(x, [-1] + x.shape[2:])
      flat = (MaxPool(planes, ksize=[1, high, wide, 1], strides=[1, down, across, 1], padding=padding) if y.op == 'MaxPool3D'
              else AvgPool(planes, ksize=[1, high, wide, 1], strides=[1, down, across, 1], padding=padding))
      rods = Reshape(flat, [-1, x.shape[1], prod(y.shape[2:4]), y.shape[4]])
      y = Reshape(flat.op(rods, ksize=[1, deep, 1, 1], strides=[1, forward, 1, 1], **flat.attrs), [-1] + y.shape[1:])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 4, 4, 2])
          y = AvgPool3D(a, ksize=[1, 2, 3, 3, 1], strides=[1, 1, 2, 2, 1], padding='SAME')
        expect: |
          planes = AvgPool(Reshape(a, [-1, 4, 4, 2]), ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding='SAME')
          y = Reshape(AvgPool(Reshape(planes, [-1, 3, 4, 2]), ksize=[1, 2, 1, 1], strides=[1, 1, 1, 1], padding='SAME'), [-1, 3, 2, 2, 2])

  - id: patches-by-depth
    description: Square patches that tile an image, as a vision transformer takes them, are its space moved into depth.
    match: y = ExtractImagePatches(x, ksizes=[1, side, side, 1], strides=[1, side, side, 1], rates=[1, 1, 1, 1])
    where: side > 1 and x.shape[1] % side == 0 and x.shape[2] % side == 0
    replace: y = SpaceToDepth(x, block_size=side)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 6, 3])
          y = ExtractImagePatches(a, ksizes=[1, 2, 2, 1], strides=[1, 2, 2, 1], rates=[1, 1, 1, 1], padding='VALID')
        expect: y = SpaceToDepth(a, block_size=2)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 6, 3])
          y = ExtractImagePatches(a, ksizes=[1, 2, 2, 1], strides=[1, 2, 2, 1], rates=[1, 1, 1, 1], padding='VALID')
        expect: unchanged

  - id: update-by-gather
    description: >-
      The converter masks the old rows by a product and adds the new ones, which is wrong where an index repeats or an old
      value is infinite. Scattering the rows' numbers instead tells where each row of the result comes from.
    match: y = TensorScatterUpdate(x, const indices, updates, T=float32)
    where: is_known(x.shape) and x.size > 0 and indices.rank > 1 and indices.size > 0
    replace: |
      grid = x.shape[:indices.shape[-1]]
      old = Reshape(Range(0, prod(grid), 1), grid)
      new = Reshape(Range(0, prod(indices.shape[:-1]), 1) + prod(grid), indices.shape[:-1])
      rows = ConcatV2([Reshape(each, [-1] + x.shape[len(grid):]) for each in [x, updates]], 0)
      y = GatherV2(rows, TensorScatterUpdate(old, indices, new), 0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          b = Placeholder(dtype=float32, shape=[2, 2])
          y = TensorScatterUpdate(a, [[1], [1]], b)
        expect: y = GatherV2(ConcatV2([Reshape(a, [-1, 2]), Reshape(b, [-1, 2])], 0), [0, 4, 2], 0)
      - given: y = TensorScatterUpdate(Placeholder(dtype=float32, shape=[3]), Placeholder(dtype=int32, shape=[1, 1]), [2.0])
        expect: unchanged

  - id: merge-batches
    description: A product converts with at most three batch dimensions.
    numerics: rounding
    match: y = BatchMatMulV2(a, b)
    where: y.rank > 5 and is_known(y.shape) and a.shape[:-2] == b.shape[:-2] and is_known([a.shape, b.shape])
    replace: |
      count = prod(y.shape[:-2])
      y = Reshape(BatchMatMulV2(Reshape(a, [count] + a.shape[-2:]), Reshape(b, [count] + b.shape[-2:]), **y.attrs), y.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 1, 2, 2, 3, 3])
          y = BatchMatMulV2(a, a)
        expect: y = Reshape(BatchMatMulV2(Reshape(a, [8, 3, 3]), Reshape(a, [8, 3, 3])), [2, 1, 2, 2, 3, 3])

  - id: cut-padded-suppression
    description: TensorFlow Lite always pads what a suppression chooses, so the padding is asked for and then cut off.
    match:
      - n = NonMaxSuppressionV2|NonMaxSuppressionV3(xs...)
      - n = NonMaxSuppressionV4|NonMaxSuppressionV5(xs..., pad_to_max_output_size=false)
    replace: |
      # The second version has no least score.
      operands = (xs + [-3.4028234663852886e38])[:5]
      padded = outputs(NonMaxSuppressionV5(xs..., pad_to_max_output_size=true) if n.op == 'NonMaxSuppressionV5' else
                       NonMaxSuppressionV4(operands..., pad_to_max_output_size=true))
      n = ([Slice(each, [0], Pack([padded[-1]])) for each in padded[:-1]] + padded[-1:])[:len(outputs(n))]
    tests:
      - given: |
          boxes = Placeholder(dtype=float32, shape=[5, 4])
          scores = Placeholder(dtype=float32, shape=[5])
          y = Neg(NonMaxSuppressionV3(boxes, scores, 3, 0.5, 0.0))
        expect: |
          padded = NonMaxSuppressionV4(boxes, scores, 3, 0.5, 0.0, pad_to_max_output_size=true)
          y = Neg(Slice(padded, [0], Pack([padded:1])))

  - id: pad-before-batching
    description: >-
      The converter fuses a convolution between SpaceToBatchND and BatchToSpaceND, and takes any padding there for 'SAME'.
      With the padding and the cropping in ops of their own, it has none to misread.
    waits: true
    match: y = SpaceToBatchND|BatchToSpaceND(x, const block, const margins)
    where: max(margins) > 0 and is_known(x.rank)
    replace: |
      edges = [[0, 0]] + margins.value + [[0, 0] for _i in range(x.rank - 1 - len(block))]
      y = (SpaceToBatchND(Pad(x, edges), block, ZerosLike(margins)) if y.op == 'SpaceToBatchND' else
           StridedSlice(BatchToSpaceND(x, block, ZerosLike(margins)), [edge[0] for edge in edges], [-edge[1] for edge in edges],
                        [1 for _edge in edges], end_mask=sum([2 ** i for i, edge in enumerate(edges) if edge[1] == 0])))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 2])
          y = BatchToSpaceND(Neg(SpaceToBatchND(a, [2], [[3, 0]])), [2], [[1, 2]])
        expect: |
          whole = BatchToSpaceND(Neg(SpaceToBatchND(Pad(a, [[0, 0], [3, 0], [0, 0]]), [2], [[0, 0]])), [2], [[0, 0]])
          y = StridedSlice(whole, [0, 1, 0], [0, -2, 0], [1, 1, 1], end_mask=5)

  - id: cut-unread-border
    description: >-
      With a stride longer than its filter, a 'SAME' convolution may never read the last rows. TensorFlow Lite then
      misplaces the windows, unless the filter is a single point.
    numerics: rounding
    match: y = Conv2D|DepthwiseConv2dNative(x, w, padding='SAME', data_format='NHWC', strides=strides, dilations=dilations)
    where:
      - prod(w.shape[:-2]) > 1
      - any((size - 1) % stride > (width - 1) * rate
            for size, width, stride, rate in zip(x.shape[1:-1], w.shape[:-2], strides[1:-1], dilations[1:-1]))
    replace: |
      read = [size - max(0, (size - 1) % stride - (width - 1) * rate)
              for size, width, stride, rate in zip(x.shape[1:-1], w.shape[:-2], strides[1:-1], dilations[1:-1])]
      y = y.op(Slice(x, [0 for _stride in strides], [-1] + read + [-1]), w, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 16, 2])
          w = random([3, 3, 2, 2])
          y = Conv2D(a, w, strides=[1, 2, 8, 1], padding='SAME')
        expect: y = Conv2D(Slice(a, [0, 0, 0, 0], [-1, 4, 11, -1]), w, strides=[1, 2, 8, 1], padding='SAME')
      - given: y = Conv2D(Placeholder(dtype=float32, shape=[1, 4, 4, 2]), random([1, 1, 2, 2]), strides=[1, 2, 2, 1], padding='SAME')
        expect: unchanged

  - id: keep-epsilon-of-norm
    description: >-
      The converter fuses a division by the norm into an op whose epsilon is that of tf.math.l2_normalize, whatever the
      model's was. It does not know the norm behind an Abs.
    shared: allow
    match: |
      total = Sum(Square(x), axes)
      root = Rsqrt|Sqrt(guarded(total))
    where:
      - x.consumers > 1
      - >-
        not any(guard.op == 'Maximum' and any(is_const(k) and k.size == 1 and abs(flat(k)[0] - 1e-12) < 1e-15 for k in guard.inputs)
                for guard in root.inputs)
    replace: total = Sum(Square(Abs(x)), axes, **total.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = a * Rsqrt(Maximum(Sum(Square(a), 1, keep_dims=true), 1e-4))
        expect: y = a * Rsqrt(Maximum(Sum(Square(Abs(a)), 1, keep_dims=true), 1e-4))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = a * Rsqrt(Maximum(Sum(Square(a), 1, keep_dims=true), 1e-12))
        expect: unchanged

checks:
  - id: fixed-inputs
    message: The converter needs static shapes. Fix this input's, as in --inputs 'x=[1,224,224,3]'.
    forbid: n = Placeholder()
    where: not is_known(n.shape)
    tests:
      - given: y = Neg(Placeholder(dtype=float32, shape=[?, 2]))
        expect: fails
      - given: y = Neg(Placeholder(dtype=float32, shape=[1, 2]))
        expect: passes

  - id: built-in-ops
    message: >-
      TensorFlow Lite has no built-in op that gives this op's numbers. Cut it off with --inputs or --outputs, or replace it
      by a rule. For a Switch or a Merge, give the condition with --bind, or export with TensorFlow 2 control flow. To
      convert the op all the same, or as a custom or TensorFlow op, pass --set 'extra_ops=[NAME]'.
    allow_ops: [
      on_floats, on_32_bits, on_numbers, on_numbers_and_bools, on_bytes_too, extra_ops,
      All, Any, Assert, Bitcast, Cast, ComplexAbs, Const, EnsureShape, ExpandDims, Gather, GatherNd, GatherV2, Identity, IdentityN,
      If, Imag, LogicalAnd, LogicalNot, LogicalOr, NoOp, PartitionedCall, Placeholder, PlaceholderWithDefault, Range, Rank, Real,
      Reshape, RFFT, RFFT2D, Shape, Size, Squeeze, StatefulPartitionedCall, StatelessIf, StatelessWhile, TensorListFromTensor,
      TensorListGetItem, TensorListLength, TensorListReserve, TensorListSetItem, TensorListStack, While]
    tests:
      - given: y = Digamma(Placeholder(dtype=float32))
        expect: fails
        nodes: [y]
      - given: y = Digamma(Placeholder(dtype=float32))
        with: {extra_ops: [Digamma]}
        expect: passes

  - id: built-in-types
    message: >-
      TensorFlow Lite lacks this op for this type. Cast to float32 or int32 around it; for a model in half precision, put
      --rules float32 first.
    forbid: n = _(x, ...)
    where: >-
      n.op not in extra_ops and (
        (n.op in on_floats and 'T' in n.attrs and n.attrs.T != float32)
        or (n.op in on_32_bits and n.attrs.T not in [float32, int32])
        or (n.op in on_numbers and n.attrs.T not in [float32, int32, int64])
        or (n.op in on_numbers_and_bools and n.attrs.T not in [float32, int32, int64, bool])
        or ((n.op in on_bytes_too or matches(n.op, '^Gather')) and x.dtype not in [float32, int32, int64, bool, uint8])
        or (n.op == 'Cast' and any(t not in [float16, float32, float64, int8, int16, int32, int64, uint8, bool] for t in [x.dtype, n.dtype]))
        or (n.op in ['Range', 'Bitcast'] and any(t not in [float32, int32, int64] for t in [x.dtype, n.dtype]))
        or (n.op == 'TopKV2' and [n.attrs.Tk, n.attrs.index_type] != [int32, int32])
        or ('element_dtype' in n.attrs and n.attrs.element_dtype not in [float32, int32, int64, bool]))
    tests:
      - given: y = Abs(Placeholder(dtype=int64))
        expect: fails
      - given: y = Neg(Placeholder(dtype=int64))
        expect: passes

  - id: low-ranks
    message: TensorFlow Lite lacks this op for so many dimensions. Merge some by a Reshape before it.
    forbid: n = _(x, ...)
    where:
      - n.op not in extra_ops
      - >-
        (fill_unknown(x.rank, 0) + sum([n.attrs.new_axis_mask // 2 ** i % 2 for i in range(8)]) if n.op == 'StridedSlice'
         else max(fill_unknown(n.inputs.rank + [n.rank], 0))) > (
          4 if n.op in ['SpaceToBatchND', 'BatchToSpaceND']
               or (n.op in ['LogicalAnd', 'LogicalOr'] and not fill_unknown(x.shape == n.inputs[1].shape, false))
          else 6 if n.op in ['Reshape', 'ExpandDims', 'Squeeze', 'Identity', 'Transpose', 'Tile', 'GatherV2', 'ConcatV2', 'Pack', 'Split',
                             'Unpack', 'ReverseV2', 'Mean', 'Sum', 'ArgMax', 'AddV2', 'Add', 'Sub', 'Mul', 'BiasAdd',
                             'Max', 'Neg', 'Relu', 'Exp', 'Log', 'IsFinite', 'Greater', 'SelectV2', 'Cast']
          else 5)
    tests:
      - given: y = Slice(Placeholder(dtype=float32, shape=[2, 2, 2, 2, 2, 2]), [0, 0, 0, 0, 0, 1], [1, 1, 1, 1, 1, 1])
        expect: fails
      - given: y = Transpose(Placeholder(dtype=float32, shape=[2, 2, 2, 2, 2, 2]), [0, 2, 1, 3, 4, 5])
        expect: passes

  - id: static-lists
    message: >-
      The converter needs a list of fixed length whose elements have one static shape. Fix the inputs' shapes, and give the
      TensorArray a size and an element_shape.
    forbid:
      - n = TensorListReserve(shape, _)
      - n = TensorListSetItem(_, shape, _, resize_if_index_out_of_bounds=true)
    where: n.op == 'TensorListSetItem' or not is_const(shape) or min([0] + flat(shape)) < 0
    tests:
      - given: y = TensorListLength(TensorListReserve([-1, 3], 2, element_dtype=float32))
        expect: fails
      - given: y = TensorListLength(TensorListReserve([2, 3], 2, element_dtype=float32))
        expect: passes

  - id: erfc-in-gelu
    message: Erfc converts only as part of a GELU whose inner tensors nothing else reads. Do not keep or fetch those.
    forbid: n = Erfc(x)
    where: *outside-gelu
    tests:
      - given: y = Erfc(Placeholder(dtype=float32))
        expect: fails
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = (0.5 * a) * Erfc(Neg(a) * 0.7071067811865476)
        expect: passes

  - id: plain-windows
    message: >-
      TensorFlow Lite pools and convolves only over space, and has a transposed or 3-D convolution only without dilation,
      groups or explicit padding. Write the layer with a Pad, a Slice or a Reshape beside a plain one.
    forbid: n = MaxPool|AvgPool|Conv2DBackpropInput|Conv3D|Conv3DBackpropInputV2|SpaceToBatchND|BatchToSpaceND(x, rest...)
    where: >-
      rest[0].shape != [x.rank - 2] if 'Batch' in n.op
      else n.attrs.padding == 'EXPLICIT' or (
        max(take(n.attrs.ksize, [0, 3]), take(n.attrs.strides, [0, 3])) > 1 if 'Pool' in n.op
        else max(n.attrs.dilations) > 1 or (n if 'Backprop' in n.op else x).shape[-1] != rest[0].shape[-2])
    tests:
      - given: y = MaxPool(Placeholder(dtype=float32, shape=[1, 2, 2, 4]), ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding='VALID')
        expect: fails
      - given: y = MaxPool(Placeholder(dtype=float32, shape=[1, 2, 2, 4]), ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='VALID')
        expect: passes

  - id: unstrided-dilation
    message: The converter takes this for a dilated convolution, and loses its stride. Take every nth result by a slice instead.
    forbid: n = Conv2D|DepthwiseConv2dNative(SpaceToBatchND(...), _)
    where: max(n.attrs.strides) > 1
    tests:
      - given: |
          batched = SpaceToBatchND(Placeholder(dtype=float32), [2, 2], [[0, 0], [0, 0]])
          y = DepthwiseConv2dNative(batched, random([2, 2, 1, 1]), strides=[1, 2, 2, 1], padding='VALID')
        expect: fails
      - given: |
          batched = SpaceToBatchND(Placeholder(dtype=float32), [2, 2], [[0, 0], [0, 0]])
          y = DepthwiseConv2dNative(batched, random([2, 2, 1, 1]), strides=[1, 1, 1, 1], padding='VALID')
        expect: passes

  - id: padded-suppression
    message: TensorFlow Lite always pads this op's results. Do not keep or fetch the op itself, or set pad_to_max_output_size.
    forbid: n = NonMaxSuppressionV4|NonMaxSuppressionV5(..., pad_to_max_output_size=false)
    tests:
      - given: y = NonMaxSuppressionV4(Placeholder(dtype=float32), Placeholder(dtype=float32), 4, 0.5, 0.0)
        expect: fails
      - given: y = NonMaxSuppressionV4(Placeholder(dtype=float32), Placeholder(dtype=float32), 4, 0.5, 0.0, pad_to_max_output_size=true)
        expect: passes

  - id: plain-operands
    message: >-
      TensorFlow Lite has Atan2 only without broadcasting, the diagonal ops only for the main diagonal, and a Fourier
      transform only for a constant power of two. Change the operands to suit.
    forbid: n = Atan2|MatrixDiagV3|MatrixSetDiagV3|RFFT|RFFT2D(x, k, rest...)
    where: >-
      not fill_unknown(x.shape == k.shape if n.op == 'Atan2'
                       else [k.value] + rest.value == [0, -1, -1, 0] if n.op == 'MatrixDiagV3'
                       else rest.value == [0] if n.op == 'MatrixSetDiagV3'
                       else all(2 ** 30 % length == 0 for length in k.value), false)
    tests:
      - given: y = RFFT(Placeholder(dtype=float32, shape=[400]), [400])
        expect: fails
      - given: y = RFFT(Placeholder(dtype=float32, shape=[400]), [512])
        expect: passes

  - id: constant-axes
    message: The converter needs this op's axis, and a Roll's shift, as a constant. Compute it ahead, or fix it with --bind.
    forbid:
      - n = ConcatV2|GatherV2(..., axis)
      - n = Roll(_, _, axis)
    where: not is_const(axis) or (n.op == 'Roll' and not is_const(n.inputs[1]))
    tests:
      - given: y = GatherV2(Placeholder(dtype=float32), [0], Placeholder(dtype=int32))
        expect: fails
      - given: y = GatherV2(Placeholder(dtype=float32), [0], 1)
        expect: passes
