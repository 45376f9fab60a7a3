pack: openvino
version: 1.0.0
description: Prepares a model for OpenVINO 2026.0's TensorFlow front end on a CPU, and names what it would reject or misread.
imports:
  - inference
  - strip-debug
  - pack: plain-ops
    only: [einsum-as-product, einsum-as-transpose, count-by-one-hot, pad-before-depthwise, inline-compiled-call,
           spell-out-log-softmax, resize-by-products]
    with: {resizes_by_scale: false}
  - pack: onnx
    only: [drop-reduction-over-no-axis, scatter-by-adding, pool-rows-by-segment-sum, resize-by-gathers, read-inputs,
           full-precision, fixed-nearest-pixels, spatial-pooling]
params:
  extra_ops: []  # Ops for which you give OpenVINO an extension.
patterns:
  carried(t):  # An op that keeps large integers large, or none.
    - t
    - Cast|Reshape|ExpandDims|Squeeze|Transpose|Slice|StridedSlice|Unpack|SplitV|GatherV2|ConcatV2|Pack|Abs|Sub|Sum(t, ...)
    - Add|AddV2|Mul|Maximum|BitwiseXor|Split(_, t)
  shifted_by(c, t):
    - AddV2|Add|Mul|Sub|RealDiv|BiasAdd|Maximum|Minimum(t, const c)
    - Sub|RealDiv(const c, t)
  soon_after(t):
    - t
    - _(t, const _others...)
    - _(_(t, const _first...), const _second...)
rules:
  - id: bypass-inner-identity
    overrides: cleanup/bypass-identity
    description: An Identity only forwards its input. One that is an output stays, since the rules below need it.
    match: n = Identity(x)
    where: not is_pinned(n)
    replace: n = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Identity(Neg(Identity(a)))
        expect: y = Identity(Neg(a))

  - id: name-output-by-identity
    description: OpenVINO finds an output's name only on a node that nothing reads, and loses it on some, such as a stacked list.
    match: n = _(...)
    where: is_pinned(n) and n.op not in ['Identity', 'Const', 'Placeholder', 'PlaceholderWithDefault'] and len(outputs(n)) == 1
    replace: n = Identity(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(a)
        expect: y = Identity(Neg(a))

  - id: read-past-output
    description: A GraphDef lists no outputs, so OpenVINO takes the nodes that nothing reads.
    match: n = Identity(x)
    where: is_pinned(n) and n.consumers > 0
    replace: insert_after(n, x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          negated = Neg(a)
          logit = Identity(negated)
          score = Sigmoid(logit)
        outputs: [logit, score]
        expect: score = Sigmoid(negated)

  - id: divide-towards-zero
    description: Div rounds a quotient of integers towards zero, but OpenVINO rounds it down.
    match: y = Div(a, b)
    where: is_integer(a)
    replace: y = TruncateDiv(a, b)
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[8])
          y = Div(a, 3)
        expect: y = TruncateDiv(a, 3)

  - id: reverse-one-axis
    description: OpenVINO reverses one axis at a time.
    match: y = ReverseV2(x, const axes)
    where: axes.size > 1
    replace: y = ReverseV2(ReverseV2(x, axes[:1]), axes[1:])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 2])
          y = ReverseV2(a, [0, 1, 2])
        expect: y = ReverseV2(ReverseV2(ReverseV2(a, [0]), [1]), [2])

  - id: tile-by-broadcasting
    description: >-
      OpenVINO repeats the wrong axes when it moves a Transpose through a Tile. Repeating an axis is broadcasting along
      a new one before it. TensorFlow broadcasts in at most five dimensions, which is enough for two axes at a time.
    match: y = Tile(x, multiples, Tmultiples=int32)
    where: x.rank > 2
    replace: |
      sizes = [size if is_known(size) else GatherV2(Shape(x), i, 0) for i, size in enumerate(x.shape)]
      stated = fill_unknown(known(multiples), -1) if is_known(len(known(multiples))) else [-1 for _size in sizes]
      factors = [count if count >= 0 else GatherV2(multiples, i, 0) for i, count in enumerate(stated)]
      axes = [i for i, count in enumerate(stated) if count != 1]
      counts = [[factor] if i in axes[:2] else [] for i, factor in enumerate(factors)]
      spaced = Reshape(x, Pack([n for count, size in zip(counts, sizes) for n in [1 for _n in count] + [size]]))
      repeated = BroadcastTo(spaced, Pack([n for count, size in zip(counts, sizes) for n in count + [size]]))
      tiled = Reshape(repeated, Pack([size * count[0] if len(count) > 0 else size for count, size in zip(counts, sizes)]))
      y = Tile(tiled, Pack([factor if i in axes[2:] else 1 for i, factor in enumerate(factors)])) if len(axes) > 2 else tiled
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Tile(a, [1, 2, 1])
        expect: y = Reshape(BroadcastTo(Reshape(a, [2, 1, 3, 4]), [2, 2, 3, 4]), [2, 6, 4])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Tile(a, [2, 2, 2])
        expect: |
          two = Reshape(BroadcastTo(Reshape(a, [1, 2, 1, 3, 4]), [2, 2, 2, 3, 4]), [4, 6, 4])
          y = Reshape(BroadcastTo(Reshape(two, [4, 6, 1, 4]), [4, 6, 2, 4]), [4, 6, 8])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Tile(a, [1, 2])
        expect: unchanged

  - id: unpack-by-gathers
    description: OpenVINO drops an Unpack and a Pack as if they cancelled, even if only some of the pieces are packed.
    match: pieces = Unpack(x, num=count, axis=axis)
    where: any(n.op in ['Pack', 'ExpandDims'] for n in pieces.consumers)
    replace: pieces = [GatherV2(x, i, axis) for i in range(count)]
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          pieces = Unpack(a, num=3, axis=1)
          y = Pack([pieces:0, pieces:1])
        expect: y = Pack([GatherV2(a, 0, 1), GatherV2(a, 1, 1)])

  - id: reduce-before-joining
    description: OpenVINO turns an extreme over two joined tensors into one between them, as if each were one element long.
    shared: allow
    match: y = Max|Min(ConcatV2([a, b], const joined), const axes, keep_dims=keep)
    where: joined.value % a.rank in [axis % a.rank for axis in flat(axes)]
    replace: |
      parts = [y.op(part, axes, keep_dims=keep) for part in [a, b]]
      y = Maximum(parts[0], parts[1]) if y.op == 'Max' else Minimum(parts[0], parts[1])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Max(ConcatV2([a, Neg(a)], 1), -1)
        expect: y = Maximum(Max(a, -1), Max(Neg(a), -1))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Max(ConcatV2([a, Neg(a)], 1), 0)
        expect: unchanged

  - id: give-slopes-full-rank
    description: Where OpenVINO finds a PReLU, it lays a vector of slopes along the second axis if that is as long.
    match: x * const slopes
    where: is_floating(x) and slopes.rank == 1 and slopes.size > 1 and x.rank > 2 and fill_unknown(x.shape[1], slopes.size) == slopes.size
    replace: slopes = Reshape(slopes, [1 for _size in x.shape[1:]] + [-1])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2])
          y = Relu(a) - [0.1, 0.2] * Relu(-a)
        expect: y = Relu(a) - [[[0.1, 0.2]]] * Relu(-a)

  - id: keep-reduction-apart
    description: >-
      OpenVINO fuses constant arithmetic into a reduction of three dimensions, and lays the constant along the wrong
      axis. A running sum of one element between them changes nothing, and is not fused.
    shared: allow
    numerics: rounding
    match: |
      reduced = Sum|Mean|Max|Min|Prod(x, const axes, keep_dims=keep)
      shifted_by(c, soon_after(reduced))
    where:
      - is_floating(x) and x.rank == 3 and c.size > 1 and axes.size == 1 and flat(axes)[0] % 3 != 1
      - not any(n.op == 'Cumsum' for n in reduced.consumers)
    replace: |
      apart = Cumsum(reduced.op(x, axes, keep_dims=true), flat(axes)[0])
      reduced = apart if keep else Squeeze(apart, squeeze_dims=flat(axes))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = Relu(Sum(a, -1)) + [1.0, 2.0]
        expect: y = Relu(Squeeze(Cumsum(Sum(a, -1, keep_dims=true), -1), squeeze_dims=[-1])) + [1.0, 2.0]
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = Sum(a, -1) + 1.0
        expect: unchanged

  - id: lrn-by-product
    description: OpenVINO sums over other channels than TensorFlow. A product with a band of ones sums over the right ones.
    numerics: rounding
    match: y = LRN(x, depth_radius=radius, bias=bias, alpha=alpha, beta=beta)
    where: is_known(x.shape[3]) and x.dtype == float32
    replace: |
      reach = min(radius, x.shape[3])
      band = MatrixBandPart(Fill([x.shape[3], x.shape[3]], 1.0), reach, reach)
      y = x * Pow(BatchMatMulV2(Square(x), band) * alpha + bias, -beta)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 3])
          y = LRN(a, depth_radius=1, bias=2.0, alpha=0.25, beta=0.75)
        expect: y = a * Pow(BatchMatMulV2(Square(a), [[1, 1, 0], [1, 1, 1], [0, 1, 1]]) * 0.25 + 2.0, -0.75)

checks:
  - id: known-ops
    message: >-
      OpenVINO lacks this op or changes its results. Cut it off with --inputs or --outputs, or list it in extra_ops if
      you have an extension for it. Some are respelt once --inputs fixes the shapes, and strip-training removes a
      dropout's random draws.
    allow_ops: [
      Abs, Acos, Acosh, Add, AddN, AddV2, AdjustContrastv2, AdjustHue, AdjustSaturation, All, Any, ApproximateEqual,
      ArgMax, ArgMin, Asin, Asinh, Atan, Atan2, Atanh, AvgPool, AvgPool3D, BatchMatMul, BatchMatMulV2, BatchMatMulV3,
      BatchToSpaceND, BiasAdd, Bincount, BitwiseAnd, BitwiseOr, BitwiseXor, BroadcastArgs, BroadcastTo, Bucketize, Cast,
      Ceil, ClipByValue, Complex, ComplexAbs, Concat, ConcatV2, Const, Conv2D, Conv2DBackpropInput, Conv3D,
      Conv3DBackpropInputV2, Cos, Cosh, CropAndResize, Cumsum, DepthToSpace, DepthwiseConv2dNative, Div, DivNoNan,
      DynamicPartition, DynamicStitch, Elu, EnsureShape, Enter, Equal, Erf, Erfc, EuclideanNorm, Exit, Exp, ExpandDims,
      Expm1, ExtractImagePatches, FFT, FFT2D, FakeQuantWithMinMaxArgs, FakeQuantWithMinMaxVars,
      FakeQuantWithMinMaxVarsPerChannel, Fill, Floor, FloorDiv, FloorMod, FusedBatchNorm, FusedBatchNormV2,
      FusedBatchNormV3, Gather, GatherNd, GatherV2, Greater, GreaterEqual, HSVToRGB, IFFT, IFFT2D, IRFFT, IRFFT2D,
      Identity, IdentityN, If, Imag, Inv, Invert, InvertPermutation, IsFinite, IsInf, IsNan, L2Loss, LeakyRelu,
      LeftShift, Less, LessEqual, LinSpace, ListDiff, Log, Log1p, LogSoftmax, LogicalAnd, LogicalNot, LogicalOr,
      LoopCond, MatMul, MatrixBandPart, MatrixInverse, Max, MaxPool, MaxPool3D, MaxPoolV2, MaxPoolWithArgmax, Maximum,
      Mean, Merge, Min, Minimum, MirrorPad, Mod, Mul, MulNoNan, Neg, NextIteration, NoOp, NonMaxSuppressionV2,
      NonMaxSuppressionV3, NonMaxSuppressionV4, NonMaxSuppressionV5, NotEqual, OneHot, OnesLike, Pack, Pad, PadV2,
      Placeholder, PlaceholderWithDefault, Pow, Prod, RFFT, RFFT2D, RGBToHSV, Range, Rank, Real, RealDiv, Reciprocal,
      Relu, Relu6, Reshape, ResizeBilinear, ResizeNearestNeighbor, ReverseSequence, ReverseV2, RightShift, Rint, Roll,
      Round, Rsqrt, SegmentMax, SegmentSum, Select, SelectV2, Selu, Shape, ShapeN, Sigmoid, Sign, Sin, Sinh, Size,
      Slice, Softmax, Softplus, Softsign, SpaceToBatchND, SpaceToDepth, SparseTensorDenseMatMul, SparseToDense, Split,
      SplitV, Sqrt, Square, SquaredDifference, Squeeze, StatelessIf, StatelessWhile, StridedSlice, Sub, Sum, Switch,
      Tan, Tanh, TensorArrayGatherV3, TensorArrayReadV3, TensorArrayScatterV3, TensorArraySizeV3, TensorArrayV3,
      TensorArrayWriteV3, TensorListFromTensor, TensorListGetItem, TensorListLength, TensorListReserve,
      TensorListSetItem, TensorListStack, TensorScatterAdd, TensorScatterUpdate, Tile, TopKV2, Transpose, TruncateDiv,
      TruncateMod, Unique, UniqueWithCounts, Unpack, UnsortedSegmentSum, Where, While, Xdivy, Xlog1py, Xlogy, ZerosLike,
      extra_ops]
    tests:
      - given: a = Placeholder(dtype=float32); y = Erfc(a)
        expect: passes
      - given: a = Placeholder(dtype=float32); y = Lgamma(a)
        expect: fails

  - id: outputs-are-found
    message: >-
      OpenVINO loses an output that is a constant or an input, and an output or a kept node that other nodes read. Leave
      it out of --outputs or --keep.
    forbid: n = _(...)
    where: >-
      is_pinned(n) and n.op not in ['Placeholder', 'PlaceholderWithDefault'] and
      (n.consumers > 0 or n.control_consumers > 0 or n.op == 'Const' or
       n.op == 'Identity' and n.inputs[0].op in ['Const', 'Placeholder'])
    tests:
      - given: a = Placeholder(dtype=float32); n = Split(0, a, num_split=2); y = Neg(n:1)
        outputs: [n, y]
        expect: fails
        nodes: [n]

  - id: known-ranks
    message: OpenVINO needs the rank of every tensor. Fix the shapes with --inputs, or name the axes to squeeze.
    forbid: n = Placeholder|Squeeze|Reshape|Sum|Mean|Prod|Max|Min|All|Any(...)
    where: not is_known(n.rank) and all(is_known(x.rank) for x in n.inputs)
    tests:
      - given: a = Placeholder(dtype=float32, shape=[?, 1]); y = Squeeze(a)
        expect: fails

  - id: plain-types
    message: >-
      OpenVINO has no text, saturates narrow integers where TensorFlow wraps round, and has few ops for complex
      numbers. Compute in float32 or int32, or cut this part off with --inputs.
    forbid: n = _(...)
    where: |
      any(x.dtype == string or
          x.dtype in [int8, uint8, int16, uint16] and n.op in ['Add', 'AddV2', 'Sub', 'Mul', 'Neg', 'Square', 'Sum', 'Prod'] or
          x.dtype in [complex64, complex128] and
          (is_const(x) or not matches(n.op, '^(ComplexAbs|Real|Imag|I?R?FFT(2D)?|Mul|Reshape|Transpose)$'))
          for x in n.inputs)
    tests:
      - given: a = Placeholder(dtype=uint8, shape=[2]); y = a + a
        expect: fails
      - given: a = Placeholder(dtype=uint8, shape=[2]); y = Cast(a, DstT=float32) * 2.0
        expect: passes

  - id: small-integers
    message: >-
      OpenVINO divides and compares integers as float32, which is wrong above 16,777,216. Reduce large ids before you
      feed them. If yours are smaller, disable this check.
    forbid:
      - n = FloorMod|FloorDiv|Mod|TruncateMod|TruncateDiv(carried(carried(carried(carried(a)))), b)
      - n = Equal|NotEqual(carried(carried(a)), carried(carried(b)))
      - n = Less|LessEqual|Greater|GreaterEqual(a, const b)
    # A pattern follows only a node's first output, so a piece of anything but a shape counts as fed.
    where:
      - is_integer(n.inputs[0])
      - |
        n.dtype == bool and any(abs(value) >= 16777216 for x in n.inputs if is_const(x) for value in flat(x)) or
        all(x.op == 'Placeholder' and (is_integer(x) or any(c.op == 'Cast' and is_integer(c.dtype) for c in x.consumers)) or
            x.op in ['Unpack', 'Split', 'SplitV'] and is_integer(x) and 'Shape' not in x.inputs.op
            for x in ([a, b] if n.dtype == bool else [a]))
    tests:
      - given: ids = Placeholder(dtype=int64, shape=[4, 2]); pair = Unpack(ids, num=2, axis=1); y = FloorMod(pair:1 * 31 + 7, 1000)
        expect: fails
      - given: a = Placeholder(dtype=int32, shape=[2]); b = Placeholder(dtype=int32, shape=[2, 2]); y = Equal(ExpandDims(a, 1), b)
        expect: fails
      - given: ids = Placeholder(dtype=int32, shape=[2]); y = NotEqual(ids, 0)
        expect: passes
      - given: ids = Placeholder(dtype=int32, shape=[2]); y = NotEqual(ids, 20000000)
        expect: fails
      - given: a = Placeholder(dtype=float32, shape=[?, ?]); sizes = Unpack(Shape(a), num=2); y = FloorDiv(sizes:1, 2)
        expect: passes
      - given: ids = Placeholder(dtype=float32, shape=[2]); y = FloorMod(Cast(ids, DstT=int32), 1000)
        expect: fails
      - given: a = Placeholder(dtype=float32, shape=[2]); y = FloorDiv(Cast(a * 255.0, DstT=int32), 16)
        expect: passes
      - given: ids = Placeholder(dtype=int64, shape=[2]); y = FloorMod(Reshape(ids, [2, 1]), 1000)
        expect: fails
      - given: ids = Placeholder(dtype=int64, shape=[?]); y = Equal(FloorMod(Shape(ids), 2), 0)
        expect: passes

  - id: bilinear-crops
    message: OpenVINO crops only bilinearly, with zeros outside the image. Export the model with those settings.
    forbid: CropAndResize(..., method=method, extrapolation_value=outside)
    where: method != 'bilinear' or outside != 0
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 1])
          y = CropAndResize(a, [[0.0, 0.0, 1.0, 1.0]], [0], [2, 2], method='nearest')
        expect: fails

  - id: channel-ranges-on-weights
    message: OpenVINO takes a range for each channel only on weights. Export the model with one range for this tensor.
    forbid: FakeQuantWithMinMaxVarsPerChannel(x, _, _)
    where: not is_const(x)
    tests:
      - given: a = Placeholder(dtype=float32, shape=[2, 1]); y = FakeQuantWithMinMaxVarsPerChannel(a, [-1.0], [1.0])
        expect: fails

  - id: unmoved-tiles
    message: OpenVINO may repeat the wrong axes. Give the multiples as int32, and fix the rank with --inputs.
    forbid: Tile(x, _)
    where: not is_known(x.rank) or x.rank > 2
    tests:
      - given: a = Placeholder(dtype=float32, shape=[2, 2, 2]); y = Tile(a, Const(value=[1, 2, 1], dtype=int64))
        expect: fails

  - id: fixed-lists
    message: OpenVINO does not grow a list when a write lies beyond its end. Give the TensorArray its size.
    forbid:
      - TensorListSetItem(..., resize_if_index_out_of_bounds=true)
      - TensorArrayV3(_, dynamic_size=true)
    tests:
      - given: y = TensorArrayV3(0, dtype=float32, dynamic_size=true)
        expect: fails

  - id: counted-loops
    message: >-
      OpenVINO gives empty results for a loop that ends before its first iteration, as this one may on some data. If
      it always runs, disable this check.
    forbid: While|StatelessWhile(xs..., cond=cond)
    where: |
      any(not matches(test, '^(LogicalAnd|(Less|Greater)(Equal)?|[-$0-9(), ])*$') or
          any(x.dtype != int32 and x.dtype != int64 and matches(test, '\$' + str(i) + '\b') for i, x in enumerate(xs))
          for test in formulas(cond))
    tests:
      - functions:
          double: x = Placeholder(dtype=float32); r = x + x
          is_small: x = Placeholder(dtype=float32); r = Less(x, 9.0)
        given: a = Placeholder(dtype=float32, shape=[]); y = StatelessWhile([a], body='double', cond='is_small')
        expect: fails
      - functions:
          step: i = Placeholder(dtype=int32); r = i + 1
          is_small: i = Placeholder(dtype=int32); r = Less(i, 9)
        given: y = StatelessWhile([0], T=[int32], body='step', cond='is_small')
        expect: passes

  - id: counted-frames
    message: >-
      OpenVINO gives empty results for a TensorFlow 1 loop that ends before its first iteration, as this one may on some
      data. If it always runs, disable this check.
    forbid: LoopCond(test)
    where: |
      not all(matches(term.op, '^(Less|Greater)') and is_integer(term.inputs[0]) and term.inputs[0].op == 'Merge'
              for term in (test.inputs if test.op == 'LogicalAnd' else [test]))
    tests:
      - given: a = Placeholder(dtype=float32, shape=[]); y = LoopCond(Less(a, 9.0))
        expect: fails
