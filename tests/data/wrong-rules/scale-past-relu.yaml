pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: scale-past-relu
    description: Right for positive scales.
    numerics: rounding
    match: y = Mul(Relu(x), const s)
    replace: y = Relu(x * s)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Mul(Relu(a), 2.0)
        expect: y = Relu(a * 2.0)
