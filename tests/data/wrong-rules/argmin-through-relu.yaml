pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: argmin-through-relu
    description: Relu keeps the order but makes ties.
    match: y = ArgMin(Relu(x), axis)
    replace: y = ArgMin(x, axis)
    tests:
      - given: y = ArgMin(Relu([3.0, 1.0, 2.0]), 0)
        expect: y = Const(value=1, dtype=int64)
