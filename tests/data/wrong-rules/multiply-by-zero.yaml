pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: multiply-by-zero
    description: Forgets infinities.
    match: y = Mul(x, 0)
    replace: y = ZerosLike(x)
