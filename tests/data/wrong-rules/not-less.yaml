pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: not-less
    description: Forgets equal operands.
    match: y = LogicalNot(Less(a, b))
    replace: y = Greater(a, b)
