pack: acme/serving
version: 1.0.0
description: What every model goes through before it is served.
imports: [inference]
rules:
  - id: sigmoid
    description: One op in place of four.
    numerics: rounding
    match: y = 1 / (1 + Exp(-x))
    replace: y = Sigmoid(x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = 1 / (1 + Exp(-a))
        expect: y = Sigmoid(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = 1 / (2 + Exp(-a))
        expect: unchanged
checks:
  - id: no-random-numbers
    forbid: n = RandomUniform|StatelessRandomUniformV2(...)
    message: A served model gives the same answer every time. Is a Dropout still in training mode?
    tests:
      - given: y = RandomUniform([2], dtype=float32)
        expect: fails
      - given: y = Neg(Placeholder(dtype=float32))
        expect: passes
