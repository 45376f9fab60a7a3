pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: expand-softplus
    description: Overflows where the original does not.
    numerics: rounding
    match: y = Softplus(x)
    replace: y = Log(Exp(x) + 1)
