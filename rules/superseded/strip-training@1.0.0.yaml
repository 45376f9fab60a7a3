pack: strip-training
version: 1.0.0
description: Turns a graph that was exported in training mode, or with a switch for it, into one for inference.
imports:
  - conditions
params:
  phase: '(^|/)(keras_learning_phase|learning_phase|is_training|training|phase_train)$'  # The switch's name.
patterns:
  uniform():
    - RandomUniform|StatelessRandomUniform|StatelessRandomUniformV2(...)
    - RandomUniform|StatelessRandomUniform|StatelessRandomUniformV2(...) * _
    - RandomUniform|StatelessRandomUniform|StatelessRandomUniformV2(...) * _ + _
  scaled(x):
    - RealDiv|Div(x, _)
    - x * const _scale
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

  - id: drop-dropout
    description: Dropout scales up what it keeps, so that on average it is the identity.
    numerics: changes
    match:
      - y = Select|SelectV2(GreaterEqual|Less(uniform(), _), scaled(x), 0)
      - y = Select|SelectV2(GreaterEqual|Less(uniform(), _), scaled(x), ZerosLike(_))
      - y = scaled(x) * Cast(GreaterEqual(uniform(), _))
      - y = scaled(x) * Floor(uniform() + _)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          is_kept = GreaterEqual(RandomUniform(Shape(a), dtype=float32), 0.2)
          y = Neg(SelectV2(is_kept, a * 1.25, 0.0))
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          keep_prob = Placeholder(dtype=float32, shape=[])
          draw = RandomUniform(Shape(a), dtype=float32) * 1.0 + 0.0
          y = Neg(a / keep_prob * Floor(keep_prob + draw))
        expect: y = Neg(a)
      - description: The mask is not random.
        given: |
          a = Placeholder(dtype=float32, shape=[?, 4])
          y = SelectV2(GreaterEqual(a, 0.2), a * 1.25, 0.0)
        expect: unchanged
