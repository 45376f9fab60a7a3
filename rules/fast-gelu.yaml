pack: fast-gelu
version: 1.0.0
description: Replaces the exact GELU by its tanh approximation, which is off by less than 0.0005.
patterns:
  over_root_two(x):
    - x / 1.4142135623730951
    - x * 0.7071067811865476
  twice_cdf(x):
    - 1 + Erf(over_root_two(x))
    - Erfc(over_root_two(Neg(x)))
    - Erfc(Neg(over_root_two(x)))
    - Erfc(x * -0.7071067811865476)
rules:
  - id: approximate-gelu
    description: The tanh of a cubic follows the normal distribution closely, and is cheaper than Erf.
    numerics: approximate
    tolerance: 0.001
    match:
      - y = (0.5 * x) * twice_cdf(x)
      - y = x * (0.5 * twice_cdf(x))
      - y = 0.5 * (x * twice_cdf(x))
    replace: y = (0.5 * x) * (1 + Tanh(x * (0.7978845608028654 + 0.035677408136300125 * Square(x))))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 8])
          y = (0.5 * a) * (1.0 + Erf(a / 1.4142135623730951))
        expect: y = (0.5 * a) * (1.0 + Tanh(a * (0.7978845608028654 + 0.035677408136300125 * Square(a))))
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 8])
          y = (0.5 * a) * Erfc(Neg(a) * 0.7071067811865476)
        expect: y = (0.5 * a) * (1.0 + Tanh(a * (0.7978845608028654 + 0.035677408136300125 * Square(a))))
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 8])
          y = (0.5 * a) * (1.0 + Erf(a / 2.0))
        expect: unchanged
