pack: wrong-layout
version: 1.0.0
description: Unsound on purpose. Each rule's tests look right, and graft test must refute it all the same.
rules:
  - id: transposes-cancel
    description: Only inverse permutations do.
    match: y = Transpose(Transpose(x, const _p), const _q)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Transpose(Transpose(a, [1, 0]), [1, 0]))
        expect: y = Neg(a)

  - id: transposes-composed-backwards
    description: Composes the permutations in the wrong order.
    match: y = Transpose(Transpose(x, const p), const q)
    replace: y = Transpose(x, GatherV2(q, p, 0))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = Transpose(Transpose(a, [1, 2, 0]), [1, 2, 0])
        expect: y = Transpose(a, [2, 0, 1])

  - id: transpose-into-matmul
    description: The product may transpose that operand already.
    match: y = MatMul(a, Transpose(b, const p), transpose_a=ta)
    where: p == [1, 0]
    replace: y = MatMul(a, b, transpose_a=ta, transpose_b=true)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          b = Placeholder(dtype=float32, shape=[4, 3])
          y = MatMul(a, Transpose(b, [1, 0]))
        expect: y = MatMul(a, b, transpose_b=true)

  - id: transpose-as-reshape
    description: Right only where it moves axes of size 1.
    match: y = Transpose(x, const p)
    replace: y = Reshape(x, GatherV2(Shape(x), p, 0))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3])
          y = Transpose(a, [1, 0])
        expect: y = Reshape(a, GatherV2(Shape(a), [1, 0], 0))

  - id: reshape-of-equal-rank
    description: Equal ranks are not equal shapes.
    match: y = Reshape(x, const _s)
    where: x.rank == y.rank
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Neg(Reshape(a, [-1, 3]))
        expect: y = Neg(a)

  - id: unknown-batch-as-one
    description: Folds a dimension that only a run gives.
    match: y = Shape(x, out_type=int32)
    replace: y = fill_unknown(x.shape, 1)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Neg(Shape(a))
        expect: y = Neg([2, 3])

  - id: nested-concat
    description: The axes may differ.
    match: y = ConcatV2([ConcatV2([a, b], _inner), c], axis)
    replace: y = ConcatV2([a, b, c], axis)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?])
          y = ConcatV2([ConcatV2([a, Neg(a)], 0), Placeholder(dtype=float32, shape=[?, ?])], 0)
        expect: y = ConcatV2([a, Neg(a), Placeholder(dtype=float32, shape=[?, ?])], 0)

  - id: identity-n-first-input
    description: Forgets the ports.
    match: n = IdentityN([a, _b])
    replace: |
      n:0 = a
      n:1 = a
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          n = IdentityN([a, Identity(a)])
          y = Sub(n:0, n:1)
        expect: y = Sub(a, a)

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

  - id: pad-into-same
    description: Right for one pixel on each side of a 3 by 3 filter, at stride 1.
    match: |
      c = Conv2D(Pad(x, const _p), w, padding='VALID', strides=s, data_format=f)
    replace: c = Conv2D(x, w, padding='SAME', strides=s, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          w = random([3, 3, 2, 2])
          y = Conv2D(Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]]), w, padding='VALID', strides=[1, 1, 1, 1])
        expect: y = Conv2D(a, w, padding='SAME', strides=[1, 1, 1, 1])
