pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: square-of-root
    description: Turns NaN into a number.
    numerics: rounding
    match: y = Square(Sqrt(x))
    replace: y = x
