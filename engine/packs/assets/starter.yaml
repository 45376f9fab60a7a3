pack: starter
version: 0.1.0
description: Say here what these rules are for.
imports:
  - default  # Cleaning up and constant folding run first.
rules:
  - id: drop-second-relu
    description: What comes out of a Relu is never negative, so a second one changes nothing.
    match: |
      r = Relu(_)
      y = Relu(r)
    replace: y = r
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Relu(Relu(a)))
        expect: y = Neg(Relu(a))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Relu(Neg(Relu(a)))
        expect: unchanged
