pack: compat
version: 1.1.0
description: Makes a graph load in older runtimes and converters.
params:
  defaults: strip  # Attributes that have their default: strip, add or keep.
  older_ops: true
rules:
  - id: use-add
    description: AddV2 is Add.
    match: y = AddV2(a, b)
    where: older_ops
    replace: y = Add(a, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = AddV2(a, a)
        expect: y = Add(a, a)
      - with: {older_ops: false}
        given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = AddV2(a, a)
        expect: unchanged

  - id: use-fused-batch-norm
    description: The later versions add only other types, and an output for training.
    match: |
      y = FusedBatchNormV2|FusedBatchNormV3(x, gamma, beta, mean, variance, T=float32, is_training=false,
                                            epsilon=epsilon, data_format=layout)
    where: older_ops and layout in ['NHWC', 'NCHW']
    replace: y = FusedBatchNorm(x, gamma, beta, mean, variance, is_training=false, epsilon=epsilon, data_format=layout)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 1])
          y = FusedBatchNormV3(a, [2.0], [0.5], [1.0], [3.0], is_training=false)
        expect: y = FusedBatchNorm(a, [2.0], [0.5], [1.0], [3.0], is_training=false)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2, 1])
          y = FusedBatchNormV3(a, [2.0], [0.5], [1.0], [3.0], is_training=false, data_format='NDHWC')
        expect: unchanged

  - id: use-select
    description: Without broadcasting, SelectV2 is Select.
    match: y = SelectV2(c, a, b)
    where: older_ops and a.shape == b.shape and (c.rank == 0 or c.shape == a.shape)
    replace: y = Select(c, a, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = SelectV2(Less(a, 0.0), Exp(a), a)
        expect: y = Select(Less(a, 0.0), Exp(a), a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = SelectV2(Less(a, 0.0), 0.0, a)
        expect: unchanged

  - id: use-batch-matmul
    description: Without broadcasting, BatchMatMulV2 is BatchMatMul.
    match: y = BatchMatMulV2(a, b)
    where: older_ops and a.shape[:-2] == b.shape[:-2]
    replace: y = BatchMatMul(a, b, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = BatchMatMulV2(a, a, adj_y=true)
        expect: y = BatchMatMul(a, a, adj_y=true)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3, 4])
          y = BatchMatMulV2(a, random([4, 2]))
        expect: unchanged

  - id: use-gather
    description: Along the first axis, GatherV2 is Gather.
    match: y = GatherV2(table, indices, 0, batch_dims=0)
    where: older_ops
    replace: y = Gather(table, indices)
    tests:
      - given: |
          ids = Placeholder(dtype=int32, shape=[2])
          table = random([5, 3])
          y = GatherV2(table, ids, 0)
        expect: y = Gather(table, ids)
      - given: |
          ids = Placeholder(dtype=int32, shape=[2])
          y = GatherV2(random([5, 3]), ids, 1)
        expect: unchanged

  - id: use-while
    description: StatelessWhile gained output_shapes and parallel_iterations later than While did.
    match: n = StatelessWhile(xs...)
    where: older_ops
    replace: n = While(xs..., **n.attrs)
    tests:
      # The condition is a scalar for any shape, since the search for counterexamples would loop for ever on a vector.
      - functions: &loop
          negative: |
            x = Placeholder(dtype=float32)
            r = Any(Less(Reshape(x, [-1]), 0.0), 0)
          absolute: |
            x = Placeholder(dtype=float32)
            r = Abs(x)
        given: |
          a = Placeholder(dtype=float32, shape=[1])
          y = StatelessWhile([a], cond='negative', body='absolute', parallel_iterations=32)
        expect: y = While([a], cond='negative', body='absolute', parallel_iterations=32)
      - with: {older_ops: false}
        functions: *loop
        given: |
          a = Placeholder(dtype=float32, shape=[1])
          y = StatelessWhile([a], cond='negative', body='absolute')
        expect: unchanged

  - id: use-if
    description: StatelessIf gained output_shapes later than If did.
    match: n = StatelessIf(p, xs...)
    where: older_ops
    replace: n = If(p, xs, Tout=n.attrs.Tout, **n.attrs)
    tests:
      - functions: &branches
          negated: |
            x = Placeholder(dtype=float32)
            r = Neg(x)
          absolute: |
            x = Placeholder(dtype=float32)
            r = Abs(x)
        given: |
          a = Placeholder(dtype=float32, shape=[])
          y = StatelessIf(Less(a, 0.5), [a], Tout=[float32], then_branch='negated', else_branch='absolute')
        expect: y = If(Less(a, 0.5), [a], Tout=[float32], then_branch='negated', else_branch='absolute')
      - with: {older_ops: false}
        functions: *branches
        given: |
          a = Placeholder(dtype=float32, shape=[])
          y = StatelessIf(Less(a, 0.5), [a], Tout=[float32], then_branch='negated', else_branch='absolute')
        expect: unchanged

  - id: use-case
    description: StatelessCase is Case, which is older.
    match: n = StatelessCase(index, xs...)
    where: older_ops
    replace: n = Case(index, xs, Tout=n.attrs.Tout, **n.attrs)
    tests:
      - functions: *branches
        given: |
          a = Placeholder(dtype=float32, shape=[])
          i = Placeholder(dtype=int32, shape=[])
          y = StatelessCase(i, [a], Tout=[float32], branches=['negated', 'absolute'])
        expect: y = Case(i, [a], Tout=[float32], branches=['negated', 'absolute'])
      - with: {older_ops: false}
        functions: *branches
        given: |
          a = Placeholder(dtype=float32, shape=[])
          i = Placeholder(dtype=int32, shape=[])
          y = StatelessCase(i, [a], Tout=[float32], branches=['negated', 'absolute'])
        expect: unchanged

  - id: strip-default-attrs
    description: An older runtime rejects an attribute that it does not know, even at its default.
    match: n = _(...)
    where: defaults == 'strip'
    replace: strip_defaults(n)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(a, a, transpose_b=true, grad_a=false)
        expect: y = MatMul(a, a, transpose_b=true)
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Neg(a)
        expect: unchanged

  - id: add-default-attrs
    description: A converter that has no table of ops needs every attribute spelt out.
    match: n = _(...)
    where: defaults == 'add'
    replace: add_defaults(n)
    tests:
      - with: {defaults: add}
        given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = LeakyRelu(a)
        expect: y = LeakyRelu(a, alpha=0.2)
      - with: {defaults: add}
        given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Neg(a)
        expect: unchanged
