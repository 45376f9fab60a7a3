pack: acme/serving
version: 1.0.0
description: What every model goes through before it is served.
imports: [inference]
rules:
  - id: softplus
    description: One op in place of three, and it does not overflow.
    numerics: rounding
    match: y = Log(Exp(x) + 1)
    replace: y = Softplus(x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Log(Exp(a) + 1)
        expect: y = Softplus(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Log(Exp(a) + 2)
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
