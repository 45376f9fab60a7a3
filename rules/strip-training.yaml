pack: strip-training
version: 1.1.0
description: Turns a graph that was exported in training mode, or with a switch for it, into one for inference.
imports:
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
