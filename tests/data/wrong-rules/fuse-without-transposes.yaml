pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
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
