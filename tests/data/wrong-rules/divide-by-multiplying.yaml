pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: divide-by-multiplying
    description: Forgets integers.
    numerics: rounding
    match: y = Div(x, const c)
    replace: y = Mul(x, Div(OnesLike(c), c))
    tests:
      - given: |
          x = Placeholder(dtype=float32, shape=[2])
          y = Div(x, 4.0)
        expect: y = Mul(x, 0.25)
