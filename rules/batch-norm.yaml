pack: batch-norm
version: 1.1.0
description: Folds batch norms, fused or spelt as arithmetic, into the weights and biases before them.
# No rule folds a scale that meets a random mask: strip-training knows a dropout by that scale.
params:
  max_bytes: 1048576  # How much copies of weights that several nodes share may add to the model.
patterns:
  # An op whose output channels are each a weighted sum, by constant weights.
  weighted(): Conv2D|Conv3D|DepthwiseConv2dNative|MatMul|BatchMatMulV2(_, const _weights)
rules:
  - id: fold-bias-into-mean
    description: Adding a bias before a batch norm is the same as lowering its mean.
    numerics: rounding
    match: |
      y = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(BiasAdd(x, const bias, data_format=layout),
          gamma, beta, const mean, variance, is_training=false, data_format=layout)
    where: bias.dtype == mean.dtype and is_finite(mean - bias)
    replace: y:0 = y.op(x, gamma, beta, mean - bias, variance, **y.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = FusedBatchNormV3(BiasAdd(a, [1.0, 2.0]), [1.0, 3.0], [0.5, 1.0], [4.0, 4.0], [1.0, 2.0],
                               is_training=false)
        expect: y = FusedBatchNormV3(a, [1.0, 3.0], [0.5, 1.0], [3.0, 2.0], [1.0, 2.0], is_training=false)
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = FusedBatchNormV3(BiasAdd(a, [1.0, 2.0]), [1.0, 3.0], [0.5, 1.0], [4.0, 4.0], [1.0, 2.0],
                               is_training=false, data_format='NCHW')
        expect: unchanged
      - description: The second output repeats the mean.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          n = FusedBatchNormV3(BiasAdd(a, [1.0, 2.0]), [1.0, 3.0], [0.5, 1.0], [4.0, 4.0], [1.0, 2.0],
                               is_training=false)
          y = n:0 + n:1
        expect: unchanged

  - id: fold-batch-norm-into-conv
    description: A batch norm at inference scales and shifts each channel, which weights and a bias can do.
    numerics: rounding
    match: |
      c = Conv2D|Conv3D|DepthwiseConv2dNative(_, const w, data_format=layout)
      y = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(c, const gamma, const beta, const mean, const variance,
          epsilon=epsilon, is_training=false, data_format=layout)
    where:
      - w.dtype == gamma.dtype
      # Where two signatures share both the weights and the scale, their copies are merged again.
      - len(w.consumers) <= len(mean.consumers) or total_growth() + bytes(w) <= max_bytes
      - all(Abs(gamma * Rsqrt(variance + epsilon)) < 1e9)  # No usable weight overflows by such a scale.
      - is_finite(beta - mean * (gamma * Rsqrt(variance + epsilon)))
    replace: |
      scale = gamma * Rsqrt(variance + epsilon)
      w = w * Reshape(scale, w.shape[2:] if c.op == 'DepthwiseConv2dNative' else [-1])
      y = BiasAdd(c, beta - mean * scale, data_format='NHWC' if layout[-1:] == 'C' else 'NCHW')
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          c = Conv2D(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='SAME')
          y = FusedBatchNormV3(c, [2.0, 6.0], [0.5, 1.0], [1.0, 2.0], [3.0, 3.0], epsilon=1.0, is_training=false)
        expect: y = BiasAdd(Conv2D(a, [[[[1.0, 6.0]]]], strides=[1, 1, 1, 1], padding='SAME'), [-0.5, -5.0])
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 4, 4])
          c = DepthwiseConv2dNative(a, random([2, 2, 2, 2]), strides=[1, 1, 1, 1], padding='SAME', data_format='NCHW')
          y = FusedBatchNorm(c, random([4]), random([4]), random([4]), [1.0, 2.0, 3.0, 4.0], is_training=false,
                             data_format='NCHW')
        expect: |
          c = DepthwiseConv2dNative(a, const _, strides=[1, 1, 1, 1], padding='SAME', data_format='NCHW')
          y = BiasAdd(c, const _, data_format='NCHW')
      - description: A depthwise convolution with explicit padding must not get a bias.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          c = DepthwiseConv2dNative(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='EXPLICIT',
                                    explicit_paddings=[0, 0, 0, 1, 0, 1, 0, 0])
          y = FusedBatchNormV3(c, [2.0, 6.0], [0.5, 1.0], [1.0, 2.0], [3.0, 3.0], is_training=false)
        expect: unchanged
      - description: The convolution also feeds a skip connection.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          c = Conv2D(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='SAME')
          y = c + FusedBatchNormV3(c, [2.0, 6.0], [0.5, 1.0], [1.0, 2.0], [3.0, 3.0], is_training=false)
        expect: unchanged

  - id: spell-out-legacy-batch-norm
    description: The oldest batch norm is a scale and a shift, which the rules below then fold.
    numerics: rounding
    match: |
      y = BatchNormWithGlobalNormalization(x, const mean, const variance, const beta, const gamma,
                                           variance_epsilon=epsilon, scale_after_normalization=is_scaled)
    where: is_finite(gamma * Rsqrt(variance + epsilon))
    replace: |
      scale = gamma * Rsqrt(variance + epsilon) if is_scaled else Rsqrt(variance + epsilon)
      y = x * scale + (beta - mean * scale)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          y = BatchNormWithGlobalNormalization(a, [1.0, 2.0], [3.0, 3.0], [0.5, 1.0], [2.0, 6.0],
                                               variance_epsilon=1.0, scale_after_normalization=true)
        expect: y = a * [1.0, 3.0] + [-0.5, -5.0]
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 2, 2, 2])
          gamma = Placeholder(dtype=float32, shape=[2])
          y = BatchNormWithGlobalNormalization(a, [1.0, 2.0], [3.0, 3.0], [0.5, 1.0], gamma,
                                               variance_epsilon=1.0, scale_after_normalization=true)
        expect: unchanged

  - id: make-shift-a-bias
    description: Adding or subtracting one constant for each channel of a product is a BiasAdd.
    match:
      - |
        c = weighted()
        y = Add|AddV2|Sub(c, const shift)
    where:
      - is_floating(c) and fill_unknown(c.attrs.data_format, 'NHWC')[-1:] == 'C'
      - shift.rank <= c.rank and shift.shape[-1] == c.shape[-1] and shift.size == c.shape[-1]
    replace: y = BiasAdd(c, Reshape(-shift if y.op == 'Sub' else shift, [-1]))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          c = MatMul(a, random([3, 2]))
          y = c - [[1.0, 2.0]]
        expect: y = BiasAdd(c, [-1.0, -2.0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 3])
          y = MatMul(a, random([3, 2])) + [[1.0], [2.0]]
        expect: unchanged

  - id: fold-shift-into-bias
    description: A constant for each channel, added after a bias, can be part of the bias.
    numerics: rounding
    match:
      - y = Add|AddV2|Sub(BiasAdd(x, const bias, data_format='NHWC'), const shift)
      - y = BiasAdd(BiasAdd(x, const bias, data_format='NHWC'), const shift, data_format='NHWC')
    where:
      - is_floating(x) and shift.rank <= x.rank
      - shift.size == 1 or (shift.size == bias.size and shift.shape[-1] == bias.size)
      - is_finite(Abs(bias) + Abs(Reshape(shift, [-1])))
    replace: y = BiasAdd(x, bias + Reshape(-shift if y.op == 'Sub' else shift, [-1]))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = BiasAdd(a, [1.0, 2.0]) - [[0.5, 4.0]]
        expect: y = BiasAdd(a, [0.5, -2.0])
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = BiasAdd(a, [1.0, 2.0]) + [[0.5], [4.0]]
        expect: unchanged

  - id: move-scale-before-bias
    description: Scaling after a bias is scaling before it, and the bias too; the weights can then take the scale.
    numerics: rounding
    match: |
      c = weighted()
      y = Mul|RealDiv(BiasAdd(c, const bias, data_format='NHWC'), const s)
    where:
      - is_floating(c) and len(c.consumers) == 1 and s.rank <= c.rank and not meets_random(y)
      - s.size == 1 or (s.size == bias.size and s.shape[-1] == bias.size)
      - is_finite(bias * (s if y.op == 'Mul' else 1 / s))
      # The scaled product could overflow before the bias brings it back.
      - c.dtype != float16 or all(Abs(s if y.op == 'Mul' else 1 / s) <= 1)
    replace: |
      scale = Reshape(s if y.op == 'Mul' else 1 / s, [-1])
      y = BiasAdd(c * scale, bias * scale)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 3])
          c = MatMul(a, random([3, 2]))
          y = BiasAdd(c, [1.0, 2.0]) / [2.0, 4.0]
        expect: y = BiasAdd(c * [0.5, 0.25], [0.5, 0.5])
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = BiasAdd(a, [1.0, 2.0]) * [2.0, 4.0]
        expect: unchanged

  - id: fold-scale-into-conv
    description: Scaling each channel of a convolution is scaling its weights.
    numerics: rounding
    match: |
      c = Conv2D|Conv3D|DepthwiseConv2dNative(_, const w, data_format=layout)
      y = Mul|RealDiv(c, const s)
    where:
      - is_floating(c) and s.rank <= w.rank and not meets_random(y)
      - >-
        s.size == 1 or (s.size == s.shape[-1 if layout[-1:] == 'C' else 1 - w.rank]
                        and s.size == (prod(w.shape[2:]) if c.op == 'DepthwiseConv2dNative' else w.shape[-1]))
      - is_finite(Max(Abs(w), range(w.rank)) * (s if y.op == 'Mul' else 1 / s))
      - len(w.consumers) <= len(s.consumers) or total_growth() + bytes(w) <= max_bytes
    replace: |
      dims = w.shape[2:] if c.op == 'DepthwiseConv2dNative' and s.size > 1 else [-1]
      w = w * Reshape(s if y.op == 'Mul' else 1 / s, dims)
      y = c
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 1])
          y = Neg(Conv2D(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='SAME') * [[[[3.0, 4.0]]]])
        expect: y = Neg(Conv2D(a, [[[[3.0, 8.0]]]], strides=[1, 1, 1, 1], padding='SAME'))
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 3, 3, 2])
          c = DepthwiseConv2dNative(a, [[[[1.0, 2.0], [3.0, 4.0]]]], strides=[1, 1, 1, 1], padding='SAME')
          y = Neg(c / [1.0, 2.0, 4.0, 8.0])
        expect: |
          y = Neg(DepthwiseConv2dNative(a, [[[[1.0, 1.0], [0.75, 0.5]]]], strides=[1, 1, 1, 1], padding='SAME'))
      - description: With channels first, the last axis is the width.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 1, 2, 2])
          y = Conv2D(a, [[[[1.0, 2.0]]]], strides=[1, 1, 1, 1], padding='SAME', data_format='NCHW') * [3.0, 4.0]
        expect: unchanged

  - id: fold-scale-into-matmul
    description: Scaling each column of a product is scaling the matrix on its right.
    numerics: rounding
    match:
      - |
        c = MatMul(_, const w, transpose_b=flipped)
        y = Mul|RealDiv(c, const s)
      - |
        c = BatchMatMulV2(_, const w, adj_y=flipped)
        y = Mul|RealDiv(c, const s)
    where:
      - is_floating(c) and w.dtype == s.dtype and s.rank <= c.rank and not meets_random(y)
      - s.size == 1 or (s.size == s.shape[-1] and s.size == c.shape[-1])
      - is_finite(Max(Abs(w), range(w.rank)) * (s if y.op == 'Mul' else 1 / s))
      - len(w.consumers) <= len(s.consumers) or total_growth() + bytes(w) <= max_bytes
    replace: |
      w = w * Reshape(s if y.op == 'Mul' else 1 / s, [-1, 1] if flipped else [-1])
      y = c
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Neg(MatMul(a, [[1.0, 2.0], [3.0, 4.0]], transpose_b=true) * [10.0, 100.0])
        expect: y = Neg(MatMul(a, [[10.0, 20.0], [300.0, 400.0]], transpose_b=true))
      - given: |
          a = Placeholder(dtype=float32, shape=[2, 2])
          y = MatMul(a, [[1.0, 2.0], [3.0, 4.0]]) * [[10.0], [100.0]]
        expect: unchanged
      - description: The weights would round to zero.
        given: |
          a = Placeholder(dtype=float16, shape=[?, 2])
          y = MatMul(a, [[0.0005, 1000.0], [0.0005, 1000.0]]) / 8192.0
        expect: unchanged
