pack: algebra
version: 1.1.0
description: Removes operations that do nothing, and shortens chains of transposes, reshapes and casts.
rules:
  - id: drop-unit-factor
    description: Multiplying or dividing by one, or raising to it, changes nothing.
    match:
      - y = x * 1
      - y = RealDiv|Div|Pow(x, 1)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Neg(Mul([1.0, 1.0], a) / 1.0)
        expect: y = Neg(a)
      - description: The ones broadcast their neighbour.
        given: |
          a = Placeholder(dtype=float32, shape=[?])
          y = Neg(a * [1.0, 1.0])
        expect: unchanged

  - id: drop-zero-term
    description: Adding or subtracting zero changes nothing but the sign of a zero.
    numerics: rounding
    match:
      - y = x + 0
      - y = Sub|BiasAdd(x, 0)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Neg(BiasAdd(a - 0.0, [0.0, 0.0]) + 0.0)
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(0.0 - a)
        expect: unchanged

  - id: drop-double-negation
    description: Negating twice gives the value back.
    match:
      - y = Neg(Neg(x))
      - y = LogicalNot(LogicalNot(x))
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Exp(Neg(Neg(a)))
        expect: y = Exp(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Exp(Neg(a)))
        expect: unchanged

  - id: move-negation-into-factor
    description: A constant factor can carry the sign.
    match: y = Neg(x) * const c
    where:
      # A dropout's scale must stay as it is, for strip-training to know it by.
      - is_floating(x) and not meets_random(y)
      # TensorFlow Lite has no Erfc, but knows a GELU by this negation.
      - "'Erfc' not in y.consumers.op"
    replace: y = x * -c
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(a) * 3.0
        expect: y = a * -3.0
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(a) * a
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Erfc(Neg(a) * 0.70710678)
        expect: unchanged

  - id: recognise-relu6
    description: Clipping to between 0 and 6 is one op, which runtimes also fuse into the layer before it.
    waits: true  # A later pack may have a rule for the longer forms.
    match:
      - y = Minimum(Relu|Relu6(x), 6)
      - y = Minimum(Maximum(x, 0), 6)
      - y = Maximum(Minimum(x, 6), 0)
      - y = Maximum(Relu6(x), 0)
      - y = Relu(Minimum(x, 6))
      - y = Relu6(Relu(x))
      - y = ClipByValue(x, 0, 6)
    where: is_floating(x)
    replace: y = Relu6(x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Maximum(Minimum(Relu(a), 6.0), 0.0)
        expect: y = Relu6(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Minimum(6.0, Maximum(a, [0.0, 0.0])) - ClipByValue(Neg(a), 0.0, 6.0)
        expect: y = Relu6(a) - Relu6(Neg(a))
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Minimum(Relu(a), 5.0)
        expect: unchanged
      - description: The bound broadcasts its neighbour.
        given: |
          a = Placeholder(dtype=float32, shape=[?])
          y = Minimum(Relu(a), [6.0, 6.0])
        expect: unchanged

  - id: drop-gradient-barrier
    description: Without gradients, a barrier to them only forwards its input.
    match: y = StopGradient|PreventGradient|Snapshot(x)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(StopGradient(a))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          barrier = StopGradient(a)
          y = Neg(barrier)
        keep: [barrier]
        expect: |
          barrier = Identity(a)
          y = Neg(barrier)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(EnsureShape(a, shape=[2]))
        expect: unchanged

  - id: drop-lone-join
    description: The sum or the concatenation of one tensor is that tensor.
    match:
      - y = AddN([x])
      - y = ConcatV2([x], _)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(AddN([a]))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(AddN([a, a]))
        expect: unchanged

  - id: merge-transposes
    description: Two transposes are one, by the composed permutation.
    match: y = Transpose(Transpose(x, const inner), const outer)
    where: min(inner, outer) >= 0
    replace: y = Transpose(x, take(inner, outer))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Transpose(Transpose(a, [1, 2, 0]), [0, 2, 1])
        expect: y = Transpose(a, [1, 0, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          t = Transpose(a, [1, 0])
          y = MatMul(Transpose(t, [1, 0]), t)
        expect: unchanged

  - id: drop-idle-transpose
    description: A transpose that leaves every axis in place does nothing.
    match: y = Transpose(x, const order)
    where: order == range(len(order))
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Transpose(a, [0, 1]))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Neg(Transpose(a, [1, 0]))
        expect: unchanged

  - id: fold-transpose-into-left-matrix
    description: MatMul can read its first operand transposed.
    numerics: rounding
    match: y = MatMul(Transpose(a, const order), b, transpose_a=flipped)
    where: order == [1, 0]
    replace: y = MatMul(a, b, transpose_a=not flipped, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = MatMul(Transpose(a, [1, 0]), a)
        expect: y = MatMul(a, a, transpose_a=true)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(Transpose(a, [0, 1]), a)
        expect: unchanged

  - id: fold-transpose-into-right-matrix
    description: MatMul can read its second operand transposed.
    numerics: rounding
    match: y = MatMul(a, Transpose(b, const order), transpose_b=flipped)
    where: order == [1, 0]
    replace: y = MatMul(a, b, transpose_b=not flipped, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 2])
          y = MatMul(a, Transpose(a, [1, 0]))
        expect: y = MatMul(a, a, transpose_b=true)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(a, Transpose(a, [0, 1]))
        expect: unchanged

  - id: merge-reshapes
    description: A Reshape does not care what shape its input had.
    match:
      - y = Reshape(Reshape|ExpandDims(x, const _how), shape)
      - y = Reshape(Squeeze(x), shape)
    replace: y = Reshape(x, shape)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Reshape(ExpandDims(Reshape(a, [6]), 0), [3, 2])
        expect: y = Reshape(a, [3, 2])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Reshape(Transpose(a, [1, 0]), [6])
        expect: unchanged

  - id: drop-idle-reshape
    description: A Reshape to the shape that its input has does nothing.
    match: y = Reshape(x, const shape)
    where:
      - x.rank == y.rank
      - count_unknown(x.shape) <= 1 and fill_unknown(x.shape, -1) == fill_unknown(y.shape, -1) and 0 not in shape
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Neg(Reshape(a, [-1, 3]))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?])
          y = Neg(Reshape(a, [-1, 3]))
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32)
          y = Neg(Reshape(a, [-1, 3]))
        expect: unchanged

  - id: merge-casts
    description: A cast to a type that holds every value can be skipped on the way to another.
    match: y = Cast(Cast(x, DstT=middle, Truncate=false), DstT=last, Truncate=false)
    where: >-
      (x.dtype in [float16, bfloat16] and middle == float32 and last in [x.dtype, float32, float64])
      or (x.dtype == float32 and middle == float64 and last == float32)
      or (x.dtype in [int8, uint8, int16, uint16] and middle == int32 and last != float16 and last != bfloat16)
      or (x.dtype in [int8, uint8, int16, uint16, int32] and middle == int64 and last != float16 and last != bfloat16)
      or (x.dtype == bool and (is_integer(middle) or is_floating(middle)))
    replace: y = Cast(x, DstT=last)
    tests:
      - given: |
          a = Placeholder(dtype=int32, shape=[2])
          y = Cast(Cast(a, DstT=int64), DstT=float32)
        expect: y = Cast(a, DstT=float32)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Cast(Cast(a, DstT=float16), DstT=float32)
        expect: unchanged

  - id: drop-idle-cast
    description: A cast to the type that its input has does nothing.
    match: y = Cast(x, SrcT=type, DstT=type)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Cast(a, DstT=float32))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Cast(a, DstT=int32))
        expect: unchanged

  - id: collapse-tensordot
    description: Keras flattens a batch of sequences to multiply it by a matrix, which BatchMatMulV2 does directly.
    numerics: rounding
    shared: allow
    match: |
      shape = Shape(x)
      kept = GatherV2(shape, const axes, 0)
      flat = Reshape(x, Pack(Prod(kept, 0), _))
      product = MatMul(flat, w, transpose_a=false, transpose_b=false)
      y = Reshape(product, ConcatV2([kept, const width], 0))
    where:
      - is_floating(x) and x.rank >= 2 and len(product.consumers) == 1
      - axes == range(x.rank - 1) and width == w.shape[1:] and known(shape)[-1] == w.shape[0]
    replace: y = BatchMatMulV2(x, w)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?, 3])
          w = random([3, 4])
          kept = GatherV2(Shape(a), [0, 1], 0)
          flat = Reshape(a, Pack(Prod(kept, [0]), 3))
          y = Reshape(MatMul(flat, w), ConcatV2([kept, [4]], 0))
        expect: y = BatchMatMulV2(a, w)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?, 3])
          kept = GatherV2(Shape(a), [1, 0], 0)
          flat = Reshape(a, Pack(Prod(kept, [0]), 3))
          y = Reshape(MatMul(flat, random([3, 4])), ConcatV2([kept, [4]], 0))
        expect: unchanged

  - id: collapse-static-tensordot
    description: The same, where the exporter knew every dimension.
    numerics: rounding
    match: y = Reshape(MatMul(Reshape(x, const _flat), w, transpose_a=false, transpose_b=false), const _shape)
    where:
      - is_floating(x) and x.rank > 2 and x.shape[-1] == w.shape[0]
      - y.shape == x.shape[:-1] + w.shape[1:]
    replace: y = BatchMatMulV2(x, w)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 5, 3])
          w = random([3, 4])
          y = Reshape(MatMul(Reshape(a, [10, 3]), w), [2, 5, 4])
        expect: y = BatchMatMulV2(a, w)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 5, 3])
          y = Reshape(MatMul(Reshape(a, [10, 3]), random([3, 4])), [5, 2, 4])
        expect: unchanged
