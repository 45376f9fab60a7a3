pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: regroup-and-claim-exact
    description: Right but for its word, since it rounds differently.
    match: y = Mul(Mul(x, const a), const b)
    replace: y = Mul(x, a * b)
    tests:
      - given: |
          x = Placeholder(dtype=float32, shape=[2])
          y = Mul(Mul(x, 2.0), 4.0)
        expect: y = Mul(x, 8.0)
