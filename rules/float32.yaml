pack: float32
version: 1.0.0
description: Runs a float16 or bfloat16 model in float32. Inputs and outputs keep their types.
# Not constfold, which would round a mixed-precision model's float32 weights before their Casts could go.
imports:
  - cleanup
rules:
  - id: widen
    description: An op between Casts computes in float32, and the next rule drops the Casts that meet.
    numerics: rounding
    match: y = _(_, ...)
    where:
      - fill_unknown(y.attrs.T, y.attrs.Tparams) in [float16, bfloat16] and pure(y) and not is_quantization(y)
      - any(a.dtype in [float16, bfloat16] for a in y.inputs)
      # These depend on the type itself, or must agree on it with a node elsewhere.
      - not matches(y.op, '^(NextAfter|Identity|Switch|Merge|Enter|Exit|NextIteration|Xla.*)$')
      - all(is_floating(a) or is_integer(a) or a.dtype == bool for a in y.inputs + outputs(y))
      # Ten times 0.1 is 1 only after rounding, and an input equals a 16-bit 0.1 only after rounding. The next rule asks
      # the same of the ops that read a Cast, since a model may widen a value before it decides on it.
      - &rounding-decides-nothing "not any(
          n.op in ['Floor', 'Ceil', 'Round', 'Rint', 'FloorDiv', 'FloorMod', 'IsFinite', 'IsInf', 'Bitcast']
          or (n.op == 'Cast' and not is_floating(n))
          or (n.op in ['Equal', 'NotEqual', 'Less', 'LessEqual', 'Greater', 'GreaterEqual']
              and not any(all(Abs(a) <= 256) and all(Equal(Round(a * 4), a * 4)) for a in n.inputs if is_const(a)))
          for n in (y.consumers if y.op == 'Cast' else [y]))"
      - not is_const(y.inputs) or growth(y) <= 1048576  # The new op would be computed at once.
    replace: |
      xs = [Cast(a, DstT=float32) if a.dtype in [float16, bfloat16] else a for a in y.inputs]
      n = y.op(xs..., **y.attrs)
      y = [new if new.dtype == old.dtype else Cast(new, DstT=old.dtype) for new, old in zip(outputs(n), outputs(y))]
    tests:
      - given: |
          a = Placeholder(dtype=bfloat16, shape=[?, 2])
          y = MatMul(a, [[0.5, 2.0]], transpose_b=true)
        expect: y = Cast(MatMul(Cast(a, DstT=float32), [[0.5, 2.0]], transpose_b=true), DstT=bfloat16)
      - given: |
          a = Placeholder(dtype=float16, shape=[2])
          y = Greater(a, 0.5)
        expect: y = Greater(Cast(a, DstT=float32), 0.5)
      - given: |
          a = Placeholder(dtype=float16, shape=[2])
          bits = Bitcast(a, type=int16)
          text = AsString(a)
          y = Equal(Floor(a), 0.1)
          large = Tile(Const(value=[1, 2], dtype=float16), [1000000])
        outputs: [bits, text, y, large]
        expect: unchanged

  - id: skip-rounding
    description: A value that is widened again need not have been rounded to 16 bits.
    numerics: approximate
    tolerance: 0.004
    shared: allow
    match: y = Cast(Cast(x, DstT=narrow, Truncate=false), DstT=wide)
    # A Cast to integers keeps the rounding before it: 2.9999 still gives 3.
    where:
      - narrow in [float16, bfloat16] and wide in [float32, float64]
      - *rounding-decides-nothing
    replace: y = x if x.dtype == wide else Cast(x, DstT=wide)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Cast(Cast(a, DstT=bfloat16), DstT=float32))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=uint8, shape=[2])
          y = Cast(Cast(a, DstT=float16), DstT=float32)
        expect: y = Cast(a, DstT=float32)
      - given: y = Cast(Cast(Placeholder(dtype=float32, shape=[2]), DstT=float16), DstT=int32)
        expect: unchanged
      - given: y = Floor(Cast(Cast(Placeholder(dtype=float32, shape=[2]), DstT=float16), DstT=float32))
        expect: unchanged
      - given: y = Cast(Cast(Placeholder(dtype=float32, shape=[2]), DstT=int32), DstT=float32)
        expect: unchanged

  - id: bias-after-groups
    description: >-
      The engine keeps a BiasAdd away from a convolution that may have groups, or a depthwise one with explicit padding,
      since TensorFlow would fuse the two and fail. An AddV2 may follow it.
    numerics: approximate
    tolerance: 0.004
    waits: true
    shared: allow
    match: |
      c = Conv2D|DepthwiseConv2dNative(_, _, T=float32)
      y = BiasAdd(Cast(Cast(c, DstT=narrow, Truncate=false), DstT=float32), bias, data_format='NHWC')
    where: narrow in [float16, bfloat16]
    replace: y = c + bias
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 4])
          c = Conv2D(a, random([1, 1, 2, 2]), strides=[1, 1, 1, 1], padding='SAME')
          y = BiasAdd(Cast(Cast(c, DstT=float16), DstT=float32), [1.0, 2.0])
        expect: y = c + [1.0, 2.0]
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          c = DepthwiseConv2dNative(a, random([1, 1, 2, 1]), strides=[1, 1, 1, 1], padding='EXPLICIT',
                                    explicit_paddings=[0, 0, 1, 0, 0, 1, 0, 0])
          y = BiasAdd(Cast(Cast(c, DstT=float16), DstT=float32), [1.0, 2.0])
        expect: y = c + [1.0, 2.0]
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 4])
          c = Conv2D(a, random([1, 1, 2, 2]), strides=[1, 1, 1, 1], padding='SAME')
          y = BiasAdd(Cast(Cast(c, DstT=int32), DstT=float32), [1.0, 2.0])
        expect: unchanged

checks:
  - id: narrow-ops-left
    forbid: y = _(...)
    where:
      - y.op not in ['Cast', 'Const', 'Identity', 'IdentityN', 'Placeholder']
      - any(fill_unknown(a.dtype, bool) in [float16, bfloat16] for a in y.inputs)
    severity: warning
    message: This op still reads 16-bit floats.
    tests:
      - given: y = Floor(Placeholder(dtype=float16, shape=[2]))
        expect: fails
      - given: y = Floor(Cast(Placeholder(dtype=float16, shape=[2]), DstT=float32))
        expect: passes
