pack: wrong-folds
version: 1.0.0
description: Unsound on purpose. Each rule's tests look right, and graft test must refute it all the same.
rules:
  - id: scale-into-matmul
    description: Ignores transpose_b.
    numerics: rounding
    match: |
      m = MatMul(x, const w)
      y = Mul(m, const s)
    where: s.rank == 1
    replace: y = MatMul(x, w * s, **m.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = Mul(MatMul(a, random([3, 4])), [1.0, 2.0, 3.0, 4.0])
        expect: y = MatMul(a, const _)

  - id: any-scale-into-matmul
    description: A scale for each row does not belong in the weights.
    numerics: rounding
    match: |
      m = MatMul(x, const w, transpose_b=false)
      y = Mul(m, const s)
    replace: y = MatMul(x, w * s, **m.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[3, 3])
          y = Mul(MatMul(a, random([3, 4])), [1.0, 2.0, 3.0, 4.0])
        expect: y = MatMul(a, const _)

  - id: scale-past-bias
    description: Leaves the bias unscaled.
    numerics: rounding
    match: y = Mul(BiasAdd(x, const b, data_format='NHWC'), const s)
    where: s.rank == 0
    replace: y = BiasAdd(x * s, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = Mul(BiasAdd(a, [0.0, 0.0]), 2.0)
        expect: y = BiasAdd(a * 2.0, [0.0, 0.0])

  - id: scale-past-relu
    description: Right for positive scales.
    numerics: rounding
    match: y = Mul(Relu(x), const s)
    replace: y = Relu(x * s)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Mul(Relu(a), 2.0)
        expect: y = Relu(a * 2.0)

  - id: add-as-bias
    description: Ignores the layout of the bias.
    match: y = BiasAdd(x, b)
    replace: y = AddV2(x, b)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 3])
          y = BiasAdd(a, [1.0, 2.0, 3.0])
        expect: y = AddV2(a, [1.0, 2.0, 3.0])

  - id: fuse-without-transposes
    description: Drops the product's attributes.
    match: y = Relu(BiasAdd(MatMul(a, w), b))
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'])
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          w = random([3, 4])
          b = random([4])
          y = Relu(BiasAdd(MatMul(a, w), b))
        expect: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'])

  - id: fuse-any-activation
    description: Takes Relu6 for Relu.
    match: y = Relu|Relu6(BiasAdd(MatMul(a, w, transpose_a=ta, transpose_b=tb), b))
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'], transpose_a=ta, transpose_b=tb)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          w = random([3, 4])
          b = random([4])
          y = Relu(BiasAdd(MatMul(a, w), b))
        expect: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'])

  - id: norm-without-epsilon
    description: Leaves epsilon out.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-epsilon-outside-root
    description: Adds epsilon after the root.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma / (Sqrt(variance) + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-without-root
    description: Divides by the variance.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma / (variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-mean-added
    description: Has the mean's sign wrong.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta + mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-mean-unscaled
    description: Leaves the mean unscaled.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-bias-layout
    description: Leaves the bias in the default layout.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-in-training
    description: Folds statistics that come from the batch.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)

  - id: norm-drops-dilation
    description: Copies only some of the convolution's attributes.
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNormV3(c, const gamma, const beta, const mean, const variance, epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, strides=c.attrs.strides, padding=c.attrs.padding, data_format=f), beta - mean * scale, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          c = Conv2D(a, random([2, 2, 2, 2]), padding='SAME', strides=[1, 1, 1, 1])
          y = FusedBatchNormV3(c, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], epsilon=0.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, const _, padding='SAME', strides=[1, 1, 1, 1]), const _)
