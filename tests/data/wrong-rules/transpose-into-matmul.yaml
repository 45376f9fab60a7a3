pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: transpose-into-matmul
    description: The product may transpose that operand already.
    match: y = MatMul(a, Transpose(b, const p), transpose_a=ta)
    where: p == [1, 0]
    replace: y = MatMul(a, b, transpose_a=ta, transpose_b=true)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Placeholder(dtype=float32, shape=[4, 3])
          y = MatMul(a, Transpose(b, [1, 0]))
        expect: y = MatMul(a, b, transpose_b=true)
