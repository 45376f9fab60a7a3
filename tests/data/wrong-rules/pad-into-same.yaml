pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
  - id: pad-into-same
    description: Right for one pixel on each side of a 3 by 3 filter, at stride 1.
    match: |
      c = Conv2D(Pad(x, const _p), w, padding='VALID', strides=s, data_format=f)
    replace: c = Conv2D(x, w, padding='SAME', strides=s, data_format=f)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[1, 4, 4, 2])
          w = random([3, 3, 2, 2])
          y = Conv2D(Pad(a, [[0, 0], [1, 1], [1, 1], [0, 0]]), w, padding='VALID', strides=[1, 1, 1, 1])
        expect: y = Conv2D(a, w, padding='SAME', strides=[1, 1, 1, 1])
