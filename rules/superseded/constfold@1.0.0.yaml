pack: constfold
version: 1.0.0
description: Computes ahead of time whatever depends on constants alone.
params:
  max_bytes: 1048576  # How much one fold may add to the model.
rules:
  - id: fold-constants
    description: A pure node with constant inputs has constant outputs.
    match: n = _(const _xs...)
    where:
      - n.op != 'Const' and pure(n)
      - growth(n) <= max_bytes
    replace: n = eval(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Mul(a, Sqrt([4.0, 9.0]))
        expect: y = Mul(a, [2.0, 3.0])
      - given: |
          a = Placeholder(dtype=float32, shape=[])
          y = Mul(a, Fill([600, 600], 2.0))
        expect: unchanged
      - given: y = RandomUniform([2], dtype=float32)
        expect: unchanged
