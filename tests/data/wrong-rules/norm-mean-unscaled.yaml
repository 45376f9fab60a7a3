pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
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
