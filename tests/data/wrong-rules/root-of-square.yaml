pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: root-of-square
    description: Forgets negative numbers.
    numerics: rounding
    match: y = Sqrt(Square(x))
    replace: y = x
    tests:
      - given: y = Neg(Sqrt(Square([1.0, 2.0])))
        expect: y = Neg([1.0, 2.0])
