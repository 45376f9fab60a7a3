pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: reshape-of-equal-rank
    description: Equal ranks are not equal shapes.
    match: y = Reshape(x, const _s)
    where: x.rank == y.rank
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Neg(Reshape(a, [-1, 3]))
        expect: y = Neg(a)
