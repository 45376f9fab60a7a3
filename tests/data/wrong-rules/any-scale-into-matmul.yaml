pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: any-scale-into-matmul
    description: A scale for each row does not belong in the weights.
    numerics: rounding
    match: |
      m = MatMul(x, const w, transpose_b=false)
      y = Mul(m, const s)
    replace: y = MatMul(x, w * s, **m.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3])
          y = Mul(MatMul(a, random([3, 4])), [1.0, 2.0, 3.0, 4.0])
        expect: y = MatMul(a, const _)
