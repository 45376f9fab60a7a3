pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: add-zeros-that-broadcast
    description: The zeros may be larger than the other operand.
    match: y = AddV2(x, const c)
    where: min(flat(c)) == 0 and max(flat(c)) == 0
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Neg(AddV2(a, [0.0, 0.0]))
        expect: y = Neg(a)
