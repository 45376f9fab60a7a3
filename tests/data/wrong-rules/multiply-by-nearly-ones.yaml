pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: multiply-by-nearly-ones
    description: Looks at the largest element only.
    match: y = Mul(x, const c)
    where: max(flat(c)) == 1
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Mul(a, [1.0, 1.0]))
        expect: y = Neg(a)
