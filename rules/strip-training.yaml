pack: strip-training
version: 1.1.0
description: Turns a graph that was exported in training mode, or with a switch for it, into one for inference.
imports:
  - cleanup
  - conditions
params:
  phase: '(^|/)(keras_learning_phase|learning_phase|is_training|training|phase_train)$'  # The switch's name.
patterns:
  draw(): RandomUniform|StatelessRandomUniform|StatelessRandomUniformV2(...)
  one():
    - Sub(1, 0)
    - 1
  # Between 0 and 1.
  uniform():
    - draw()
    - draw() * one()
    - draw() + 0
    - draw() * one() + 0
  # Zero, but for the elements of z that `test` keeps.
  masked(z, test, level):
    - |
      test = GreaterEqual|Less(uniform(), level)
      Select|SelectV2(test, z, 0)
    - |
      test = GreaterEqual|Less(uniform(), level)
      Select|SelectV2(test, z, ZerosLike(_))
    - |
      test = GreaterEqual|Less(uniform(), level)
      z * Cast(test)
    - |
      test = Floor(uniform() + level)
      z * test
  # Divided by `keep`, in each way that TensorFlow has written it.
  over(x, keep):
    - RealDiv|Div(x, keep)
    - x * RealDiv|Div(1, keep)
  # Moves the variable `v`, which held `old`, a step towards `new`.
  averaged(v, old, new):
    - AssignSub|AssignSubVariableOp(v, (old - new) * _)
    - Assign|AssignVariableOp(v, old - (old - new) * _)
    - Assign|AssignVariableOp(v, old * _ + new * _)
  held(t):
    - StopGradient(t)
    - t
  # The variance of a tensor, and its mean.
  variance_about(mean, axes):
    - |
      mean = Mean(x, axes)
      Mean(SquaredDifference(x, held(mean)), _)
    - |
      mean = Mean(x, axes)
      Mean(Square(x - held(mean)), _)
    # Keras's synchronized batch norm.
    - |
      mean = DivNoNan(Sum(x, axes), count)
      Maximum(DivNoNan(Sum(Square(x), _), count) - Square(mean), 0)
  reshaped(t):
    - Squeeze|Reshape(t, ...)
    - t
former_ids:
  drop-dropout: [drop-fixed-dropout, drop-fed-dropout, drop-idle-mask]
rules:
  - id: fix-learning-phase
    description: The learning phase is off. The input stays, so that feeding it is no error, but nothing reads it.
    numerics: changes
    match: n = Placeholder|PlaceholderWithDefault(..., dtype=bool)
    where: matches(n.name, phase) and fill_unknown(n.rank, 0) == 0 and len(n.consumers) > 0
    replace: insert_after(n, false)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          is_training = Placeholder(dtype=bool, shape=[])
          y = SelectV2(is_training, Neg(a), a)
        expect: y = SelectV2(false, Neg(a), a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          is_negated = Placeholder(dtype=bool, shape=[])
          y = SelectV2(is_negated, Neg(a), a)
        expect: unchanged

  - id: drop-fixed-dropout
    description: Dropout divides by the share that it keeps, so that on average it is the identity.
    numerics: changes
    match: |
      scaled = Mul|RealDiv|Div(x, factor)
      y = masked(scaled, test, level)
    where:
      - is_floating(x) and factor.size == 1 and level.size == 1
      - &keeps_shape fill_unknown(y.shape == x.shape, true)  # The mask may have broadcast x.
      - >-
        abs((1 - max(known(level)) if test.op == 'GreaterEqual' else max(known(level)))
            * max(known(factor)) ** (1 if scaled.op == 'Mul' else -1) - 1)
        < (0.02 if x.dtype in [float16, bfloat16] else 0.0001)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          is_kept = GreaterEqual(RandomUniform(Shape(a), dtype=float32), 0.2)
          y = Neg(SelectV2(is_kept, a * 1.25, 0.0))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          draw = RandomUniform(Shape(a), dtype=float32) * Sub(1.0, 0.0) + 0.0
          y = Neg(a / 0.8 * Floor(0.8 + draw))
        expect: y = Neg(a)
      - description: The factor is the model's own.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32), 0.2), a * 4.0, 0.0)
        expect: unchanged
      - description: The mask makes several samples of one row.
        given: |
          a = Placeholder(dtype=float32, shape=[1, 4])
          y = SelectV2(GreaterEqual(RandomUniform([5, 4], dtype=float32), 0.2), a * 1.25, 0.0)
        expect: unchanged
      - description: The draws are not between 0 and 1.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32) * 2.0, 0.2), a * 1.25, 0.0)
        expect: unchanged
      - description: The mask is not random.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = SelectV2(GreaterEqual(a, 0.2), a * 1.25, 0.0)
        expect: unchanged

  - id: drop-fed-dropout
    description: The same, where the share is not known before the graph runs.
    numerics: changes
    match: y = masked(over(x, keep), test, level)
    where:
      - *keeps_shape
      - >-
        keep == level if test.op != 'GreaterEqual' else
        (keep.op == 'Sub' and known(keep.inputs[0]) == 1 and keep.inputs[1] == level)
        or (level.op == 'Sub' and known(level.inputs[0]) == 1 and level.inputs[1] == keep)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          keep_prob = Placeholder(dtype=float32, shape=[])
          draw = RandomUniform(Shape(a), dtype=float32) * 1.0 + 0.0
          y = Neg(a / keep_prob * Floor(keep_prob + draw))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          rate = Placeholder(dtype=float32, shape=[])
          y = Neg(a * (1.0 / (1.0 - rate)) * Cast(GreaterEqual(RandomUniform(Shape(a), dtype=float32), rate), DstT=float32))
        expect: y = Neg(a)
      - description: It divides by the share that it drops.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          rate = Placeholder(dtype=float32, shape=[])
          y = SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32), rate), a / rate, 0.0)
        expect: unchanged
      - description: It divides by something else.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          rate = Placeholder(dtype=float32, shape=[])
          y = SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32), rate), a / Exp(rate), 0.0)
        expect: unchanged

  - id: drop-idle-mask
    description: A dropout that keeps everything does nothing, and other rules may have removed its scale of one.
    numerics: changes
    match: y = masked(x, test, level)
    where:
      - *keeps_shape
      - level.size == 1 and max(known(level)) == (0 if test.op == 'GreaterEqual' else 1)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = Neg(SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32), 0.0), a * 4.0, 0.0))
        expect: y = Neg(a * 4.0)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = Neg(SelectV2(GreaterEqual(RandomUniform(Shape(a), dtype=float32), 0.1), a * 4.0, 0.0))
        expect: unchanged

  - id: use-moving-statistics-fused
    description: At inference, a batch norm uses the variables in which training averaged its mean and variance.
    numerics: changes
    sees_updates: true
    match:
      - |
        n = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(x, scale, offset, _, _, is_training=true)
        averaged(means, old_mean, n:1)
        averaged(variances, old_variance, n:2)
      # The op does the averaging itself.
      - |
        n = FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3(x, scale, offset, old_mean, old_variance, is_training=true)
        Assign|AssignVariableOp(means, n:1)
        Assign|AssignVariableOp(variances, n:2)
    where: &reads_both reads_variable(old_mean, means) and reads_variable(old_variance, variances)
    replace: |
      mean = ReadVariableOp(means, dtype=old_mean.dtype) if means.dtype == resource else Identity(means)
      variance = ReadVariableOp(variances, dtype=old_mean.dtype) if variances.dtype == resource else Identity(variances)
      n = n.op(x, scale, offset, mean, variance, is_training=false, exponential_avg_factor=1.0, **n.attrs)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 2, 1])
          m = VarHandleOp(dtype=float32, shape=[1], shared_name='m')
          v = VarHandleOp(dtype=float32, shape=[1], shared_name='v')
          old_m = ReadVariableOp(m, dtype=float32)
          old_v = ReadVariableOp(v, dtype=float32)
          n = FusedBatchNormV3(a, [2.0], [1.0], old_m, old_v, exponential_avg_factor=0.1)
          y = Neg(n, ^new_m, ^new_v)
          new_m = AssignVariableOp(m, n:1)
          new_v = AssignVariableOp(v, n:2)
        outputs: [y]
        expect: |
          mean = ReadVariableOp(m, ^old_m, ^old_v, dtype=float32)
          variance = ReadVariableOp(v, ^old_m, ^old_v, dtype=float32)
          n = FusedBatchNormV3(a, [2.0], [1.0], mean, variance, is_training=false)
      - description: Nothing keeps track of the variance.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2, 2, 1])
          m = VarHandleOp(dtype=float32, shape=[1], shared_name='m')
          n = FusedBatchNormV3(a, [2.0], [1.0], ReadVariableOp(m, dtype=float32), [1.0], exponential_avg_factor=0.1)
          new_m = AssignVariableOp(m, n:1)
          y = Neg(n, ^new_m)
        expect: unchanged

  - id: use-moving-statistics
    description: The same, for a batch norm that is made of plain ops.
    numerics: changes
    sees_updates: true
    match: |
      variance = variance_about(mean, _)
      averaged(means, old_mean, reshaped(mean))
      averaged(variances, old_variance, reshaped(variance))
    where:
      - *reads_both
      - count_unknown(mean.shape) <= 1 and fill_unknown(mean.size == old_mean.size, true)
    replace: |
      moving_mean = ReadVariableOp(means, dtype=mean.dtype) if means.dtype == resource else Identity(means)
      moving_variance = ReadVariableOp(variances, dtype=mean.dtype) if variances.dtype == resource else Identity(variances)
      mean = Reshape(moving_mean, fill_unknown(mean.shape, -1))
      variance = Reshape(moving_variance, fill_unknown(variance.shape, -1))
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          m = VariableV2(dtype=float32, shape=[2])
          v = VariableV2(dtype=float32, shape=[2])
          mean = Mean(a, [0], keep_dims=true)
          variance = Mean(SquaredDifference(a, StopGradient(mean)), [0], keep_dims=true)
          new_m = AssignSub(m, (Identity(m) - Squeeze(mean)) * 0.1)
          new_v = Assign(v, Identity(v) * 0.9 + Squeeze(variance) * 0.1)
          y = Mul(a - mean, Rsqrt(variance), ^new_m, ^new_v)
        expect: |
          mean = Reshape(Identity(m), [1, 2])
          variance = Reshape(Identity(v), [1, 2])
      - description: The averages are of something else.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          m = VariableV2(dtype=float32, shape=[2])
          v = VariableV2(dtype=float32, shape=[2])
          mean = Mean(a, [0], keep_dims=true)
          variance = Mean(SquaredDifference(a, mean), [0], keep_dims=true)
          new_m = AssignSub(m, (Identity(v) - Squeeze(mean)) * 0.1)
          new_v = AssignSub(v, (Identity(m) - Squeeze(variance)) * 0.1)
          y = Mul(a - mean, Rsqrt(variance), ^new_m, ^new_v)
        expect: unchanged

  - id: drop-idle-update
    description: Averaging a variable with itself leaves it as it is.
    numerics: changes
    match: u = averaged(v, old, new)
    where:
      - reads_variable(old, v)
      - >-
        reads_variable(new, v) or (new.op in ['Squeeze', 'Reshape'] and (reads_variable(new.inputs[0], v)
        or (new.inputs[0].op == 'Reshape' and reads_variable(new.inputs[0].inputs[0], v))))
    replace: u = v
    tests:
      - given: |
          m = VariableV2(dtype=float32, shape=[2])
          old = Identity(m)
          y = Neg(AssignSub(m, (old - old) * 0.1))
        expect: y = Neg(m, ^old)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          m = VariableV2(dtype=float32, shape=[2])
          y = Neg(AssignSub(m, (Identity(m) - a) * 0.1))
        expect: unchanged

checks:
  - id: no-batch-statistics
    severity: warning
    forbid:
      - variance_about(_mean, axes)
      - Mean(Square(x), axes) - Square(held(Mean(x, _)))
      # With a mask.
      - Sum(w * SquaredDifference(x, Sum(w * x, _) * _), axes)
      - Sum(w * SquaredDifference(x, DivNoNan(Sum(w * x, _), _)), axes)
    where: is_known(known(axes)) and 0 in flat(known(axes))
    message: >-
      A batch norm is still in training mode, so each result depends on the rest of its batch. No moving statistics
      were found for it; export the model with training off.
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Mean(SquaredDifference(a, StopGradient(Mean(a, [0], keep_dims=true))), [0])
        expect: fails
      - description: A layer norm takes each row by itself.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          y = Mean(SquaredDifference(a, Mean(a, [1], keep_dims=true)), [1])
        expect: passes
