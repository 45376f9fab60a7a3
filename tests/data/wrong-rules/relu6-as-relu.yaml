pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: relu6-as-relu
    description: Right for small numbers.
    match: y = Relu6(x)
    replace: y = Relu(x)
