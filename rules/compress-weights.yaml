pack: compress-weights
version: 1.1.0
description: Stores float32 weights in fewer bits. They are widened when the graph runs, so only the file shrinks.
params:
  bits: 16  # Or 8.
  min_bytes: 4096  # Smaller constants are not worth the extra nodes.
rules:
  # Vectors are left alone: they are biases and variances, which are small and sensitive. The rules wait, since
  # nothing can be folded into weights that are compressed.
  - id: store-as-float16
    description: A float16 keeps eleven bits of each weight.
    numerics: approximate
    tolerance: 0.001
    waits: true
    match: w = Const(dtype=float32)
    where:
      - bits == 16 and bytes(w) >= min_bytes and w.rank >= 2
      - &is-no-step not any(a.op == 'Cast' and a.attrs.SrcT == int8
                            for n in w.consumers if n.op == 'Mul' for a in n.inputs)
      - is_finite(w) and Max(Abs(w), range(w.rank)) <= 65504 and Max(Abs(w), range(w.rank)) >= 0.0001
    replace: w = Cast(Cast(w, DstT=float16), DstT=float32, _no_fold=true)
    tests:
      - with: {min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.5, 1.0], [2.0, -4.0]])
        expect: |
          y = MatMul(a, Cast(Const(value=[[0.5, 1.0], [2.0, -4.0]], dtype=float16), DstT=float32, _no_fold=true))
      - description: A weight is too large for float16.
        with: {min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.5, 1.0], [2.0, 100000.0]])
        expect: unchanged

  - id: store-as-int8
    description: Each weight becomes one of 255 evenly spaced values, zero among them. Each channel has its own step.
    numerics: approximate
    tolerance: 0.005
    waits: true
    match: w = Const(dtype=float32)
    where:
      - bits == 8 and bytes(w) >= min_bytes and w.rank >= 2
      - *is-no-step
      - is_finite(w) and Max(Abs(w), range(w.rank)) > 1e-30 and Max(Abs(w), range(w.rank)) < 1e30
      - w.size > w.shape[-1]  # Or there would be a step for each weight.
    # A channel is all the weights that make one output feature, or one row of a table. Which axes count the
    # channels depends on the op that reads them. Rows of under four values are not worth a step each.
    replace: |
      near = [w] + [n for n in w.consumers if n.op in ['Identity', 'ExpandDims']]
      same = near + [n for a in near[1:] for n in a.consumers if n.op in ['Identity', 'ExpandDims']]
      last = w.rank - 1
      choices = [[last - 1, last] if n.op == 'DepthwiseConv2dNative' and i == 1
                 else [last - 1] if n.op in ['Conv2DBackpropInput', 'Conv3DBackpropInputV2'] and i == 1
                 else [last - 1] if n.op == 'MatMul' and (n.attrs.transpose_b if i == 1 else not n.attrs.transpose_a)
                 else [last - 1] if n.op in ['BatchMatMul', 'BatchMatMulV2', 'BatchMatMulV3']
                                    and (n.attrs.adj_y if i == 1 else not n.attrs.adj_x)
                 else [0] if i == 0 and prod(w.shape[1:]) >= 4
                             and (matches(n.op, '^(Gather|SparseSegment.*)$')
                                  or (n.op == 'GatherV2' and fill_unknown(known(n.inputs[2]), 0) == 0))
                 else []
                 for a in same for n in a.consumers for i, input in enumerate(n.inputs) if input == a]
      axes = ([c for c in choices if len(c) > 0 and w.size > prod(take(w.shape, c))] + [[last]])[0]
      step = Maximum(Max(Abs(w), [i for i in range(w.rank) if i not in axes], keep_dims=true), 1e-30) / 127
      # Beside short rows, steps of 32 bits would be much of the file. So they are multiples of a unit, which fits them
      # into the range of float16, and are rounded up, so that no weight overflows.
      is_short = axes == [0] and w.size < 32 * step.size
      unit = Max(step, range(w.rank)) / 32768
      short = Cast(Maximum(step / unit * 1.001, 0.0001), DstT=float16)
      narrow = Cast(Round(w / (Cast(short, DstT=float32) * unit if is_short else step)), DstT=int8)
      wide = Cast(narrow, DstT=float32, _no_fold=true)
      w = wide * (Cast(short, DstT=float32, _no_fold=true) * unit if is_short else step)
    tests:
      - description: A dense layer has a step for each column, which is not compressed in its turn.
        with: {bits: 8, min_bytes: 4}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = MatMul(a, [[0.0, 2.0], [-254.0, 63.5]])
        expect: |
          wide = Cast(Const(value=[[0, 4], [-127, 127]], dtype=int8), DstT=float32, _no_fold=true)
          y = MatMul(a, wide * [[2.0, 0.5]])
      - with: {bits: 8, min_bytes: 4}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = BatchMatMulV2(a, Identity([[[0.0, 0.0], [-254.0, 100.1]]]), adj_y=true)
        expect: |
          wide = Cast(Const(value=[[[0, 0], [-127, 50]]], dtype=int8), DstT=float32, _no_fold=true)
          y = BatchMatMulV2(a, Identity(wide * [[[7.874016e-33], [2.0]]]), adj_y=true)
      - with: {bits: 8, min_bytes: 4}
        given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 2])
          y = DepthwiseConv2dNative(a, [[[[127.0], [254.0]], [[1.0], [2.0]]]], strides=[1, 1, 1, 1], padding='SAME')
        expect: |
          wide = Cast(Const(value=[[[[127], [127]], [[1], [1]]]], dtype=int8), DstT=float32, _no_fold=true)
          y = DepthwiseConv2dNative(a, wide * [[[[1.0], [2.0]]]], strides=[1, 1, 1, 1], padding='SAME')
      - with: {bits: 8, min_bytes: 4}
        given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 2])
          y = Conv2DBackpropInput([1, 3, 3, 2], [[[[127.0, 1.0], [254.0, 2.0]]]], a,
                                  strides=[1, 1, 1, 1], padding='SAME')
        expect: |
          wide = Cast(Const(value=[[[[127, 1], [127, 1]]]], dtype=int8), DstT=float32, _no_fold=true)
          y = Conv2DBackpropInput([1, 3, 3, 2], wide * [[[[1.0], [2.0]]]], a, strides=[1, 1, 1, 1], padding='SAME')
      - with: {bits: 8, min_bytes: 4}
        given: |
          ids = Placeholder(dtype=int32, shape=[?])
          y = GatherV2([[1.0, 2.0, 3.0, 127.0], [254.0, 2.0, 4.0, 6.0], [0.0, 0.0, 0.0, 0.0]], ids, 0)
        expect: |
          wide = Cast(Const(value=[[1, 2, 3, 127], [127, 1, 2, 3], [0, 0, 0, 0]], dtype=int8),
                      DstT=float32, _no_fold=true)
          steps = Cast(Const(value=[[16400.0], [32800.0], [0.0001]], dtype=float16), DstT=float32, _no_fold=true)
          y = GatherV2(wide * (steps * 0.00006103515625), ids, 0)
      - with: {bits: 8, min_bytes: 16}
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = BiasAdd(a, [0.0, 2.1, -254.0, 100.0]) * [[0.0, 2.1, -254.0, 100.0]]
        expect: unchanged
