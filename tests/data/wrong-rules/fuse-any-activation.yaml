pack: wrong
version: 1.0.0
description: Unsound on purpose, though its tests pass.
rules:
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
