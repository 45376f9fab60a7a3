pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: duplicates-whatever-their-attributes
    description: Merges nodes that differ in an attribute.
    match: y = Sub(Cumsum(x, axis), Cumsum(x, axis))
    replace: |
      c = Cumsum(x, axis)
      y = Sub(c, c)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3])
          axis = 0
          y = Sub(Cumsum(a, axis), Cumsum(a, axis))
        expect: |
          c = Cumsum(a, 0)
          y = Sub(c, c)
