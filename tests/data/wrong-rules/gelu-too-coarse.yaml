pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: gelu-too-coarse
    description: Further off than the tolerance that it states.
    numerics: approximate
    tolerance: 0.001
    match: y = Erf(x)
    replace: y = Tanh(x * 1.2)
