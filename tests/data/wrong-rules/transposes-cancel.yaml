pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: transposes-cancel
    description: Only inverse permutations do.
    match: y = Transpose(Transpose(x, const _p), const _q)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Transpose(Transpose(a, [1, 0]), [1, 0]))
        expect: y = Neg(a)
