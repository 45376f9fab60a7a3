pack: compress-weights
version: 1.0.0
description: Stores float32 weights in fewer bits. They are widened when the graph runs, so only the file shrinks.
params:
  bits: 16  # Or 8.
  min_bytes: 4096  # Smaller constants are not worth the extra nodes.
rules:
  # Vectors are left alone: they are biases and variances, which are small and sensitive.
  - id: store-as-float16
    description: A float16 keeps eleven bits of each weight.
    numerics: approximate
    tolerance: 0.001
    match: w = Const(dtype=float32)
    where:
      - bits == 16 and bytes(w) >= min_bytes and w.rank >= 2
      - is_finite(w) and Max(Abs(w), range(w.rank)) <= 65504 and Max(Abs(w), range(w.rank)) >= 0.0001
    replace: w = Cast(Cast(w, DstT=float16), DstT=float32, _no_fold=true)
    tests:
      - with: {min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.5, 1.0], [2.0, -4.0]])
        expect: |
          y = MatMul(a, Cast(Const(value=[[0.5, 1.0], [2.0, -4.0]], dtype=float16), DstT=float32, _no_fold=true))
      - description: A weight is too large for float16.
        with: {min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.5, 1.0], [2.0, 100000.0]])
        expect: unchanged

  - id: store-as-int8
    description: Each weight becomes one of 255 evenly spaced values, zero among them.
    numerics: approximate
    tolerance: 0.005
    match: w = Const(dtype=float32)
    where:
      - bits == 8 and bytes(w) >= min_bytes and w.rank >= 2
      - is_finite(w) and Max(Abs(w), range(w.rank)) > 1e-30 and Max(Abs(w), range(w.rank)) < 1e30
    replace: |
      step = Max(Abs(w), range(w.rank)) / 127
      w = Cast(Cast(Round(w / step), DstT=int8), DstT=float32, _no_fold=true) * step
    tests:
      - with: {bits: 8, min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.0, 2.0], [-254.0, 100.1]])
        expect: |
          y = MatMul(a, Cast(Const(value=[[0, 1], [-127, 50]], dtype=int8), DstT=float32, _no_fold=true) * 2.0)
      - with: {bits: 8, min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = BiasAdd(a, [0.0, 2.1, -254.0, 100.0])
        expect: unchanged
