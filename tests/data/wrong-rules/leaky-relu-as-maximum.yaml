pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: leaky-relu-as-maximum
    description: Right while the slope is at most 1.
    match: y = LeakyRelu(x, alpha=a)
    replace: y = Maximum(x, x * a)
