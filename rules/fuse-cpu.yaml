pack: fuse-cpu
version: 1.1.0
description: Fuses products with their bias and activation, into ops that only TensorFlow's CPU runtime has.
rules:
  - id: fuse-matmul-bias-activation
    description: One kernel multiplies, adds the bias and activates.
    numerics: rounding
    match: y = Relu|Relu6|Elu(BiasAdd(MatMul(a, w, T=float32, transpose_a=false, transpose_b=flipped), b))
    where: &has_terms a.shape[1] > 0 or w.shape[1 if flipped else 0] > 0  # The kernel loses the bias of an empty sum.
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', y.op], transpose_b=flipped)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          w = random([3, 2])
          y = Relu(BiasAdd(MatMul(a, w), [1.0, -1.0]))
        expect: y = _FusedMatMul(a, w, [[1.0, -1.0]], fused_ops=['BiasAdd', 'Relu'])
      - description: The sum before the activation is needed too.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          logits = BiasAdd(MatMul(a, random([3, 2])), [1.0, -1.0])
          y = Relu(logits) + logits
        expect: unchanged

  - id: fuse-matmul-bias
    description: One kernel multiplies and adds the bias.
    numerics: rounding
    match: y = BiasAdd(MatMul(a, w, T=float32, transpose_a=false, transpose_b=flipped), b)
    where: *has_terms
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd'], transpose_b=flipped)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          w = random([3, 2])
          y = BiasAdd(MatMul(a, w), [1.0, -1.0])
        expect: y = _FusedMatMul(a, w, [[1.0, -1.0]], fused_ops=['BiasAdd'])
      - description: The sum may be empty.
        given: |
          a = Placeholder(dtype=float32, shape=[2, ?])
          y = BiasAdd(MatMul(a, a, transpose_b=true), [1.0, -1.0])
        expect: unchanged
      - given: |
          a = Placeholder(dtype=float64, shape=[?, 1])
          y = BiasAdd(MatMul(a, [[1.0, 2.0]]), [1.0, -1.0])
        expect: unchanged

  - id: fuse-conv-bias-activation
    description: One kernel convolves, adds the bias and activates.
    numerics: rounding
    match: |
      c = Conv2D(x, w, T=float32, data_format='NHWC')
      y = Relu|Relu6|Elu(BiasAdd(c, b, data_format='NHWC'))
    where: x.rank == 4 and x.shape[3] == w.shape[2]
    replace: y = _FusedConv2D(x, w, [b], [], num_args=1, fused_ops=['BiasAdd', y.op], **c.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          w = random([3, 3, 2, 2])
          y = Relu6(BiasAdd(Conv2D(a, w, strides=[1, 1, 1, 1], padding='SAME'), [1.0, -1.0]))
        expect: |
          y = _FusedConv2D(a, w, [[1.0, -1.0]], [], num_args=1, fused_ops=['BiasAdd', 'Relu6'],
                           strides=[1, 1, 1, 1], padding='SAME')
      - description: The fused kernel has no groups.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 4])
          y = Relu6(BiasAdd(Conv2D(a, random([3, 3, 2, 2]), strides=[1, 1, 1, 1], padding='SAME'), [1.0, -1.0]))
        expect: unchanged

  - id: fuse-conv-bias
    description: One kernel convolves and adds the bias.
    numerics: rounding
    match: |
      c = Conv2D(x, w, T=float32, data_format='NHWC')
      y = BiasAdd(c, b, data_format='NHWC')
    where: x.rank == 4 and x.shape[3] == w.shape[2]
    replace: y = _FusedConv2D(x, w, [b], [], num_args=1, fused_ops=['BiasAdd'], **c.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          w = random([3, 3, 2, 2])
          y = BiasAdd(Conv2D(a, w, strides=[1, 1, 1, 1], padding='SAME'), [1.0, -1.0])
        expect: |
          y = _FusedConv2D(a, w, [[1.0, -1.0]], [], num_args=1, fused_ops=['BiasAdd'],
                           strides=[1, 1, 1, 1], padding='SAME')
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 4])
          c = Conv2D(a, random([3, 3, 2, 2]), strides=[1, 1, 1, 1], padding='SAME', data_format='NCHW')
          y = BiasAdd(c, [1.0, -1.0], data_format='NCHW')
        expect: unchanged
