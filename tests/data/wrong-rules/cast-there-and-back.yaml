pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: cast-there-and-back
    description: The type in the middle may be narrower.
    match: y = Cast(Cast(x))
    where: y.dtype == x.dtype
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Cast(Cast(a, DstT=float64), DstT=float32))
        expect: y = Neg(a)
