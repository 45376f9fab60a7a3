pack: shapes
version: 1.1.0
description: Replaces arithmetic on shapes by constants, as far as the shapes are static.
rules:
  - id: fold-static-shapes
    description: A dimension that is known before the graph runs is a constant.
    match: n = _(_, ...)
    where:
      - is_integer(n) and pure(n) and n.rank <= 1 and is_known(known(n))
      - n.op != 'Identity'  # It may be what holds a constant in its branch.
    replace: n = known(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Fill(Slice(Shape(a), [1], [1]), Sum(a, [0, 1]))
        expect: y = Fill([3], Sum(a, [0, 1]))
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          y = Fill(Slice(Shape(a), [0], [1]), Sum(a, [0, 1]))
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float32, shape=[3, ?])
          y = Fill(Pack([Unpack(Shape(a), num=2), Size(a)]), Sum(a, [0, 1]))
        expect: y = Fill(Pack([3, Size(a)]), Sum(a, [0, 1]))

  - id: fix-reshape-target
    description: When just one dimension of a Reshape's result is dynamic, -1 says it all.
    match: y = Reshape(x, shape)
    where:
      - not is_const(shape) and len(known(shape)) == y.rank
      - count_unknown(y.shape) <= 1 and 0 not in fill_unknown(y.shape, -1)
    replace: y = Reshape(x, fill_unknown(y.shape, -1))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 3])
          y = Reshape(a, ConcatV2([Slice(Shape(a), [0], [1]), [6]], 0))
        expect: y = Reshape(a, [-1, 6])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, ?, 3])
          y = Reshape(a, ConcatV2([Slice(Shape(a), [0], [1]), [-1]], 0))
        expect: unchanged
