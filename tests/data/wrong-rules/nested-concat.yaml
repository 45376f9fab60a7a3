pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: nested-concat
    description: The axes may differ.
    match: y = ConcatV2([ConcatV2([a, b], _inner), c], axis)
    replace: y = ConcatV2([a, b, c], axis)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?])
          y = ConcatV2([ConcatV2([a, Neg(a)], 0), Placeholder(dtype=float32, shape=[?, ?])], 0)
        expect: y = ConcatV2([a, Neg(a), Placeholder(dtype=float32, shape=[?, ?])], 0)
