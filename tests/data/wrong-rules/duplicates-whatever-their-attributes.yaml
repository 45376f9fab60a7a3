pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: duplicates-whatever-their-attributes
    description: Merges nodes that differ in an attribute.
    match: y = AddV2(Cumsum(x, axis), Cumsum(x, axis))
    replace: y = Cumsum(x, axis) * 2
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          axis = 0
          y = AddV2(Cumsum(a, axis), Cumsum(a, axis))
        expect: y = Cumsum(a, 0) * 2.0
