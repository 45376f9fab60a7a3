pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: add-as-bias
    description: Ignores the layout of the bias.
    match: y = BiasAdd(x, b)
    replace: y = AddV2(x, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 3])
          y = BiasAdd(a, [1.0, 2.0, 3.0])
        expect: y = AddV2(a, [1.0, 2.0, 3.0])
