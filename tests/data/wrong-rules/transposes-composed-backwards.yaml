pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: transposes-composed-backwards
    description: Composes the permutations in the wrong order.
    match: y = Transpose(Transpose(x, const p), const q)
    replace: y = Transpose(x, GatherV2(q, p, 0))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Transpose(Transpose(a, [1, 2, 0]), [1, 2, 0])
        expect: y = Transpose(a, [2, 0, 1])
