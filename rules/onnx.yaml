pack: onnx
version: 1.0.0
description: Prepares a model for tf2onnx 1.17 at opset 17 and ONNX Runtime 1.24, and names what they would reject or misread.
imports:
  - inference
  - strip-debug
  - pack: plain-ops
    only: [erfc-by-erf, inline-compiled-call, clip-by-extremes, resize-by-products, unread-statistics]
    with: {resizes_by_scale: true}
params:
  extra_ops: []  # Ops for which you give tf2onnx a handler.
rules:
  - id: merge-duplicates-but-lists
    overrides: cleanup/merge-duplicates
    description: tf2onnx makes an empty list the output of the loop that fills it, so each loop needs its own.
    match: n = _(...)
    where: twin(n) and n.op not in ['Identity', 'TensorListReserve']
    replace: n = twin(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Exp(a) - Exp(a)
        expect: e = Exp(a); y = e - e
      - given: |
          size = Const(value=3, dtype=int32)
          shape = Const(value=[2], dtype=int32)
          first = TensorListReserve(shape, size, element_dtype=float32)
          second = TensorListReserve(shape, size, element_dtype=float32)
          y = TensorListLength(first) + TensorListLength(second)
        expect: unchanged

  - id: keep-control-flow-functional
    description: tf2onnx would lower a marked loop to Switches and Merges, among which it cannot convert lists.
    match: n = While|StatelessWhile|If|StatelessIf(..., _lower_using_switch_merge=true)
    replace: set_attr(n, '_lower_using_switch_merge', false)
    tests:
      - functions: {f: 'x = Placeholder(dtype=float32); r = Neg(x)'}
        given: |
          a = Placeholder(dtype=float32, shape=[])
          y = StatelessIf(Less(a, 0.0), [a], Tout=[float32], then_branch='f', else_branch='f', _lower_using_switch_merge=true)
        expect: |
          y = StatelessIf(Less(a, 0.0), [a], Tout=[float32], then_branch='f', else_branch='f', _lower_using_switch_merge=false)

  - id: read-list-by-gather
    description: An item of a list that was cut from a tensor is a row of that tensor.
    shared: allow
    match: y = TensorListGetItem(TensorListFromTensor(x, _), i, _)
    replace: y = GatherV2(x, i, 0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = TensorListGetItem(TensorListFromTensor(a, [2]), 1, [2], element_dtype=float32)
        expect: y = GatherV2(a, 1, 0)

  - id: drop-reduction-over-no-axis
    description: A reduction over no axis changes nothing. Other runtimes take it for one over all axes, or reject it.
    match: y = Sum|Mean|Prod|Max|Min|All|Any(x, const axes)
    where: axes.size == 0
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = Neg(Max(a, Const(value=[], dtype=int32)))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = Max(a, [0])
        expect: unchanged

  - id: scatter-by-adding
    description: ScatterNd sums the updates to one place, where its namesakes in other runtimes keep the last.
    numerics: rounding
    match: y = ScatterNd(indices, updates, shape)
    where: is_floating(updates) or is_integer(updates)
    replace: y = TensorScatterAdd(Fill(shape, Cast(0, DstT=updates.dtype)), indices, updates)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = ScatterNd([[0], [1], [0]], a, [2])
        expect: y = TensorScatterAdd([0.0, 0.0], [[0], [1], [0]], a)

  - id: pool-rows-by-segment-sum
    description: Pooling chosen rows is a lookup and a sum, divided by a count of at least 1 so that an empty segment gives 0.
    numerics: rounding
    match: y = SparseSegmentSum|SparseSegmentMean|SparseSegmentSqrtN(table, ids, segments)
    replace: |
      rows = GatherV2(table, ids, 0)
      total = SegmentSum(rows, segments)
      y = (total if y.op == 'SparseSegmentSum' else
           total / Pow(Maximum(SegmentSum(OnesLike(rows), segments), 1), 1 if y.op == 'SparseSegmentMean' else 0.5))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = SparseSegmentSqrtN(a, [2, 1, 1], [0, 0, 2])
        expect: |
          rows = GatherV2(a, [2, 1, 1], 0)
          y = SegmentSum(rows, [0, 0, 2]) / Pow(Maximum(SegmentSum(OnesLike(rows), [0, 0, 2]), 1.0), 0.5)

  - id: resize-by-gathers
    description: >-
      Between two equally near pixels, rounding decides, and runtimes differ. Resizing the numbers of the rows and the
      columns shows which TensorFlow takes.
    match: y = ResizeNearestNeighbor(x, const size, align_corners=corners)
    where:
      - is_known(x.shape[1:3]) and min(x.shape[1:3]) > 0
      - corners or any(new % old != 0 or new > 8 * old for old, new in zip(x.shape[1:3], size.value))
    replace: |
      taken = [Reshape(ResizeNearestNeighbor(Reshape(Range(0, old, 1), [1, -1, 1, 1]), [new, 1],
                                             align_corners=corners, half_pixel_centers=y.attrs.half_pixel_centers), [-1])
               for old, new in zip(x.shape[1:3], size.value)]
      y = GatherV2(GatherV2(x, taken[0], 1), taken[1], 2)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 4, 1])
          y = ResizeNearestNeighbor(a, [3, 2], half_pixel_centers=true)
        expect: y = GatherV2(GatherV2(a, [0, 1, 1], 1), [1, 3], 2)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 4, 1])
          y = ResizeNearestNeighbor(a, [4, 12])
        expect: unchanged

  - id: cast-before-resizing
    description: ResizeBilinear gives float32 for any image, where ONNX keeps the image's type.
    match: y = ResizeBilinear(x, size, align_corners=corners, half_pixel_centers=centres)
    where: x.dtype != float32
    replace: y = ResizeBilinear(Cast(x, DstT=float32), size, align_corners=corners, half_pixel_centers=centres)
    tests:
      - given: |
          a = Placeholder(dtype=uint8, shape=[1, 2, 2, 1])
          y = ResizeBilinear(a, [3, 3])
        expect: y = ResizeBilinear(Cast(a, DstT=float32), [3, 3])

  - id: floor-by-truncating
    description: tf2onnx divides integers towards zero. That is one too many where the remainder's sign is not the divisor's.
    match: y = FloorDiv|FloorMod(a, b)
    where: a.dtype in [int32, int64]
    replace: |
      quotient = Div(a, b)
      rest = a - quotient * b
      excess = Cast(Less(Sign(rest) * Sign(b), 0), DstT=a.dtype)
      y = quotient - excess if y.op == 'FloorDiv' else rest + excess * b
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[8])
          y = FloorMod(a, -3)
        expect: |
          rest = a - Div(a, -3) * -3
          y = rest + Cast(Less(Sign(rest) * -1, 0), DstT=int32) * -3
      - given: |
          a = Placeholder(dtype=int64, shape=[8])
          y = FloorDiv(a, 3)
        expect: |
          quotient = Div(a, 3)
          y = quotient - Cast(Less(Sign(a - quotient * 3) * 1, 0), DstT=int64)

  - id: one-hot-by-comparing
    description: TensorFlow marks nothing for a negative index, which ONNX counts from the end.
    match: y = OneHot(ids, const depth, on, off, axis=axis)
    where: is_known(y.rank) and ids.dtype != uint8
    replace: |
      shape = [depth.value if i == axis % y.rank else 1 for i in range(y.rank)]
      y = SelectV2(Equal(ExpandDims(ids, axis), Reshape(Cast(Range(0, depth, 1), DstT=ids.dtype), shape)), on, off)
    tests:
      - given: |
          ids = Placeholder(dtype=int32, shape=[4])
          y = OneHot(ids, 3, 1.0, 0.0)
        expect: y = SelectV2(Equal(ExpandDims(ids, -1), [[0, 1, 2]]), 1.0, 0.0)

  - id: select-without-arithmetic
    description: >-
      tf2onnx selects by multiplying and adding, which lets through a NaN or an infinity of the side not taken, unless
      the condition is an IsNan.
    match: y = Select|SelectV2(c, a, b)
    where: a.dtype == float32 and c.op not in ['IsNan', 'IsInf'] and not is_const([a, b])
    replace: y = y.op(IsNan(Sqrt(-Cast(c, DstT=float32))), a, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[4])
          y = SelectV2(Greater(a, 0.0), Log(a), 0.0)
        expect: y = SelectV2(IsNan(Sqrt(-Cast(Greater(a, 0.0), DstT=float32))), Log(a), 0.0)
      - given: |
          a = Placeholder(dtype=float32, shape=[4])
          y = SelectV2(Greater(a, 0.0), 1.0, 0.0)
        expect: unchanged

  - id: keep-slopes-apart
    description: tf2onnx takes this for a LeakyRelu, and fails on a slope for each channel, or on two in a row.
    match: y = Maximum(x * const slopes, x)
    where: is_floating(x) and (slopes.rank > 0 or x.op == 'Maximum')
    replace: y = -Minimum(x * -slopes, -x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Maximum(a, a * [0.1, 0.2])
        expect: y = -Minimum(a * [-0.1, -0.2], -a)

  - id: keep-threshold-apart
    description: tf2onnx takes this for a ThresholdedRelu, whichever side the threshold is on and whatever its shape and type.
    match: |
      above = Greater(a, b)
      y = Cast(above) * x
    where: (x == a and is_const(b)) or (x == b and is_const(a))
    replace: above = Less(b, a)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[4])
          y = a * Cast(Greater(0.5, a), DstT=float32)
        expect: y = a * Cast(Less(a, 0.5), DstT=float32)

  - id: keep-offsets-apart
    description: tf2onnx takes a constant for a convolution's bias if it has one value for each channel, whichever axis it lies along.
    match: y = x + const offsets
    where: is_floating(x) and offsets.rank > 1 and offsets.shape[-1] == 1 and offsets.size > 1 and offsets.size == x.shape[-1]
    replace: y = x - -offsets
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 2, 2])
          y = a + [[1.0], [2.0]]
        expect: y = a - [[-1.0], [-2.0]]
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 2, 2])
          y = a + [[1.0, 2.0]]
        expect: unchanged

  - id: square-by-power
    description: >-
      When tf2onnx moves a Transpose past a tensor's product with itself, it keeps the old shape. With a dimension of 1,
      it then takes that Transpose for a Reshape.
    numerics: rounding
    match:
      - y = Square(x)
      - y = x * x
      - y = SquaredDifference(x, _)
    where: y.dtype == float32 and y.rank > 2 and 1 in fill_unknown(y.shape[1:], -1)
    replace: y = Pow(y.inputs[0] - y.inputs[1] if y.op == 'SquaredDifference' else x, 2)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 1, 1, 4])
          y = SquaredDifference(Square(a), a)
        expect: y = Pow(Pow(a, 2.0) - a, 2.0)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 4])
          y = Square(a)
        expect: unchanged

  - id: state-split-sizes
    description: tf2onnx works out a size of -1 from its own idea of the shape, which some ops leave empty.
    match: y = SplitV(x, const sizes, const axis)
    where: -1 in sizes.value
    replace: |
      whole = x.shape[axis.value]
      rest = (whole if is_known(whole) else GatherV2(Shape(x, out_type=sizes.dtype), axis.value % x.rank, 0)) - (sum(sizes) + 1)
      y = SplitV(x, Cast(Pack([rest if size == -1 else size for size in sizes.value]), DstT=int64), axis, num_split=len(sizes))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 5])
          parts = SplitV(a, [2, -1], 1, num_split=2)
          y = Neg(parts:1)
        expect: parts = SplitV(a, Const(value=[2, 3], dtype=int64), 1, num_split=2)

  - id: keep-paddings-apart
    description: tf2onnx moves a Pad into the convolution after it, and forgets that convolution's own padding.
    match: |
      padded = Pad(x, pads)
      y = Conv2D(padded, _, padding='EXPLICIT')
    replace: padded = PadV2(x, pads, 0)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          padded = Pad(a, [[0, 0], [1, 0], [0, 0], [0, 0]])
          y = Conv2D(padded, [[[[2.0]]]], strides=[1, 1, 1, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 0, 1, 0, 0, 0, 0])
        expect: padded = PadV2(a, [[0, 0], [1, 0], [0, 0], [0, 0]], 0.0)

  - id: reverse-at-least-one
    description: Reversing one step does as little as reversing none, for which ONNX Runtime gives zeros.
    once: true
    match: y = ReverseSequence(x, lengths, seq_dim=axis)
    where: not is_known(x.shape[axis]) or x.shape[axis] > 0
    replace: y = ReverseSequence(x, Maximum(lengths, 1), **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = ReverseSequence(a, [0, 2], seq_dim=1)
        expect: y = ReverseSequence(a, [1, 2], seq_dim=1)

  - id: drop-negative-segments
    description: TensorFlow leaves out the rows of a negative segment, which tf2onnx would count from the end.
    once: true
    match: y = UnsortedSegmentSum|UnsortedSegmentProd|UnsortedSegmentMax|UnsortedSegmentMin(x, ids, count)
    where: count.rank == 0 and not (is_const(ids) and all(ids >= 0))
    replace: y = StridedSlice(y.op(x, Maximum(ids, -1) + 1, count + 1), [1], [0], [1], end_mask=1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          y = UnsortedSegmentSum(a, [1, -1, 0], 2)
        expect: y = StridedSlice(UnsortedSegmentSum(a, [2, 0, 1], 3), [1], [0], [1], end_mask=1)

  - id: log1p-by-log
    description: ONNX has no Log1p. The error is that of rounding 1, so a result near 0 loses its digits.
    numerics: approximate
    tolerance: 1.0e-4
    match: y = Log1p(x)
    replace: y = Log(x + 1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Log1p(Abs(a))
        expect: y = Log(Abs(a) + 1)

  - id: expm1-by-exp
    description: ONNX has no Expm1. The error is that of rounding 1, so a result near 0 loses its digits.
    numerics: approximate
    tolerance: 1.0e-4
    match: y = Expm1(x)
    replace: y = Exp(x) - 1
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Expm1(a)
        expect: y = Exp(a) - 1

  - id: bucketize-by-counting
    description: ONNX has no Bucketize. A value's bucket is the number of boundaries that it is not below.
    match: y = Bucketize(x, boundaries=boundaries)
    where: x.dtype == float32 and len(boundaries) > 0
    replace: y = Sum(Cast(LogicalNot(Less(ExpandDims(x, -1), boundaries)), DstT=int32), -1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[8])
          y = Bucketize(a, boundaries=[0.0, 1.0])
        expect: y = Sum(Cast(LogicalNot(Less(ExpandDims(a, -1), [0.0, 1.0])), DstT=int32), -1)

checks:
  - id: known-ops
    message: >-
      tf2onnx lacks this op or changes its results. Cut it off with --inputs or --outputs, or list it in extra_ops if
      you have a handler for it. strip-training removes a dropout's random draws. For a Switch or a Merge, give the
      condition with --bind, or export with TensorFlow 2 control flow.
    allow_ops: [
      Abs, Acos, Acosh, Add, AddN, AddV2, AdjustContrastv2, AdjustHue, All, Any, ArgMax, ArgMin, Asin, Asinh, Atan,
      Atan2, Atanh, AvgPool, AvgPool3D, BatchMatMul, BatchMatMulV2, BatchMatMulV3, BatchToSpaceND, BiasAdd, BiasAddV1,
      Bincount, BroadcastTo, Cast, Ceil, ClipByValue, CombinedNonMaxSuppression, ComplexAbs, Concat, ConcatV2, Const,
      Conv2D, Conv2DBackpropInput, Conv3D, Conv3DBackpropInputV2, Cos, Cosh, CropAndResize, Cumprod, Cumsum,
      DenseBincount, DepthToSpace, DepthwiseConv2dNative, Div, DivNoNan, DynamicPartition, Einsum, Elu, EnsureShape,
      Equal, Erf, Exp, ExpandDims, ExtractImagePatches, FakeQuantWithMinMaxArgs, FakeQuantWithMinMaxVars,
      FakeQuantWithMinMaxVarsPerChannel, Fill, Floor, FloorDiv, FloorMod, FusedBatchNorm, FusedBatchNormV2,
      FusedBatchNormV3, Gather, GatherNd, GatherV2, Greater, GreaterEqual, Identity, IdentityN, If, InvertPermutation,
      IsFinite, IsInf, IsNan, LRN, LeakyRelu, Less, LessEqual, Log, LogSoftmax, LogicalAnd, LogicalNot, LogicalOr,
      MatMul, MatrixBandPart, MatrixDeterminant, MatrixDiagPartV3, MatrixDiagV3, MatrixSetDiagV3, Max, MaxPool,
      MaxPool3D, MaxPoolV2, MaxPoolWithArgmax, Maximum, Mean, Min, Minimum, MirrorPad, Mul, Neg, NoOp,
      NonMaxSuppressionV2, NonMaxSuppressionV3, NonMaxSuppressionV4, NonMaxSuppressionV5, NotEqual, OnesLike, Pack, Pad,
      PadV2, Placeholder, PlaceholderWithDefault, Pow, Prod, QuantizeAndDequantizeV4, RFFT, RaggedTensorToTensor, Range,
      RealDiv, Reciprocal, Relu, Relu6, Reshape, ResizeBilinear, ResizeNearestNeighbor, ReverseSequence, ReverseV2,
      Rint, Roll, Round, Rsqrt, SegmentProd, SegmentSum, Select, SelectV2, Selu, Shape, Sigmoid, Sign, Sin, Sinh, Size,
      Slice, Softmax, SoftmaxCrossEntropyWithLogits, Softplus, Softsign, SpaceToBatchND, SpaceToDepth,
      SparseFillEmptyRows, SparseReshape, SparseSoftmaxCrossEntropyWithLogits, SparseToDense, Split, SplitV, Sqrt,
      Square, SquaredDifference, Squeeze, StatelessIf, StatelessWhile, StridedSlice, Sub, Sum, Tan, Tanh,
      TensorListFromTensor, TensorListGetItem, TensorListReserve, TensorListSetItem, TensorListStack, TensorScatterAdd,
      TensorScatterMax, TensorScatterMin, TensorScatterSub, TensorScatterUpdate, Tile, TopKV2, Transpose, Unique,
      UniqueWithCounts, Unpack, UnsortedSegmentMax, UnsortedSegmentMin, UnsortedSegmentProd, UnsortedSegmentSum, Where,
      While, ZerosLike, extra_ops]
    tests:
      - given: a = Placeholder(dtype=float32); y = Erf(a)
        expect: passes
      - given: a = Placeholder(dtype=float32); y = Lgamma(a)
        expect: fails

  - id: read-inputs
    message: The converter drops an input that nothing reads, so feeding it would fail. Give it a value with --bind.
    forbid: n = Placeholder()
    where: n.consumers == 0
    tests:
      - given: a = Placeholder(dtype=float32); b = Placeholder(dtype=float32); y = Neg(a)
        outputs: [y, b]
        expect: fails
        nodes: [b]

  - id: ranked-inputs
    message: tf2onnx takes an input of unknown rank for a scalar. Give its shape with --inputs; the sizes may be ?.
    forbid: n = Placeholder()
    where: not is_known(n.rank)
    tests:
      - given: a = Placeholder(dtype=float32); y = Neg(a)
        expect: fails
      - given: a = Placeholder(dtype=float32, shape=[?, ?]); y = Neg(a)
        expect: passes

  - id: full-precision
    message: >-
      The runtime rounds 16-bit numbers at other places than TensorFlow. Put --rules float32 first, or disable this
      check to accept the difference.
    forbid: n = _(_, ...)
    where: any(x.dtype in [float16, bfloat16] for x in outputs(n)) and not (is_pinned(n) and n.op == 'Cast' and n.dtype == float16)
    tests:
      - given: a = Placeholder(dtype=float16); y = Tanh(a)
        expect: fails
      - given: a = Placeholder(dtype=float16); y = Tanh(Cast(a, DstT=float32))
        expect: passes

  - id: plain-types
    message: ONNX Runtime has no kernel for this op on this type. Compute in float32, int32 or int64.
    forbid: n = _(x, ...)
    where: >-
      x.dtype == string or
      (x.dtype not in [float32, int32, int64, bool, variant, complex64, float16] and n.op not in [
        'Cast', 'ConcatV2', 'ExpandDims', 'GatherV2', 'Identity', 'Pack', 'Reshape', 'Shape', 'Slice', 'Squeeze',
        'StridedSlice', 'Transpose'] and not (x.dtype == float64 and n.op in [
        'Abs', 'AddV2', 'BiasAdd', 'Equal', 'Exp', 'Greater', 'Less', 'Log', 'MatMul', 'Maximum', 'Mean', 'Minimum', 'Mul',
        'Neg', 'RealDiv', 'Relu', 'Sigmoid', 'Softmax', 'Sqrt', 'Square', 'Sub', 'Sum', 'Tanh'])) or
      (x.dtype == int64 and n.op == 'Relu')
    tests:
      - given: a = Placeholder(dtype=float64); y = Erf(Tanh(a))
        expect: fails
        nodes: [y]

  - id: spectrum-magnitudes
    message: Of a Fourier transform, tf2onnx converts only the magnitudes, at a fixed shape. Give one with --inputs, or cut this part off.
    forbid: n = _(x, ...)
    where: |
      x.dtype == complex64 and not (n.op == 'ComplexAbs' and x.op == 'RFFT' and
                                    is_known(x.inputs[0].shape[1:] if x.rank == 2 else x.inputs[0].shape))
    tests:
      - given: a = Placeholder(dtype=float32, shape=[?, 8]); y = ComplexAbs(RFFT(a, [8]))
        expect: passes
      - given: a = Placeholder(dtype=float32, shape=[?, ?, 8]); y = ComplexAbs(RFFT(a, [8]))
        expect: fails

  - id: constant-arguments
    message: tf2onnx needs this op's axes, order or sizes as constants. Fix the shapes with --inputs, or a fed value with --bind.
    forbid:
      - Transpose|ArgMax|ArgMin|ReverseV2|Cumprod|Mean|Prod|Max|Min|All|Any(_, k)
      - SpaceToBatchND|BatchToSpaceND(_, k, _)
      - GatherV2|Roll|SplitV(_, _, k)
      - ConcatV2(..., k)
      - Split(k, _)
    where: not is_const(k)
    tests:
      - given: a = Placeholder(dtype=float32); order = Placeholder(dtype=int32); y = Transpose(a, order)
        expect: fails

  - id: fixed-patches
    message: tf2onnx cuts patches only from images of a fixed shape. Give one with --inputs.
    forbid: ExtractImagePatches(x)
    where: not is_known(x.shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4, 4, 1])
          y = ExtractImagePatches(a, ksizes=[1, 2, 2, 1], strides=[1, 2, 2, 1], rates=[1, 1, 1, 1], padding='VALID')
        expect: fails

  - id: fixed-nearest-pixels
    message: Which of two equally near pixels is taken differs from TensorFlow. Fix the image's height and width with --inputs.
    forbid: ResizeNearestNeighbor(x, const _size)
    where: not is_known(x.shape[1:3])
    tests:
      - given: a = Placeholder(dtype=float32, shape=[1, ?, ?, 3]); y = ResizeNearestNeighbor(a, [5, 5])
        expect: fails

  - id: plain-counts
    message: tf2onnx counts only without weights. Write this as an UnsortedSegmentSum.
    forbid: Bincount|DenseBincount(_, _, weights)
    where: fill_unknown(weights.size, 1) > 0
    tests:
      - given: a = Placeholder(dtype=float32, shape=[2]); y = Bincount([0, 1], 2, a)
        expect: fails

  - id: spatial-pooling
    message: The converter pools only over an image's rows and columns. Write this as a Reshape and a Max.
    forbid: MaxPool(_, ksize=[_, _, _, depth], data_format='NHWC')
    where: depth != 1
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 4])
          y = MaxPool(a, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding='VALID')
        expect: fails

  - id: hard-suppression
    message: tf2onnx has no soft suppression, and none with boxes for each class. Cut it off with --outputs.
    forbid: n = NonMaxSuppressionV5|CombinedNonMaxSuppression(boxes, ..., last)
    where: (not is_const(last) or last.value != 0) if n.op == 'NonMaxSuppressionV5' else fill_unknown(boxes.shape[2], 0) != 1
    tests:
      - given: |
          boxes = Placeholder(dtype=float32, shape=[5, 4])
          y = NonMaxSuppressionV5(boxes, Sum(boxes, 1), 3, 0.5, 0.0, 0.5)
        expect: fails

  - id: eight-bit-ranges
    message: tf2onnx quantizes only to all 256 steps of one constant range that holds 0. Export the model without this op.
    forbid: |
      n = FakeQuantWithMinMaxArgs|FakeQuantWithMinMaxVars|FakeQuantWithMinMaxVarsPerChannel(_, bounds..., num_bits=bits,
                                                                                            narrow_range=narrow)
    where:
      - not is_const(n.inputs)  # Quantized weights are folded first.
      - |
        n.op == 'FakeQuantWithMinMaxVarsPerChannel' or bits != 8 or narrow or not is_const(bounds) or
        prod(bounds.value if len(bounds) > 0 else [n.attrs.min, n.attrs.max]) > 0
    tests:
      - given: a = Placeholder(dtype=float32); y = FakeQuantWithMinMaxVars(a, -1.0, 1.0)
        expect: passes
      - given: a = Placeholder(dtype=float32); y = FakeQuantWithMinMaxArgs(a, min=1.0, max=2.0)
        expect: fails

  - id: lists-in-loops
    message: >-
      tf2onnx converts a list only if one loop either reads it or fills it, and the filled list is then stacked. Write
      this with plain tensors.
    forbid: n = _(...)
    where: >-
      n.op != 'Identity' and any(x.dtype == variant and not (
        x.op in ['While', 'StatelessWhile'] and x.inputs[x.port].op == 'TensorListReserve' if n.op == 'TensorListStack' else
        x.op in ['TensorListReserve', 'TensorListFromTensor'] if n.op in ['While', 'StatelessWhile'] else
        x.op == '_Arg' and len(unique([op for op in x.consumers.op if op != '_Retval'])) == 1
        if n.op in ['TensorListGetItem', 'TensorListSetItem'] else false) for x in n.inputs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = TensorListStack(TensorListSetItem(TensorListReserve([2], 1, element_dtype=float32), 0, a), [2], element_dtype=float32)
        expect: fails

  - id: lists-filled-in-order
    message: >-
      tf2onnx ignores the index of a write: it stacks one item for each iteration. Make the loop fill the whole list
      from its start, and reverse or pad the result outside.
    forbid: loop = While|StatelessWhile(xs..., body=body, cond=cond)
    # `counters` is a regular expression for the arguments that count from 0, and `lengths` one for the list's length.
    # A list of one item that is always overwritten is right if only the last item is read, as Keras does.
    where: |
      any(not (
            matches(steps[k], '^TensorListSetItem\(\$' + str(k) + ', ' + counters + ',') and
            (size == '0' or substitute(formulas(cond)[0], 'LogicalAnd|Less\(' + counters + ', ' + lengths + '\)|[(), ]', '') == '')
            or
            size == '1' and matches(steps[k], '^TensorListSetItem\(\$' + str(k) + ', 0,') and
            all(n.op == 'Shape' or n.op == 'StridedSlice' and n.attrs.shrink_axis_mask == 1 and fill_unknown(n.inputs[1].value, []) == [-1]
                for stack in outputs(loop)[k].consumers for n in stack.consumers) and
            not any(is_pinned(stack) for stack in outputs(loop)[k].consumers))
          for steps in [formulas(body)]
          for starts in [[str(fill_unknown(known(x), x)) if x.dtype == int32 else '' for x in xs]]
          for counting in [[i for i, step in enumerate(steps) if starts[i] == '0' and step == 'AddV2($' + str(i) + ', 1)']]
          for counters in ['\$(' + substitute(str(counting)[1:-1], ', ', '|') + ')']
          for k, list in enumerate(xs) if list.op == 'TensorListReserve'
          for size in [str(fill_unknown(known(list.inputs[1]), list.inputs[1]))]
          for bounds in [[i for i, step in enumerate(steps) if starts[i] == size and step == '$' + str(i)]]
          for lengths in ['(\Q' + size + '\E|\$(' + substitute(str(bounds)[1:-1], ', ', '|') + '))'])
    tests:
      - functions:
          write: list = Placeholder(dtype=variant); r = TensorListSetItem(list, 0, Const(value=1.0, dtype=float32))
          never: list = Placeholder(dtype=variant); r = Const(value=false)
        given: |
          loop = StatelessWhile([TensorListReserve(-1, 3, element_dtype=float32)], body='write', cond='never')
          y = TensorListStack(loop, -1, element_dtype=float32)
        expect: fails
