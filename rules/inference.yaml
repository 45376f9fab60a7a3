pack: inference
version: 1.1.0
description: All that makes a served graph smaller and faster while keeping its numbers, up to rounding.
imports:
  - default
  - conditions
  - algebra
  - convolutions
  - shapes
  - batch-norm
