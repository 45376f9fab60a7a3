pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: scale-past-bias
    description: Leaves the bias unscaled.
    numerics: rounding
    match: y = Mul(BiasAdd(x, const b, data_format='NHWC'), const s)
    where: s.rank == 0
    replace: y = BiasAdd(x * s, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Mul(BiasAdd(a, [0.0, 0.0]), 2.0)
        expect: y = BiasAdd(a * 2.0, [0.0, 0.0])
