pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: transpose-as-reshape
    description: Right only where it moves axes of size 1.
    match: y = Transpose(x, const p)
    replace: y = Reshape(x, GatherV2(Shape(x), p, 0))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3])
          y = Transpose(a, [1, 0])
        expect: y = Reshape(a, GatherV2(Shape(a), [1, 0], 0))
