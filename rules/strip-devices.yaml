pack: strip-devices
version: 1.0.0
description: Lets TensorFlow place every node, on whatever machine serves the model.
rules:
  - id: clear-device
    description: A device names the machine that trained the model.
    match: n = _(...)
    where: n.device != ''
    replace: set_device(n, '')
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(a, device='/job:worker/device:GPU:3')
        expect: y = Neg(a)
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Neg(a)
        expect: unchanged
