pack: float16
version: 1.0.0
description: Runs convolutions, matrix products and the ops between them in float16. Inputs and outputs keep their type.
# Each rule puts one op between Casts, and those that meet cancel. An op is narrowed only if it both follows and leads
# to a product, so a model's preprocessing and its last steps, where indices and coordinates are, stay in float32.
# The narrowing rules say `changes`, since no tolerance holds: a value above 65,504 becomes infinite. As `approximate`
# they would be refuted, and would reject attention, whose product of two activations overflows on large inputs.
imports:
  - default
params:
  # Float16 has every whole number up to 2048, and leaves room to multiply by one.
  max_constant: 2048.0
  # Ops that need little range. Exp, Square, Softmax, sums and divisions by a tensor need more.
  safe_ops: [Abs, Add, AddN, AddV2, AvgPool, BatchToSpaceND, BiasAdd, ClipByValue, ConcatV2, DepthToSpace, Elu, Erf,
             Erfc, ExpandDims, FusedBatchNorm, FusedBatchNormV2, FusedBatchNormV3, GatherV2, LeakyRelu, Max, MaxPool,
             MaxPoolV2, Maximum, Min, Minimum, MirrorPad, Mul, Neg, Pack, Pad, PadV2, RealDiv, Relu, Relu6, Reshape,
             ResizeBicubic, ResizeBilinear, ResizeNearestNeighbor, ReverseV2, Selu, Sigmoid, Slice, Softplus,
             Softsign, SpaceToBatchND, SpaceToDepth, Split, SplitV, Squeeze, StopGradient, StridedSlice, Sub, Tanh,
             Tile, Transpose, Unpack]
patterns:
  product():
    - Conv2D|Conv3D|DepthwiseConv2dNative|MatMul|BatchMatMul|BatchMatMulV2|Einsum(...)
    - Conv2DBackpropInput|Conv3DBackpropInputV2|DepthwiseConv2dNativeBackpropInput(...)
  widened(x): Cast(x, SrcT=float16, DstT=float32)
rules:
  - id: round-weights
    description: >-
      Rounding the weights is the one step whose error has a bound. Its tolerance lets verification tell outputs that
      are a little off from those that an overflow or an underflow has ruined.
    numerics: approximate
    tolerance: 0.002
    waits: true  # Earlier packs fold into the weights first, in float32.
    once: true
    match: y = product()
    where: &narrowable
      - y.dtype == float32
      # A count or an id may be of any size.
      - not any(a.op == 'Cast' and a.attrs.SrcT in [int16, uint16, int32, uint32, int64, uint64] for a in y.inputs
                if a.dtype == float32)
      - &makes-no-index "not any(c.op in ['Floor', 'Ceil', 'Round', 'Rint', 'FloorDiv', 'FloorMod']
                                 or (c.op == 'Cast' and is_integer(c)) for c in y.consumers)"
      - &constants-fit "all(top == 0 or (top >= 0.0001 and top <= max_constant)
                            for a in y.inputs if a.dtype == float32 and is_const(a)
                            for top in [Max(Abs(a), range(a.rank)).value if is_finite(a) else inf])"
    replace: |
      xs = [Cast(Cast(a, DstT=float16), DstT=float32) if a.dtype == float32 and is_const(a) else a for a in y.inputs]
      y = y.op(xs..., **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.1, 2.0]], transpose_b=true)
        expect: y = MatMul(a, [[0.0999755859375, 2.0]], transpose_b=true)
      - given: y = Floor(MatMul(Placeholder(dtype=float32, shape=[?, 1]), [[0.1]]))
        expect: unchanged

  - id: narrow-product
    description: Products are where float16 saves time and weights.
    numerics: changes
    waits: true
    match: y = product()
    where: *narrowable
    replace: |
      xs = [Cast(a, DstT=float16) if a.dtype == float32 else a for a in y.inputs]
      y = Cast(y.op(xs..., **y.attrs), DstT=float32)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.5, 2.0]], transpose_b=true)
        expect: |
          w = Const(value=[[0.5, 2.0]], dtype=float16)
          y = Cast(MatMul(Cast(a, DstT=float16), w, transpose_b=true), DstT=float32)
      - description: Weights that are too large or too small.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(MatMul(a, [[0.5], [100000.0]]), [[0.000001]])
        expect: unchanged
      - given: y = MatMul(Cast(Placeholder(dtype=int32, shape=[?, 1]), DstT=float32), [[0.5]])
        expect: unchanged
      - given: y = Cast(MatMul(Placeholder(dtype=float32, shape=[?, 1]), [[0.5]]), DstT=int32)
        expect: unchanged
      - given: y = MatMul(Placeholder(dtype=float64, shape=[?, 1]), [[0.5]])
        expect: unchanged

  - id: mark
    description: A mark spreads from each narrowed op towards the inputs, through the ops that could be narrowed too.
    once: true
    match: y = _(_, ...)
    where:
      - y.op in safe_ops and y.dtype == float32
      - any('_feeds_float16' in c.attrs or (c.op == 'Cast' and c.dtype == float16) for c in y.consumers)
      - *makes-no-index
      - y.op != 'RealDiv' or (is_const(y.inputs[1]) and all(Abs(y.inputs[1]) * max_constant >= 1))
      - y.op != 'Mul' or y.inputs[0] != y.inputs[1]
      - not fill_unknown(y.attrs.is_training, false)  # It would compute a variance.
      - y.op != 'AvgPool' or prod(y.attrs.ksize) <= 16
    replace: set_attr(y, '_feeds_float16', true)
    tests:
      - given: y = Cast(Tanh(Exp(Relu(Placeholder(dtype=float32, shape=[2])))), DstT=float16)
        expect: y = Cast(Tanh(Exp(Relu(Placeholder(dtype=float32, shape=[2]))), _feeds_float16=true), DstT=float16)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          place = a + 100.0
          y = Pack([Cast(place, DstT=float16), Cast(Floor(place), DstT=float16), Cast(a * a, DstT=float16),
                    Cast(2.0 / a, DstT=float16), Cast(a / [1.0, 1e-9], DstT=float16)])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 5, 5, 1])
          pooled = AvgPool(a, ksize=[1, 5, 5, 1], strides=[1, 1, 1, 1], padding='VALID')
          normed = FusedBatchNormV3(a, [1.0], [0.0], [0.0], [1.0], is_training=true)
          y = Cast(pooled, DstT=float16) + Cast(normed, DstT=float16)
        expect: unchanged

  - id: narrow-marked
    description: A marked op is narrowed if its operands are at hand in float16, or are constants that fit it.
    numerics: changes
    match: y = _(_, ...)
    where:
      - "'_feeds_float16' in y.attrs and not matches(y.op, '^FusedBatchNorm')"
      - any(a.op == 'Cast' and a.attrs.SrcT == float16 for a in y.inputs if a.dtype == float32)
      - >-
        all(is_const(a) or (a.op == 'Cast' and a.attrs.SrcT == float16)
            or any(c.op == 'Cast' and c.dtype == float16 for c in a.consumers)
            for a in y.inputs if a.dtype == float32)
      - *constants-fit
    replace: |
      xs = [Cast(a, DstT=float16) if a.dtype == float32 else a for a in y.inputs]
      n = y.op(xs..., **y.attrs)
      y = [Cast(part if part.dtype == float16 else Cast(part, DstT=float16), DstT=float32) for part in outputs(n)]
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[2])
          y = Mul(Cast(a, DstT=float32), 0.5, _feeds_float16=true)
        expect: y = Cast(Mul(Cast(Cast(a, DstT=float32), DstT=float16), 0.5, _feeds_float16=true), DstT=float32)
      - description: Not marked, a constant that does not fit, or an operand in float32.
        given: |
          a = Cast(Placeholder(dtype=float16, shape=[2]), DstT=float32)
          y = Pack([Relu(a), AddV2(a, 1e-7, _feeds_float16=true),
                    Maximum(a, -1e9, _feeds_float16=true), Sub(a, Exp(a), _feeds_float16=true)])
        expect: unchanged

  - id: narrow-batch-norm
    description: A batch norm takes float16 and keeps its statistics in float32.
    numerics: changes
    shared: allow
    match: y = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(widened(x), gamma, beta, mean, variance)
    where: "'_feeds_float16' in y.attrs"
    replace: y:0 = Cast(FusedBatchNormV3(x, gamma, beta, mean, variance, **y.attrs), DstT=float32)
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[1, 2, 2, 1])
          y = FusedBatchNorm(Cast(a, DstT=float32), [1.0], [0.5], [0.0], [2.0], is_training=false, _feeds_float16=true)
        expect: |
          n = FusedBatchNormV3(a, [1.0], [0.5], [0.0], [2.0], is_training=false, _feeds_float16=true)
          y = Cast(n, DstT=float32)
      - given: |
          a = Placeholder(dtype=float16, shape=[1, 2, 2, 1])
          y = FusedBatchNorm(Cast(a, DstT=float32), [1.0], [0.5], [0.0], [2.0], is_training=false)
        expect: unchanged

  - id: cancel-casts
    description: Float32 holds every float16.
    shared: allow
    match: y = Cast(widened(x), DstT=float16)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[2])
          y = Neg(Cast(Cast(a, DstT=float32), DstT=float16))
        expect: y = Neg(a)
      - given: y = Cast(Cast(Placeholder(dtype=float32, shape=[2]), DstT=float16), DstT=float32)
        expect: unchanged

  - id: measure-narrow
    description: A Cast keeps the shape.
    shared: allow
    match: y = Shape|Size(widened(x))
    replace: y = y.op(x, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[?])
          y = Shape(Cast(a, DstT=float32))
        expect: y = Shape(a)

  - id: bias-after-groups
    description: >-
      The engine keeps a BiasAdd away from a convolution that may have groups, or a depthwise one with explicit padding,
      since TensorFlow would fuse the two and fail. An AddV2 may follow it.
    waits: true
    shared: allow
    match: |
      c = Conv2D|DepthwiseConv2dNative(_, _)
      y = BiasAdd(Cast(widened(c), DstT=float16), bias, data_format='NHWC')
    replace: y = c + bias
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[1, 2, 2, 4])
          c = Conv2D(a, random([1, 1, 2, 2], dtype=float16), strides=[1, 1, 1, 1], padding='SAME')
          y = BiasAdd(Cast(Cast(c, DstT=float32), DstT=float16), [1.0, 2.0])
        expect: y = c + [1.0, 2.0]
      - given: |
          a = Placeholder(dtype=float16, shape=[1, 2, 2, 2])
          c = DepthwiseConv2dNative(a, random([1, 1, 2, 1], dtype=float16), strides=[1, 1, 1, 1], padding='EXPLICIT',
                                    explicit_paddings=[0, 0, 1, 0, 0, 1, 0, 0])
          y = BiasAdd(Cast(Cast(c, DstT=float32), DstT=float16), [1.0, 2.0])
        expect: y = c + [1.0, 2.0]

  - id: unmark
    description: The marks have done their work.
    waits: true
    match: y = _(_, ...)
    where: "'_feeds_float16' in y.attrs"
    replace: remove_attr(y, '_feeds_float16')
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Relu(a, _feeds_float16=true)
        expect: y = Relu(a)

checks:
  - id: may-overflow
    forbid: y = product()
    where: y.dtype == float16
    severity: warning
    message: >-
      In float16, values above 65,504 become infinite and tiny ones zero, and graft writes the model even then. Do not
      use it if the verdict says that the outputs differ. Give real inputs with --feeds.
    tests:
      - given: y = MatMul(Placeholder(dtype=float16, shape=[?, 1]), [[0.5]])
        expect: fails
      - given: y = MatMul(Placeholder(dtype=float32, shape=[?, 1]), [[0.5]])
        expect: passes

  - id: products-left
    forbid: y = product()
    where: y.dtype == float32
    severity: warning
    message: This product stays in float32. Its weights may not fit float16, or it reads or makes integers.
    tests:
      - given: y = MatMul(Placeholder(dtype=float32, shape=[?, 1]), [[0.5]])
        expect: fails
      - given: y = MatMul(Placeholder(dtype=float16, shape=[?, 1]), [[0.5]])
        expect: passes
