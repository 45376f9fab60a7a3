pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: subtract-from-zero
    description: Zero is neutral only on the right.
    match: y = Sub(0, x)
    replace: y = x
