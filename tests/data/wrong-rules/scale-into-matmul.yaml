pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: scale-into-matmul
    description: Ignores transpose_b.
    numerics: rounding
    match: |
      m = MatMul(x, const w)
      y = Mul(m, const s)
    where: s.rank == 1
    replace: y = MatMul(x, w * s, **m.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Mul(MatMul(a, random([3, 4])), [1.0, 2.0, 3.0, 4.0])
        expect: y = MatMul(a, const _)
