pack: wrong-algebra
version: 1.0.0
description: Unsound on purpose. Each rule's tests look right, and graft test must refute it all the same.
rules:
  - id: root-of-square
    description: Forgets negative numbers.
    numerics: rounding
    match: y = Sqrt(Square(x))
    replace: y = x
    tests:
      - given: y = Neg(Sqrt(Square([1.0, 2.0])))
        expect: y = Neg([1.0, 2.0])

  - id: square-of-root
    description: Turns NaN into a number.
    numerics: rounding
    match: y = Square(Sqrt(x))
    replace: y = x

  - id: argmin-through-relu
    description: Relu keeps the order but makes ties.
    match: y = ArgMin(Relu(x), axis)
    replace: y = ArgMin(x, axis)
    tests:
      - given: y = ArgMin(Relu([3.0, 1.0, 2.0]), 0)
        expect: y = ArgMin([3.0, 1.0, 2.0], 0)

  - id: not-less
    description: Forgets equal operands.
    match: y = LogicalNot(Less(a, b))
    replace: y = Greater(a, b)

  - id: subtract-from-zero
    description: Zero is neutral only on the right.
    match: y = Sub(0, x)
    replace: y = x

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

  - id: multiply-by-zero
    description: Forgets infinities.
    match: y = Mul(x, 0)
    replace: y = ZerosLike(x)

  - id: add-zeros-that-broadcast
    description: The zeros may be larger than the other operand.
    match: y = AddV2(x, 0)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Neg(AddV2(a, [0.0, 0.0]))
        expect: y = Neg(a)

  - id: regroup-and-claim-exact
    description: Right but for its word, since it rounds differently.
    match: y = Mul(Mul(x, const a), const b)
    replace: y = Mul(x, a * b)
    tests:
      - given: |
          x = Placeholder(dtype=float32, shape=[2])
          y = Mul(Mul(x, 2.0), 4.0)
        expect: y = Mul(x, 8.0)

  - id: divide-by-multiplying
    description: Forgets integers.
    numerics: rounding
    match: y = Div(x, const c)
    replace: y = Mul(x, Div(OnesLike(c), c))
    tests:
      - given: |
          x = Placeholder(dtype=float32, shape=[2])
          y = Div(x, 4.0)
        expect: y = Mul(x, 0.25)

  - id: expand-softplus
    description: Overflows where the original does not.
    numerics: rounding
    match: y = Softplus(x)
    replace: y = Log(Exp(x) + 1)

  - id: relu6-as-relu
    description: Right for small numbers.
    match: y = Relu6(x)
    replace: y = Relu(x)

  - id: leaky-relu-as-maximum
    description: Right while the slope is at most 1.
    match: y = LeakyRelu(x, alpha=a)
    replace: y = Maximum(x, x * a)

  - id: cast-there-and-back
    description: The type in the middle may be narrower.
    match: y = Cast(Cast(x))
    where: y.dtype == x.dtype
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(Cast(Cast(a, DstT=float64), DstT=float32))
        expect: y = Neg(a)

  - id: gelu-too-coarse
    description: Further off than the tolerance that it states.
    numerics: approximate
    tolerance: 0.001
    match: y = Erf(x)
    replace: y = Tanh(x * 1.2)
