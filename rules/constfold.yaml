pack: constfold
version: 1.1.0
description: Computes ahead of time whatever depends on constants alone.
params:
  max_bytes: 1048576  # How much folding may add to the model.
rules:
  - id: fold-constants
    description: A pure node with constant inputs has constant outputs.
    match: n = _(const _xs...)
    where:
      - n.op != 'Const' and pure(n)
      - growth(n) <= min(max_bytes, max(1024, max_bytes - total_growth()))  # A small fold always fits the total.
      # Converters read the ranges from these ops, and narrow weights are meant to stay narrow.
      - not (is_quantization(n) and is_floating(n))
      - n.op != 'Cast' or not (is_floating(n) and n.rank >= 2 and growth(n) > 0 and n.attrs.SrcT != bool)
      # A dropout's draws and its scale must stay, for strip-training to know it by.
      - not (is_seeded(n) or (meets_random(n) and n.op in ['Mul', 'RealDiv']))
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
      - description: The second fold would take the model past the limit.
        with: {max_bytes: 6000}
        given: |
          a = Placeholder(dtype=float32, shape=[])
          y = Mul(a, Range(0.0, 1000.0, 1.0)) + Range(1.0, 1001.0, 1.0)
        expect: y = Mul(a, const _) + Range(1.0, 1001.0, 1.0)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2])
          y = MatMul(a, FakeQuantWithMinMaxVars([[0.3], [0.6]], -1.0, 1.0))
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2])
          y = MatMul(a, Cast(Const(value=[[3], [6]], dtype=int8), DstT=float32))
        expect: unchanged
