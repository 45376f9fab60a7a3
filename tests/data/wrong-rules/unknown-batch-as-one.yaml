pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: unknown-batch-as-one
    description: Folds a dimension that only a run gives.
    match: y = Shape(x, out_type=int32)
    replace: y = fill_unknown(x.shape, 1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Shape(a))
        expect: y = Neg([2, 3])
